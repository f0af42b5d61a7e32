//! Finds farhail's own credentials, whose exact values are known.

use std::ops::Range;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::{Finding, Kind, touches, values};
use crate::domain::values::Secret;

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
/// How far back a word such as "topic" is looked for.
const INTRODUCTION_BYTES: usize = 16;

#[derive(Default)]
pub struct Own(Vec<(String, Rarity)>);

/// How unlikely a credential is to turn up by chance.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Rarity {
    /// Such as `alerts`. It is masked only where the text labels it, as in `topic: alerts`.
    Common,
    /// Such as `deploy-alerts`. It is masked as a whole word, unless a command acts on it.
    Rare,
    /// It is masked everywhere.
    Unique,
}

impl Own {
    pub fn new<'a>(secrets: impl IntoIterator<Item = &'a Secret>) -> Self {
        let mut forms = Vec::new();
        for secret in secrets {
            let decoded = percent_decode_str(secret.expose()).decode_utf8_lossy().into_owned();
            let encoded = utf8_percent_encode(&decoded, RESERVED).to_string();
            let in_json = serde_json::Value::from(&*decoded).to_string();
            let in_json = in_json[1..in_json.len() - 1].to_owned();
            let rarity = rarity(&decoded, secret.is_name());
            for form in [secret.expose().to_owned(), lower_escapes(&encoded), encoded, in_json, decoded] {
                if !form.is_empty() && forms.iter().all(|(known, _)| *known != form) {
                    forms.push((form, rarity));
                }
            }
        }
        Self(forms)
    }

    /// `in_view` holds the ranges of the programs, hosts and paths of the commands in `text`.
    pub(super) fn find(&self, text: &str, in_view: &[Range<usize>]) -> Vec<Finding> {
        let mut findings = Vec::new();
        for (form, rarity) in &self.0 {
            for start in memchr::memmem::find_iter(text.as_bytes(), form) {
                let range = start..start + form.len();
                let (before, after) = (&text[..start], &text[range.end..]);
                let is_word =
                    !before.ends_with(char::is_alphanumeric) && !after.starts_with(char::is_alphanumeric);
                let is_meant = match rarity {
                    Rarity::Unique => true,
                    _ if !is_word => false,
                    Rarity::Rare if !touches(in_view, &range) => true,
                    Rarity::Rare | Rarity::Common => is_introduced(before, after, touches(in_view, &range)),
                };
                findings.extend(is_meant.then_some(Finding { range, kind: Kind::Own }));
            }
        }
        findings
    }

    /// Whether binary data holds a credential that is not ASCII, which a scan of its text would miss.
    pub(super) fn is_hidden_in(&self, bytes: &[u8]) -> bool {
        let mut forms = self.0.iter().filter(|(form, rarity)| !form.is_ascii() && *rarity != Rarity::Common);
        forms.any(|(form, _)| memchr::memmem::find(bytes, form.as_bytes()).is_some())
    }
}

fn rarity(secret: &str, is_name: bool) -> Rarity {
    let is_one_word = secret.chars().all(char::is_alphabetic) || secret.chars().all(char::is_numeric);
    match secret.len() {
        16.. if values::has_random_part(secret) && !(is_one_word && is_name) => Rarity::Unique,
        10.. if !values::is_wordlike(secret) => Rarity::Unique,
        16.. => Rarity::Rare,
        8.. if !is_name => Rarity::Rare,
        6.. if !is_one_word => Rarity::Rare,
        _ => Rarity::Common,
    }
}

/// Whether the text around a word marks it as a credential, as in `ntfy.sh/alerts`,
/// `topic: alerts` and `ada:pass@proxy`.
fn is_introduced(before: &str, after: &str, is_in_view: bool) -> bool {
    let recent = |bytes: usize| {
        String::from_utf8_lossy(&before.as_bytes()[before.len().saturating_sub(bytes)..]).to_lowercase()
    };
    let (address, words) = (recent(100), recent(INTRODUCTION_BYTES));
    let host = address.strip_suffix('/').and_then(|rest| rest.rsplit(['/', ' ']).next());
    let words = words.trim_end_matches(|c: char| !c.is_alphabetic() && c != '\n');
    let words = words.strip_suffix(" is").unwrap_or(words);
    host.is_some_and(|host| host.contains("ntfy") && host.contains('.'))
        || before.ends_with(':') && after.starts_with('@')
        || !is_in_view && ["topic", "password"].iter().any(|name| words.ends_with(name))
}

/// Turns `%2F` into `%2f`, since encoders write either.
fn lower_escapes(encoded: &str) -> String {
    let mut pieces = encoded.split('%');
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |all, piece| format!("{all}%{}{}", piece[..2].to_lowercase(), &piece[2..]))
}
