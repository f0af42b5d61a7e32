//! Delivery policy: which copy of which message is sent next, when to try again, and what the
//! agent is told.

use std::collections::HashMap;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::ids::{AgentId, ChatId, CopyId, MessageId, Nonce, PostId, ThreadId};
use super::message::{Destination, Kind, Place};
use super::time::Time;

pub const NO_PHONE: &str = "No phone is paired. The person can pair one with `farhail setup`. Until then they see messages \
    on their desktop, and with `farhail open` or `farhail list`.";

/// How long an edit gives way to new questions. An answered card must not keep its buttons for ever.
const EDIT_PATIENCE: Duration = Duration::from_secs(5);

/// One message in one place.
#[derive(Clone, Debug)]
pub struct Copy {
    pub id: CopyId,
    pub message: MessageId,
    pub place: Place,
    pub thread: Option<ThreadId>,
    /// What its buttons carry.
    pub nonce: Nonce,
    pub state: CopyState,
    /// Whether the person has had the whole message, though an edit may be outstanding.
    pub delivered: bool,
    /// Rises with each change, so that a send that was overtaken by one is not the last.
    pub revision: i64,
    pub due_at: Option<Time>,
    pub failures: u32,
    pub problem: Option<String>,
    pub ticked: Vec<usize>,
    /// The post that prompted it. On a question, it marks the card as shown again.
    pub reply_to: Option<PostId>,
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::EnumString,
    strum::IntoStaticStr,
    JsonSchema,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum CopyState {
    /// Until `due_at`, or until the copies before it fail.
    Held,
    Queued,
    Sent,
    Failed,
    Cancelled,
}

/// Why a post is sent, from the most pressing to the least. It orders the outbox, and lets a channel
/// with a budget decide what is worth spending it on.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::EnumString, strum::IntoStaticStr,
)]
#[strum(serialize_all = "lowercase")]
pub enum Purpose {
    /// Shows a card that waits for the person: a question, a reminder of one, or "Which is this for?".
    Question,
    /// farhail's own word to the person.
    Remark,
    /// A notice of high priority.
    Urgent,
    /// Changes a card that the person already has, as when it shows how its question ended.
    Revision,
    Notice,
    /// Replaces a notice that has the same key. While it waits, a later version takes its place.
    Progress,
}

/// A channel's word that it will not spend its budget on some purpose yet.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Postponement {
    pub until: Time,
    /// For the agent, whose message is reported as queued.
    pub reason: String,
}

impl Copy {
    fn is_promising(&self) -> bool {
        self.delivered || self.state == CopyState::Queued && self.problem.is_none()
    }
}

/// How each copy of a new message starts. Notices move on to later channels only on failure.
pub fn schedule(kind: Kind, to: &Destination, all: &[Destination], now: Time) -> (CopyState, Option<Time>) {
    let first =
        all.iter().filter(|other| other.place.account.is_phone()).all(|other| to.after <= other.after);
    match kind {
        Kind::Question if !to.after.is_zero() => (CopyState::Held, Some(now + to.after)),
        Kind::Notice if !first => (CopyState::Held, None),
        _ => (CopyState::Queued, Some(now)),
    }
}

/// The held copy to send now because those before it are failing. `copies` are in order of delay.
pub fn next_in_line(copies: &[Copy]) -> Option<&Copy> {
    let failing = copies.iter().any(|copy| copy.problem.is_some());
    let stuck = failing && !copies.iter().any(Copy::is_promising);
    copies.iter().find(|copy| stuck && copy.state == CopyState::Held)
}

/// What an agent is told of its message.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "status", rename_all = "lowercase")]
pub enum Delivery {
    Delivered { via: Vec<String> },
    Queued { reason: String },
    Refused { reason: String },
}

impl Delivery {
    pub fn of(copies: &[Copy]) -> Self {
        let copies = || copies.iter().filter(|copy| copy.delivered || copy.state != CopyState::Cancelled);
        let delivered = copies().filter(|copy| copy.delivered);
        let mut via: Vec<_> = delivered.map(|copy| copy.place.account.service().to_owned()).collect();
        via.sort();
        via.dedup();
        let problems: Vec<_> = copies().filter_map(|copy| copy.problem.as_deref()).collect();
        let all = |state| copies().all(|copy| copy.state == state);
        if !via.is_empty() {
            Self::Delivered { via }
        } else if copies().next().is_none() {
            Self::Queued { reason: NO_PHONE.into() }
        } else if all(CopyState::Failed) {
            Self::Refused { reason: problems.join(" ") }
        } else if all(CopyState::Held) {
            Self::Queued { reason: "It waits for the channel's `after` delay.".into() }
        } else if problems.is_empty() {
            Self::Queued { reason: "The service has not taken it yet.".into() }
        } else {
            Self::Queued { reason: problems.join(" ") }
        }
    }
}

/// Whether a caller has nothing more to learn by waiting.
pub fn is_settled(copies: &[Copy]) -> bool {
    let delivered = copies.iter().any(|copy| copy.delivered);
    let mut outstanding = copies.iter().filter(|c| c.state == CopyState::Queued && !c.delivered);
    outstanding.all(|copy| delivered && copy.problem.is_some())
}

/// A queued copy, with just what ordering needs.
#[derive(Clone, Debug)]
pub struct Queued {
    pub id: CopyId,
    pub chat: ChatId,
    pub agent: Option<AgentId>,
    pub kind: Kind,
    pub is_edit: bool,
    pub track: Track,
    pub due_at: Time,
}

/// An account sends one thing at a time on each track, so that a large file holds up no one
/// else's question.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Track {
    Text,
    Files,
}

/// The copy to send next on `track`, perhaps not yet due. `queue` is oldest first.
///
/// Each agent's messages keep their order in a chat. An agent with a question in the queue goes
/// ahead of those with only notices.
pub fn next(queue: &[Queued], track: Track, now: Time) -> Option<&Queued> {
    let mut lanes = HashMap::new();
    for item in queue {
        let rank = match item.kind {
            Kind::Notice => 2,
            _ if item.is_edit && now.since(item.due_at) < EDIT_PATIENCE => 1,
            _ => 0,
        };
        let lane = (&item.chat, &item.agent, item.is_edit.then_some(item.id));
        let (best, _head) = lanes.entry(lane).or_insert((rank, item));
        *best = rank.min(*best);
    }
    let heads = lanes.into_values().filter(|(_, head)| head.track == track);
    heads.min_by_key(|(rank, head)| (head.due_at.max(now), *rank, head.id)).map(|(_, head)| head)
}

/// The wait after this many failures in a row. `jitter` is between 0 and 1.
pub fn backoff(failures: u32, jitter: f64) -> Duration {
    let ceiling = Duration::from_millis(100 << failures.min(8)).min(Duration::from_secs(15));
    ceiling.mul_f64(0.5 + jitter / 2.0)
}

/// How long a copy that keeps failing stands aside, in case it is the message that is at fault
/// and not the service. Longer than the account's own wait, so that others get a turn.
pub fn stand_aside(failures: u32) -> Duration {
    if failures < 5 { Duration::ZERO } else { backoff(failures, 1.0) + Duration::from_secs(1) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn drain(items: &[(&str, Kind)]) -> Vec<i64> {
        let queued = |(id, &(agent, kind)): (i64, &(&str, Kind))| Queued {
            id: CopyId(id),
            chat: ChatId("chat".into()),
            agent: Some(AgentId(agent.into())),
            kind,
            is_edit: false,
            track: Track::Text,
            due_at: Time(0),
        };
        let mut queue: Vec<_> = (0..).zip(items).map(queued).collect();
        std::iter::from_fn(|| {
            let id = next(&queue, Track::Text, Time(0))?.id;
            queue.retain(|item| item.id != id);
            Some(id.0)
        })
        .collect()
    }

    #[test]
    fn a_question_passes_other_agents_notices_but_not_its_own() {
        use Kind::{Notice, Question};
        let order = drain(&[("a", Notice), ("a", Notice), ("b", Notice), ("b", Question), ("b", Notice)]);
        assert_eq!(order, [2, 3, 0, 1, 4]);
    }

    #[test]
    fn backoff_grows_to_a_ceiling() {
        assert_eq!(backoff(1, 0.0), Duration::from_millis(100));
        assert_eq!(backoff(u32::MAX, 1.0), Duration::from_secs(15));
    }
}
