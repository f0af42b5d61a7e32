//! A permission prompt as a host's module reads it, before it becomes a request for the hub.

use std::path::Path;

use serde_json::{Map, Value};

use crate::domain::form::{Choice, Effect};
use crate::domain::grant::GrantOffer;
use crate::domain::ids::Digest;
use crate::domain::request::{Change, Request, RequestKind, ShellCommand};
use crate::domain::text::Text;

/// Every part of the call's input must be in `command`, `edit` or `other_input`, because the
/// person approves what those three show.
pub struct Permission {
    pub fingerprint: Fingerprint,
    pub command: Option<ShellCommand>,
    pub edit: Option<FileEdit>,
    pub other_input: Map<String, Value>,
    pub grantable: Grantable,
}

/// Matches a prompt with the later event that says that its tool ran.
pub struct Fingerprint {
    pub tool: String,
    /// This is the part of the input that is the same before and after the call. Hosts add to the
    /// rest, or reword it, in between.
    pub stable_input: Value,
}

/// What a call does to files, line by line.
#[derive(Default)]
pub struct FileEdit {
    pub change: Change,
    pub diff: Vec<String>,
}

/// What the person can allow for the rest of the conversation.
pub enum Grantable {
    /// The grant covers any edit to the file at this path.
    File(String),
    /// The grant covers calls of the same tool with exactly this input.
    SameInput(Value),
}

impl Permission {
    pub fn request(&self, folder: &Path) -> Request {
        let tool = self.fingerprint.tool.clone();
        let kind = match tool.to_ascii_lowercase().as_str() {
            _ if self.edit.is_some() => RequestKind::Edit,
            "bash" | "powershell" => RequestKind::Command,
            "read" | "grep" | "glob" => RequestKind::Read,
            "webfetch" | "websearch" => RequestKind::Fetch,
            _ => RequestKind::Other,
        };
        let arguments: Vec<_> =
            self.other_input.iter().map(|(key, value)| format!("{key}: {value:#}")).collect();
        Request {
            kind,
            tool,
            folder: folder.display().to_string(),
            command: self.command.clone(),
            change: self.edit.as_ref().map(|edit| edit.change.clone()),
            arguments: arguments.join("\n"),
        }
    }

    pub fn diff(&self) -> Option<Text> {
        let edit = self.edit.as_ref().filter(|edit| !edit.diff.is_empty())?;
        Some(Text::code_in("diff", &edit.diff.join("\n")))
    }

    /// The key of the grant that would cover this call. `secret` is the conversation's own.
    pub fn grant_key(&self, folder: &Path, secret: &str) -> Digest {
        let folder = folder.to_string_lossy();
        match &self.grantable {
            Grantable::File(path) => Digest::of(&(secret, "edit", folder, path)),
            Grantable::SameInput(input) => {
                Digest::of(&(secret, &self.fingerprint.tool, folder, sorted(input)))
            }
        }
    }

    /// The choice that gives the grant with this key.
    pub fn grant_choice(&self, key: Digest) -> Choice {
        let (label, covers) = match self.grantable {
            Grantable::File(_) => ("Allow edits to this file", "any further change to this one file"),
            Grantable::SameInput(_) => {
                ("Allow same in this conversation", "exactly this request again, in this folder")
            }
        };
        Choice::new(
            label,
            Effect::Grant(GrantOffer { key, covers: format!("{covers}, until the conversation ends") }),
        )
    }
}

impl Fingerprint {
    /// Two subagents that make the same call get different keys.
    pub fn key(&self, subagent: &str) -> String {
        Digest::of(&(subagent, &self.tool, sorted(&self.stable_input))).0
    }
}

impl FileEdit {
    /// Adds lines to the diff and counts them. `sign` is `-` for removed lines and `+` for written ones.
    pub fn add<'a>(&mut self, sign: char, lines: impl Iterator<Item = &'a str>, bytes: usize) {
        let size = if sign == '-' { &mut self.change.removed } else { &mut self.change.written };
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
