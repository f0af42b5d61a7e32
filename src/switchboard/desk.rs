//! Holds messages while the person is at the desk, and squares them with what happened there.

use std::time::Duration;

use super::{Result, Sender, Topic, Turn};
use crate::api::{ErrorCode, Settle};
use crate::core::card::SETTLED_AT_DESK;
use crate::core::desk::{Desk, Happening, Verdict, Watch, Watched};
use crate::core::ids::MessageId;
use crate::core::question::{Answer, Outcome, State};
use crate::core::time::Time;
use crate::text::excerpt;

/// Two hooks that see one event run side by side.
const SAME_EVENT: Duration = Duration::from_secs(5);

impl Turn<'_> {
    /// Fails if the person is being told of this already.
    pub(super) fn watch(&mut self, sender: &Sender, message: MessageId, watch: Watch) -> Result<()> {
        for other in self.tx.unsettled(&sender.agent.id)? {
            let is_open = self.tx.question(other.message)?.map(|question| question.is_open());
            let is_repeat = other.watch.key == watch.key
                && is_open != Some(false)
                && self.now.since(other.since) < SAME_EVENT;
            // A host also announces the prompts that it has just asked its hooks about.
            let is_covered = watch.kind == Happening::Alert
                && (is_open == Some(true) || other.watch.kind == Happening::Alert);
            if is_repeat || is_covered {
                return Err(ErrorCode::Closed.because("The person is being told of that already."));
            }
            let is_next_turn = watch.kind == Happening::TurnEnd
                && other.watch.kind == Happening::TurnEnd
                && other.watch.scope == watch.scope;
            // A request that was refused and is made again may run this time, which overrides no one.
            let is_asked_again = other.watch.key == watch.key && self.was_decided(other.message)?;
            if is_next_turn || is_asked_again {
                self.close_watched(other, None)?;
            }
        }
        let (agent, destinations) = (sender.agent.id.clone(), sender.destinations.clone());
        let watched = Watched {
            message,
            agent,
            watch,
            since: self.now,
            is_held: true,
            destinations,
            is_settled: false,
            note: None,
        };
        self.changed.push(Topic::Desk);
        if watched.watch.at_once {
            self.release(watched)
        } else {
            Ok(self.tx.save_watched(&watched).map(drop)?)
        }
    }

    fn was_decided(&self, message: MessageId) -> Result<bool> {
        Ok(self
            .tx
            .question(message)?
            .is_some_and(|question| question.form.is_approval() && !question.is_open()))
    }

    fn release(&mut self, mut watched: Watched) -> Result<()> {
        watched.is_held = false;
        self.tx.save_watched(&watched)?;
        let message = self.tx.message(watched.message)?;
        self.address(
            message.id,
            message.kind,
            &message.content,
            &self.destinations(watched.destinations.as_deref())?,
        )
    }

    /// Lets go of what is due, and returns when to look again.
    pub fn review_held(&mut self, desk: Desk) -> Result<Option<Time>> {
        let mut again = Vec::new();
        for watched in self.tx.held()? {
            // This machine's keyboard says nothing of another's.
            let desk = Desk { idle: desk.idle.filter(|_| watched.agent.realm().is_none()), ..desk };
            let is_moot = self.tx.question(watched.message)?.is_some_and(|question| !question.is_open());
            match desk.judge(watched.watch.kind, watched.since, self.now) {
                _ if is_moot => self.close_watched(watched, None)?,
                Verdict::Send => self.release(watched)?,
                Verdict::Drop => self.close_watched(watched, None)?,
                Verdict::LookAgain(time) => again.push(time),
            }
        }
        Ok(again.into_iter().min())
    }

    pub fn settle_at_desk(&mut self, sender: &Sender, settle: &Settle) -> Result<()> {
        for watched in self.tx.unsettled(&sender.agent.id)? {
            let Watch { kind, scope: its_scope, key: its_key, .. } = &watched.watch;
            let (applies, ran_with) = match settle {
                Settle::Ran { key, answers, .. } if its_key == key => (true, Some(answers)),
                // Any sign of work shows that the host is no longer waiting.
                Settle::Ran { scope, .. } => (*kind != Happening::Prompt && its_scope == scope, None),
                Settle::Dismissed { key } => (its_key == key, None),
                Settle::Turn { scope } => (its_scope == scope, None),
                Settle::TurnEnd { scope } => (its_scope == scope && *kind != Happening::TurnEnd, None),
                // A run without an interface ends with its turn, which is still news.
                Settle::End if *kind == Happening::TurnEnd && watched.is_held => (false, None),
                Settle::End => (true, None),
            };
            if !applies {
                continue;
            }
            let note = match self.tx.question(watched.message)? {
                Some(question) if question.is_open() => {
                    self.transition(question, State::Closed(Outcome::AtDesk)).map(|()| None)?
                }
                // A session that ends says nothing of what its last step came to.
                Some(_) if matches!(settle, Settle::End) => None,
                Some(question) => match question.outcome() {
                    Some(Outcome::Answered(answer)) => overruling(answer, ran_with),
                    _ => None,
                },
                None => (*kind == Happening::Alert).then(|| SETTLED_AT_DESK.into()),
            };
            self.close_watched(watched, note)?;
        }
        Ok(())
    }

    fn close_watched(&mut self, watched: Watched, note: Option<String>) -> Result<()> {
        let watched = Watched { is_settled: true, note, ..watched };
        self.tx.save_watched(&watched)?;
        self.changed.extend([Topic::Desk, Topic::Inbox(watched.agent)]);
        if watched.note.is_some() { self.revise(watched.message, true) } else { Ok(()) }
    }
}

/// The host takes the first answer and tells no one, so only what it did next shows which that was.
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
