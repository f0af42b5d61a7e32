//! Repairs the slightly invalid JSON that agent hosts write, which a strict parser would reject.

use std::borrow::Cow;

/// `json` without a byte order mark, and with U+FFFD for each invalid byte and lone surrogate.
///
/// Windows tools write the mark. JavaScript writes a lone `\ud83d` when it cuts a string in the
/// middle of an emoji.
pub fn mend(json: &[u8]) -> Cow<'_, str> {
    let mut text = String::from_utf8_lossy(json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json));
    let mut at = 0;
    while let Some(found) = text.as_bytes().get(at..).and_then(|rest| rest.iter().position(|&b| b == b'\\')) {
        at += found;
        at += match (escaped_unit(&text, at), escaped_unit(&text, at + ESCAPE_BYTES)) {
            (Some(0xd800..=0xdbff), Some(0xdc00..=0xdfff)) => 2 * ESCAPE_BYTES,
            (Some(0xd800..=0xdfff), _) => {
                text.to_mut().replace_range(at..at + ESCAPE_BYTES, "\\ufffd");
                ESCAPE_BYTES
            }
            // The next character is escaped, even if it is a backslash.
            _ => 2,
        };
    }
    text
}

const ESCAPE_BYTES: usize = "\\u0000".len();

/// The UTF-16 unit of the `\uXXXX` that starts at `at`.
fn escaped_unit(text: &str, at: usize) -> Option<u16> {
    u16::from_str_radix(text.get(at..at + ESCAPE_BYTES)?.strip_prefix("\\u")?, 16).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_a_parser_would_refuse_changes() {
        for (json, meaning) in [
            (&b"\xef\xbb\xbf\"a\""[..], "a"),
            (br#""a\ud83d""#, "a\u{fffd}"),
            (br#""\uDE00\ud83d\ud83d\ude00""#, "\u{fffd}\u{fffd}\u{1f600}"),
            (br#""\\ud83d \u00e9\n""#, "\\ud83d \u{e9}\n"),
            (b"\"\xff\"", "\u{fffd}"),
        ] {
            assert_eq!(serde_json::from_str::<String>(&mend(json)).unwrap(), meaning);
        }
    }
}
