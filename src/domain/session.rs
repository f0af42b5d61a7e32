//! An agent whose hooks report what it does, and the machine that it runs on.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::activity::{Activity, Phase, Stop, Stopping, ToolState, TurnEnd};
use super::ids::{MachineId, MessageId, RequestId};
use super::message::Agent;
use super::time::Time;

/// What a model is told when the person has stopped it.
pub const STOPPED: &str =
    "The user has stopped you from their phone. Make no further tool call, and end your turn.";
/// Clocks that differ by less than this count as the same, since a call's own delay can be as long.
const SAME_CLOCK: Duration = Duration::from_secs(5);

#[derive(Clone, Debug)]
pub struct Session {
    pub agent: Agent,
    pub machine: Machine,
    /// The name that the machine gave the agent, before the hub made it unique.
    pub label: String,
    pub activity: Activity,
    pub skew: Skew,
    /// The latest order to stop.
    pub stop: Option<StopOrder>,
    /// The messages that say how that order is getting on.
    pub receipts: Vec<MessageId>,
}

#[derive(Clone, Debug)]
pub struct Machine {
    pub id: MachineId,
    pub name: String,
    pub heard_at: Time,
    pub link: Link,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Link {
    /// It is the hub's own machine.
    Here,
    Up,
    /// It has gone silent while nothing depended on it, so the person has not been told.
    Silent,
    Lost,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct StopOrder {
    pub id: RequestId,
    /// The agent's latest prompt from the desk. An order that arrives after a later one is void.
    pub typed_at: Option<Time>,
}

/// How far the hub's clock is ahead of a machine's, in milliseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Skew(pub i64);

impl Skew {
    pub fn between(hub: Time, machine: Time) -> Self {
        let is_same = hub.since(machine).max(machine.since(hub)) < SAME_CLOCK;
        Self(if is_same { 0 } else { hub.0.saturating_sub(machine.0) })
    }

    /// A time of the machine's, by the hub's clock.
    pub fn correct(self, time: Time) -> Time {
        Time(time.0.saturating_add(self.0))
    }
}

impl Machine {
    pub fn is_out_of_reach(&self) -> bool {
        matches!(self.link, Link::Silent | Link::Lost)
    }
}

impl Session {
    pub fn is_busy(&self) -> bool {
        self.activity.phase.is_in_turn() || self.activity.phase == Phase::Background
    }

    /// Whether the agent's machine has the order to stop, or the agent has ended.
    pub fn is_stop_confirmed(&self) -> bool {
        let has_it = |(order, stop): (&StopOrder, &Stop)| order.id == stop.id;
        self.activity.phase.has_ended()
            || self.stop.as_ref().zip(self.activity.stop.as_ref()).is_some_and(has_it)
    }

    /// Whether it is certain that no further tool call starts.
    pub fn is_held_by_stop(&self) -> bool {
        self.is_stop_confirmed() && (self.activity.is_stopped() || self.activity.phase.has_ended())
    }

    /// Whether nothing more will come of an order that is confirmed.
    pub fn is_stop_over(&self) -> bool {
        !self.activity.is_stopped() || !self.activity.phase.is_in_turn()
    }

    /// Says how far the order to stop has got.
    pub fn stop_receipt(&self) -> String {
        let (name, activity) = (&self.agent.name, &self.activity);
        let calls = |state| {
            let calls = activity.calls.iter().filter(|call| call.state == state && call.at >= activity.turn);
            calls.map(|call| format!("\n{}", call.summary)).collect::<String>()
        };
        let (state, left, fate) = match activity.phase {
            _ if activity.phase.has_ended() => return format!("⏹ {name} has ended."),
            _ if !self.is_stop_confirmed() => {
                let machine = &self.machine.name;
                return format!(
                    "⚠ {name} is not stopped yet, because {machine} is out of reach. It is stopped when that \
                     is back."
                );
            }
            _ if !activity.is_stopped() => return format!("{name} has a newer prompt, so the stop is over."),
            Phase::Working | Phase::Stalled => {
                let ending = match activity.stopping {
                    Stopping::EndsTurn => "and its turn ends",
                    Stopping::RefusesCalls | Stopping::Impossible => {
                        "and it is told to end its turn. Until it does, it can still type into a running command"
                    }
                };
                let state = format!("is stopping: no further tool call will start, {ending}.");
                (state, calls(ToolState::Running), "This is still running:")
            }
            Phase::Background => {
                return format!(
                    "⏹ {name} has stopped, and starts no further tool call. What it started in the background \
                     is still running."
                );
            }
            _ if activity.result.as_ref().is_none_or(|result| result.end != TurnEnd::Aborted) => {
                return format!("⏹ {name} is idle, and starts nothing until it is given a prompt.");
            }
            _ => {
                let state =
                    format!("has stopped.{}", if activity.can_wake { " Reply to go on." } else { "" });
                (state, calls(ToolState::Unknown), "This may still be running:")
            }
        };
        if left.is_empty() {
            format!("⏹ {name} {state}")
        } else {
            format!("⏹ {name} {state}\n{fate}{left}")
        }
    }
}
