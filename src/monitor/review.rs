//! Notices what no hook reports: a death, a stall, a closed terminal, and a turn that has ended unannounced.

use std::time::Duration;

use crate::domain::activity::{Phase, Stopping};
use crate::domain::time::{Time, hours};
use crate::hosts::hook::{Hooks, Record};
use crate::platform::process::Process;
use crate::platform::{clock, os};

/// An agent at work is looked at every few seconds, so a gap this long means that the machine was asleep.
const NAP: Duration = Duration::from_secs(30);
/// After this long without a sign of life, a death is no longer news, and a host that cannot be seen is taken
/// to have ended.
const FORGOTTEN_AFTER: Duration = hours(24);
/// A tool call may be silent this many times as long as the model.
const CALL_PATIENCE: u32 = 6;

/// What is remembered between two looks at one agent.
pub struct Review {
    last_look: Time,
    /// Silence before this time does not count towards a stall.
    watched_since: Time,
    was_seen_alive: bool,
    /// The process that shows the session at the desk, and the turn for which it was looked up.
    terminal: Option<(Option<Process>, Time)>,
}

impl Review {
    pub fn new() -> Self {
        Self { last_look: clock::now(), watched_since: clock::now(), was_seen_alive: false, terminal: None }
    }

    pub fn terminal(&self) -> Option<Process> {
        self.terminal?.0
    }

    pub fn apply(&mut self, record: &mut Record, hooks: &dyn Hooks, stall_after: Duration) {
        let now = clock::now();
        if now.since(std::mem::replace(&mut self.last_look, now)) > NAP {
            self.watched_since = now;
        }
        if record.listener.is_some() && !record.has_listener() {
            record.set_listener(None);
        }
        if record.activity.phase.has_ended() {
            return;
        }
        if record.activity.phase.is_in_turn()
            && let Some(ending) = hooks.unreported_ending(record)
        {
            record.end_turn(&ending, Duration::ZERO, now);
        }
        if let Some(phase) = self.end(record, hooks, now) {
            record
                .task_host
                .filter(|host| host.is_visible() && !host.has_ended())
                .inspect(|host| os::end_group(host.pid));
            return record.end(phase, now);
        }
        self.follow_terminal(record, hooks);
        self.judge_silence(record, stall_after, now);
    }

    /// How the session has ended, if it has.
    fn end(&mut self, record: &Record, hooks: &dyn Hooks, now: Time) -> Option<Phase> {
        let is_forgotten = now.since(record.last_sign_of_life) > FORGOTTEN_AFTER;
        // A host that announces no exit runs many conversations in one process, and drops them without a word.
        let is_lost = !hooks.announces_exit() || record.host.is_none_or(|host| !host.is_visible());
        if !record.host.is_some_and(|host| host.has_ended()) {
            self.was_seen_alive = true;
            return (is_lost && is_forgotten).then_some(Phase::Exited);
        }
        // An idle agent that went unseen, as in a restart of the machine, is no news.
        let is_news = match record.activity.phase {
            Phase::Idle => {
                self.was_seen_alive
                    && !is_lost
                    && !record.is_between_conversations
                    && !record.activity.is_detached
            }
            _ => self.was_seen_alive || !is_forgotten,
        };
        Some(if is_news { Phase::Killed } else { Phase::Exited })
    }

    fn follow_terminal(&mut self, record: &mut Record, hooks: &dyn Hooks) {
        let (before, turn) = (self.terminal(), record.activity.turn);
        let has_closed = before.is_some_and(|terminal| terminal.has_ended());
        if has_closed || before.is_none() && self.terminal.is_none_or(|(_, looked_up)| looked_up != turn) {
            let found = hooks.terminal(record);
            record.activity.is_detached = found.is_none() && (has_closed || record.activity.is_detached);
            self.terminal = Some((found, turn));
        }
    }

    fn judge_silence(&self, record: &mut Record, stall_after: Duration, now: Time) {
        let activity = &record.activity;
        let sign = record.last_sign_of_life.max(record.transcript_written_at().unwrap_or(Time(0)));
        let patience = match activity.running_calls().next() {
            // Without a hook before each call, a long call cannot be told from a stall.
            _ if stall_after.is_zero() || activity.stopping == Stopping::Impossible => Duration::MAX,
            _ if activity.is_waiting() => Duration::MAX,
            Some(_) => stall_after.saturating_mul(CALL_PATIENCE),
            None => stall_after,
        };
        let silence = now.since(sign.max(self.watched_since).max(activity.since));
        match activity.phase {
            Phase::Working if silence >= patience => record.activity.enter(Phase::Stalled, now - silence),
            Phase::Stalled if sign > activity.since => record.activity.enter(Phase::Working, now),
            // The job may be a server, which never ends.
            Phase::Background if now.since(activity.since) >= stall_after => record.release_result(),
            _ => {}
        }
    }
}
