//! A permission prompt as a host's module reads it, before it becomes a request for the hub.

use std::path::Path;

use serde_json::{Map, Value};

use super::record::one_line;
use crate::domain::ids::Digest;
use crate::domain::request::{Change, Request, RequestKind, Shell, ShellCommand, relative};
use crate::domain::risk::{Risk, Risks, Setting, speaks_of_publishing};
use crate::domain::text::Text;
use crate::platform::project::resolve;

const MCP: &str = "mcp__";

/// Every part of the call's input must be in `command`, `edit` or `other_input`, because the
/// person approves what those three show.
pub struct Permission {
    pub fingerprint: Fingerprint,
    pub command: Option<ShellCommand>,
    pub edit: Option<FileEdit>,
    pub other_input: Map<String, Value>,
    /// The files that the edit writes.
    pub paths: Vec<String>,
    /// The input without what only comments on the call. Two calls with the same one do the same.
    pub essence: Value,
    pub suggestion: Option<Suggestion>,
    /// The tool is not known to be the host's own.
    pub is_foreign: bool,
}

/// What the host's own dialog offers to allow from now on.
pub enum Suggestion {
    /// Commands that start with these words. `permissions` gives the rule to the host.
    Commands { words: Vec<String>, permissions: Value },
    /// Any use of this tool.
    Tool,
}

/// As much of a tool call as the trail of calls needs.
pub struct Outline {
    pub fingerprint: Fingerprint,
    pub command: Option<String>,
    /// What else it acts on, such as a path or an address.
    pub subject: String,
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

impl Permission {
    pub fn request(&self, folder: &Path, project: &Path) -> Request {
        let tool = self.fingerprint.tool.clone();
        let kind = match tool.to_ascii_lowercase().as_str() {
            _ if self.edit.is_some() => RequestKind::Edit,
            "bash" | "powershell" => RequestKind::Command,
            "read" | "grep" | "glob" => RequestKind::Read,
            "webfetch" | "websearch" => RequestKind::Fetch,
            _ => RequestKind::Other,
        };
        Request {
            kind,
            risks: self.risks(kind, folder, project),
            arguments: self.arguments(&project.to_string_lossy()),
            tool,
            folder: folder.display().to_string(),
            project: project.display().to_string(),
            command: self.command.clone(),
            change: self.edit.as_ref().map(|edit| edit.change.clone()),
        }
    }

    fn risks(&self, kind: RequestKind, folder: &Path, project: &Path) -> Risks {
        let setting = Setting { project: &resolve(project), folder, resolve: &resolve };
        let mut risks: Risks = self.paths.iter().filter_map(|path| setting.risk_of_writing(path)).collect();
        risks.extend(self.command.iter().flat_map(|command| setting.risks_of_command(&command.text)));
        let publishes = kind == RequestKind::Other && speaks_of_publishing(&self.fingerprint.tool);
        risks.extend(publishes.then_some(Risk::Publishes));
        risks
    }

    /// The rest of the input, as lines of `name: value`.
    fn arguments(&self, project: &str) -> String {
        // To a host's own tools an empty or false value means nothing. To another server's it may mean much.
        let is_foreign = self.is_foreign;
        let (mut lines, mut empty) = (Vec::new(), Vec::new());
        for (name, value) in &self.other_input {
            match value {
                Value::Null => {}
                Value::Bool(false) if !is_foreign => {}
                _ if is_empty(value) => empty.extend(is_foreign.then(|| plain_name(name))),
                Value::String(path) if !is_foreign && name.ends_with("path") => {
                    write_field(&mut lines, "", name, &relative(path, project).into());
                }
                _ => write_field(&mut lines, "", name, value),
            }
        }
        lines.extend((!empty.is_empty()).then(|| format!("(left empty: {})", empty.join(", "))));
        lines.join("\n")
    }

    pub fn is_sh(&self) -> bool {
        self.command.as_ref().is_some_and(|command| command.shell == Shell::Sh)
    }

    pub fn diff(&self) -> Option<Text> {
        let edit = self.edit.as_ref().filter(|edit| !edit.diff.is_empty())?;
        Some(Text::code_in("diff", &edit.diff.join("\n")))
    }
}

fn is_empty(value: &Value) -> bool {
    value == "" || value.as_array().is_some_and(Vec::is_empty) || value.as_object().is_some_and(Map::is_empty)
}

/// A name as it is written, unless it could pass for more than a name.
fn plain_name(name: &str) -> String {
    if name.contains(|c: char| c.is_whitespace() || c == ':') { format!("{name:?}") } else { name.into() }
}

/// Writes text as it is, without JSON's escapes. What is within a value is indented, so that it cannot pass
/// for another field.
fn write_field(lines: &mut Vec<String>, indent: &str, name: &str, value: &Value) {
    let (head, deeper) = (format!("{indent}{}:", plain_name(name)), format!("{indent}  "));
    match value {
        Value::String(text) if text.contains('\n') => {
            lines.push(head);
            lines.extend(text.split('\n').map(|line| format!("{deeper}| {line}")));
        }
        Value::String(text) if !text.is_empty() && text.trim() == text => {
            lines.push(format!("{head} {text}"))
        }
        Value::Object(fields) if !fields.is_empty() => {
            lines.push(head);
            fields.iter().for_each(|(name, value)| write_field(lines, &deeper, name, value));
        }
        Value::Array(items) if !items.is_empty() => {
            lines.push(head);
            (1..)
                .zip(items)
                .for_each(|(number, item)| write_field(lines, &deeper, &format!("{number}"), item));
        }
        other => lines.push(format!("{head} {other}")),
    }
}

impl Outline {
    /// One line for the trail, such as `$ npm test` or `Edit src/cart.ts`.
    pub fn summary(&self, project: &Path) -> String {
        let tool = &self.fingerprint.tool;
        let line = match &self.command {
            // The mark of a prompt also makes the masking read it as a command.
            Some(command) => match command.trim().split_once('\n') {
                Some((first, _)) => format!("$ {first} …"),
                None => format!("$ {}", command.trim()),
            },
            None => format!(
                "{} {}",
                tool.trim_start_matches(MCP),
                relative(&self.subject, &project.to_string_lossy())
            ),
        };
        one_line(&line, 120)
    }
}

impl Fingerprint {
    /// Two subagents that make the same call get different keys.
    pub fn key(&self, subagent: &str) -> String {
        Digest::of(&(subagent, &self.tool, sorted(&self.stable_input))).0
    }
}

impl FileEdit {
    /// Adds the lines of a diff that has no lines for the names of its files.
    pub fn add_unified(&mut self, diff: &str) {
        for line in diff.split_terminator('\n') {
            match line.chars().next() {
                Some(sign @ ('+' | '-')) => self.add(sign, [&line[1..]].into_iter(), line.len()),
                _ => self.diff.push(line.into()),
            }
        }
    }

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

pub fn sorted(value: &Value) -> Value {
    let mut value = value.clone();
    value.sort_all_objects();
    value
}
