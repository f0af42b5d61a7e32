//! Decides whether a host event goes to the phone, or is held because the person is at the desk.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::ids::{AgentId, MessageId};
use super::limits::HELD_FOR;
use super::message::Destination;
use super::time::Time;

pub const AWAY: &str =
    "You are away: agents' prompts and results go to your phone at once, until you are back.";
pub const BACK: &str = "You are back: agents' prompts and results wait for you at the desk first.";

/// Marks a message as being about something that can also be dealt with at the desk.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Watch")]
pub struct HostEvent {
    pub kind: HostEventKind,
    /// The subagent that it is about; empty for the main one.
    pub scope: String,
    /// The same for every report of the same thing.
    pub key: String,
    /// There is no desk, so nothing is gained by holding it.
    pub at_once: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Happening")]
pub enum HostEventKind {
    /// The host waits, and the phone can answer.
    Prompt,
    /// The host waits, and only the desk can answer.
    Alert,
    TurnEnd,
}

#[derive(Clone, Debug)]
pub struct TrackedEvent {
    pub message: MessageId,
    pub agent: AgentId,
    pub event: HostEvent,
    pub since: Time,
    pub is_held: bool,
    /// Where it goes once it is no longer held; `None` for the hub's own destinations.
    pub destinations: Option<Vec<Destination>>,
    pub is_settled: bool,
    /// The words that the card shows about how the event was settled at the desk.
    pub note: Option<String>,
}

#[derive(Clone, Copy, Debug)]
pub struct Presence {
    pub is_away: bool,
    /// How long ago the person answered from their phone, unless they have typed at a desk since.
    pub since_phone: Option<Duration>,
    /// How long the keyboard has been still, where that can be known.
    pub idle: Option<Duration>,
    pub idle_after: Duration,
    pub prompt_at_latest: Duration,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Verdict {
    Send,
    /// The person has been at the keyboard all this time, so they know already.
    Drop,
    LookAgain(Time),
}

impl Presence {
    /// Whether the person has said that they are away, or has shown it by answering from their phone.
    pub fn has_left(&self) -> bool {
        self.is_away || self.since_phone.is_some()
    }

    /// Whether the keyboard has been used since the person answered from their phone.
    pub fn has_returned(&self) -> bool {
        self.idle.zip(self.since_phone).is_some_and(|(idle, since_phone)| idle < since_phone)
    }

    pub fn is_unattended(&self) -> bool {
        self.has_left() || self.idle >= Some(self.idle_after)
    }

    pub fn judge(&self, kind: HostEventKind, since: Time, now: Time) -> Verdict {
        let quiet_at =
            self.idle.map_or(since + self.idle_after, |idle| now + self.idle_after.saturating_sub(idle));
        let send_at = if kind == HostEventKind::TurnEnd {
            quiet_at
        } else {
            quiet_at.min(since + self.prompt_at_latest)
        };
        if self.has_left() || send_at <= now {
            Verdict::Send
        } else if kind == HostEventKind::TurnEnd && now.since(since) >= HELD_FOR {
            Verdict::Drop
        } else {
            Verdict::LookAgain(send_at)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::time::minutes;

    fn judge(kind: HostEventKind, idle: Option<u64>, waited: u64) -> Verdict {
        let presence = Presence {
            is_away: false,
            since_phone: None,
            idle: idle.map(Duration::from_secs),
            idle_after: minutes(1),
            prompt_at_latest: minutes(5),
        };
        presence.judge(kind, Time(0), Time::from_seconds(waited as i64))
    }

    #[test]
    fn a_still_keyboard_or_else_a_minute_lets_it_go() {
        assert_eq!(judge(HostEventKind::Prompt, Some(60), 0), Verdict::Send);
        assert_eq!(judge(HostEventKind::Prompt, Some(20), 100), Verdict::LookAgain(Time(140_000)));
        assert_eq!(judge(HostEventKind::TurnEnd, None, 59), Verdict::LookAgain(Time(60_000)));
        assert_eq!(judge(HostEventKind::TurnEnd, None, 60), Verdict::Send);
    }

    #[test]
    fn a_busy_keyboard_holds_a_prompt_five_minutes_and_a_turn_for_good() {
        assert_eq!(judge(HostEventKind::Alert, Some(0), 300), Verdict::Send);
        assert_eq!(judge(HostEventKind::TurnEnd, Some(0), 300), Verdict::LookAgain(Time(360_000)));
        assert_eq!(judge(HostEventKind::TurnEnd, Some(0), 3600), Verdict::Drop);
    }
}
