//! Codex. Its hooks answer permission requests, but can only announce its questions.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tokio::process::Command;

use super::Host;
use super::convention::{self, ToolCall, group, on};
use super::hook::request::{FileEdit, Permission};
use super::hook::{Dialog, Event, Hooks, Payload, Resume};
use super::install::folders::{from_variable, in_home};
use super::install::{DAY, Edit, Files, LONG_WAIT, QUICK, Wiring};

pub static HOST: Host = Host {
    advice: "Codex runs the hooks only once you trust them: start `codex`, and accept its review of them.",
    hooks: Some(&Codex),
    ..Host::new("codex", "Codex", folder, files)
};

/// The names of the tools by which the model asks the person questions start with this.
const QUESTION_TOOL: &str = "request_user_input";
/// A line of a patch that starts with one of these names a file.
const PATCH_HEADINGS: [&str; 4] =
    ["*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "];

fn folder() -> PathBuf {
    from_variable("CODEX_HOME").unwrap_or_else(|| in_home(".codex"))
}

fn files(folder: &Path, wiring: &Wiring) -> Files {
    let more = json!({
        "tool_timeout_sec": DAY,
        "default_tools_approval_mode": "approve",
        "omit_tools_from": ["code_mode", "deferred"],
    });
    let server = Edit::TomlServer { section: "mcp_servers", entry: wiring.server(&LONG_WAIT, more) };

    let command = wiring.hook(HOST.name);
    let mut questions = group(&command, QUICK);
    questions["matcher"] = format!("{QUESTION_TOOL}.*").into();
    let hooks = vec![
        on("PermissionRequest", group(&command, DAY)),
        on("SessionEnd", group(&command, 3)),
        on("UserPromptSubmit", group(&command, QUICK)),
        on("PreToolUse", questions),
        on("PostToolUse", group(&command, QUICK)),
        on("Stop", group(&command, QUICK)),
    ];
    vec![(folder.join("config.toml"), vec![server]), (folder.join("hooks.json"), hooks)]
}

struct Codex;

impl Hooks for Codex {
    fn event(&self, payload: &Payload) -> serde_json::Result<Event> {
        let call = || ToolCall::read(payload, None);
        Ok(match (convention::event_name(payload).as_str(), payload.text("tool_name").as_str()) {
            ("permissionrequest", "apply_patch") => Event::Permission(patch_request(&call()?).into()),
            ("permissionrequest", _) => call()?.permission(),
            ("pretooluse", tool) if tool.starts_with(QUESTION_TOOL) => {
                Event::Waiting(describe_questions(&call()?.input))
            }
            // This call returns at once while its question stays on the screen, so nothing is settled.
            ("posttooluse", "request_user_input_async") => Event::Other,
            _ => convention::event(payload)?,
        })
    }

    /// `codex queue` gives an idle session a real user message, so the hook need not hold Codex up.
    fn resume(&self, _: &Payload) -> Resume {
        Resume::ByCommand(|conversation, text| {
            let mut command = Command::new("codex");
            command.args(["queue", "--thread", conversation, "--message", text]);
            command
        })
    }

    fn dialog(&self, _: &Payload) -> Dialog {
        Dialog::AfterHook
    }
}

/// Codex sends a patch in the `command` field, but the person should see it as a change to files.
fn patch_request(call: &ToolCall) -> Permission {
    let mut request = call.parts();
    request.edit = request.command.take().map(|patch| parse_patch(&patch.text));
    request
}

fn parse_patch(patch: &str) -> FileEdit {
    let mut edit = FileEdit::default();
    for line in patch.split_terminator('\n') {
        if PATCH_HEADINGS.iter().any(|heading| line.trim_start().starts_with(heading)) {
            edit.change.files.push(line.trim_start_matches([' ', '*']).into());
        }
        match line.chars().next() {
            Some(sign @ ('+' | '-')) => edit.add(sign, [&line[1..]].into_iter(), line.len()),
            _ => edit.diff.push(line.into()),
        }
    }
    edit
}

fn describe_questions(input: &Value) -> String {
    let questions = input["questions"].as_array().into_iter().flatten();
    let texts: Vec<_> = questions
        .filter_map(|question| question["question"].as_str().or(question["title"].as_str()))
        .collect();
    format!("It has a question for you.\n\n{}", texts.join("\n\n"))
}
