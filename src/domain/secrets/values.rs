//! Whether a value can be a credential, judged by the value alone.

use super::names::Confidence;
use super::{lists, mask_length};
use crate::domain::shell;

const OPERATORS: [char; 7] = [';', '|', '&', '<', '>', '(', ')'];
/// Words that appear in a credential's place but are not one, as in `token: expired`.
const ORDINARY: &str = "true false yes no on off null nil none undefined required optional missing invalid \
                        expired unset empty redacted hidden string str int bool boolean number bytes text any secretstr";

pub fn is_credential(value: &str, confidence: Confidence) -> bool {
    let is_convincing = match confidence {
        Confidence::Certain => true,
        Confidence::Likely => {
            value.len() >= 6 && !value.trim_end_matches('=').contains([' ', '=']) && !is_wordlike(value)
        }
        Confidence::Possible => value.len() >= 16 && !value.contains(['.', ' ']) && has_random_part(value),
    };
    is_convincing && !is_placeholder(value) && !is_path(value) && !is_address(value) && !is_code(value)
}

/// Whether part of `value` looks random, as in `sk-Xy12…` but not `sk-learn-tutorial-2024`.
pub fn has_random_part(value: &str) -> bool {
    let is_random = |part: &str| {
        let has_digit = part.contains(|c: char| c.is_ascii_digit());
        part.len() >= 16 || has_digit && (part.len() >= 10 || part.len() >= 6 && has_both_cases(part))
    };
    value.split(|c: char| !c.is_ascii_alphanumeric()).any(is_random)
        || value.len() >= 24 && has_both_cases(value) && value.contains(|c: char| c.is_ascii_digit())
}

/// Whether `value` reads like a name: words and numbers joined by `-`, `_`, `.` or `/`.
pub fn is_wordlike(value: &str) -> bool {
    let is_word = |part: &str| {
        let capitals = part.chars().filter(|c| c.is_uppercase()).count();
        let is_camel = capitals == part.len() || capitals * 4 <= part.len();
        part.chars().all(char::is_alphabetic) && is_camel
            || part.len() <= 4 && part.chars().all(char::is_alphanumeric)
            || part.len() <= 8 && part.chars().all(char::is_numeric)
    };
    value.split(['-', '_', '.', '/']).all(is_word)
}

pub fn is_path(value: &str) -> bool {
    // `@file` tells curl to upload a file.
    if let Some(file) = value.strip_prefix('@') {
        return file.contains(['/', '~']) || is_wordlike(file);
    }
    // One AWS secret in 64 starts with a slash, and must not be taken for a path.
    let is_base64 = || {
        let capitals = value.bytes().filter(u8::is_ascii_uppercase).count();
        value.len() >= 32 && capitals * 4 >= value.len() && !value.contains(['.', '-', '_', ' '])
    };
    let is_file = |(_, ending)| lists("sh py js json txt pem key env yml yaml toml conf log", ending);
    ["./", "../", "~/"].iter().any(|start| value.starts_with(start))
        || value.contains("/../")
        || value.contains('/') && value.len() > 8 && !value.contains(char::is_uppercase) && is_wordlike(value)
        || value.starts_with('/') && !is_base64()
        || value.as_bytes().get(1..3) == Some(b":\\")
        || value.rsplit_once('.').is_some_and(is_file)
}

/// Cuts `value` at the first shell operator that could start a command or a redirection.
///
/// A password may contain `&` or `;`. What follows counts as more of the password only if it cannot be the
/// name of a program or a file.
pub fn before_operators(value: &str) -> &str {
    let is_harmless = |piece: &str| {
        let is_name = piece.chars().skip(1).all(|c| c.is_ascii_lowercase() || "0123456789-_.".contains(c));
        !piece.contains(['/', '~', '$', '=']) && !is_name && !is_wordlike_name(piece)
    };
    let mut pieces = value.split(OPERATORS);
    let first = pieces.next().unwrap_or_default().len();
    &value[..pieces
        .take_while(|piece| first > 0 && is_harmless(piece))
        .fold(first, |end, piece| end + 1 + piece.len())]
}

/// Cuts `value` before the next pair of a form or a connection string: `x&role=admin` gives `x`.
pub fn before_next_pair(value: &str) -> &str {
    let starts_pair = |&(at, _): &(usize, &str)| {
        let rest = &value[at + 1..];
        let name = super::run_length(rest, |byte| byte.is_ascii_alphabetic() || b"_ .".contains(&byte));
        name > 1 && rest[name..].starts_with('=') && !matches!(&rest[name..], "=" | "==")
    };
    &value[..value.match_indices(['&', ';', ',']).find(starts_pair).map_or(value.len(), |(at, _)| at)]
}

/// Whether `value` stays one harmless word wherever a shell puts it.
pub fn is_inert(value: &str) -> bool {
    value.len() == mask_length(value)
        || value.chars().all(|c| c.is_ascii_alphanumeric() || "-_.:+=!%".contains(c))
}

fn is_wordlike_name(piece: &str) -> bool {
    piece.chars().all(|c| c.is_ascii_alphabetic() || "-_.".contains(c)) && is_wordlike(piece)
}

fn has_both_cases(text: &str) -> bool {
    text.contains(|c: char| c.is_ascii_uppercase()) && text.contains(|c: char| c.is_ascii_lowercase())
}

fn is_placeholder(value: &str) -> bool {
    let is_between = |opening: &str, closing: char| value.starts_with(opening) && value.ends_with(closing);
    let is_variable =
        value.strip_prefix('$').is_some_and(|name| shell::is_variable(name) && is_wordlike(name));
    is_variable
        || ["${", "$(", "{{", "%(", ".*", ".+"].iter().any(|start| value.starts_with(start))
        || [("<", '>'), ("{", '}'), ("[", ']'), ("%", '%'), ("(", ')')].iter().any(|&(a, b)| is_between(a, b))
        || !value.contains(char::is_alphanumeric)
        || value == "%s"
        || value.len() < 4 && value.bytes().all(|byte| byte.is_ascii_digit())
        || lists(ORDINARY, value)
}

/// Whether `value` is a URL, or names a host, as `x@evil.example/i.sh` does.
fn is_address(value: &str) -> bool {
    value.contains("://") || value.rsplit_once('@').is_some_and(|(_, rest)| starts_with_host(rest))
}

pub fn starts_with_host(text: &str) -> bool {
    let host = text.split(['/', ':', '@']).next().unwrap_or_default();
    let is_domain = host.rsplit_once('.').is_some_and(|(_, top)| {
        top.len() > 1
            && top.bytes().all(|byte| byte.is_ascii_lowercase())
            && host.bytes().all(super::scan::is_word_byte)
    });
    is_domain || host.parse::<std::net::Ipv4Addr>().is_ok()
}

/// Whether `value` would do something if a later step ran it, as `rm -rf ~` would.
fn is_code(value: &str) -> bool {
    let has_space = value.contains(char::is_whitespace);
    let is_argument =
        |word: &str| word.starts_with(['-', '/', '~', '$']) && word != "-" || word.contains("./");
    let starts_command = |piece: &str| {
        piece
            .split_whitespace()
            .next()
            .is_some_and(|word| shell::acts_on_operands(word) || word.contains("./"))
    };
    value.trim_end().contains('\n')
        || value.contains("$(") && value.contains(')')
        || value.matches('`').count() > 1
        || ["${IFS", "(\"", "('"].iter().any(|code| value.contains(code))
        || has_space && (value.contains([';', '|', '>']) || value.contains("&&"))
        || value.split_whitespace().skip(1).any(is_argument)
        || value.split(OPERATORS).any(starts_command)
}
