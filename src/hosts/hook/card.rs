//! How a tool call is shown when its host asks for permission.

use std::fmt;
use std::path::Path;

use serde_json::{Map, Value};

use super::request::Request;
use crate::domain::text::Text;

/// The lines of Codex's patches that name a file.
const PATCH_HEADINGS: [&str; 4] =
    ["*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "];

/// All that the model wrote is in code blocks, so that none of it can pass for farhail's words.
pub struct Card {
    /// What has to stand beside Allow: the whole command, or a change's files and size. It is Markdown.
    pub summary: String,
    /// A file's change, which may come as an attachment.
    pub change: Option<Text>,
}

#[derive(Default)]
struct Change {
    files: Vec<String>,
    diff: Vec<String>,
    removed: Size,
    written: Size,
}

#[derive(Default)]
struct Size {
    lines: usize,
    bytes: usize,
}

impl Card {
    pub fn of(request: &Request, folder: &Path) -> Self {
        let mut input = match &request.input {
            Value::Object(input) => input.clone(),
            other => Map::from_iter([("input".into(), other.clone())]),
        };
        let mut blocks = vec![Text::code(&format!("{} in {}", request.tool, folder.display()))];
        let change = take_edit(request, &mut input).or_else(|| take_patch(request, &mut input));
        if let Some(change) = &change {
            blocks.extend([Text::code(&change.files.join("\n")), Text::markdown(change.size())]);
        }
        // The hub parses a block that is marked `sh`, to tell its credentials from its other words.
        let language = if request.tool.eq_ignore_ascii_case("powershell") { "powershell" } else { "sh" };
        blocks.extend(
            take(&mut input, "command")
                .map(|command| Text::code_in(language, command.trim_end_matches('\n'))),
        );
        let others: Vec<_> = input.iter().map(|(key, value)| format!("{key}: {value:#}")).collect();
        blocks.extend((!others.is_empty()).then(|| Text::code(&others.join("\n"))));
        Self {
            summary: blocks.into_iter().map(|block| block.source).collect::<Vec<_>>().join("\n"),
            change: change
                .filter(|change| !change.diff.is_empty())
                .map(|change| Text::code_in("diff", &change.diff.join("\n"))),
        }
    }
}

impl Change {
    /// Takes the old and the new text out of one edit's input.
    fn take_texts(&mut self, edit: &mut Map<String, Value>) {
        for (sign, key) in [('-', "old_string"), ('-', "oldText"), ('+', "new_string"), ('+', "newText")] {
            // A line break at the end of either is part of the change, and shows as an empty line.
            take(edit, key).inspect(|text| self.add(sign, text.split('\n'), text.len()));
        }
        take(edit, "content").inspect(|text| self.add('+', text.split_terminator('\n'), text.len()));
    }

    fn add<'a>(&mut self, sign: char, lines: impl Iterator<Item = &'a str>, bytes: usize) {
        let size = if sign == '-' { &mut self.removed } else { &mut self.written };
        size.bytes += bytes;
        for line in lines.filter(|_| bytes > 0) {
            size.lines += 1;
            self.diff.push(format!("{sign}{line}"));
        }
    }

    fn size(&self) -> String {
        match self.removed.lines {
            0 => format!("Writes {}.", self.written),
            _ => format!("Removes {} and writes {}.", self.removed, self.written),
        }
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let plural = |count| if count == 1 { "" } else { "s" };
        write!(f, "{} line{} ({} byte{})", self.lines, plural(self.lines), self.bytes, plural(self.bytes))
    }
}

fn take(input: &mut Map<String, Value>, key: &str) -> Option<String> {
    let text = input.get(key)?.as_str()?.to_owned();
    input.shift_remove(key);
    Some(text)
}

fn take_edit(request: &Request, input: &mut Map<String, Value>) -> Option<Change> {
    request.edited_file()?;
    let path = take(input, "file_path").or_else(|| take(input, "path"))?;
    let mut change = Change { files: vec![path], ..Change::default() };
    change.take_texts(input);
    if let Some(Value::Array(edits)) = input.get_mut("edits") {
        for edit in edits.iter_mut().filter_map(Value::as_object_mut) {
            change.diff.push("@@".into());
            change.take_texts(edit);
        }
        // Whatever else an edit says, such as `replace_all`, is still shown.
        if edits.iter().all(|edit| edit.as_object().is_some_and(Map::is_empty)) {
            input.shift_remove("edits");
        }
    }
    Some(change)
}

fn take_patch(request: &Request, input: &mut Map<String, Value>) -> Option<Change> {
    let patch = (request.tool == "apply_patch").then(|| take(input, "command"))??;
    let mut change = Change::default();
    for line in patch.split_terminator('\n') {
        if PATCH_HEADINGS.iter().any(|heading| line.trim_start().starts_with(heading)) {
            change.files.push(line.trim_start_matches([' ', '*']).into());
        }
        match line.chars().next() {
            Some(sign @ ('+' | '-')) => change.add(sign, [&line[1..]].into_iter(), line.len()),
            _ => change.diff.push(line.into()),
        }
    }
    Some(change)
}
