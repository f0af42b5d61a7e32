//! Speaking aloud on the hub's machine.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Call, shorten};
use crate::domain::ids::RequestId;
use crate::domain::utterance::Speaking;

/// Queues the text. Repeating the call asks how it is getting on.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Say {
    /// Random, and the same when the call is repeated.
    #[serde(default = "RequestId::fresh")]
    #[schemars(skip_serializing_if = "super::always")]
    pub id: RequestId,
    pub text: String,
    /// How long to wait for it to have been spoken.
    #[serde(default)]
    pub hold_ms: u64,
}

impl Call for Say {
    const PATH: &str = "/v1/say";
    const SUMMARY: &str = "Speak on the hub's machine.";
    type Reply = Speaking;

    fn hold(&self) -> Duration {
        Duration::from_millis(self.hold_ms)
    }

    fn id(&self) -> Option<&RequestId> {
        Some(&self.id)
    }

    fn after(self, elapsed: Duration) -> Self {
        Self { hold_ms: shorten(self.hold_ms, elapsed), ..self }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct SpeechStatus {}

/// Of the calling agent's own speech.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SpeechReport {
    pub in_flight: usize,
    /// What went wrong with the last that has finished.
    pub last_problem: Option<String>,
}

impl Call for SpeechStatus {
    const PATH: &str = "/v1/speech";
    const SUMMARY: &str = "How this agent's speech is getting on.";
    type Reply = SpeechReport;
}
