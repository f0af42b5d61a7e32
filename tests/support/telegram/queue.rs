//! The bot's one queue of updates, and `getUpdates`.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::error::{Refusal, Result};
use super::requests::GetUpdates;
use super::state::State;
use crate::support::wait::Watched;

const FIRST_ID: i64 = 500_000;
/// Telegram slows down both fast repeats and fast conflicts by this much.
const PACE: Duration = Duration::from_secs(3);

#[derive(Debug, Default)]
pub struct Queue {
    pub webhook: Option<String>,
    pub conflicts: usize,
    updates: VecDeque<Value>,
    pushed: i64,
    /// Empty means all the kinds that this fake makes, except reactions.
    allowed: Vec<String>,
    polls: u64,
    /// The poll that is waiting.
    waiting: Option<u64>,
    last_poll: Option<(i64, Instant)>,
    last_prompt_conflict: Option<Instant>,
}

/// A call of `getUpdates`, with Telegram's adjustments made.
struct Poll {
    id: u64,
    limit: usize,
    timeout: Duration,
}

/// Gives up a poll's place however it ends, since a client that hangs up is no rival.
struct Place<'a>(&'a Watched<State>, u64);

impl Queue {
    pub fn push(&mut self, kind: &str, content: Value) {
        let by_default = self.allowed.is_empty() && kind != "message_reaction";
        if by_default || self.allowed.iter().any(|it| it == kind) {
            let id = FIRST_ID + self.pushed;
            self.pushed += 1;
            let update = json!({"update_id": id, kind: content});
            self.updates.push_back(update);
        }
    }

    pub fn len(&self) -> usize {
        self.updates.len()
    }

    pub fn was_polled(&self) -> bool {
        self.polls > 0
    }

    pub fn is_idle(&self) -> bool {
        self.waiting.is_some() && self.updates.is_empty()
    }

    pub fn clear(&mut self) {
        self.updates.clear();
    }

    pub fn drop_taps(&mut self) {
        self.updates.retain(|it| it.get("callback_query").is_none());
    }

    fn begin(&mut self, request: GetUpdates) -> Result<Poll> {
        if self.webhook.is_some() {
            return Err(Refusal::WebhookActive);
        }
        if let Some(allowed) = request.allowed_updates {
            self.allowed = allowed;
        }
        let offset = request.offset.unwrap_or(0);
        self.confirm(offset);
        self.polls += 1;
        let mut poll = Poll {
            id: self.polls,
            limit: request.limit.unwrap_or(100).clamp(1, 100),
            timeout: Duration::from_secs(request.timeout.unwrap_or(0).min(50)),
        };
        let last = self.last_poll.replace((offset, Instant::now()));
        if let Some((_, at)) = last.filter(|&(last_offset, _)| last_offset == offset) {
            if at.elapsed() < PACE {
                poll.timeout = poll.timeout.max(PACE);
            }
            if at.elapsed() < Duration::from_millis(500) {
                poll.limit = 1;
            }
        }
        if self.updates.is_empty() && !poll.timeout.is_zero() {
            self.waiting = Some(poll.id);
        }
        Ok(poll)
    }

    fn confirm(&mut self, offset: i64) {
        if offset < 0 {
            let kept = usize::try_from(-offset).unwrap();
            self.updates.drain(..self.len().saturating_sub(kept));
        } else if offset <= FIRST_ID + self.pushed + 10 {
            let unconfirmed = |it: &Value| it["update_id"].as_i64() >= Some(offset);
            self.updates.retain(unconfirmed);
        }
    }

    /// How a poll ends, or `None` while it should go on waiting.
    fn outcome(&self, poll: &Poll) -> Option<Result<Value>> {
        if self.webhook.is_some() {
            Some(Err(Refusal::WebhookSet))
        } else if self.waiting > Some(poll.id) {
            Some(Err(Refusal::Evicted))
        } else if self.updates.is_empty() {
            None
        } else {
            Some(Ok(self.updates.iter().take(poll.limit).cloned().collect()))
        }
    }

    /// Counts a conflict, and says how long its response is held back.
    fn note_conflict(&mut self) -> Duration {
        self.conflicts += 1;
        if matches!(self.last_prompt_conflict, Some(at) if at.elapsed() < PACE) {
            return PACE;
        }
        self.last_prompt_conflict = Some(Instant::now());
        Duration::ZERO
    }
}

pub async fn get_updates(state: &Watched<State>, request: GetUpdates) -> Result<Value> {
    let poll = state.update(|state| state.queue.begin(request))?;
    let _place = Place(state, poll.id);
    let outcome = state.when(|state| state.queue.outcome(&poll));
    let outcome = tokio::time::timeout(poll.timeout, outcome).await;
    if let Ok(Err(Refusal::Evicted)) = outcome {
        tokio::time::sleep(state.update(|state| state.queue.note_conflict())).await;
    }
    outcome.unwrap_or(Ok(json!([])))
}

impl Drop for Place<'_> {
    fn drop(&mut self) {
        let Self(state, id) = self;
        state.update(|state| state.queue.waiting.take_if(|waiting| waiting == id));
    }
}
