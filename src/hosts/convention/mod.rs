//! The hook format that began with Claude Code, and that other hosts follow in whole or in part.
//!
//! A host's module handles its own differences first, and uses these functions for the rest.

mod tools;

use serde_json::{Value, json};

use super::hook::{Decision, Ending, EndingKind, Event, Origin, Output, Payload};
use super::install::Edit;

pub use tools::{EditTools, ToolCall};

/// Builds a group of one hook for a host's settings. The unit of `timeout` is the host's own.
pub fn group(command: &str, timeout: u64) -> Value {
    json!({ "hooks": [{ "type": "command", "command": command, "timeout": timeout }] })
}

/// Adds `item` to the hooks of `event` in a host's settings.
pub fn on(event: &'static str, item: Value) -> Edit {
    Edit::Item { list: ["hooks", event], item, is_ours: is_our_hook }
}

/// Recognises a hook that runs any copy of farhail, or a group that holds only such hooks.
fn is_our_hook(item: &Value) -> bool {
    let runs_us = |command: &str| {
        shlex::split(command).is_some_and(|words| matches!(&words[..], [program, .., verb, _] if program.contains("farhail") && verb == "hook"))
    };
    let is_our_group = |hooks: &Vec<Value>| !hooks.is_empty() && hooks.iter().all(is_our_hook);
    item["command"].as_str().is_some_and(runs_us) || item["hooks"].as_array().is_some_and(is_our_group)
}

pub fn origin(payload: &Payload) -> Origin {
    Origin {
        conversation: payload.text("session_id"),
        subagent: payload.text("agent_id"),
        folder: payload.text("cwd").into(),
    }
}

/// Returns the event's name in lower case, because hosts differ in how they capitalise it.
pub fn event_name(payload: &Payload) -> String {
    payload.text("hook_event_name").to_ascii_lowercase()
}

/// Reads the events that mean the same in every host. Permission requests are not among them, because
/// a host's module must opt in to having its prompts answered.
pub fn event(payload: &Payload) -> serde_json::Result<Event> {
    Ok(match event_name(payload).as_str() {
        "userpromptsubmit" => Event::TurnBegan,
        "posttooluse" | "posttoolusefailure" => ToolCall::read(payload, None)?.ran(),
        "stop" => ended(
            payload,
            match payload.text("status").as_str() {
                "aborted" => EndingKind::Aborted,
                "error" => EndingKind::Failed,
                _ => EndingKind::Finished,
            },
        ),
        "stopfailure" => ended(payload, EndingKind::Failed),
        "subagentstop" => ended(payload, EndingKind::Subagent),
        "sessionend" => Event::SessionEnded,
        _ => Event::Other,
    })
}

fn ended(payload: &Payload, kind: EndingKind) -> Event {
    let said = payload.text("last_assistant_message");
    Event::TurnEnded(Ending {
        last_message: if said.is_empty() { payload.text("error") } else { said },
        kind,
    })
}

/// Reads a `Notification` event. Only the given types mean that the host is waiting for the person.
pub fn notification(payload: &Payload, waiting_types: &[&str]) -> Event {
    if !waiting_types.contains(&payload.text("notification_type").as_str()) {
        return Event::Other;
    }
    let message = payload.text("message");
    Event::Waiting(if message.trim().is_empty() { "It needs your answer.".into() } else { message })
}

pub fn decision(decision: Decision) -> Output {
    let decision = match decision {
        Decision::Allow { input: None } => json!({ "behavior": "allow" }),
        Decision::Allow { input } => json!({ "behavior": "allow", "updatedInput": input }),
        Decision::Deny { reason } => json!({ "behavior": "deny", "message": reason }),
    };
    json!({ "hookSpecificOutput": { "hookEventName": "PermissionRequest", "decision": decision } }).into()
}

pub fn context(payload: &Payload, text: &str) -> Output {
    let event = payload.text("hook_event_name");
    json!({ "hookSpecificOutput": { "hookEventName": event, "additionalContext": text } }).into()
}

/// Blocks the end of the turn. The host gives the reason to the model as its next prompt.
pub fn continuation(text: &str) -> Output {
    json!({ "decision": "block", "reason": text }).into()
}
