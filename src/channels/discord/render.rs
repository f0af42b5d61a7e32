//! Renders a post as a Discord message. Discord treats all text as Markdown, so literal text is escaped.

use serde_json::{Value, json};

use crate::domain::button::{Action, Button};
use crate::domain::ids::UserId;
use crate::domain::layout::Post;
use crate::domain::text::markdown::{Style, Token, tokens};
use crate::domain::text::{Format, Text, Unit};

const ROW: usize = 5;
const CONTENT_CHARS: usize = 2000;
/// This many mentions fit in a message that holds nothing else.
const MOST_MENTIONS: usize = 80;

pub fn message(post: &Post) -> Value {
    let mut content = format!("**{}**", escape(&post.heading));
    for (index, text) in post.body.iter().enumerate() {
        content += if index == 0 { "\n" } else { "\n\n" };
        body(text, &mut content);
    }
    content.extend(post.footer.iter().map(|footer| format!("\n\n*{}*", escape(footer))));
    json!({ "content": content, "components": components(&post.buttons), "allowed_mentions": { "parse": [] } })
}

/// Makes `message` notify these users and no others. Returns false if it has no room for them.
pub fn add_mentions(message: &mut Value, users: &[UserId]) -> bool {
    // Discord refuses the whole message over an id that is no number, or is repeated.
    let mut ids: Vec<_> =
        users.iter().filter_map(|user| user.0.parse::<u64>().ok()).take(MOST_MENTIONS).collect();
    ids.sort_unstable();
    ids.dedup();
    if ids.is_empty() {
        return true;
    }
    let mentions: Vec<_> = ids.iter().map(|id| format!("<@{id}>")).collect();
    let content = format!("{}\n{}", message["content"].as_str().unwrap_or_default(), mentions.join(" "));
    let fits = Unit::Utf16.count(&content) <= CONTENT_CHARS;
    if fits {
        message["content"] = content.into();
        message["allowed_mentions"] = json!({ "users": Vec::from_iter(ids.iter().map(u64::to_string)) });
    }
    fits
}

fn body(text: &Text, content: &mut String) {
    let mut tokens =
        tokens(&text.source, if text.format == Format::Markdown { usize::MAX } else { 0 }).into_iter();
    while let Some(token) = tokens.next() {
        match token {
            Token::Text(text) => *content += &escape(text),
            // A code span or block is one text token. Backslashes escape nothing inside it.
            Token::Open(style @ (Style::Code | Style::Block { .. })) => {
                let Some(Token::Text(code)) = tokens.next() else { continue };
                *content += &match style {
                    Style::Block { language } if !code.contains("```") && !code.ends_with('`') => {
                        format!("```{}\n{code}\n```", language.unwrap_or_default())
                    }
                    Style::Code if !code.contains('`') => format!("`{code}`"),
                    _ => escape(code),
                };
            }
            Token::Open(Style::Bold) | Token::Close(Style::Bold) => *content += "**",
            Token::Open(Style::Italic) | Token::Close(Style::Italic) => *content += "*",
            Token::Open(Style::Strike) | Token::Close(Style::Strike) => *content += "~~",
            Token::Open(Style::Link(_)) => *content += "[",
            Token::Close(Style::Link(address)) => *content += &format!("](<{address}>)"),
            Token::Close(Style::Code | Style::Block { .. }) => {}
        }
    }
}

/// Escapes Discord's Markdown. It adds at most one backslash per punctuation mark, as
/// `Unit::Escaped` assumes.
pub fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        let mut is_first = true;
        for word in line.split_inclusive(char::is_whitespace) {
            // URLs are not escaped, since the backslash would become part of the link.
            let address_at = ["https://", "http://"].iter().filter_map(|scheme| word.find(scheme)).min();
            let (plain, address) = word.split_at(address_at.unwrap_or(word.len()));
            let is_ordinal = is_first
                && word.trim_end().strip_suffix('.').is_some_and(|number| number.parse::<u32>().is_ok());
            for (at, c) in plain.char_indices() {
                let starts_a_block = is_first && at == 0 && "#>-".contains(c) || is_ordinal && c == '.';
                // Discord would show the `:ab:` of a MAC address as an emoji.
                let starts_an_emoji = c == ':' && plain[at + 1..].contains(':');
                escaped
                    .extend((starts_a_block || starts_an_emoji || "\\*_~`|<[@".contains(c)).then_some('\\'));
                escaped.push(c);
            }
            escaped += address;
            is_first &= word.trim().is_empty();
        }
    }
    escaped
}

/// Buttons in rows, or a menu where many single choices would fill the screen.
fn components(buttons: &[Button]) -> Vec<Value> {
    let row = |components: Vec<Value>| json!({ "type": 1, "components": components });
    if buttons.len() > ROW && buttons.iter().all(|button| matches!(button.press.action, Action::Pick(_))) {
        let options: Vec<_> = buttons
            .iter()
            .map(|button| json!({ "label": button.label, "value": button.press.to_string() }))
            .collect();
        return vec![row(vec![
            json!({ "type": 3, "custom_id": "menu", "placeholder": "Choose", "options": options }),
        ])];
    }
    let button = |button: &Button| json!({ "type": 2, "style": 2, "label": button.label, "custom_id": button.press.to_string() });
    buttons.chunks(ROW).map(|buttons| row(buttons.iter().map(button).collect())).collect()
}
