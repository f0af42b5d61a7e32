//! "Which is this for?": text that is held until the person says where it goes.

use serde::{Deserialize, Serialize};

use super::ids::MessageId;
use super::inbound::Reply;
use super::message::Agent;
use super::time::Time;

#[derive(Clone, Debug)]
pub struct Chooser {
    pub message: MessageId,
    pub held: Reply,
    pub options: Vec<Target>,
    pub open_until: Time,
    /// How it ended, in words for the person.
    pub ending: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Target {
    Question {
        message: MessageId,
        summary: String,
    },
    Inbox(Agent),
    /// Whichever agent next reads its inbox.
    NextAgent,
    Nobody,
}

impl Target {
    pub fn label(&self) -> String {
        match self {
            Self::Question { summary, .. } => summary.clone(),
            Self::Inbox(agent) => format!("{} (inbox)", agent.name),
            Self::NextAgent => "Keep it for the next agent".into(),
            Self::Nobody => "Nobody".into(),
        }
    }
}
