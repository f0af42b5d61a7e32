//! Telegram's HTML parse mode.

use super::error::{Refusal, Result, mistake};
use crate::support::phone::Style;

#[derive(Default)]
pub struct Formatted {
    pub text: String,
    pub styled: Vec<(Style, String)>,
}

struct OpenTag<'a> {
    name: &'a str,
    style: Style,
    /// Where its content starts in the visible text.
    start: usize,
    /// How many styles had ended before it.
    styles_before: usize,
}

impl OpenTag<'_> {
    /// Telegram drops a link without a word if its host has no dot, or if code takes its place.
    fn is_kept(&self, styled: &[(Style, String)]) -> bool {
        let Style::Link(address) = &self.style else { return true };
        let has_dot = address.split('/').nth(2).is_none_or(|host| host.contains(['.', '[']));
        has_dot && styled[self.styles_before..].iter().all(|(style, _)| *style != Style::Code)
    }
}

pub fn parse(html: &str) -> Result<Formatted> {
    let mut formatted = Formatted::default();
    let mut open = Vec::<OpenTag>::new();
    let mut rest = html;
    while let Some((text, after)) = rest.split_once('<') {
        formatted.text += &unescape(text);
        let at = format!("at byte offset {}", html.len() - after.len() - 1);
        let (tag, after) =
            after.split_once('>').ok_or_else(|| unparsable(format!("Unclosed start tag {at}")))?;
        if let Some(name) = tag.strip_prefix('/') {
            let opened = open.pop();
            let opened = opened.ok_or_else(|| unparsable(format!("Unexpected end tag {at}")))?;
            if opened.name != name {
                let expected = opened.name;
                return Err(unparsable(format!(
                    "Unmatched end tag {at}, expected \"</{expected}>\", found \"</{name}>\""
                )));
            }
            let content = formatted.text[opened.start..].to_owned();
            if opened.is_kept(&formatted.styled) {
                formatted.styled.push((opened.style, content));
            }
        } else {
            let (name, attributes) = tag.split_once(' ').unwrap_or((tag, ""));
            let style = style(name, attributes)
                .ok_or_else(|| unparsable(format!("Unsupported start tag \"{name}\" {at}")))?;
            let start = formatted.text.len();
            open.push(OpenTag { name, style, start, styles_before: formatted.styled.len() });
        }
        rest = after;
    }
    formatted.text += &unescape(rest);
    match open.pop() {
        Some(OpenTag { name, .. }) => {
            Err(unparsable(format!("Can't find end tag corresponding to start tag \"{name}\"")))
        }
        None => Ok(formatted),
    }
}

fn unparsable(why: String) -> Refusal {
    mistake(format!("can't parse entities: {why}"))
}

fn style(tag: &str, attributes: &str) -> Option<Style> {
    Some(match tag {
        "b" | "strong" => Style::Bold,
        "i" | "em" => Style::Italic,
        "code" | "pre" => Style::Code,
        "a" => {
            let target = attributes.strip_prefix("href=\"")?.strip_suffix('"')?;
            Style::Link(unescape(target))
        }
        "span" if attributes == "class=\"tg-spoiler\"" => Style::Other,
        "s" | "strike" | "del" | "u" | "ins" | "blockquote" => Style::Other,
        "tg-spoiler" | "tg-emoji" | "tg-time" => Style::Other,
        _ => return None,
    })
}

/// An `&` that starts no entity known to Telegram stands for itself.
fn unescape(text: &str) -> String {
    let mut pieces = text.split('&');
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let split = piece.split_once(';');
        let known = split.and_then(|(name, rest)| Some((entity(name)?, rest)));
        let (character, rest) = known.unwrap_or(('&', piece));
        plain.push(character);
        plain += rest;
    }
    plain
}

fn entity(name: &str) -> Option<char> {
    match name {
        "lt" => Some('<'),
        "gt" => Some('>'),
        "amp" => Some('&'),
        "quot" => Some('"'),
        _ => char::from_u32(match name.strip_prefix("#x") {
            Some(hex) => u32::from_str_radix(hex, 16).ok()?,
            None => name.strip_prefix('#')?.parse().ok()?,
        }),
    }
}
