//! Puts a message's formatting back into its text.
//!
//! Telegram's apps strip markers such as `__` from typed text, and send the styles as a list of entities.
//! Without them, a link would lose its address, and `__init__.py` would arrive as `init.py`.

use std::cmp::Reverse;

use serde::Deserialize;

use crate::channels::chat::content::shows_address;
use crate::domain::ids::Code;

#[derive(Deserialize)]
pub struct Entity {
    /// In UTF-16 code units, as is `length`.
    offset: usize,
    length: usize,
    #[serde(flatten)]
    style: Style,
}

/// An entity's type. Rich messages use the same names, except that a link is `url`.
#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Style {
    Bold,
    Italic,
    Strikethrough,
    Spoiler,
    Code,
    Pre {
        language: Option<String>,
    },
    #[serde(alias = "expandable_blockquote")]
    Blockquote,
    #[serde(alias = "url")]
    TextLink {
        /// Absent where the text itself is the address.
        url: Option<String>,
    },
    DateTime {
        unix_time: Option<i64>,
    },
    /// Any other type, such as a hashtag. It needs no markers.
    #[serde(other)]
    Plain,
}

impl Style {
    /// The markers to put before and after `text`, as one would type them in Telegram.
    pub fn markers(&self, text: &str) -> (String, String) {
        let both = |marker: &str| (marker.to_owned(), marker.to_owned());
        let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
        match self {
            Self::Bold => both("**"),
            Self::Italic => both("__"),
            Self::Strikethrough => both("~~"),
            Self::Spoiler => both("||"),
            Self::Code => both(&"`".repeat(longest_run + 1)),
            Self::Pre { language } => {
                let fence = "`".repeat(longest_run.max(2) + 1);
                (format!("{fence}{}\n", language.as_deref().unwrap_or_default()), format!("\n{fence}"))
            }
            Self::TextLink { url: Some(url) } if !shows_address(text, url) => {
                (String::new(), format!(" ({url})"))
            }
            Self::DateTime { unix_time } => {
                let time = unix_time.and_then(|seconds| jiff::Timestamp::from_second(seconds).ok());
                (String::new(), time.map(|time| format!(" ({time})")).unwrap_or_default())
            }
            Self::Blockquote => ("> ".into(), String::new()),
            Self::TextLink { .. } | Self::Plain => both(""),
        }
    }

    /// Whether the style changes only how words look. Striking them out, say, changes their meaning.
    fn is_emphasis(&self) -> bool {
        matches!(self, Self::Bold | Self::Italic | Self::Spoiler | Self::Code | Self::Pre { .. })
    }

    pub fn is_link(&self) -> bool {
        matches!(self, Self::TextLink { .. })
    }
}

pub fn restore(text: &str, mut entities: Vec<Entity>) -> String {
    // Outermost first. A link goes around its label's style, so that the address is not part of it.
    entities.sort_by_key(|entity| (entity.offset, Reverse(entity.length), !entity.style.is_link()));
    let offsets = byte_offsets(text);
    let byte_at = |unit: usize| offsets.get(unit).copied().unwrap_or(text.len());
    let (mut openings, mut closings) = (Vec::new(), Vec::new());
    for Entity { offset, length, style } in entities {
        let (start, end) = (byte_at(offset), byte_at(offset.saturating_add(length)));
        let span = &text[start..end];
        if span.is_empty() || style.is_emphasis() && must_stay_bare(span, text) {
            continue;
        }
        let (opening, closing) = style.markers(span);
        if matches!(style, Style::Blockquote) {
            let breaks = span.trim_end().match_indices('\n');
            openings.extend(breaks.map(|(at, _)| (start + at + 1, opening.clone())));
        }
        openings.push((start, opening));
        closings.push((end, closing));
    }
    // The sort is stable, so at one offset inner styles close first, then outer ones, then new ones open.
    let mut markers: Vec<_> = closings.into_iter().rev().chain(openings).collect();
    markers.sort_by_key(|(at, _)| *at);
    let (mut restored, mut copied) = (String::new(), 0);
    for (at, marker) in markers {
        restored += &text[copied..at];
        restored += &marker;
        copied = at;
    }
    restored + &text[copied..]
}

/// Whether `span` is a leading question code, such as `#k7qa`, or the whole answer. Text copied from a card
/// keeps its style, and farhail would not recognise `**yes**` as `yes`.
fn must_stay_bare(span: &str, text: &str) -> bool {
    let answer = Code::leading(text).map_or(text, |(_, rest)| rest);
    let is_leading_code = Code::leading(span).is_some() && text.trim_start().starts_with(span.trim_start());
    span.trim() == answer.trim() || is_leading_code
}

/// Maps each UTF-16 offset to the byte offset of its character.
fn byte_offsets(text: &str) -> Vec<usize> {
    text.char_indices().flat_map(|(at, c)| std::iter::repeat_n(at, c.len_utf16())).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn restored(text: &str, entities: &[(&str, usize, usize)]) -> String {
        let entity = |&(kind, offset, length): &(&str, usize, usize)| {
            let url = (kind == "text_link").then_some("https://a.example/x");
            Entity::deserialize(json!({"type": kind, "offset": offset, "length": length, "url": url}))
                .unwrap()
        };
        restore(text, entities.iter().map(entity).collect())
    }

    #[test]
    fn styles_nest_and_offsets_count_utf16() {
        assert_eq!(
            restored("🎉 see it now", &[("code", 7, 2), ("text_link", 7, 2), ("bold", 3, 10)]),
            "🎉 **see `it` (https://a.example/x) now**"
        );
        assert_eq!(restored("ab c", &[("code", 0, 1), ("strikethrough", 1, 1)]), "`a`~~b~~ c");
        assert_eq!(restored("a\nb\nc", &[("blockquote", 0, 4)]), "> a\n> b\nc");
        assert_eq!(restored("run a`b", &[("code", 4, 3)]), "run ``a`b``");
    }

    #[test]
    fn a_code_and_a_whole_answer_stay_bare_unless_struck_out() {
        assert_eq!(restored("#k7qa main", &[("code", 0, 5), ("code", 6, 4)]), "#k7qa main");
        assert_eq!(restored("yes", &[("bold", 0, 3)]), "yes");
        assert_eq!(restored("yes", &[("strikethrough", 0, 3)]), "~~yes~~");
    }

    #[test]
    fn entities_that_do_not_fit_lose_no_text() {
        assert_eq!(restored("a🎉b", &[("code", 2, 99), ("bold", 50, 1), ("new_kind", 0, 1)]), "a`🎉b`");
    }
}
