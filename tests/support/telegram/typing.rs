//! What Telegram's apps make of typed text before the bot sees it.

use std::sync::LazyLock;

use regex_lite::Regex;
use serde_json::{Value, json};

/// In UTF-16 code units.
const MESSAGE_LIMIT: usize = 4096;

/// Cuts a paste as the desktop app does: at the last blank line, line break or space in the second
/// half of what fits, or else at the limit. Telegram trims each part, so the blanks at a cut are lost.
pub fn split(mut text: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    while let Some(limit) = byte_offset(text, MESSAGE_LIMIT) {
        let half = byte_offset(text, MESSAGE_LIMIT / 2).unwrap();
        let gap = ["\n\n", "\n", " "].iter().find_map(|gap| text[half..limit].rfind(gap));
        let (part, rest) = text.split_at(gap.map_or(limit, |at| half + at));
        parts.push(part.trim());
        text = rest.trim_start();
    }
    parts.push(text.trim());
    parts
}

/// Where the first character starts that does not fit in `units`.
fn byte_offset(text: &str, units: usize) -> Option<usize> {
    let mut used = 0;
    text.find(|character: char| {
        used += character.len_utf16();
        used > units
    })
}

/// Takes the apps' markers out of a text, and returns what is left with its entities. A link, which
/// people make through a menu, is written as `[label](address)`.
pub fn format(mut typed: &str) -> (String, Vec<Value>) {
    static STYLED: LazyLock<Regex> = LazyLock::new(|| {
        let styles = [
            r"```(?<language>\w*)\n(?<pre>.+?)\n```",
            r"`(?<code>[^`]+)`",
            r"\*\*(?<bold>.+?)\*\*",
            r"__(?<italic>.+?)__",
            r"~~(?<strikethrough>.+?)~~",
            r"\|\|(?<spoiler>.+?)\|\|",
            r"\[(?<text_link>[^\]]+)\]\((?<url>[^)]+)\)",
        ];
        Regex::new(&format!("(?s){}", styles.join("|"))).unwrap()
    });
    let kinds = ["pre", "code", "bold", "italic", "strikethrough", "spoiler", "text_link"];
    let units = |text: &str| text.encode_utf16().count();
    let (mut text, mut entities) = (String::new(), Vec::new());
    while let Some(found) = STYLED.captures(typed) {
        let (kind, inner) = kinds.iter().find_map(|kind| Some((kind, found.name(kind)?.as_str()))).unwrap();
        let whole = found.get(0).unwrap();
        text += &typed[..whole.start()];
        let mut entity = json!({"type": kind, "offset": units(&text), "length": units(inner)});
        for field in ["language", "url"] {
            if let Some(value) = found.name(field).filter(|value| !value.is_empty()) {
                entity[field] = json!(value.as_str());
            }
        }
        entities.push(entity);
        text += inner;
        typed = &typed[whole.end()..];
    }
    (text + typed, entities)
}
