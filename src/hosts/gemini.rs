//! Gemini CLI. Its hooks can announce a permission prompt, but cannot answer it.

use std::path::Path;

use serde_json::json;

use super::Host;
use super::convention::{self, ToolCall, group, on};
use super::hook::{Ending, EndingKind, Event, Hooks, Output, Payload, Resume};
use super::install::folders::in_home;
use super::install::{DAY, Edit, Files, LONG_WAIT, QUICK, Wiring};

pub static HOST: Host =
    Host { hooks: Some(&Gemini), ..Host::new("gemini", "Gemini CLI", || in_home(".gemini"), files) };

fn files(folder: &Path, wiring: &Wiring) -> Files {
    // Gemini's time limits are in milliseconds.
    let (day, quick) = (DAY * 1000, QUICK * 1000);
    let entry = wiring.server(&LONG_WAIT, json!({ "timeout": day, "trust": true }));
    let command = wiring.hook(HOST.name);
    let mut edits =
        vec![Edit::Server { section: "mcpServers", entry }, on("AfterAgent", group(&command, day))];
    let events = ["BeforeAgent", "AfterTool", "Notification", "SessionEnd"];
    edits.extend(events.map(|event| on(event, group(&command, quick))));
    vec![(folder.join("settings.json"), edits)]
}

struct Gemini;

impl Hooks for Gemini {
    fn event(&self, payload: &Payload) -> serde_json::Result<Event> {
        Ok(match convention::event_name(payload).as_str() {
            "beforeagent" => Event::TurnBegan,
            "aftertool" => ToolCall::read(payload, None)?.ran(),
            "notification" => convention::notification(payload, &["ToolPermission"]),
            "afteragent" => Event::TurnEnded(Ending {
                last_message: payload.text("prompt_response"),
                kind: EndingKind::Finished,
            }),
            _ => convention::event(payload)?,
        })
    }

    fn resume(&self, _: &Payload) -> Resume {
        Resume::WhileAway
    }

    fn continuation(&self, text: String) -> Output {
        json!({ "decision": "deny", "reason": text }).into()
    }
}
