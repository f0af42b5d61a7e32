//! Renders a post as Slack's rich text blocks. These are not parsed, so an agent's text cannot
//! mention anyone.

use serde_json::{Value, json};

use super::api::Form;
use crate::domain::ids::{ChatId, UserId};
use crate::domain::layout::Post;
use crate::domain::text::Format;
use crate::domain::text::markdown::{Style, Token, tokens};

const SECTION: &str = "rich_text_section";
/// After this many formatted spans, the Markdown is shown as source, to keep the message small enough.
const MOST_SPANS: usize = 80;
/// Mentions are capped because each takes room in the notification's text.
const MOST_MENTIONS: usize = 100;

pub fn form(chat: &ChatId, post: &Post, mentions: &[UserId]) -> Form {
    // Slack refuses the whole message over an id that is not a user's.
    let is_user = |id: &&str| {
        id.starts_with(['U', 'W']) && id.bytes().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit())
    };
    let mentions: Vec<_> =
        mentions.iter().map(|id| id.0.as_str()).filter(is_user).take(MOST_MENTIONS).collect();
    let words = [post.heading.as_str()]
        .into_iter()
        .chain(post.body.iter().map(|text| text.source.as_str()))
        .chain(post.footer.as_deref());
    // Only a notification shows `text`, and an edit refuses one over 4,000 bytes.
    let fallback = escape(&words.collect::<Vec<_>>().join("\n"));
    let calls: String = mentions.iter().map(|id| format!(" <@{id}>")).collect();
    let fallback =
        crate::domain::text::Unit::Bytes.clip(&fallback, 3900usize.saturating_sub(calls.len())) + &calls;
    vec![
        ("channel", chat.0.clone()),
        ("text", fallback),
        ("parse", "none".into()),
        ("blocks", blocks(post, &mentions).to_string()),
    ]
}

pub fn escape(text: &str) -> String {
    html_escape::encode_text(text).into_owned()
}

fn blocks(post: &Post, mentions: &[&str]) -> Value {
    let mut rich = RichText::default();
    rich.push(&post.heading, &[Style::Bold]);
    for (index, text) in post.body.iter().enumerate() {
        rich.push(if index == 0 { "\n" } else { "\n\n" }, &[]);
        let mut styles = Vec::new();
        for token in tokens(&text.source, if text.format == Format::Markdown { MOST_SPANS } else { 0 }) {
            match token {
                Token::Text(text) => rich.push(text, &styles),
                Token::Open(style) => styles.push(style),
                Token::Close(_) => drop(styles.pop()),
            }
        }
    }
    if let Some(footer) = &post.footer {
        rich.push("\n\n", &[]);
        rich.push(footer, &[Style::Italic]);
    }
    for (index, id) in mentions.iter().enumerate() {
        rich.push(if index == 0 { "\n" } else { " " }, &[]);
        rich.add(SECTION, json!({ "type": "user", "user_id": id }));
    }
    let parts: Vec<_> =
        rich.0.into_iter().map(|(kind, elements)| json!({ "type": kind, "elements": elements })).collect();
    let button = |(index, button): (usize, &crate::domain::button::Button)| {
        let label = json!({ "type": "plain_text", "text": button.label, "emoji": false });
        json!({ "type": "button", "text": label, "action_id": format!("button-{index}"), "value": button.press.to_string() })
    };
    let buttons: Vec<_> = post.buttons.iter().enumerate().map(button).collect();
    let actions = (!buttons.is_empty()).then(|| json!({ "type": "actions", "elements": buttons }));
    [json!({ "type": "rich_text", "elements": parts })].into_iter().chain(actions).collect()
}

/// A list of sections and code blocks, each as its type and its elements.
#[derive(Default)]
struct RichText(Vec<(&'static str, Vec<Value>)>);

impl RichText {
    fn push(&mut self, text: &str, styles: &[Style]) {
        let (mut kind, mut element) = (SECTION, json!({ "type": "text", "text": text }));
        for style in styles {
            match style {
                Style::Block { .. } => kind = "rich_text_preformatted",
                Style::Link(url) => (element["type"], element["url"]) = ("link".into(), url.as_str().into()),
                Style::Bold | Style::Italic | Style::Strike | Style::Code => {
                    element["style"][<&str>::from(style)] = true.into()
                }
            }
        }
        if !text.is_empty() {
            self.add(kind, element);
        }
    }

    fn add(&mut self, kind: &'static str, element: Value) {
        match self.0.last_mut() {
            Some((last, elements)) if *last == kind => elements.push(element),
            _ => self.0.push((kind, vec![element])),
        }
    }
}
