//! Holds what the person has sent until all of its parts and files are there.

use super::{InboundEvent, Result, Topic, Transaction};
use crate::domain::arrival::{Arrival, Trace, joined_text};
use crate::domain::ids::{AccountId, Code, IntakeId};
use crate::domain::inbound::{Act, Context, Disposition, Medium, Part, Reply};
use crate::domain::message::Attachment;
use crate::domain::text::excerpt;
use crate::domain::time::Time;
use crate::hub::store::Waiting;

pub enum Reception {
    /// The event is in the intake, and will be handled once it is complete.
    Held,
    /// The event is complete and was not stored, so the caller has to handle it now.
    Whole,
}

/// A held message that has all its parts.
pub struct Gathered {
    pub id: IntakeId,
    pub parts: Vec<Arrival>,
}

/// What came of fetching a message's files.
#[derive(Clone, Default)]
pub struct Fetched {
    pub files: Vec<Attachment>,
    /// Transcripts, and typed text that the service had made into a file.
    pub texts: Vec<String>,
    pub medium: Option<Medium>,
    pub lacks_files: bool,
    /// What the person is told: what was heard in a voice note, or why a file is missing.
    pub remarks: Vec<String>,
}

impl Transaction<'_> {
    /// Puts an allowed person's event in the intake if it has to wait for files, further parts or an earlier
    /// message.
    pub fn receive(&mut self, arrival: &Arrival) -> Result<Reception> {
        if matches!(arrival.act, Act::Tap(_) | Act::React(_)) {
            return Ok(Reception::Whole);
        }
        let waiting = self.store.intake(&arrival.origin.place.account)?;
        let beside: Vec<_> = waiting.iter().filter(|part| part.arrival.is_beside(arrival)).collect();
        if arrival.act == Act::Edit
            && arrival.files.is_empty()
            && let Some(original) = beside.iter().find(|part| part.arrival.origin.post == arrival.origin.post)
        {
            let mut edited = original.arrival.clone();
            edited.reply.text.clone_from(&arrival.reply.text);
            return Ok(self.store.replace_arrival(original.id, &edited).map(|_| Reception::Held)?);
        }
        let continued = beside.last().filter(|last| !last.is_started).and_then(|last| {
            let first = beside.iter().find(|part| part.id == last.first)?;
            arrival.continues(&first.arrival, &last.arrival).then_some(first.id)
        });

        // Keep the order: "What is wrong here?" must not overtake a photo that is still being fetched.
        let is_behind = !beside.is_empty()
            && matches!(arrival.act, Act::Write { context: Context::Bare, .. })
            && Code::leading(&arrival.reply.text).is_none();
        if continued.is_some()
            || is_behind
            || !arrival.files.is_empty()
            || arrival.act.context_of_parts().is_some() && arrival.part != Part::Whole
        {
            self.hold(arrival, continued).map(|()| Reception::Held)
        } else {
            Ok(Reception::Whole)
        }
    }

    /// Adds an arrival to the intake. If it continues a message, `first` is that message's first part.
    pub fn hold(&mut self, arrival: &Arrival, first: Option<IntakeId>) -> Result<()> {
        self.store.add_to_intake(arrival, first, self.now + arrival.part.wait())?;
        self.changed.push(Topic::Intake(arrival.origin.place.account.clone()));
        Ok(())
    }

    /// Marks as started, and returns, the held messages that expect no more parts. Also returns when the next
    /// will be ready. Messages that a task already has `in_hand` are left out.
    pub fn start_gathered(
        &mut self,
        account: &AccountId,
        in_hand: impl Fn(IntakeId) -> bool,
    ) -> Result<(Vec<Gathered>, Option<Time>)> {
        let waiting = self.store.intake(account)?;
        let firsts = waiting.iter().filter(|part| part.id == part.first && !in_hand(part.id));
        let (ready, later): (Vec<_>, Vec<_>) =
            firsts.partition(|first| first.is_started || first.ready_at <= self.now);
        let mut started = Vec::new();
        for first in ready {
            self.store.start_intake(first.id)?;
            started.push(Gathered { id: first.id, parts: parts_of(&waiting, first.id) });
        }
        Ok((started, later.iter().map(|first| first.ready_at).min()))
    }

    /// Whether the same person has sent something before this that is still held.
    pub fn is_behind_another(&self, id: IntakeId, arrival: &Arrival) -> Result<bool> {
        let waiting = self.store.intake(&arrival.origin.place.account)?;
        Ok(waiting.iter().any(|part| part.id < id && part.arrival.is_beside(arrival)))
    }

    /// Joins a held message's parts and files, with any edits that came meanwhile, and passes it to `hear`.
    pub fn hear_held(
        &mut self,
        account: &AccountId,
        id: IntakeId,
        fetched: Fetched,
        allowed: bool,
    ) -> Result<()> {
        let parts = self.release_held(account, id)?;
        let Some((first, rest)) = parts.split_first() else { return Ok(()) };
        let texts = [joined_text(&parts)].into_iter().chain(fetched.texts).filter(|text| !text.is_empty());
        let reply = Reply {
            text: texts.collect::<Vec<_>>().join("\n"),
            files: fetched.files,
            medium: fetched.medium.unwrap_or(Medium::Text),
            is_incomplete: fetched.lacks_files,
            further_details: rest.iter().filter_map(|part| part.reply.detail.clone()).collect(),
            ..first.reply.clone()
        };
        let mut arrival = first.clone();
        arrival.omitted.extend(rest.iter().flat_map(|part| part.omitted.clone()));
        if reply.text.is_empty() && reply.files.is_empty() && !fetched.remarks.is_empty() {
            arrival.act = Act::Unsupported(fetched.remarks.join(" "));
        } else {
            fetched.remarks.into_iter().try_for_each(|remark| self.tell(Some(&first.origin), remark))?;
        }
        self.hear(InboundEvent { arrival, reply, allowed, can_toast: false })?;
        for (before, part) in parts.iter().zip(rest) {
            // The app split the previous part at the length limit. This part is shorter, so it is the last.
            let is_last = part.part == Part::Long && before.part != Part::Long;
            let trace = if is_last { Some(Trace::of_whole(&part.reply.text)) } else { part.trace() };
            let reply = Reply { origin: Some(part.origin.clone()), ..part.reply.clone() };
            let disposition = Disposition::PartOf(first.origin.post.clone());
            self.store.add_inbound_event(Some(&part.event), &reply, &disposition, trace.as_ref())?;
        }
        Ok(())
    }

    /// Takes a message out of the intake, and returns its parts.
    pub fn release_held(&mut self, account: &AccountId, id: IntakeId) -> Result<Vec<Arrival>> {
        let parts = parts_of(&self.store.intake(account)?, id);
        self.store.remove_from_intake(id)?;
        self.changed.push(Topic::Intake(account.clone()));
        Ok(parts)
    }

    pub fn drop_from_removed_chat(&mut self, account: &AccountId, id: IntakeId) -> Result<()> {
        let parts = self.release_held(account, id)?;
        parts.iter().try_for_each(|part| {
            self.record_dropped(part, "Its chat was removed before it could be passed on.")
        })
    }

    /// Tells the person that an event could not be processed. It is skipped so that later events can go on.
    pub fn report_set_aside(&mut self, arrival: &Arrival, cause: &str) -> Result<()> {
        let what = match &arrival.act {
            Act::Tap(_) => "your tap".to_owned(),
            _ => format!("“{}”", excerpt(&arrival.reply.text, 60)),
        };
        self.tell(
            Some(&arrival.origin),
            format!("farhail could not take in {what}, so it reached no one. {cause}"),
        )
    }

    /// Keeps in the history an event that went to no one.
    pub fn record_dropped(&mut self, arrival: &Arrival, why: &str) -> Result<()> {
        let reply = Reply { origin: Some(arrival.origin.clone()), ..arrival.reply.clone() };
        Ok(self
            .store
            .add_inbound_event(Some(&arrival.event), &reply, &Disposition::Dropped(why.into()), None)
            .map(drop)?)
    }
}

fn parts_of(waiting: &[Waiting], first: IntakeId) -> Vec<Arrival> {
    waiting.iter().filter(|part| part.first == first).map(|part| part.arrival.clone()).collect()
}
