//! Codex sends a patch in the `command` field, but the person should see it as a change to files.

use crate::hosts::convention::ToolCall;
use crate::hosts::hook::request::{FileEdit, Outline, Permission};

/// A line of a patch that starts with one of these names a file.
const HEADINGS: [&str; 4] = ["*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "];

pub fn permission(call: &ToolCall) -> Permission {
    let mut permission = call.permission();
    if let Some(patch) = permission.command.take() {
        (permission.paths, permission.edit) = (paths(&patch.text), Some(parse(&patch.text)));
    }
    permission
}

pub fn outline(call: &ToolCall) -> Outline {
    let mut outline = call.outline();
    outline.subject = paths(&outline.command.take().unwrap_or_default()).join(", ");
    outline
}

fn path_in(line: &str) -> Option<&str> {
    HEADINGS.iter().find_map(|heading| line.trim().strip_prefix(heading))
}

fn paths(patch: &str) -> Vec<String> {
    patch.lines().filter_map(path_in).map(Into::into).collect()
}

fn parse(patch: &str) -> FileEdit {
    let mut edit = FileEdit::default();
    let headings = patch.lines().filter(|line| path_in(line).is_some());
    edit.change.files = headings.map(|line| line.trim_start_matches([' ', '*']).into()).collect();
    edit.add_unified(patch);
    edit
}
