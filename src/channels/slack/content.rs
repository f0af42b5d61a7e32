//! Reads all that a person has put into a Slack message.

use serde::Deserialize;
use serde_json::Value;

use super::markup::{as_typed, emoji_element};
use crate::channels::chat::content::{Content, items, link, part_by_length, quotation, table_row};
use crate::channels::{FileKind, RemoteFile};

/// Slack posts a longer text as several messages.
const MESSAGE_CHARS: usize = 4000;

/// A file in a message. Any field may be missing or null, as for a file from another organisation.
#[derive(Deserialize)]
struct File {
    id: Option<String>,
    name: Option<String>,
    title: Option<String>,
    url_private: Option<String>,
    mode: Option<String>,
    subtype: Option<String>,
}

/// Reads a message, and removes a leading mention of `bot`, the app's user id.
pub fn read(body: &Value, bot: &str) -> Content {
    let mut content = Content::default();
    let text: &str = content.parse(&body["text"]).unwrap_or_default();
    content.part = part_by_length(text, MESSAGE_CHARS);
    let text = text.strip_prefix(&format!("<@{bot}>")).map_or(text, str::trim_start);
    content.text = as_typed(text, &body["blocks"]);
    add_extras(body, &mut content);
    for attachment in items(&body["attachments"]) {
        if is_share(attachment) {
            add_share(attachment, &mut content);
        } else if attachment["from_url"].is_null() && attachment["original_url"].is_null() {
            // Attachments with either URL are skipped: they preview a link that the text already has.
            add_attachment(attachment, &mut content);
        }
    }
    content
}

/// Whether the message is someone else's words, with none of the person's own.
pub fn is_bare_forward(body: &Value) -> bool {
    body["text"].as_str().is_none_or(str::is_empty) && items(&body["attachments"]).iter().any(is_share)
}

fn is_share(attachment: &Value) -> bool {
    attachment["is_share"] == true
}

fn add_share(share: &Value, content: &mut Content) {
    let mut shared = Content::default();
    add_attachment(share, &mut shared);
    let words = content.absorb(shared);
    let author = share["author_name"].as_str().unwrap_or("Slack");
    let source = share["from_url"].as_str().map_or(author.into(), |address| link(author, address));
    content.add_paragraph(format!("Forwarded from {source}:\n{}", quotation(&words)).trim_end());
}

fn add_attachment(attachment: &Value, content: &mut Content) {
    let mut inner = Content::default();
    for field in ["pretext", "title", "text"] {
        let text = inner.parse(&attachment[field]).unwrap_or_default();
        inner.add_paragraph(&as_typed(text, &attachment["message_blocks"]));
    }
    add_extras(attachment, &mut inner);
    if inner.is_empty() {
        inner.omit_unknown();
    }
    let text = content.absorb(inner);
    content.add_paragraph(&text);
}

/// Adds what the `text` of a message or an attachment leaves out: files, and pasted tables.
fn add_extras(holder: &Value, content: &mut Content) {
    for block in items(&holder["blocks"]) {
        match block["type"].as_str() {
            Some("rich_text") => {}
            Some("table") => {
                let rows = items(&block["rows"]).iter().map(|row| table_row(items(row).iter().map(cell)));
                content.add_paragraph(&rows.collect::<Vec<_>>().join("\n"));
            }
            Some("image") if block["image_url"].is_string() => {
                let [label, address] =
                    ["alt_text", "image_url"].map(|key| block[key].as_str().unwrap_or_default());
                content.add_paragraph(&link(label, address));
            }
            _ => content.omit_unknown(),
        }
    }
    for file in content.parse_each::<File>(&holder["files"]) {
        file.add_to(content);
    }
}

/// The words of a table's cell, or of any rich text within it.
fn cell(element: &Value) -> String {
    if let Some((name, character)) = emoji_element(element) {
        return character.unwrap_or(format!(":{name}:"));
    }
    let text = element["text"].as_str();
    match (text, element["url"].as_str(), element["user_id"].as_str()) {
        (_, Some(address), _) => link(text.unwrap_or_default(), address),
        (Some(text), ..) => text.into(),
        (.., Some(user)) => format!("@{user}"),
        _ if element["value"].is_number() => element["value"].to_string(),
        _ => items(&element["elements"]).iter().map(cell).collect(),
    }
}

impl File {
    fn add_to(self, content: &mut Content) {
        let present = |text: &String| !text.is_empty();
        let name = self.name.filter(present).or(self.title.filter(present)).unwrap_or("file".into());
        let address = self.url_private.filter(present);
        match (self.mode.as_deref(), address.clone().or(self.id)) {
            (Some("external"), Some(target)) if address.is_some() => {
                content.add_paragraph(&link(&name, &target))
            }
            (Some("tombstone" | "hidden_by_limit"), _) | (_, None) => {
                content.omit("a file that Slack does not hand out");
            }
            (_, Some(handle)) => {
                let is_voice = self.subtype.as_deref() == Some("slack_audio");
                let kind = if is_voice { FileKind::VoiceNote } else { FileKind::Other };
                content.files.push(RemoteFile { handle, name, kind });
            }
        }
    }
}
