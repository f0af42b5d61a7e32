//! What a person's message holds, sorted into text, files and what no agent can be given.

use serde::Deserialize;
use serde_json::Value;

use crate::channels::{Inbound, RemoteFile};
use crate::domain::ids::Position;
use crate::domain::inbound::{Act, Context, Part};
use crate::domain::text::Unit;

const UNREADABLE: &str = "content of a kind that farhail does not know";

#[derive(Default)]
pub struct Content {
    pub text: String,
    pub files: Vec<RemoteFile>,
    /// Noun phrases, such as "a sticker".
    pub omitted: Vec<String>,
    pub part: Part,
}

impl Content {
    /// Parses one field of a message. A field of an unforeseen shape is reported as omitted, so that
    /// it does not take the rest of the message with it.
    pub fn parse<'a, T: Deserialize<'a>>(&mut self, field: &'a Value) -> Option<T> {
        Option::<T>::deserialize(field).inspect_err(|_| self.omit_unknown()).ok().flatten()
    }

    /// Parses each item of a list on its own.
    pub fn parse_each<'a, T: Deserialize<'a>>(&mut self, field: &'a Value) -> Vec<T> {
        match field {
            Value::Array(items) => items.iter().filter_map(|item| self.parse(item)).collect(),
            other => self.parse(other).unwrap_or_default(),
        }
    }

    pub fn add_paragraph(&mut self, paragraph: &str) {
        if !self.text.is_empty() && !paragraph.is_empty() {
            self.text += "\n\n";
        }
        self.text += paragraph;
    }

    /// Moves the files and omissions of `inner`, such as a forwarded message, here. Returns its text.
    pub fn absorb(&mut self, inner: Self) -> String {
        self.files.extend(inner.files);
        inner.omitted.iter().for_each(|what| self.omit(what));
        inner.text
    }

    pub fn omit(&mut self, what: &str) {
        if self.omitted.iter().all(|known| known != what) {
            self.omitted.push(what.into());
        }
    }

    pub fn omit_unknown(&mut self) {
        self.omit(UNREADABLE);
    }

    /// Whether there is nothing for an agent.
    pub fn is_empty(&self) -> bool {
        self.text.is_empty() && self.files.is_empty()
    }

    /// Returns `Act::Write`, or `Act::Unsupported` with a reason if there is nothing for an agent.
    pub fn act(&self, position: Position, context: Context) -> Act {
        if !self.is_empty() {
            return Act::Write { position, context };
        }
        let what = if self.omitted.is_empty() { UNREADABLE.into() } else { self.omitted.join(" or ") };
        Act::Unsupported(format!("Agents can be sent only text and files, not {what}."))
    }

    /// Puts this content into `inbound`.
    pub fn fill(self, inbound: Inbound) -> Inbound {
        let Self { text, files, omitted, part } = self;
        match inbound.act {
            _ if inbound.act.context_of_parts().is_some() => {
                Inbound { text, files, omitted, part, ..inbound }
            }
            // An edit is never split, and omissions were reported for the original message.
            Act::Edit => Inbound { text, files, ..inbound },
            _ => Inbound { text, ..inbound },
        }
    }
}

/// Guesses whether `text` is one piece of a paste that an app split to fit `limit`. Apps cut at a line break,
/// Telegram Desktop as early as half the limit, and it then trims the piece.
pub fn part_by_length(text: &str, limit: usize) -> Part {
    const TRIMMED: usize = 48;
    match Unit::Utf16.count(text) {
        length if length == limit => Part::AtLimit,
        length if length >= limit / 10 * 9 => Part::NearLimit,
        length if length + TRIMMED >= limit / 2 => Part::Long,
        _ => Part::Whole,
    }
}

/// Whether a link's label already is its address, give or take the scheme.
pub fn shows_address(label: &str, address: &str) -> bool {
    let bare = ["https://", "http://", "mailto:", "tel:"].iter().find_map(|it| address.strip_prefix(it));
    [Some(address), bare]
        .into_iter()
        .flatten()
        .any(|it| it.trim_end_matches('/') == label.trim_end_matches('/'))
}

/// Writes a link as plain text that shows its address: `docs (https://a.example)`.
pub fn link(label: &str, address: &str) -> String {
    match label {
        "" => address.into(),
        _ if shows_address(label, address) => label.into(),
        _ => format!("{label} ({address})"),
    }
}

/// `text` as a Markdown quotation.
pub fn quotation(text: &str) -> String {
    text.lines().map(|line| format!("> {line}")).collect::<Vec<_>>().join("\n")
}

/// One row of a Markdown table.
pub fn table_row(cells: impl Iterator<Item = String>) -> String {
    let cells: Vec<_> = cells.map(|cell| cell.replace('|', "\\|").replace('\n', " ")).collect();
    format!("| {} |", cells.join(" | "))
}

/// The items of a JSON array, or an empty slice for any other value.
pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}
