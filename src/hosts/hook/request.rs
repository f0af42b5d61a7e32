//! A tool call that a host asks about.

use std::path::Path;

use serde_json::Value;

use crate::domain::ids::Digest;

pub struct Request {
    pub tool: String,
    pub input: Value,
}

/// What "for this conversation" covers.
pub struct Scope {
    pub label: &'static str,
    pub covers: &'static str,
    pub digest: Digest,
}

impl Request {
    /// The same before and after the call, and different for each subagent. Hosts add to and reword
    /// the input of their own tools in between.
    pub fn key(&self, subagent: &str) -> String {
        let essence = match self.tool.as_str() {
            "AskUserQuestion" => self.input["questions"].clone(),
            "ExitPlanMode" => Value::Null,
            tool if tool.starts_with("mcp__") => self.input.clone(),
            _ if self.edited_file().is_some() => {
                ["file_path", "path", "old_string", "new_string", "content", "edits"]
                    .map(|key| self.input[key].clone())
                    .into()
            }
            _ => ["command", "file_path"]
                .iter()
                .find_map(|key| self.input.get(key))
                .unwrap_or(&self.input)
                .clone(),
        };
        Digest::of(&(subagent, &self.tool, sorted(essence))).0
    }

    pub fn answers(&self) -> Vec<String> {
        self.input["answers"]
            .as_object()
            .into_iter()
            .flatten()
            .filter_map(|(_, answer)| answer.as_str().map(str::to_owned))
            .collect()
    }

    pub fn scope(&self, folder: &Path) -> Scope {
        let folder = folder.to_string_lossy();
        if let Some(path) = self.edited_file() {
            let covers = "any further change to this one file, until the conversation ends";
            return Scope {
                label: "Allow edits to this file",
                covers,
                digest: Digest::of(&("edit", folder, path)),
            };
        }
        let mut input = self.input.clone();
        // A command's description is only the model's comment on it.
        let is_shell = ["bash", "powershell"].contains(&self.tool.to_ascii_lowercase().as_str());
        input.as_object_mut().filter(|_| is_shell).and_then(|input| input.shift_remove("description"));
        let covers = "exactly this request again, in this folder, until the conversation ends";
        Scope {
            label: "Allow same in this conversation",
            covers,
            digest: Digest::of(&(&self.tool, folder, sorted(input))),
        }
    }

    pub fn edited_file(&self) -> Option<&str> {
        let is_edit = ["edit", "multiedit", "write"].contains(&self.tool.to_ascii_lowercase().as_str());
        ["file_path", "path"].iter().find_map(|key| self.input[key].as_str()).filter(|_| is_edit)
    }

    /// Codex's questions, for a message that can only point to them.
    pub fn questions_as_text(&self) -> String {
        let questions = self.input["questions"].as_array().into_iter().flatten();
        let texts: Vec<_> = questions
            .filter_map(|question| question["question"].as_str().or(question["title"].as_str()))
            .collect();
        format!("It has a question for you.\n\n{}", texts.join("\n\n"))
    }
}

fn sorted(mut value: Value) -> Value {
    value.sort_all_objects();
    value
}
