//! Claude Code. Its hooks answer permission requests, questions and plans, and can wake it when idle.

mod prompts;

use std::env;
use std::path::{Path, PathBuf};

use serde_json::json;

use self::prompts::{Plan, Questions};
use super::Host;
use super::convention::{self, EditTools, ToolCall, group, on};
use super::hook::{Dialog, Event, Hooks, Output, Payload, Resume};
use super::install::folders::{from_variable, in_home};
use super::install::{DAY, Edit, Files, QUICK, Wiring};

pub static HOST: Host =
    Host { hooks: Some(&ClaudeCode), ..Host::new("claude-code", "Claude Code", folder, files) };

/// This permission rule lets the model call farhail's tools without a prompt.
const ALLOW_RULE: &str = "mcp__farhail";
const EDIT_TOOLS: EditTools = EditTools {
    names: &["Edit", "MultiEdit", "Write"],
    path: "file_path",
    old_text: "old_string",
    new_text: "new_string",
};

fn folder() -> PathBuf {
    from_variable("CLAUDE_CONFIG_DIR").unwrap_or_else(|| in_home(".claude"))
}

fn files(folder: &Path, wiring: &Wiring) -> Files {
    // The file that lists MCP servers is beside the default folder, but inside a moved one.
    let servers =
        if folder == in_home(".claude") { in_home(".claude.json") } else { folder.join(".claude.json") };
    // `LONG_WAIT` is left out on purpose. After 120 s Claude Code moves a call to the background, and
    // its result no longer counts as the person's approval.
    let entry = wiring.server(&[], json!({ "type": "stdio", "timeout": DAY * 1000, "alwaysLoad": true }));

    let command = wiring.hook(HOST.name);
    let mut stop = group(&command, DAY);
    // This runs the hook in the background, and lets it start a new turn.
    stop["hooks"][0]["asyncRewake"] = true.into();
    let mut settings = vec![on("PermissionRequest", group(&command, DAY)), on("Stop", stop)];
    let quick = [
        "UserPromptSubmit",
        "PostToolUse",
        "PostToolUseFailure",
        "Notification",
        "SubagentStop",
        "StopFailure",
        "SessionEnd",
    ];
    settings.extend(quick.map(|event| on(event, group(&command, QUICK))));
    settings.push(Edit::Item {
        list: ["permissions", "allow"],
        item: ALLOW_RULE.into(),
        is_ours: |rule| rule == ALLOW_RULE,
    });

    vec![
        (servers, vec![Edit::Server { section: "mcpServers", entry }]),
        (folder.join("settings.json"), settings),
    ]
}

struct ClaudeCode;

impl Hooks for ClaudeCode {
    fn event(&self, payload: &Payload) -> serde_json::Result<Event> {
        let call = || ToolCall::read(payload, Some(&EDIT_TOOLS));
        Ok(match (convention::event_name(payload).as_str(), payload.text("tool_name").as_str()) {
            ("permissionrequest", Questions::TOOL) => Event::Prompt(Box::new(Questions(call()?.input))),
            ("permissionrequest", Plan::TOOL) => Event::Prompt(Box::new(Plan(call()?.input))),
            ("permissionrequest", _) => call()?.permission(),
            ("posttooluse" | "posttoolusefailure", Questions::TOOL) => Questions(call()?.input).ran(),
            ("posttooluse" | "posttoolusefailure", Plan::TOOL) => Plan::ran(),
            ("posttooluse" | "posttoolusefailure", _) => call()?.ran(),
            ("notification", _) => {
                convention::notification(payload, &["permission_prompt", "elicitation_dialog"])
            }
            _ => convention::event(payload)?,
        })
    }

    /// Only the terminal interface wakes up for a hook that ran in the background.
    fn resume(&self, _: &Payload) -> Resume {
        if was_started_as("cli") { Resume::InBackground } else { Resume::Never }
    }

    /// A background hook starts a new turn by exiting with status 2. Its stderr becomes the prompt.
    fn continuation(&self, text: String) -> Output {
        Output { stderr: Some(text), status: Some(2), ..Output::default() }
    }

    /// `claude -p` calls itself `sdk-cli`, and has no dialog.
    fn dialog(&self, _: &Payload) -> Dialog {
        if was_started_as("sdk-cli") { Dialog::Absent { ask_at_once: false } } else { Dialog::Alongside }
    }

    fn takes_context(&self, payload: &Payload) -> bool {
        convention::event_name(payload) != "posttoolusefailure"
    }
}

/// Other hosts must not read this variable. They inherit it when Claude Code starts them.
fn was_started_as(entry_point: &str) -> bool {
    env::var("CLAUDE_CODE_ENTRYPOINT").is_ok_and(|value| value == entry_point)
}
