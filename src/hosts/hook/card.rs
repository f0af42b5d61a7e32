//! How a tool call is shown when its host asks for permission.

use std::fmt;
use std::path::Path;

use super::request::{Change, Request, Size};
use crate::domain::text::Text;

/// Everything that the model wrote goes in code blocks, so that it cannot pass for farhail's words.
pub struct Card {
    /// This Markdown must be shown beside Allow. It has the whole command, or a change's files and size.
    pub summary: String,
    /// This is the diff of a file change. A long one may be sent as an attachment.
    pub change: Option<Text>,
}

impl Card {
    pub fn of(request: &Request, folder: &Path) -> Self {
        let mut blocks = vec![Text::code(&format!("{} in {}", request.fingerprint.tool, folder.display()))];
        if let Some(change) = &request.change {
            blocks.extend([Text::code(&change.files.join("\n")), Text::markdown(size_of_change(change))]);
        }
        // The language matters: the hub parses a block marked `sh` to find the credentials to mask.
        if let Some(command) = &request.command {
            blocks.push(Text::code_in(command.language, command.text.trim_end_matches('\n')));
        }
        let others: Vec<_> =
            request.other_input.iter().map(|(key, value)| format!("{key}: {value:#}")).collect();
        blocks.extend((!others.is_empty()).then(|| Text::code(&others.join("\n"))));
        Self {
            summary: blocks.into_iter().map(|block| block.source).collect::<Vec<_>>().join("\n"),
            change: request
                .change
                .as_ref()
                .filter(|change| !change.diff.is_empty())
                .map(|change| Text::code_in("diff", &change.diff.join("\n"))),
        }
    }
}

fn size_of_change(change: &Change) -> String {
    match change.removed.lines {
        0 => format!("Writes {}.", change.written),
        _ => format!("Removes {} and writes {}.", change.removed, change.written),
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let plural = |count| if count == 1 { "" } else { "s" };
        write!(f, "{} line{} ({} byte{})", self.lines, plural(self.lines), self.bytes, plural(self.bytes))
    }
}
