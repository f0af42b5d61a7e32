//! Codex without an interface, as its app server.

use std::collections::HashMap;

use anyhow::{bail, ensure};
use serde_json::{Value, json};

use super::questions::Questions;
use crate::domain::activity::TurnEnd;
use crate::hosts::convention::ToolCall;
use crate::hosts::hook::request::{FileEdit, Fingerprint, Outline, Permission};
use crate::hosts::hook::{Decision, Ending, Event, UserMessage};
use crate::hosts::task::dialect::{
    Dialect, Keeping, Opening, Requests, Step, image_type, refuse_unknown, response, unrelayed,
};
use crate::protocol::VERSION;

struct AppServer {
    opening: Opening,
    requests: Requests<Purpose>,
    /// What each turn is started with: the thread, and whatever keeps Codex from skipping its prompts.
    turn: Value,
    /// The commands and changes that are under way, by their id.
    items: HashMap<String, Value>,
    said: String,
}

enum Purpose {
    Initialize,
    Account,
    Thread,
    Turn,
    Interrupt,
}

pub fn dialect(opening: Opening) -> Box<dyn Dialect> {
    Box::new(AppServer {
        opening,
        requests: Requests::default(),
        turn: Value::Null,
        items: HashMap::new(),
        said: String::new(),
    })
}

impl AppServer {
    fn follow_up(&mut self, purpose: Purpose, result: &Value) -> anyhow::Result<Vec<Step>> {
        Ok(match purpose {
            Purpose::Initialize => {
                let account = self.requests.make(Purpose::Account, "account/read", json!({}));
                vec![Step::Send(json!({ "method": "initialized" })), Step::Send(account)]
            }
            Purpose::Account => {
                ensure!(
                    !result["account"].is_null() || result["requiresOpenaiAuth"] != true,
                    "it is not logged in. Run `codex login`"
                );
                let (method, params) = match &self.opening.conversation {
                    None => ("thread/start", json!({ "cwd": self.opening.folder })),
                    Some(id) => ("thread/resume", json!({ "threadId": id, "excludeTurns": true })),
                };
                vec![Step::Send(self.requests.make(Purpose::Thread, method, params))]
            }
            Purpose::Thread => {
                let conversation = result["thread"]["id"].as_str().unwrap_or_default().to_owned();
                self.turn = json!({ "threadId": conversation, "approvalsReviewer": "user" });
                // Settings that are stricter than Codex's own defaults are kept.
                if result["approvalPolicy"] != "untrusted" {
                    self.turn["approvalPolicy"] = "on-request".into();
                }
                if !["readOnly", "workspaceWrite"].iter().any(|kind| result["sandbox"]["type"] == *kind) {
                    self.turn["sandboxPolicy"] = json!({ "type": "workspaceWrite" });
                }
                vec![Step::Opened { conversation, keeping: Keeping::NotAtAll }]
            }
            Purpose::Turn | Purpose::Interrupt => Vec::new(),
        })
    }

    fn follow_item(&mut self, item: &Value, has_ended: bool) -> Option<Event> {
        if item["type"] == "agentMessage" {
            self.said = item["text"].as_str()?.into();
        }
        let (id, call) = (item["id"].as_str()?, outline(item)?);
        if has_ended {
            self.items.remove(id);
            return Some(Event::ToolRan {
                call,
                has_failed: item["status"] != "completed",
                answers: Vec::new(),
            });
        }
        self.items.insert(id.into(), item.clone());
        Some(Event::ToolBegan { call, question: None })
    }

    fn ending(&mut self, turn: &Value) -> Ending {
        let (said, error) = (std::mem::take(&mut self.said), &turn["error"]);
        let problem = error["message"].as_str().unwrap_or_default();
        match turn["status"].as_str() {
            Some("completed") => Ending::new(TurnEnd::Finished, said),
            Some("interrupted") => Ending::new(TurnEnd::Aborted, ""),
            _ if error["codexErrorInfo"] == "usageLimitExceeded" => Ending::new(TurnEnd::Limited, problem),
            _ => Ending::new(TurnEnd::Failed, problem),
        }
    }

    fn command_request(&self, request: &Value) -> Permission {
        let mut input = json!({ "command": script(&request["command"]), "description": request["reason"] });
        if request["cwd"] != json!(self.opening.folder) {
            input["cwd_path"] = request["cwd"].clone();
        }
        for key in ["networkApprovalContext", "additionalPermissions"]
            .into_iter()
            .filter(|key| !request[key].is_null())
        {
            input[key] = request[key].clone();
        }
        Permission {
            fingerprint: fingerprint("Bash", &request["itemId"]),
            ..ToolCall::new("Bash", input).permission()
        }
    }

    /// The request has no diff. That came with the item, and without one nothing can be approved.
    fn change_request(&self, request: &Value) -> Option<Permission> {
        let (mut edit, mut paths) = (FileEdit::default(), Vec::<String>::new());
        for change in self.items.get(request["itemId"].as_str()?)?["changes"].as_array()? {
            let (diff, path) = (change["diff"].as_str()?, change["path"].as_str()?);
            paths.extend([path].into_iter().chain(change["kind"]["move_path"].as_str()).map(Into::into));
            edit.diff.push(format!("@@ {} {path}", change["kind"]["type"].as_str()?));
            match change["kind"]["type"].as_str()? {
                "add" => edit.add('+', diff.split_terminator('\n'), diff.len()),
                "delete" => edit.add('-', diff.split_terminator('\n'), diff.len()),
                _ => edit.add_unified(diff),
            }
        }
        edit.change.files.clone_from(&paths);
        paths.extend(request["grantRoot"].as_str().map(Into::into));
        let rest = ToolCall::new(
            super::PATCH_TOOL,
            json!({ "reason": request["reason"], "grantRoot": request["grantRoot"] }),
        );
        let (fingerprint, essence) = (fingerprint(super::PATCH_TOOL, &request["itemId"]), json!(edit.diff));
        Some(Permission { fingerprint, essence, edit: Some(edit), paths, ..rest.permission() })
    }
}

impl Dialect for AppServer {
    fn arguments(&self) -> anyhow::Result<Vec<String>> {
        Ok(vec!["app-server".into()])
    }

    fn greeting(&mut self) -> Value {
        self.requests.make(
            Purpose::Initialize,
            "initialize",
            json!({ "clientInfo": { "name": "farhail", "version": VERSION } }),
        )
    }

    fn prompt(&mut self, message: &UserMessage) -> Value {
        let images = message.files.iter().filter(|path| image_type(path).is_some());
        let images = images.map(|path| json!({ "type": "localImage", "path": path }));
        let mut turn = self.turn.clone();
        turn["input"] = images.chain([json!({ "type": "text", "text": message.text })]).collect();
        self.requests.make(Purpose::Turn, "turn/start", turn)
    }

    fn interrupt(&mut self) -> Value {
        self.requests.make(
            Purpose::Interrupt,
            "turn/interrupt",
            json!({ "threadId": self.turn["threadId"], "turnId": "" }),
        )
    }

    fn hear(&mut self, message: Value) -> anyhow::Result<Vec<Step>> {
        match (self.requests.answered_by(&message), message["error"]["message"].as_str()) {
            (Some(Purpose::Interrupt), _) | (None, _) => {}
            (Some(_), Some(error)) if error.contains("active writer") => {
                bail!("that session is still open at the desk")
            }
            (Some(_), Some(error)) => bail!("{error}"),
            (Some(purpose), None) => return self.follow_up(purpose, &message["result"]),
        }
        let (id, params) = (message["id"].clone(), &message["params"]);
        let approval = |permission: Permission| {
            let id = id.clone();
            let answer = move |decision| response(&id, json!({ "decision": word_for(&decision) }));
            vec![Step::Ask { event: Event::Permission(permission.into()), answer: Box::new(answer) }]
        };
        Ok(match message["method"].as_str().unwrap_or_default() {
            method @ ("item/started" | "item/completed") => {
                Vec::from_iter(self.follow_item(&params["item"], method == "item/completed").map(Step::Tell))
            }
            // A subagent's turn is on a thread of its own.
            "turn/completed" if params["threadId"] == self.turn["threadId"] => {
                vec![Step::Ended(self.ending(&params["turn"]))]
            }
            "item/commandExecution/requestApproval" => approval(self.command_request(params)),
            "item/fileChange/requestApproval" => {
                self.change_request(params).map_or_else(|| refuse_unknown(&message), approval)
            }
            "item/tool/requestUserInput" => {
                let answer = move |decision| {
                    response(
                        &id,
                        if let Decision::Answer(it) = decision { it } else { json!({ "answers": {} }) },
                    )
                };
                vec![Step::Ask {
                    event: Event::Prompt(Box::new(Questions::in_task(params.clone()))),
                    answer: Box::new(answer),
                }]
            }
            method if !id.is_null() && (method.ends_with("Approval") || method.contains("elicitation")) => {
                refuse_unknown(&message).into_iter().chain([unrelayed(method, params)]).collect()
            }
            _ => refuse_unknown(&message),
        })
    }
}

fn word_for(decision: &Decision) -> &'static str {
    match decision {
        Decision::Allow { .. } => "accept",
        Decision::Stop => "cancel",
        Decision::Deny { .. } | Decision::Answer(_) => "decline",
    }
}

fn fingerprint(tool: &str, id: &Value) -> Fingerprint {
    Fingerprint { tool: tool.into(), stable_input: id.clone() }
}

/// `None` for an item that is no tool call.
fn outline(item: &Value) -> Option<Outline> {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let (tool, command, subject) = match item["type"].as_str()? {
        "commandExecution" => ("Bash".into(), Some(script(&item["command"])), String::new()),
        "fileChange" => (super::PATCH_TOOL.into(), None, text(&item["changes"][0]["path"])),
        "mcpToolCall" => (format!("{}__{}", text(&item["server"]), text(&item["tool"])), None, String::new()),
        "webSearch" => ("WebSearch".to_owned(), None, text(&item["query"])),
        _ => return None,
    };
    Some(Outline { fingerprint: fingerprint(&tool, &item["id"]), command, subject })
}

/// The command as the model wrote it, without the system's shell that Codex puts around it.
fn script(command: &Value) -> String {
    let command = command.as_str().unwrap_or_default();
    let is_shell = |path: &str| {
        ["/bin/", "/usr/bin/"].iter().any(|it| matches!(path.strip_prefix(it), Some("sh" | "bash" | "zsh")))
    };
    match shlex::split(command).as_deref() {
        Some([shell, flag, script]) if is_shell(shell) && ["-c", "-lc"].contains(&flag.as_str()) => {
            script.clone()
        }
        _ => command.into(),
    }
}
