//! How each host wants to be answered.

use serde_json::{Value, json};

use crate::protocol::Acknowledge;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Dialect {
    ClaudeCode,
    Codex,
    Gemini,
    Cursor,
    /// farhail's own extension, which speaks as Codex does.
    Pi,
}

#[derive(Default)]
pub struct Output {
    pub stdout: Option<Value>,
    /// With exit status 2, this starts a new turn in Claude Code.
    pub rewake: Option<String>,
    /// The inbox entries that it holds.
    pub handed: Acknowledge,
}

impl From<Value> for Output {
    fn from(value: Value) -> Self {
        Self { stdout: Some(value), ..Self::default() }
    }
}

pub enum Decision {
    /// Claude Code's questions and plans go ahead only with their input given back.
    Allow {
        input: Option<Value>,
    },
    Deny {
        reason: String,
    },
}

impl From<Decision> for Output {
    fn from(decision: Decision) -> Self {
        let decision = match decision {
            Decision::Allow { input: None } => json!({ "behavior": "allow" }),
            Decision::Allow { input } => json!({ "behavior": "allow", "updatedInput": input }),
            Decision::Deny { reason } => json!({ "behavior": "deny", "message": reason }),
        };
        json!({ "hookSpecificOutput": { "hookEventName": "PermissionRequest", "decision": decision } }).into()
    }
}

impl Dialect {
    pub fn decides_permissions(self) -> bool {
        matches!(self, Self::ClaudeCode | Self::Codex | Self::Pi)
    }

    /// Whether what a hook prints at this event reaches the model.
    pub fn takes_context(self, event: &str) -> bool {
        self != Self::Cursor && event != "PostToolUseFailure"
    }

    pub fn context(self, event: &str, text: &str) -> Output {
        json!({ "hookSpecificOutput": { "hookEventName": event, "additionalContext": text } }).into()
    }

    /// Makes the agent go on from the end of its turn.
    pub fn continuation(self, text: String) -> Output {
        match self {
            Self::ClaudeCode => Output { rewake: Some(text), ..Output::default() },
            Self::Codex | Self::Pi => json!({ "decision": "block", "reason": text }).into(),
            Self::Gemini => json!({ "decision": "deny", "reason": text }).into(),
            Self::Cursor => json!({ "followup_message": text }).into(),
        }
    }
}
