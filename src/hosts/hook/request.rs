//! A tool call that a host asks permission for, in a form that is the same for every host.

use std::path::Path;

use serde_json::{Map, Value};

use crate::domain::ids::Digest;

/// Every part of the call's input must be in `command`, `change` or `other_input`, because the
/// person approves what those three show.
pub struct Request {
    pub fingerprint: Fingerprint,
    pub command: Option<Command>,
    pub change: Option<Change>,
    pub other_input: Map<String, Value>,
    pub grant: Grant,
}

/// Matches a prompt with the later event that says that its tool ran.
pub struct Fingerprint {
    pub tool: String,
    /// This is the part of the input that is the same before and after the call. Hosts add to the
    /// rest, or reword it, in between.
    pub stable_input: Value,
}

pub struct Command {
    /// This names the shell as a Markdown code block would, such as `sh`.
    pub language: &'static str,
    pub text: String,
}

/// What a call does to files.
#[derive(Default)]
pub struct Change {
    pub files: Vec<String>,
    pub diff: Vec<String>,
    pub removed: Size,
    pub written: Size,
}

#[derive(Default)]
pub struct Size {
    pub lines: usize,
    pub bytes: usize,
}

/// What the person can allow for the rest of the conversation.
pub enum Grant {
    /// The grant covers any edit to the file at this path.
    File(String),
    /// The grant covers calls of the same tool with exactly this input.
    SameInput(Value),
}

/// A grant as it is offered to the person and then stored.
pub struct Scope {
    pub label: &'static str,
    pub covers: &'static str,
    pub digest: Digest,
}

impl Request {
    pub fn scope(&self, folder: &Path) -> Scope {
        let folder = folder.to_string_lossy();
        match &self.grant {
            Grant::File(path) => Scope {
                label: "Allow edits to this file",
                covers: "any further change to this one file, until the conversation ends",
                digest: Digest::of(&("edit", folder, path)),
            },
            Grant::SameInput(input) => Scope {
                label: "Allow same in this conversation",
                covers: "exactly this request again, in this folder, until the conversation ends",
                digest: Digest::of(&(&self.fingerprint.tool, folder, sorted(input))),
            },
        }
    }
}

impl Fingerprint {
    /// Two subagents that make the same call get different keys.
    pub fn key(&self, subagent: &str) -> String {
        Digest::of(&(subagent, &self.tool, sorted(&self.stable_input))).0
    }
}

impl Change {
    /// Adds lines to the diff and counts them. `sign` is `-` for removed lines and `+` for written ones.
    pub fn add<'a>(&mut self, sign: char, lines: impl Iterator<Item = &'a str>, bytes: usize) {
        let size = if sign == '-' { &mut self.removed } else { &mut self.written };
        size.bytes += bytes;
        for line in lines.filter(|_| bytes > 0) {
            size.lines += 1;
            self.diff.push(format!("{sign}{line}"));
        }
    }
}

fn sorted(value: &Value) -> Value {
    let mut value = value.clone();
    value.sort_all_objects();
    value
}
