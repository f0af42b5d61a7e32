//! Converts a rich message, which is a tree of blocks, to Markdown.
//!
//! Telegram has dozens of kinds of block and adds more. They share a few field names, so this reads those
//! fields whatever the kind, and gets the text of new kinds too.

use serde::Deserialize;
use serde_json::Value;

use super::entities::Style;
use super::media;
use crate::channels::chat::content::{Content, items, link, quotation, table_row};

/// The fields that hold a link's target, other than `url`.
const TARGETS: [&str; 2] = ["email_address", "phone_number"];

/// Returns the text, and adds the files to `content`.
pub fn blocks(list: &Value, content: &mut Content) -> String {
    join(items(list).iter().map(|it| block(it, content)), "\n\n")
}

fn block(block: &Value, content: &mut Content) -> String {
    let files_before = content.files.len();
    media::add_files(block, content);
    let has_file = content.files.len() > files_before;
    let list: Vec<_> = items(&block["items"]).iter().map(|item| list_item(item, content)).collect();
    let rows = items(&block["cells"]).iter().map(|row| table_row(items(row).iter().map(inline)));
    let parts = [
        inline(&block["summary"]),
        inline(block),
        blocks(&block["blocks"], content),
        list.join("\n"),
        join(rows, "\n"),
        content.parse(&block["location"]).map(media::Location::describe).unwrap_or_default(),
        inline(&block["caption"]),
        inline(&block["caption"]["credit"]),
        inline(&block["credit"]),
    ];
    let text = join(parts.into_iter(), "\n");
    match block["type"].as_str().unwrap_or_default() {
        "heading" => {
            format!("{} {text}", "#".repeat(block["size"].as_u64().unwrap_or(1).clamp(1, 6) as usize))
        }
        "blockquote" | "pullquote" => quotation(&text),
        "divider" => "---".into(),
        "paragraph" | "anchor" => text,
        _ => {
            if text.is_empty() && !has_file && block["blocks"].is_null() {
                content.omit_unknown();
            }
            text
        }
    }
}

fn list_item(item: &Value, content: &mut Content) -> String {
    let checkbox = match (item["has_checkbox"] == true, item["is_checked"] == true) {
        (false, _) => "",
        (true, false) => "[ ] ",
        (true, true) => "[x] ",
    };
    let label = item["label"].as_str().filter(|label| !label.is_empty()).unwrap_or("-");
    format!("{label} {checkbox}{}", blocks(&item["blocks"], content).replace('\n', "\n  "))
}

fn inline(text: &Value) -> String {
    match text {
        Value::String(plain) => plain.clone(),
        Value::Array(runs) => runs.iter().map(inline).collect(),
        Value::Object(_) => {
            let inner: String =
                ["text", "alternative_text", "expression"].map(|key| inline(&text[key])).concat();
            if let Some(target) = TARGETS.iter().find_map(|key| text[key].as_str()) {
                return link(&inner, target);
            }
            match Style::deserialize(text) {
                // `block` adds the `>` to each line of a quotation.
                Ok(Style::Blockquote) | Err(_) => inner,
                Ok(style) => {
                    let (opening, closing) = style.markers(&inner);
                    opening + &inner + &closing
                }
            }
        }
        _ => String::new(),
    }
}

fn join(parts: impl Iterator<Item = String>, separator: &str) -> String {
    parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join(separator)
}
