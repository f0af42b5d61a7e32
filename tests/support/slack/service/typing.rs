//! What Slack's apps make of typed text.

use serde_json::{Value, json};

use super::blocks::escape;

const MESSAGE_LIMIT: usize = 4000;

/// Slack sends an emoji by its name.
const EMOJI: [(&str, &str); 6] = [
    ("👍🏽", "+1::skin-tone-4"),
    ("👍", "+1"),
    ("👎", "-1"),
    ("✅", "white_check_mark"),
    ("👀", "eyes"),
    ("🇸🇪", "flag-se"),
];

/// Anything that is not in [`EMOJI`] is taken for the name of a workspace's own emoji.
pub fn name_of(emoji: &str) -> &str {
    EMOJI.iter().find(|(character, _)| *character == emoji).map_or(emoji, |(_, name)| name)
}

/// A message's `text` and `blocks`, which both hold all that was typed.
pub fn compose(mut typed: &str) -> Value {
    let (mut text, mut elements) = (String::new(), Vec::new());
    while !typed.is_empty() {
        let next =
            EMOJI.iter().filter_map(|emoji| Some((typed.find(emoji.0)?, emoji))).min_by_key(|(at, _)| *at);
        let words;
        (words, typed) = typed.split_at(next.map_or(typed.len(), |(at, _)| at));
        text += &escape(words);
        elements.extend((!words.is_empty()).then(|| json!({"type": "text", "text": words})));
        if let Some((_, (character, name))) = next {
            text += &format!(":{name}:");
            elements.push(emoji_element(character, name));
            typed = &typed[character.len()..];
        }
    }
    let section = json!({"type": "rich_text_section", "elements": elements});
    json!({"text": text, "blocks": [{"type": "rich_text", "block_id": "Tn4a", "elements": [section]}]})
}

fn emoji_element(character: &str, name: &str) -> Value {
    let points: Vec<_> = character.chars().map(|point| format!("{:x}", u32::from(point))).collect();
    let mut element = json!({"type": "emoji", "name": name, "unicode": points.join("-")});
    if let Some((name, tone)) = name.split_once("::skin-tone-") {
        element["name"] = json!(name);
        element["skin_tone"] = json!(tone.parse::<u8>().unwrap());
    }
    element
}

/// Cuts a long text at the last line break that fits in each message.
pub fn split(mut text: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    while let Some((limit, _)) = text.char_indices().nth(MESSAGE_LIMIT) {
        let (part, rest) = text.split_at(text[..limit].rfind('\n').unwrap_or(limit));
        parts.push(part);
        text = rest.trim_start();
    }
    parts.push(text);
    parts
}
