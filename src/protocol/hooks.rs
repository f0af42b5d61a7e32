//! The calls behind a host's hooks: whether the person is there, and what they did at the desk.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Call, Done, shorten};
use crate::domain::ids::{Digest, RequestId};
use crate::domain::request::Request;

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Locate {
    pub set_away: Option<bool>,
    /// How long to wait for the person to be at the desk.
    pub hold_ms: u64,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Whereabouts {
    /// They have said so, or have answered from their phone.
    pub is_away: bool,
    /// They are away, or the keyboard is still.
    pub is_unattended: bool,
    pub has_phone: bool,
}

impl Call for Locate {
    const PATH: &str = "/v1/presence";
    const SUMMARY: &str = "Say or ask whether the person is away.";
    type Reply = Whereabouts;

    fn hold(&self) -> Duration {
        Duration::from_millis(self.hold_ms)
    }

    fn after(self, elapsed: Duration) -> Self {
        Self { hold_ms: shorten(self.hold_ms, elapsed), ..self }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "by", rename_all = "camelCase")]
pub enum Settle {
    /// The tool that this prompt was about has run, with these answers if it asked questions.
    Ran {
        scope: String,
        key: String,
        answers: Vec<String>,
    },
    /// The host has dropped this prompt.
    Dismissed {
        key: String,
    },
    /// A turn has begun, so whatever came before is over.
    Turn {
        scope: String,
    },
    /// A turn has ended, so none of its prompts is open.
    TurnEnd {
        scope: String,
    },
    End,
}

impl Call for Settle {
    const PATH: &str = "/v1/settle";
    const SUMMARY: &str = "Say that the host has moved on from what a watched message was about.";
    type Reply = Done;
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct UseGrant {
    /// Random, and the same when the call is repeated.
    pub id: RequestId,
    /// The key of each grant that would cover the request.
    pub keys: Vec<Digest>,
    pub request: Request,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Coverage {
    pub covered: bool,
}

impl Call for UseGrant {
    const PATH: &str = "/v1/use-grant";
    const SUMMARY: &str = "Ask whether a grant covers a request, and enter it in the history if one does.";
    type Reply = Coverage;

    fn id(&self) -> Option<&RequestId> {
        Some(&self.id)
    }
}
