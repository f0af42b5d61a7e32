//! Turns a tool call, given as `tool_name` and `tool_input`, into a [`Permission`].

use serde_json::{Map, Value};

use crate::domain::request::{Change, Shell, ShellCommand};
use crate::hosts::hook::request::{FileEdit, Fingerprint, Outline, Permission};
use crate::hosts::hook::{Event, Payload};

/// The fields that best say what a call acts on, the best first.
const SUBJECTS: [&str; 7] = ["file_path", "url", "query", "pattern", "path", "description", "question"];

/// A host's tools that change one file, and the keys of their input. Such a tool may also have a
/// whole file in `content`, or a list of replacements in `edits`.
pub struct EditTools {
    pub names: &'static [&'static str],
    pub path: &'static str,
    pub old_text: &'static str,
    pub new_text: &'static str,
}

pub struct ToolCall {
    pub tool: String,
    pub input: Value,
    edit_tools: Option<&'static EditTools>,
}

impl ToolCall {
    pub fn new(tool: &str, input: Value) -> Self {
        Self { tool: tool.into(), input, edit_tools: None }
    }

    pub fn read(payload: &Payload, edit_tools: Option<&'static EditTools>) -> serde_json::Result<Self> {
        Ok(Self { tool: payload.text("tool_name"), input: payload.value("tool_input")?, edit_tools })
    }

    pub fn began(&self) -> Event {
        Event::ToolBegan { call: self.outline(), question: None }
    }

    /// For a call that puts questions to the person in a dialog that no hook can answer.
    pub fn began_to_ask(&self) -> Event {
        let questions = self.input["questions"].as_array().into_iter().flatten().chain([&self.input]);
        let texts: Vec<_> =
            questions.filter_map(|it| it["question"].as_str().or(it["message"].as_str())).collect();
        let question = Some(format!("It has a question for you.\n\n{}", texts.join("\n\n")));
        Event::ToolBegan { call: self.outline(), question }
    }

    pub fn ran(&self, has_failed: bool) -> Event {
        Event::ToolRan { call: self.outline(), has_failed, answers: Vec::new() }
    }

    pub fn outline(&self) -> Outline {
        let subject = SUBJECTS.iter().find_map(|key| self.input[key].as_str()).unwrap_or_default().into();
        Outline {
            fingerprint: self.fingerprint(),
            command: self.input["command"].as_str().map(Into::into),
            subject,
        }
    }

    pub fn permission(&self) -> Permission {
        let mut input = match &self.input {
            Value::Object(input) => input.clone(),
            other => Map::from_iter([("input".into(), other.clone())]),
        };
        let edit = self.edit().and_then(|(keys, _)| keys.take_change(&mut input));
        let shell = if self.tool.eq_ignore_ascii_case("powershell") { Shell::Powershell } else { Shell::Sh };
        let command = take(&mut input, "command").map(|text| ShellCommand { shell, text });
        Permission {
            fingerprint: self.fingerprint(),
            command,
            edit,
            other_input: input,
            paths: self.edit().map(|(_, path)| path.into()).into_iter().collect(),
            essence: self.essence(),
            suggestion: None,
            is_foreign: self.tool.starts_with("mcp__"),
        }
    }

    fn fingerprint(&self) -> Fingerprint {
        let stable_input = match self.edit() {
            Some((keys, _)) => [keys.path, keys.old_text, keys.new_text, "content", "edits"]
                .map(|key| self.input[key].clone())
                .into(),
            // Hosts rewrite only the input of their own tools.
            None if self.tool.starts_with("mcp__") => self.input.clone(),
            None => ["command", "file_path"]
                .iter()
                .find_map(|key| self.input.get(key))
                .unwrap_or(&self.input)
                .clone(),
        };
        Fingerprint { tool: self.tool.clone(), stable_input }
    }

    fn essence(&self) -> Value {
        let mut input = self.input.clone();
        // A command's description is only the model's comment on it, and changes from call to call.
        let is_shell = ["bash", "powershell"].contains(&self.tool.to_ascii_lowercase().as_str());
        input.as_object_mut().filter(|_| is_shell).and_then(|input| input.shift_remove("description"));
        input
    }

    /// If this call edits a file, returns the keys of its input and the file's path.
    fn edit(&self) -> Option<(&EditTools, &str)> {
        let keys = self.edit_tools.filter(|tools| tools.names.contains(&self.tool.as_str()))?;
        Some((keys, self.input[keys.path].as_str()?))
    }
}

impl EditTools {
    /// Moves the path and the texts out of `input`. Anything else, such as `replace_all`, stays
    /// there so that it is still shown.
    fn take_change(&self, input: &mut Map<String, Value>) -> Option<FileEdit> {
        let mut whole = FileEdit {
            change: Change { files: vec![take(input, self.path)?], ..Change::default() },
            diff: Vec::new(),
        };
        self.take_texts(input, &mut whole);
        if let Some(Value::Array(edits)) = input.get_mut("edits") {
            for edit in edits.iter_mut().filter_map(Value::as_object_mut) {
                whole.diff.push("@@".into());
                self.take_texts(edit, &mut whole);
            }
            if edits.iter().all(|edit| edit.as_object().is_some_and(Map::is_empty)) {
                input.shift_remove("edits");
            }
        }
        Some(whole)
    }

    fn take_texts(&self, edit: &mut Map<String, Value>, whole: &mut FileEdit) {
        for (sign, key) in [('-', self.old_text), ('+', self.new_text)] {
            // A line break at the end of either text is part of the change, and shows as an empty line.
            take(edit, key).inspect(|text| whole.add(sign, text.split('\n'), text.len()));
        }
        take(edit, "content").inspect(|text| whole.add('+', text.split_terminator('\n'), text.len()));
    }
}

/// Removes the key only if its value is a string, so that a value of another type is still shown.
fn take(input: &mut Map<String, Value>, key: &str) -> Option<String> {
    let text = input.get(key)?.as_str()?.to_owned();
    input.shift_remove(key);
    Some(text)
}
