//! Cursor. Its hooks report the end of a turn, and can carry the person's reply back.

use std::path::{Path, PathBuf};

use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::Host;
use super::convention::{self, on};
use super::hook::{Event, Hooks, Origin, Output, Payload, Resume};
use super::install::folders::in_home;
use super::install::{DAY, Edit, Files, QUICK, Wiring};
use crate::domain::activity::Stopping;
use crate::platform::process::Process;

pub static HOST: Host =
    Host { hooks: Some(&Cursor), ..Host::new("cursor", "Cursor", || in_home(".cursor"), files) };

fn files(folder: &Path, wiring: &Wiring) -> Files {
    let server = Edit::Server { section: "mcpServers", entry: wiring.server(&[], Value::Null) };
    let command = wiring.hook(HOST.name);
    let quick = json!({ "command": command, "timeout": QUICK });
    let hooks = vec![
        Edit::Default { key: "version", value: 1.into() },
        on("beforeSubmitPrompt", quick.clone()),
        on("afterAgentResponse", quick),
        // By default Cursor limits how many follow-ups a hook may send.
        on("stop", json!({ "command": command, "timeout": DAY, "loop_limit": null })),
    ];
    vec![(folder.join("mcp.json"), vec![server]), (folder.join("hooks.json"), hooks)]
}

struct Cursor;

impl Hooks for Cursor {
    fn event(&self, payload: &Payload) -> serde_json::Result<Event> {
        Ok(match convention::event_name(payload).as_str() {
            "beforesubmitprompt" => Event::Prompted(payload.text("prompt")),
            "afteragentresponse" => Event::Said(payload.text("text")),
            _ => convention::event(payload, None)?,
        })
    }

    fn resume(&self, _: &Payload) -> Resume {
        Resume::WhileAway
    }

    fn continuation(&self, text: String) -> Output {
        json!({ "followup_message": text }).into()
    }

    /// Cursor also runs the hooks in Claude Code's settings, and those name Claude Code as the host.
    fn recognises(&self, payload: &Payload) -> bool {
        payload.get::<IgnoredAny>("cursor_version").is_some()
    }

    fn origin(&self, payload: &Payload) -> Origin {
        let usual = convention::origin(payload);
        let conversation = payload.get::<String>("conversation_id").filter(|id| !id.is_empty());
        let roots: Vec<PathBuf> = payload.get("workspace_roots").unwrap_or_default();
        Origin {
            conversation: conversation.unwrap_or(usual.conversation),
            folder: roots.into_iter().next().unwrap_or(usual.folder),
            ..usual
        }
    }

    fn stopping(&self, _: Option<Process>) -> Stopping {
        Stopping::Impossible
    }

    fn announces_exit(&self) -> bool {
        false
    }

    fn takes_context(&self, _: &Payload) -> bool {
        false
    }
}
