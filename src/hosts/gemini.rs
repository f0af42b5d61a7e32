//! Gemini CLI. Its hooks can announce a permission prompt, but cannot answer it.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::Host;
use super::convention::{self, OR_SUCCEED, ToolCall, group, on};
use super::hook::{Ending, Event, Hooks, Output, Payload, Resume};
use super::install::folders::{from_variable, in_home};
use super::install::{DAY, Edit, Files, LONG_WAIT, QUICK, Wiring};
use crate::domain::activity::TurnEnd;
use crate::domain::session::STOPPED;
use crate::domain::text::Text;

pub static HOST: Host = Host { hooks: Some(&Gemini), ..Host::new("gemini", "Gemini CLI", folder, files) };

/// The variable stands in for the home folder, and not for Gemini's own.
fn folder() -> PathBuf {
    from_variable("GEMINI_CLI_HOME").map_or_else(|| in_home(".gemini"), |home| home.join(".gemini"))
}

fn files(folder: &Path, wiring: &Wiring) -> Files {
    // Gemini's time limits are in milliseconds.
    let (day, quick) = (DAY * 1000, QUICK * 1000);
    let entry = wiring.server(&LONG_WAIT, json!({ "timeout": day, "trust": true }));
    // Gemini takes any status above 1 as an order to block. PowerShell, which it uses on Windows, gives 1.
    let command = wiring.hook(HOST.name) + if cfg!(windows) { "" } else { OR_SUCCEED };
    let mut edits =
        vec![Edit::Server { section: "mcpServers", entry }, on("AfterAgent", group(&command, day))];
    let events = ["SessionStart", "BeforeAgent", "BeforeTool", "AfterTool", "Notification", "SessionEnd"];
    edits.extend(events.map(|event| on(event, group(&command, quick))));
    vec![(folder.join("settings.json"), edits)]
}

struct Gemini;

impl Hooks for Gemini {
    fn event(&self, payload: &Payload) -> serde_json::Result<Event> {
        Ok(match convention::event_name(payload).as_str() {
            "beforeagent" => Event::Prompted(payload.text("prompt")),
            "beforetool" => ToolCall::read(payload, None)?.began(),
            "aftertool" => ToolCall::read(payload, None)?.ran(false),
            "notification" => Event::Waiting(describe_prompt(payload)),
            "afteragent" => Event::TurnEnded(Ending {
                is_cumulative: true,
                ..Ending::new(TurnEnd::Finished, payload.text("prompt_response"))
            }),
            _ => convention::event(payload, None)?,
        })
    }

    fn halt(&self, _: &Payload) -> Option<Output> {
        Some(
            json!({ "continue": false, "stopReason": STOPPED, "decision": "deny", "reason": STOPPED }).into(),
        )
    }

    fn resume(&self, _: &Payload) -> Resume {
        Resume::WhileAway
    }

    fn continuation(&self, text: String) -> Output {
        json!({ "decision": "deny", "reason": text }).into()
    }
}

/// The message names only the tool. What it would do is in the details.
fn describe_prompt(payload: &Payload) -> String {
    let (message, details) =
        (convention::waiting(payload), payload.get::<Value>("details").unwrap_or_default());
    match ["command", "filePath", "toolName"].iter().find_map(|key| details[key].as_str()) {
        Some(subject) => format!("{message}\n{}", Text::code(subject).source),
        None => message,
    }
}
