//! pi. It has no hooks or permission prompts of its own, so farhail installs `extension.ts`, which
//! adds them and calls `farhail hook pi` in the conventional format.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::Host;
use super::convention::{self, EditTools, ToolCall};
use super::hook::{Dialog, Event, Hooks, Payload, Resume};
use super::install::folders::{from_variable, in_home};
use super::install::{DAY, Edit, Files, LONG_WAIT, Wiring};

pub static HOST: Host = Host {
    approvable_tools: &["bash", "powershell", "read", "write", "edit", "grep", "find", "ls"],
    hooks: Some(&Pi),
    ..Host::new("pi", "pi", folder, files)
};

const EDIT_TOOLS: EditTools =
    EditTools { names: &["edit", "write"], path: "path", old_text: "oldText", new_text: "newText" };
/// In the extension, the list of tools that need approval follows this text.
const APPROVE_LINE: &str = "const APPROVE: string[] = ";

fn folder() -> PathBuf {
    from_variable("PI_CODING_AGENT_DIR").unwrap_or_else(|| in_home(".pi/agent"))
}

fn files(folder: &Path, wiring: &Wiring) -> Files {
    let entry = wiring.server(&LONG_WAIT, json!({ "exposure": "direct", "timeout": DAY }));
    let path = folder.join("extensions/farhail.ts");
    let command: Vec<_> = wiring.command().collect();
    let approve = wiring.approve.clone().or_else(|| approved_in(&path)).unwrap_or_default();
    let extension = include_str!("extension.ts")
        .replacen("[\"farhail\"];", &format!("{};", json!(command)), 1)
        .replacen(&format!("{APPROVE_LINE}[]"), &format!("{APPROVE_LINE}{}", json!(approve)), 1);
    vec![
        (folder.join("mcp.json"), vec![Edit::Server { section: "mcpServers", entry }]),
        (path, vec![Edit::Whole(extension)]),
    ]
}

/// Reads the list from an installed extension, so that installing again does not drop it.
fn approved_in(extension: &Path) -> Option<Vec<String>> {
    let text = fs::read_to_string(extension).ok()?;
    serde_json::from_str(text.split_once(APPROVE_LINE)?.1.split_once(';')?.0).ok()
}

struct Pi;

impl Hooks for Pi {
    fn event(&self, payload: &Payload) -> serde_json::Result<Event> {
        if convention::event_name(payload) == "permissionrequest" {
            return Ok(Event::Permission(ToolCall::read(payload, Some(&EDIT_TOOLS))?.permission().into()));
        }
        convention::event(payload, Some(&EDIT_TOOLS))
    }

    /// Without an interface pi exits when its turn ends, and waiting for a reply would delay that.
    fn resume(&self, payload: &Payload) -> Resume {
        if is_headless(payload) { Resume::WithoutWaiting } else { Resume::InBackground }
    }

    fn dialog(&self, payload: &Payload) -> Dialog {
        if is_headless(payload) { Dialog::Absent { ask_at_once: true } } else { Dialog::Alongside }
    }
}

fn is_headless(payload: &Payload) -> bool {
    payload.get("headless") == Some(true)
}
