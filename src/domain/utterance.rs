//! Something that an agent wants said aloud.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::ids::RequestId;
use super::message::Agent;
use super::time::Time;

#[derive(Clone, Debug)]
pub struct Utterance {
    pub id: RequestId,
    pub agent: Agent,
    pub text: String,
    pub at: Time,
    pub progress: Speaking,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "status", rename_all = "lowercase")]
pub enum Speaking {
    Queued,
    Spoken {
        by: String,
        /// Why it was not the chosen provider.
        fallback: Option<String>,
    },
    Failed {
        reason: String,
    },
}

impl Speaking {
    pub fn problem(&self) -> Option<&str> {
        match self {
            Self::Queued => None,
            Self::Spoken { fallback, .. } => fallback.as_deref(),
            Self::Failed { reason } => Some(reason),
        }
    }
}

impl std::fmt::Display for Speaking {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Queued => write!(f, "Waiting to be spoken."),
            Self::Spoken { by, fallback: None } => write!(f, "Spoken by {by}."),
            Self::Spoken { by, fallback: Some(reason) } => write!(f, "Spoken by {by} instead. {reason}"),
            Self::Failed { reason } => write!(f, "Not spoken. {reason}"),
        }
    }
}
