//! Holds messages about host events while the person is at the desk, and closes them when the person deals
//! with the event there.

use std::time::Duration;

use super::{KnownCaller, Result, Topic, Transaction};
use crate::domain::card::SETTLED_AT_DESK;
use crate::domain::form::Answer;
use crate::domain::ids::{AgentId, MessageId, RequestId};
use crate::domain::presence::{HostEvent, HostEventKind, Presence, TrackedEvent, Verdict};
use crate::domain::question::{Outcome, State};
use crate::domain::text::excerpt;
use crate::domain::time::Time;
use crate::protocol::Settle;

/// Two hooks can report the same event. Reports with the same key within this time count as one.
const SAME_EVENT: Duration = Duration::from_secs(5);

impl Transaction<'_> {
    /// Whether another message covers this host event.
    pub(super) fn is_told_already(&self, agent: &AgentId, event: &HostEvent) -> Result<bool> {
        for other in self.store.unsettled(agent)? {
            let is_open = self.store.question(other.message)?.map(|question| question.is_open());
            let is_repeat = other.event.key == event.key
                && is_open != Some(false)
                && self.now.since(other.since) < SAME_EVENT;
            // A host also raises an alert for a prompt that its hook has just reported, so skip that alert.
            let is_covered = event.kind == HostEventKind::Alert
                && (is_open == Some(true) || other.event.kind == HostEventKind::Alert);
            if is_repeat || is_covered {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Starts tracking the host event behind `message`, which is held unless it is to go at once.
    pub(super) fn track(&mut self, caller: &KnownCaller, message: MessageId, event: HostEvent) -> Result<()> {
        for other in self.store.unsettled(&caller.agent.id)? {
            let is_next_turn = event.kind == HostEventKind::TurnEnd
                && other.event.kind == HostEventKind::TurnEnd
                && other.event.scope == event.scope;
            // Stop tracking a decided request when it is made again. If it was refused and runs this time,
            // that must not be reported as the desk overriding the first answer.
            let is_asked_again = other.event.key == event.key && self.was_decided(other.message)?;
            if is_next_turn || is_asked_again {
                self.close_tracked(other, None)?;
            }
        }
        let (agent, destinations) = (caller.agent.id.clone(), caller.destinations.clone());
        let tracked = TrackedEvent {
            message,
            agent,
            event,
            since: self.now,
            is_held: true,
            destinations,
            is_settled: false,
            note: None,
        };
        self.changed.push(Topic::Presence);
        if tracked.event.at_once {
            self.release(tracked)
        } else {
            Ok(self.store.save_tracked(&tracked).map(drop)?)
        }
    }

    fn was_decided(&self, message: MessageId) -> Result<bool> {
        Ok(self
            .store
            .question(message)?
            .is_some_and(|question| question.form.is_approval() && !question.is_open()))
    }

    fn release(&mut self, mut tracked: TrackedEvent) -> Result<()> {
        tracked.is_held = false;
        self.store.save_tracked(&tracked)?;
        let message = self.store.message(tracked.message)?;
        self.address(
            message.id,
            message.kind,
            &message.content,
            &self.destinations(tracked.destinations.as_deref())?,
        )
    }

    /// Sends or drops each held message according to the person's presence, and returns when to check again.
    pub fn review_held(&mut self, presence: Presence) -> Result<Option<Time>> {
        let mut again = Vec::new();
        for tracked in self.store.held()? {
            // This machine's idle time says nothing about whether the person is at a remote agent's desk.
            let presence =
                Presence { idle: presence.idle.filter(|_| tracked.agent.realm().is_none()), ..presence };
            let is_moot = self.store.question(tracked.message)?.is_some_and(|question| !question.is_open());
            match presence.judge(tracked.event.kind, tracked.since, self.now) {
                _ if is_moot => self.close_tracked(tracked, None)?,
                Verdict::Send => self.release(tracked)?,
                Verdict::Drop => self.close_tracked(tracked, None)?,
                Verdict::LookAgain(time) => again.push(time),
            }
        }
        Ok(again.into_iter().min())
    }

    /// Closes the agent's host events that `settle` shows to be over, such as a prompt whose tool has run.
    pub fn settle_at_desk(&mut self, caller: &KnownCaller, settle: &Settle) -> Result<()> {
        if let Settle::End = settle {
            self.end_grants(&caller.agent.id)?;
        }
        for tracked in self.store.unsettled(&caller.agent.id)? {
            let HostEvent { kind, scope: its_scope, key: its_key, .. } = &tracked.event;
            let (applies, ran_with) = match settle {
                Settle::Ran { key, answers, .. } if its_key == key => (true, Some(answers)),
                // Some other tool ran in this scope, so the host is working again. A prompt may still be
                // open.
                Settle::Ran { scope, .. } => (*kind != HostEventKind::Prompt && its_scope == scope, None),
                Settle::Dismissed { key } => (its_key == key, None),
                Settle::Turn { scope } => (its_scope == scope, None),
                Settle::TurnEnd { scope } => (its_scope == scope && *kind != HostEventKind::TurnEnd, None),
                // A headless run exits as soon as its turn ends, and the person should still hear of that.
                Settle::End if *kind == HostEventKind::TurnEnd && tracked.is_held => (false, None),
                Settle::End => (true, None),
            };
            if !applies {
                continue;
            }
            let note = match self.store.question(tracked.message)? {
                Some(question) if question.is_open() => {
                    if ran_with.is_some() {
                        self.note_desk_use(self.now)?;
                    }
                    self.transition(question, State::Closed(Outcome::AtDesk)).map(|()| None)?
                }
                // The end of a session does not show whether its last tool call ran, so add no note.
                Some(_) if matches!(settle, Settle::End) => None,
                Some(question) => match question.outcome() {
                    Some(Outcome::Answered(answer)) => overruling(answer, ran_with),
                    _ => None,
                },
                None => (*kind == HostEventKind::Alert).then(|| SETTLED_AT_DESK.into()),
            };
            self.close_tracked(tracked, note)?;
        }
        Ok(())
    }

    /// Closes the agent's alerts, or the ends of its turns, once its machine reports that they are over.
    pub(super) fn settle_all(
        &mut self,
        agent: &AgentId,
        kind: HostEventKind,
        note: Option<&str>,
    ) -> Result<()> {
        let of_kind = self.store.unsettled(agent)?.into_iter().filter(|tracked| tracked.event.kind == kind);
        for tracked in
            of_kind.filter(|tracked| kind == HostEventKind::Alert || tracked.event.scope.is_empty())
        {
            self.close_tracked(tracked, note.map(Into::into))?;
        }
        Ok(())
    }

    /// How long ago the person answered from their phone, unless they have typed at a desk since.
    pub fn since_phone_use(&self) -> Result<Option<Duration>> {
        Ok(self.store.phone_used_at()?.map(|at| self.now.since(at)))
    }

    /// Whether the person is away, as far as is known without a look at the keyboard.
    pub(super) fn has_left(&self) -> Result<bool> {
        Ok(self.is_away || self.since_phone_use()?.is_some())
    }

    pub(super) fn note_phone_use(&mut self, at: Time) -> Result<()> {
        if self.store.phone_used_at()?.is_none() {
            self.changed.extend([Topic::Presence, Topic::Orders]);
        }
        Ok(self.store.note_phone_use(at).map(drop)?)
    }

    /// The person was at a desk at this time, so an earlier answer from their phone no longer means away.
    pub fn note_desk_use(&mut self, at: Time) -> Result<()> {
        if self.store.forget_phone_use(at)? {
            self.changed.extend([Topic::Presence, Topic::Orders]);
        }
        Ok(())
    }

    fn close_tracked(&mut self, tracked: TrackedEvent, note: Option<String>) -> Result<()> {
        let tracked = TrackedEvent { is_settled: true, note, ..tracked };
        self.store.save_tracked(&tracked)?;
        self.changed.extend([Topic::Presence, Topic::Inbox(tracked.agent)]);
        if tracked.note.is_some() { self.revise(tracked.message, true) } else { Ok(()) }
    }

    pub fn has_held_events(&self) -> Result<bool> {
        Ok(!self.store.held()?.is_empty())
    }

    /// Whether the host has moved on from the event that this request reported.
    pub fn is_settled(&self, request: &RequestId) -> Result<bool> {
        let Some(message) = self.store.message_of_call(request)? else { return Ok(false) };
        Ok(self.store.tracked(message)?.is_some_and(|tracked| tracked.is_settled))
    }
}

/// The warning for a card whose answer lost to one given at the desk. The host takes the first answer without
/// saying which that was, so it is inferred: if the phone refused and the tool ran, the desk won.
fn overruling(answer: &Answer, ran_with: Option<&Vec<String>>) -> Option<String> {
    let what = match (answer.granted, ran_with) {
        (Some(false), Some(_)) => "it was allowed there first, and ran",
        (Some(true), None) => "it did not run",
        (None, Some(answers)) if !answers.contains(&answer.reply.text) => "it was answered there first",
        _ => return None,
    };
    Some(format!(
        "⚠ The desk overrode {}'s “{}”: {what}.",
        excerpt(&answer.reply.from.name, 30),
        excerpt(&answer.reply.text, 40)
    ))
}
