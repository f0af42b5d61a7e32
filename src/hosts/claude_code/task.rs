//! Claude Code without an interface, in the stream of JSON that its own SDK uses.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::{ClaudeCode, FOLDER_VARIABLE, state_file, status};
use crate::domain::activity::TurnEnd;
use crate::domain::session::STOPPED;
use crate::hosts::hook::{Decision, Ending, Event, Hooks, Payload, UserMessage};
use crate::hosts::install::folders::in_home;
use crate::hosts::task::dialect::{Dialect, Keeping, Opening, Step, images, inert, unrelayed};
use anyhow::ensure;

const GREETING: &str = "greeting";
/// The mode is named so that a default in the person's settings cannot skip the prompts.
const ARGUMENTS: &str = "--print --verbose --input-format stream-json --output-format stream-json \
                         --permission-mode default --permission-prompt-tool stdio";

struct Stream {
    conversation: String,
    opening: Opening,
    /// The name and input of each call that is under way, by its id.
    calls: HashMap<String, (Value, Value)>,
    is_limited: bool,
}

pub fn dialect(opening: Opening) -> Box<dyn Dialect> {
    let conversation = opening
        .conversation
        .clone()
        .unwrap_or_else(|| uuid::Builder::from_random_bytes(rand::random()).into_uuid().to_string());
    Box::new(Stream { conversation, opening, calls: HashMap::new(), is_limited: false })
}

/// The event that a hook would have had for this call.
fn as_hook_event(name: &str, tool: &Value, input: &Value) -> serde_json::Result<Event> {
    ClaudeCode
        .event(&Payload::of(&json!({ "hook_event_name": name, "tool_name": tool, "tool_input": input })))
}

impl Stream {
    fn follow_block(&mut self, block: &Value) -> Option<serde_json::Result<Event>> {
        match block["type"].as_str()? {
            "tool_use" => {
                self.calls
                    .insert(block["id"].as_str()?.into(), (block["name"].clone(), block["input"].clone()));
                Some(as_hook_event("PreToolUse", &block["name"], &block["input"]))
            }
            "tool_result" => {
                let (tool, input) = self.calls.remove(block["tool_use_id"].as_str()?)?;
                Some(as_hook_event(
                    if block["is_error"] == true { "PostToolUseFailure" } else { "PostToolUse" },
                    &tool,
                    &input,
                ))
            }
            _ => None,
        }
    }

    fn ending(&self, result: &Value) -> Ending {
        let end = match result["terminal_reason"].as_str() {
            Some(reason) if reason.starts_with("aborted") => TurnEnd::Aborted,
            _ if result["is_error"] != true => TurnEnd::Finished,
            _ if self.is_limited => TurnEnd::Limited,
            _ => TurnEnd::Failed,
        };
        let said =
            result["result"].as_str().or(result["errors"][0].as_str()).filter(|_| end != TurnEnd::Aborted);
        Ending::new(end, said.unwrap_or_default())
    }
}

impl Dialect for Stream {
    fn arguments(&self) -> anyhow::Result<Vec<String>> {
        let moved = self.opening.variables.get(FOLDER_VARIABLE).filter(|folder| !folder.is_empty());
        let settings = moved.map_or_else(|| in_home(".claude"), Into::into);
        ensure!(!status::has_open(&settings, &self.conversation), "that session is still open at the desk");
        let session = [
            if self.opening.conversation.is_none() { "--session-id" } else { "--resume" },
            &self.conversation,
        ];
        // Without an interface it does not ask whether to trust a folder, and would run the hooks in it.
        let is_trusted = status::trusts(&state_file(&settings), &self.opening.folder);
        let sources = ["--setting-sources", "user"].into_iter().filter(|_| !is_trusted);
        Ok(ARGUMENTS.split(' ').chain(session).chain(sources).map(Into::into).collect())
    }

    fn greeting(&mut self) -> Value {
        json!({ "type": "control_request", "request_id": GREETING, "request": { "subtype": "initialize" } })
    }

    fn prompt(&mut self, message: &UserMessage) -> Value {
        let image = |(kind, data)| json!({ "type": "image", "source": { "type": "base64", "media_type": kind, "data": data } });
        let content: Vec<_> = images(message)
            .map(image)
            .chain([json!({ "type": "text", "text": inert(&message.text) })])
            .collect();
        json!({ "type": "user", "message": { "role": "user", "content": content } })
    }

    fn interrupt(&mut self) -> Value {
        json!({ "type": "control_request", "request_id": "interrupt", "request": { "subtype": "interrupt" } })
    }

    fn hear(&mut self, message: Value) -> anyhow::Result<Vec<Step>> {
        let (id, request) = (message["request_id"].clone(), &message["request"]);
        Ok(match message["type"].as_str().unwrap_or_default() {
            "control_response" if message["response"]["request_id"] == GREETING => {
                vec![Step::Opened { conversation: self.conversation.clone(), keeping: Keeping::NotAtAll }]
            }
            "control_request" if request["subtype"] == "can_use_tool" => {
                let event = as_hook_event("PermissionRequest", &request["tool_name"], &request["input"])?;
                let input = request["input"].clone();
                vec![Step::Ask { event, answer: Box::new(move |decision| answer(&id, decision, input)) }]
            }
            "control_request" => {
                let response =
                    json!({ "subtype": "error", "request_id": id, "error": "farhail does not offer this." });
                let kind = request["subtype"].as_str().unwrap_or_default();
                vec![
                    Step::Send(json!({ "type": "control_response", "response": response })),
                    unrelayed(kind, request),
                ]
            }
            "assistant" | "user" => {
                self.is_limited = message["error"] == "rate_limit";
                let blocks = message["message"]["content"].as_array().into_iter().flatten();
                blocks
                    .filter_map(|block| self.follow_block(block))
                    .map(|event| event.map(Step::Tell))
                    .collect::<Result<_, _>>()?
            }
            "result" => vec![Step::Ended(self.ending(&message))],
            _ => Vec::new(),
        })
    }
}

fn answer(id: &Value, decision: Decision, own_input: Value) -> Value {
    let response = match decision {
        Decision::Allow { input, .. } => {
            json!({ "behavior": "allow", "updatedInput": input.unwrap_or(own_input) })
        }
        Decision::Deny { reason } => json!({ "behavior": "deny", "message": reason }),
        Decision::Stop | Decision::Answer(_) => {
            json!({ "behavior": "deny", "message": STOPPED, "interrupt": true })
        }
    };
    json!({ "type": "control_response", "response": { "subtype": "success", "request_id": id, "response": response } })
}
