//! Turns Slack's markup back into what the person typed.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex_lite::Regex;
use serde_json::Value;

use crate::channels::chat::content::link;

/// Emoji by name, since Slack gives only the name of a reaction. Any other reaches the agent as `:name:`. A
/// full table would cost each farhail process 300 kB of memory.
const COMMON_EMOJI: &str = "+1=👍 thumbsup=👍 -1=👎 thumbsdown=👎 ok_hand=👌 ok=🆗 white_check_mark=✅ \
    heavy_check_mark=✔️ x=❌ no_entry_sign=🚫 warning=⚠️ question=❓ eyes=👀 tada=🎉 heart=❤️ fire=🔥 rocket=🚀 \
    pray=🙏 clap=👏 raised_hands=🙌 thinking_face=🤔 joy=😂 smile=😄 100=💯";

/// Code, something in angle brackets, or an emoji's name with its skin tone.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?s)(```.*?```|`[^`\n]+`)|<([^<>]*)>|:([a-z0-9_+'-]+(?:::skin-tone-[2-6])?):")
        .expect("the pattern is valid")
});

/// Undoes the markup in `text`. `blocks` is the same message as rich text, which has each emoji's character.
pub fn as_typed(text: &str, blocks: &Value) -> String {
    let mut listed = HashMap::new();
    list_emoji(blocks, &mut listed);
    let typed = expand(text, Some(&listed));
    typed.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
}

/// Expands references and emoji names. `listed` is `None` inside code, where names stay as they are.
fn expand(text: &str, listed: Option<&HashMap<String, String>>) -> String {
    let (mut expanded, mut copied) = (String::new(), 0);
    for token in TOKEN.captures_iter(text) {
        let span = token.get(0).map_or(0..0, |whole| whole.range());
        expanded += &text[copied..span.start];
        copied = span.end;
        let replacement = if let Some(code) = token.get(1) {
            let inside = code.as_str().trim_matches('`');
            Some(code.as_str().replacen(inside, &expand(inside, None), 1))
        } else if let Some(inside) = token.get(2) {
            Some(reference(inside.as_str()))
        } else {
            // The `:ab:` of a MAC address and the `:x:` of `a::x::b` are no emoji.
            let is_joined = |c: char| c.is_alphanumeric() || c == ':';
            let stands_alone =
                !expanded.ends_with(is_joined) && !text[copied..].starts_with(char::is_alphanumeric);
            let name = &token[3];
            listed
                .and_then(|listed| listed.get(name).cloned().or_else(|| emoji(name).filter(|_| stands_alone)))
        };
        expanded += replacement.as_deref().unwrap_or(&text[span]);
    }
    expanded + &text[copied..]
}

/// What Slack has put in angle brackets: a link, a channel or a mention.
fn reference(inside: &str) -> String {
    let (target, label) = inside.split_once('|').unwrap_or((inside, ""));
    match (target.split_at_checked(1), label) {
        (Some(("!", name)), "") => format!("@{name}"),
        (_, "") => target.into(),
        (Some(("!", _)), _) => label.into(),
        (Some((sign @ ("#" | "@"), _)), _) => format!("{sign}{label}"),
        _ => link(label, target),
    }
}

/// The character for a name such as `+1::skin-tone-3`, if it is a common one.
pub fn emoji(name: &str) -> Option<String> {
    let (name, tone) = name.split_once("::skin-tone-").unwrap_or((name, ""));
    let mut pairs = COMMON_EMOJI.split_whitespace().filter_map(|pair| pair.split_once('='));
    let (_, character) = pairs.find(|(known, _)| *known == name)?;
    // Slack numbers the five tones from 2, and Unicode has them in a row.
    let tone = tone.parse::<u32>().ok().and_then(|tone| char::from_u32(0x1f3f9 + tone));
    Some(character.chars().chain(tone).collect())
}

/// Returns an emoji element's name, such as `+1::skin-tone-3`, and its character if it has one.
pub fn emoji_element(element: &Value) -> Option<(String, Option<String>)> {
    let name = element["name"].as_str().filter(|_| element["type"] == "emoji")?;
    let tone = element["skin_tone"].as_u64().map(|tone| format!("::skin-tone-{tone}"));
    let character = element["unicode"].as_str().and_then(|points| {
        points.split('-').map(|point| char::from_u32(u32::from_str_radix(point, 16).ok()?)).collect()
    });
    Some((name.to_owned() + &tone.unwrap_or_default(), character))
}

fn list_emoji(value: &Value, listed: &mut HashMap<String, String>) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| list_emoji(item, listed)),
        Value::Object(fields) => match emoji_element(value) {
            Some((name, character)) => listed.extend(character.map(|character| (name, character))),
            None => fields.values().for_each(|field| list_emoji(field, listed)),
        },
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn names_become_emoji_only_where_they_were_emoji() {
        for (markup, typed) in [
            (":+1::skin-tone-4: :tada::eyes: :thinking_face:.", "👍🏽 🎉👀 🤔."),
            ("00:ab:12 a::x::b :our-logo:", "00:ab:12 a::x::b :our-logo:"),
            ("`:x:` ```\n:x: <http://a.rs|a.rs>\n``` :x:", "`:x:` ```\n:x: a.rs\n``` ❌"),
            ("<https://a.example/:x:/>", "https://a.example/:x:/"),
        ] {
            assert_eq!(as_typed(markup, &Value::Null), typed);
        }
        let blocks = json!([{"elements": [{"type": "emoji", "name": "flag-se", "unicode": "1f1f8-1f1ea"}]}]);
        assert_eq!(as_typed("go:flag-se:", &blocks), "go🇸🇪");
    }

    #[test]
    fn references_keep_what_they_point_to() {
        assert_eq!(
            as_typed(
                "<https://a.example/docs|docs> <#C1|ops> <#C2|> <!here> <!subteam^S1|@dba>",
                &Value::Null
            ),
            "docs (https://a.example/docs) #ops #C2 @here @dba"
        );
    }
}
