//! Reads all that a person has put into a Discord message.

use serde::Deserialize;
use serde_json::Value;

use crate::channels::chat::content::{Content, items, link};
use crate::channels::{FileKind, RemoteFile};

const VOICE_MESSAGE: u64 = 1 << 13;
/// The file that Discord's apps make of a paste that is too long for a message.
const PASTE_NAME: &str = "message.txt";
/// A larger paste stays a file, which an agent can read in pieces.
const PASTE_BYTES: u64 = 100_000;

#[derive(Deserialize)]
struct Attachment {
    filename: String,
    url: String,
    size: Option<u64>,
}

/// Reads a message, and removes a leading mention of `bot`, the bot's user id.
pub fn read(body: &Value, bot: &str) -> Content {
    let mut content = Content::default();
    add_message(body, &mut content);
    if let Some(rest) = content.text.strip_prefix(&format!("<@{bot}>")) {
        content.text = rest.trim_start().to_owned();
    }
    // A forward is empty itself, and holds a copy of the original.
    for snapshot in items(&body["message_snapshots"]) {
        let original = &snapshot["message"];
        add_message(original, &mut content);
        // Embeds of other types are previews of links that the text already has.
        for embed in items(&original["embeds"]).iter().filter(|embed| embed["type"] == "rich") {
            content.add_paragraph(&embed_text(embed));
        }
        add_components(&original["components"], &mut content);
    }
    content
}

fn add_message(message: &Value, content: &mut Content) {
    let text = content.parse(&message["content"]).unwrap_or_default();
    content.add_paragraph(text);
    let is_voice = message["flags"].as_u64().is_some_and(|flags| flags & VOICE_MESSAGE != 0);
    for Attachment { filename, url, size } in content.parse_each(&message["attachments"]) {
        let kind = match size {
            _ if is_voice => FileKind::VoiceNote,
            Some(..=PASTE_BYTES) if filename == PASTE_NAME => FileKind::LongText,
            _ => FileKind::Other,
        };
        content.files.push(RemoteFile { handle: url, name: filename, kind });
    }
    if !items(&message["sticker_items"]).is_empty() {
        content.omit("a sticker");
    }
    if !message["poll"].is_null() {
        content.omit("a poll");
    }
}

/// The text of an embed, which is the box in which a bot posts an alert, for example.
fn embed_text(embed: &Value) -> String {
    let text = |pointer| embed.pointer(pointer).and_then(Value::as_str).unwrap_or_default().to_owned();
    let title = match text("/url") {
        address if address.is_empty() => text("/title"),
        address => link(&text("/title"), &address),
    };
    let fields = items(&embed["fields"])
        .iter()
        .map(|field| ["name", "value"].map(|key| field[key].as_str().unwrap_or_default()).join(": "));
    let lines = [text("/author/name"), title, text("/description")]
        .into_iter()
        .chain(fields)
        .chain([text("/image/url"), text("/footer/text")]);
    lines.filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
}

/// Adds the text and links of components, the nested layout blocks that newer bots write with.
fn add_components(components: &Value, content: &mut Content) {
    for component in items(components) {
        add_components(&component["components"], content);
        content.add_paragraph(component["content"].as_str().unwrap_or_default());
        if let Some(address) = component["url"].as_str() {
            content.add_paragraph(&link(component["label"].as_str().unwrap_or_default(), address));
        }
        if !component["items"].is_null() || !component["file"].is_null() {
            content.omit("the files in another bot's message");
        }
    }
}
