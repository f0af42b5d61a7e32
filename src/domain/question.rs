//! A question, and the states that it passes through.

use serde::{Deserialize, Serialize};

use super::form::{Answer, Form};
use super::ids::{ClientId, Code, MessageId, RequestId};
use super::message::Agent;
use super::time::Time;

#[derive(Clone, Debug)]
pub struct Question {
    pub message: MessageId,
    pub id: RequestId,
    pub code: Code,
    pub agent: Agent,
    /// The start of its text, for lists.
    pub excerpt: String,
    pub form: Form,
    /// If set, the question closes when this client ends.
    pub bound_to: Option<ClientId>,
    pub state: State,
    pub asked_at: Time,
    pub wait_until: Time,
    pub open_until: Time,
    pub remind_at: Option<Time>,
    /// When it ceased to be `Waiting`.
    pub stopped_at: Option<Time>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum State {
    Waiting,
    /// Still open, but an answer is now late.
    TimedOut,
    /// Still open, but its agent has left, so an answer is now late.
    AgentLeft,
    Closed(Outcome),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Outcome {
    Answered(Box<Answer>),
    Withdrawn,
    /// Its caller waited the whole time, and then took it back.
    GivenUp,
    /// The process that it was bound to has ended.
    Abandoned,
    /// The host's own prompt was answered or cancelled at the desk.
    AtDesk,
    /// The person stopped its agent.
    Stopped,
    Expired,
    /// Every channel refused it, for this reason.
    Undeliverable(String),
}

impl Question {
    pub fn is_open(&self) -> bool {
        self.outcome().is_none()
    }

    pub fn outcome(&self) -> Option<&Outcome> {
        match &self.state {
            State::Closed(outcome) => Some(outcome),
            _ => None,
        }
    }

    pub fn was_waiting_since(&self, time: Time) -> bool {
        self.stopped_at.is_none_or(|stopped| stopped >= time)
    }

    pub fn enter(&mut self, state: State, now: Time) {
        self.stopped_at = (state != State::Waiting).then(|| self.stopped_at.unwrap_or(now));
        self.state = state;
    }

    /// One line that identifies the question, such as "#k7qa claude: Deploy now?".
    pub fn summary(&self) -> String {
        format!("#{} {}: {}", self.code, self.agent.name, self.excerpt)
    }
}
