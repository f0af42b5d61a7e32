//! Hands copies to the senders, and takes back what happened to them.

use std::time::Duration;

use super::chats::RETIRED;
use super::failures::SHORT_WAIT;
use super::{Result, Topic, Turn};
use crate::api::ErrorCode;
use crate::core::backlog;
use crate::core::card::Subject;
use crate::core::delivery::{self, Copy, CopyState, Delivery, Postponement, Purpose, Track};
use crate::core::ids::{AccountId, MessageId, PostId};
use crate::core::inbound::Echo;
use crate::core::message::{Kind, Message, Place};
use crate::core::queue::{self, Queued};
use crate::core::time::{Time, minutes};

/// A channel that has postponed a copy is asked again this soon, in case its budget has grown.
const ASK_AGAIN: Duration = minutes(1);
/// A host's prompt is held at the desk for minutes on purpose, which does not make it late.
const HELD_AT_DESK: Duration = minutes(5);

#[derive(Debug)]
pub enum Next {
    Send(Box<Job>),
    /// Nothing before this time, or before the outbox changes.
    Wait(Option<Time>),
}

#[derive(Clone, Debug)]
pub struct Job {
    pub copy: Copy,
    pub message: Message,
    pub subject: Subject,
    pub editable: bool,
    pub note: Option<String>,
    /// The message stands for several notices, all of which are in `history`.
    pub is_digest: bool,
}

impl Turn<'_> {
    /// `postponed` is the channel's word on what it will not send yet.
    pub fn next_job(
        &mut self,
        account: &AccountId,
        track: Track,
        postponed: impl Fn(Purpose) -> Option<Postponement>,
    ) -> Result<Next> {
        let paused_until = self.tx.account(account, self.now)?.paused_until;
        if paused_until > Some(self.now) {
            return Ok(Next::Wait(paused_until));
        }
        let mut queue = self.tx.queue(account)?;
        for item in queue.iter_mut().filter(|item| item.track == track) {
            if item.due_at <= self.now
                && let Some(postponement) = postponed(item.purpose).filter(|it| it.until > self.now)
            {
                item.due_at = self.postpone(item, postponement)?;
            }
        }
        while let Some(next) = queue::next(&queue, track, self.now) {
            if next.due_at > self.now {
                return Ok(Next::Wait(Some(next.due_at)));
            }
            if self.fold(account, next)? {
                queue = self.tx.queue(account)?;
            } else if let Some(job) = self.job(self.tx.copy(next.id)?)? {
                return Ok(Next::Send(Box::new(job)));
            } else {
                let id = next.id;
                queue.retain(|queued| queued.id != id);
                // The other track may have been waiting behind it.
                self.changed.push(Topic::Outbox(account.clone()));
            }
        }
        Ok(Next::Wait(None))
    }

    /// Returns when the copy is due.
    fn postpone(&mut self, item: &Queued, Postponement { until, reason }: Postponement) -> Result<Time> {
        let (mut copy, due_at) = (self.tx.copy(item.id)?, until.min(self.now + ASK_AGAIN));
        let is_stuck = until.since(self.now) > SHORT_WAIT;
        copy.due_at = Some(due_at);
        copy.problem = (is_stuck || item.purpose == Purpose::Progress).then_some(reason);
        self.tx.update_copy(&copy)?;
        self.changed.push(Topic::Message(copy.message));
        if is_stuck && !matches!(item.purpose, Purpose::Revision | Purpose::Progress) {
            self.try_next_channel(copy.message)?;
        }
        Ok(due_at)
    }

    /// Makes the newest of the notices that have piled up behind `head` carry the others as a digest.
    /// It has never been sent, so no service can take the digest for a repeat. Returns whether the
    /// queue has changed.
    fn fold(&mut self, account: &AccountId, head: &Queued) -> Result<bool> {
        if head.track != Track::Text || !matches!(head.purpose, Purpose::Notice | Purpose::Urgent) {
            return Ok(false);
        }
        let oldest =
            self.tx.carried_copies(head.id)?.into_iter().next().map_or_else(|| self.tx.copy(head.id), Ok)?;
        if self.now.since(self.tx.message(oldest.message)?.created_at) < backlog::STUCK {
            return Ok(false);
        }
        let waiting = self.tx.foldable(account, head)?;
        let Some((carrier, carried)) = backlog::to_fold(&waiting, self.now).split_last() else {
            return Ok(false);
        };
        let mut has_changed = self.tx.set_carrier(carrier.id, None)?;
        for notice in carried {
            has_changed |= self.tx.set_carrier(notice.id, Some(carrier.id))?;
        }
        Ok(has_changed)
    }

    /// `None` if the copy is no longer worth sending, and has been cancelled.
    fn job(&mut self, mut copy: Copy) -> Result<Option<Job>> {
        let subject = self.subject(copy.message)?;
        let watched = self.tx.watched(copy.message)?;
        let note = if copy.is_retired {
            Some(RETIRED.to_owned())
        } else {
            watched.as_ref().and_then(|watched| watched.note.clone())
        };
        if (subject.is_closed() || note.is_some()) && !self.was_seen(&copy, &subject)? {
            self.tx.update_copy(&Copy { state: CopyState::Cancelled, is_owed: false, ..copy })?;
            return Ok(None);
        }
        let mut message = self.tx.message(copy.message)?;
        let editable = message.kind != Kind::Notice || watched.is_some() || self.tx.has_key(message.id)?;
        let carried = self.tx.carried_copies(copy.id)?;
        let (age, is_digest) = (self.now.since(message.created_at), !carried.is_empty());
        let late = backlog::LATE + watched.map_or(Duration::ZERO, |_| HELD_AT_DESK);
        // The age is fixed once a part is out, so that a retry or an edit says the same.
        let is_new = message.author.is_some() && copy.reply_to.is_none() && !copy.delivered;
        if is_new
            && (age >= late || is_digest)
            && (copy.purpose == Purpose::Progress || !self.tx.has_shown_posts(copy.id)?)
        {
            copy.delay = Some(age);
            self.tx.update_copy(&copy)?;
        }
        if is_digest {
            let notices = carried.iter().chain([&copy]).map(|copy| Ok(self.tx.message(copy.message)?));
            let sent_at = message.created_at + copy.delay.unwrap_or_default();
            message.content = backlog::digest(&notices.collect::<Result<Vec<_>>>()?, sent_at);
            // Each of its entries has an age of its own.
            copy.delay = None;
        }
        Ok(Some(Job { copy, message, subject, editable, note, is_digest }))
    }

    /// An answer from its chat shows that a card arrived, though the service's confirmation did not.
    fn was_seen(&self, copy: &Copy, subject: &Subject) -> Result<bool> {
        let is_answered_there = copy.reply_to.is_none()
            && subject.answered_from().is_some_and(|origin| origin.place == copy.place);
        Ok(is_answered_there || self.tx.has_shown_posts(copy.id)?)
    }

    pub fn echoed(&mut self, place: &Place, echo: &Echo) -> Result<()> {
        let Some((copy, was_known)) = self.tx.owner_of_post(&echo.token)? else {
            return match echo.is_closed {
                true => self.strange_card_closed(&place.account, &echo.token),
                false => self.strange_card_seen(&place.account, &echo.token),
            };
        };
        self.tx.position_post(echo)?;
        let copy = self.tx.copy(copy)?;
        // It was taken for unsent when its question closed, and must now show the outcome after all.
        let was_overlooked = !was_known && copy.state == CopyState::Cancelled;
        if was_overlooked {
            self.tx.outdate_posts(copy.id)?;
        }
        if self.tx.take_in_stray(&echo.token, &echo.digest)? || was_overlooked {
            self.requeue(copy)?;
        }
        Ok(())
    }

    fn subject(&self, message: MessageId) -> Result<Subject> {
        Ok(match self.tx.question(message)? {
            Some(question) => Subject::Question(question),
            None => self.tx.chooser(message)?.map_or(Subject::Plain, Subject::Chooser),
        })
    }

    /// `sent` is the copy as it was when its job began.
    pub fn job_done(&mut self, sent: &Copy) -> Result<()> {
        for carried in self.tx.carried_copies(sent.id)? {
            self.arrived(carried, true)?;
        }
        let copy = self.tx.copy(sent.id)?;
        let is_current = copy.revision == sent.revision;
        // Its chat was removed while it was on its way, so it must lose the buttons that it has now.
        if copy.is_retired && !sent.is_retired && copy.purpose == Purpose::Question {
            return self.requeue(Copy { delivered: true, ..copy });
        }
        self.arrived(copy, is_current)?;
        self.retry_owed(&sent.place, false)?;
        self.unpause(&sent.place.account)
    }

    fn arrived(&mut self, mut copy: Copy, is_current: bool) -> Result<()> {
        let (is_first, reaches_person) = (!copy.delivered, copy.place.account.is_phone() && !copy.is_retired);
        if is_current {
            copy.state = CopyState::Sent;
        } else {
            // Its next version lines up behind whatever has been waiting.
            copy.queued_at = self.now;
        }
        // A notice that was replaced meanwhile is not yet delivered; a card that closed is.
        let has_key = self.tx.has_key(copy.message)?;
        copy.delivered |= is_current || !has_key;
        if has_key && copy.purpose == Purpose::Notice {
            copy.purpose = Purpose::Progress;
        }
        (copy.failures, copy.refusals, copy.problem) = (0, 0, None);
        copy.is_owed &= copy.is_retired;
        self.tx.update_copy(&copy)?;
        self.changed.push(Topic::Message(copy.message));
        if !is_first || !reaches_person {
            return Ok(());
        }
        for mut other in self.tx.copies_with_retired(copy.message)? {
            let is_spare = other.state == CopyState::Held && other.due_at.is_none();
            let is_made_good = other.is_owed && (other.is_retired || !other.delivered);
            if is_spare || is_made_good {
                other.state = if is_spare { CopyState::Cancelled } else { other.state };
                other.is_owed = false;
                self.tx.update_copy(&other)?;
            }
        }
        Ok(())
    }

    /// How a notice is faring, and whether that is final enough to report. Fails if it was refused.
    pub fn delivery(&self, message: MessageId, deadline: Time) -> Result<(Delivery, Option<PostId>, bool)> {
        let mut copies = self.tx.phone_copies(message)?;
        let settled = delivery::is_settled(&copies, deadline);
        for copy in copies.iter_mut().filter(|copy| copy.state == CopyState::Queued && copy.problem.is_none())
        {
            copy.problem = self.tx.account(&copy.place.account, self.now)?.problem;
        }
        match Delivery::of(&copies) {
            Delivery::Refused { reason } => Err(ErrorCode::Refused.because(reason)),
            delivery => Ok((delivery, self.tx.last_post(message)?, settled)),
        }
    }

    /// Queues an edit of every copy that the person may have seen.
    pub(super) fn revise(&mut self, message: MessageId, closed: bool) -> Result<()> {
        for mut copy in self.tx.copies(message)? {
            match copy.state {
                CopyState::Queued | CopyState::Sent | CopyState::Failed if copy.delivered => {
                    self.requeue(Copy { refusals: 0, due_at: Some(self.now), ..copy })?;
                }
                CopyState::Queued | CopyState::Sent => self.requeue(copy)?,
                CopyState::Held if closed => {
                    copy.state = CopyState::Cancelled;
                    self.tx.update_copy(&copy)?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    pub(super) fn requeue(&mut self, mut copy: Copy) -> Result<()> {
        if copy.state != CopyState::Queued {
            (copy.state, copy.problem) = (CopyState::Queued, None);
            (copy.queued_at, copy.due_at) = (self.now, Some(self.now));
        }
        copy.revision += 1;
        self.tx.update_copy(&copy)?;
        self.changed.push(Topic::Outbox(copy.place.account));
        Ok(())
    }

    /// Sends the open questions' posts again in place. A desktop tells of a press only the
    /// connection that last showed the notification.
    pub fn renew_posts(&mut self, place: &Place) -> Result<()> {
        for copy in self.tx.live_copies(place)?.into_iter().filter(|copy| copy.state == CopyState::Sent) {
            self.tx.outdate_posts(copy.id)?;
            self.requeue(copy)?;
        }
        Ok(())
    }
}
