//! The beginning and the end of a turn, and of a session.

use super::contract::{Output, Resume};
use super::event::Ending;
use super::messages::is_relayed;
use super::record::{Starter, masked_message};
use super::{Duty, Hook, Result};
use crate::client::{self, Notice, Presence};
use crate::domain::activity::{Phase, TurnEnd};
use crate::domain::ids::Digest;
use crate::domain::message::Content;
use crate::domain::presence::{HostEvent, HostEventKind};
use crate::domain::text::Text;
use crate::domain::time::Time;
use crate::platform::clock;
use crate::protocol::{Leave, Settle};

impl Hook {
    /// `prompt` is absent if the host has begun the turn by itself.
    pub(super) async fn begin_turn(&self, prompt: Option<&str>) -> Result<Output> {
        let is_typed = prompt.is_some_and(|prompt| !is_relayed(prompt));
        // A subagent's prompt is its parent's, and begins no turn of the person's.
        let has_begun = self.scope().is_empty().then(|| {
            self.record.update(|record| match prompt {
                Some(prompt) if is_typed => record.begin_turn(Starter::Desk, prompt, clock::now()),
                _ if record.activity.phase.is_in_turn() => record.carry_on("", clock::now()),
                _ => record.begin_turn(Starter::Host, "", clock::now()),
            })
        });
        if has_begun.is_some() && self.hooks.resume(&self.payload) == Resume::FromOutside {
            self.leave_listener();
        }
        if is_typed {
            self.settle_turn(Settle::Turn { scope: self.scope() }).await?;
        }
        self.hand_over_messages().await
    }

    pub(super) async fn end_turn(&self, ending: &Ending, duty: Duty) -> Result<Output> {
        let resume = self.hooks.resume(&self.payload);
        let Some(before) = self.record.read().filter(|it| !it.has_just_ended_with(ending, clock::now()))
        else {
            return Ok(Output::default());
        };
        let can_continue = ending.end == TurnEnd::Finished && resume != Resume::Never;
        // The person has written meanwhile, so the agent goes on and there is no end to tell of.
        let pending = can_continue
            && before.orders.has_messages
            && !before.activity.is_stopped()
            && !before.has_listener();
        let handover = if pending { self.unread_from_the_person().await.ok().flatten() } else { None };
        let (short_turn, is_heard) = (self.settings().short_turn.0, self.is_heard());
        let is_listening = self.record.update(|record| {
            if record.has_just_ended_with(ending, clock::now()) {
                return false;
            }
            record.end_turn(ending, short_turn, clock::now());
            // It would be stale news by the time that a phone is paired.
            record.activity.result.take_if(|_| !is_heard);
            if let Some(handover) = &handover {
                record.begin_turn(Starter::Phone, &handover.task, clock::now());
                return false;
            }
            let waits = resume == Resume::InBackground || resume == Resume::WhileAway && can_continue;
            is_heard && waits && duty == Duty::Both && self.claim_listening(record)
        });
        if resume == Resume::FromOutside {
            self.leave_listener();
        }
        let settled = self.settle_turn(Settle::TurnEnd { scope: self.scope() }).await;
        match handover {
            Some(handover) => Ok(self.continuation(handover)),
            None if is_listening == Some(true) => self.listen(resume).await,
            None => settled.map(|()| Output::default()),
        }
    }

    pub(super) fn note_idleness(&self, at: Time) {
        self.record.update(|record| {
            if record.activity.phase.is_in_turn() && record.activity.turn < at {
                record.end_turn(&Ending::new(TurnEnd::Aborted, ""), Default::default(), clock::now());
            }
        });
    }

    /// Tells the hub that a turn has begun or ended. That closes its prompts, and on the hub's own machine it
    /// also brings the agent's own settings, which the monitor does not have.
    async fn settle_turn(&self, settle: Settle) -> Result<()> {
        let has_relayed = self.record.update(|record| match self.scope().is_empty() {
            true => !std::mem::take(&mut record.relayed).is_empty(),
            false => !record.relayed.is_empty(),
        });
        let is_local = !client::is_connected(&self.home);
        if has_relayed == Some(true) || is_local && self.is_heard() {
            self.settle(settle).await
        } else {
            Ok(())
        }
    }

    pub(super) async fn end_subagent(&self, message: &str) -> Result<()> {
        let scope = self.scope();
        let is_away = self.record.update(|record| {
            record.activity.lose_track(|call| call.scope == scope);
            record.activity.alert.take_if(|alert| alert.scope == scope);
            client::is_connected(&self.home) && record.orders.is_away
        });
        self.settle_turn(Settle::TurnEnd { scope: scope.clone() }).await?;
        if message.trim().is_empty() || !self.home.is_away() && is_away != Some(true) {
            return Ok(());
        }
        let text = masked_message(message);
        let key = Digest::of(&(&scope, &text)).0;
        let watch = Some(HostEvent { kind: HostEventKind::TurnEnd, scope, key, at_once: false });
        let content =
            Content { title: Some("Finished a subtask".into()), ..Content::new(Text::markdown(text)) };
        self.session(Presence::Leased)?.notify(Notice { watch, ..content.into() }).await.map(drop)
    }

    /// With `goes_on`, the host's process continues with another conversation.
    pub(super) async fn end_conversation(&self, goes_on: bool) -> Result<()> {
        self.conversation.forget();
        let unreported = self.record.read().filter(|record| record.activity.phase.is_in_turn());
        let unreported = unreported.and_then(|record| self.hooks.unreported_ending(&record));
        let is_heard = self.is_heard();
        self.record.update(|record| {
            let now = clock::now();
            let ending = unreported.or(goes_on.then(|| Ending::new(TurnEnd::Aborted, "")));
            if let Some(ending) = ending.filter(|_| record.activity.phase.is_in_turn()) {
                record.end_turn(&ending, Default::default(), now);
            }
            record.is_between_conversations = goes_on;
            if goes_on {
                (record.activity.task, record.activity.alert) = (String::new(), None);
            } else {
                let is_cut_short = record.activity.phase.is_in_turn() && !record.activity.is_stopped();
                record.end(
                    if is_cut_short && !self.hooks.is_deliberate(&self.payload) {
                        Phase::Closed
                    } else {
                        Phase::Exited
                    },
                    now,
                );
            }
        });
        if !is_heard {
            let _ = self.record.lock(false).map(|locked| (!goes_on).then(|| locked.delete()));
            return Ok(());
        }
        self.settle(Settle::End).await?;
        if !goes_on && !self.is_resting() {
            self.session(Presence::Leased)?.call(Leave {}).await?;
        }
        Ok(())
    }
}
