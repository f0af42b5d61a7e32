//! What the hosts send their hooks, reduced to the few events that matter.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::request::Request;
use super::wire::Dialect;

/// Every host's fields side by side. A field of an unforeseen type counts as absent.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Payload {
    #[serde(deserialize_with = "text")]
    pub hook_event_name: String,
    #[serde(deserialize_with = "text")]
    session_id: String,
    #[serde(deserialize_with = "text")]
    conversation_id: String,
    /// Set within a subagent.
    #[serde(deserialize_with = "text")]
    pub agent_id: String,
    #[serde(deserialize_with = "text")]
    cwd: String,
    workspace_roots: Vec<PathBuf>,
    cursor_version: Option<Value>,
    #[serde(deserialize_with = "text")]
    pub tool_name: String,
    tool_input: Value,
    #[serde(deserialize_with = "text")]
    notification_type: String,
    #[serde(deserialize_with = "text")]
    message: String,
    #[serde(deserialize_with = "text")]
    last_assistant_message: String,
    #[serde(deserialize_with = "text")]
    prompt_response: String,
    #[serde(deserialize_with = "text")]
    text: String,
    #[serde(deserialize_with = "text")]
    status: String,
    #[serde(deserialize_with = "text")]
    error: String,
    /// From pi's extension, when pi has no interface.
    pub headless: bool,
}

fn text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    Ok(if let Value::String(text) = Value::deserialize(deserializer)? { text } else { String::new() })
}

pub enum Event {
    TurnBegan,
    Permission(Request),
    /// The host shows a prompt that no hook can answer.
    Waiting(String),
    ToolRan(Request),
    /// Cursor gives a turn's last message ahead of its end.
    Said(String),
    TurnEnded(Ending),
    SessionEnded,
    Other,
}

pub struct Ending {
    pub last_message: String,
    pub kind: EndingKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EndingKind {
    Finished,
    Failed,
    /// By the person, who therefore knows.
    Aborted,
    Subagent,
}

impl Payload {
    /// Cursor also runs the hooks in Claude Code's settings.
    pub fn dialect(&self, named: Dialect) -> Dialect {
        if self.cursor_version.is_some() { Dialect::Cursor } else { named }
    }

    pub fn conversation(&self) -> &str {
        if self.conversation_id.is_empty() { &self.session_id } else { &self.conversation_id }
    }

    pub fn folder(&self) -> &Path {
        self.workspace_roots.first().map_or(self.cwd.as_ref(), PathBuf::as_path)
    }

    pub fn event(&self, dialect: Dialect) -> Event {
        let request = || Request { tool: self.tool_name.clone(), input: self.tool_input.clone() };
        let ended = |kind| {
            let said = [&self.last_assistant_message, &self.prompt_response, &self.error];
            Event::TurnEnded(Ending {
                last_message: said.into_iter().find(|text| !text.is_empty()).cloned().unwrap_or_default(),
                kind,
            })
        };
        match self.hook_event_name.to_ascii_lowercase().as_str() {
            "userpromptsubmit" | "beforeagent" | "beforesubmitprompt" => Event::TurnBegan,
            "permissionrequest" if dialect.decides_permissions() && !self.tool_name.is_empty() => {
                Event::Permission(request())
            }
            "pretooluse" if self.tool_name.starts_with("request_user_input") => {
                Event::Waiting(request().questions_as_text())
            }
            "notification"
                if ["permission_prompt", "elicitation_dialog", "ToolPermission"]
                    .contains(&self.notification_type.as_str()) =>
            {
                Event::Waiting(
                    Some(self.message.clone())
                        .filter(|words| !words.trim().is_empty())
                        .unwrap_or("It needs your answer.".into()),
                )
            }
            // The call returns at once, and its question stays on the screen.
            "posttooluse" if self.tool_name == "request_user_input_async" => Event::Other,
            "posttooluse" | "posttoolusefailure" | "aftertool" => Event::ToolRan(request()),
            "afteragentresponse" => Event::Said(self.text.clone()),
            "stop" if self.status == "aborted" => ended(EndingKind::Aborted),
            "stop" if self.status == "error" => ended(EndingKind::Failed),
            "stop" | "afteragent" => ended(EndingKind::Finished),
            "stopfailure" => ended(EndingKind::Failed),
            "subagentstop" => ended(EndingKind::Subagent),
            "sessionend" => Event::SessionEnded,
            _ => Event::Other,
        }
    }
}
