//! Finds private keys in PEM, OpenSSH, PGP and PuTTY form, in a file, a string, a diff or a log.
//!
//! A `BEGIN` or an `END` marker alone is enough, since `head` and `tail` leave only one.

use std::ops::Range;

use super::{Finding, Kind, run_length};

/// How many bytes from a lone marker are searched. That is enough for an 8,192-bit key.
const REACH: usize = 8 << 10;
/// A run of base64 this long counts as a line of a key. Real lines have 64 characters or more.
const FULL_LINE: usize = 40;
const PUTTY_MARKER: &str = "Private-Lines: ";

pub fn find(text: &str) -> Vec<Finding> {
    let mut keys = Vec::new();
    let (mut markers, mut done) = (markers(text).into_iter().peekable(), 0);
    while let Some(Marker { range, is_begin }) = markers.next() {
        let body = if is_begin {
            let end = markers.next_if(|next| !next.is_begin).map(|end| end.range.start);
            let next = markers.peek().map_or(text.len(), |next| next.range.start);
            range.end..end.unwrap_or(next.min(range.end + REACH))
        } else {
            done.max(range.start.saturating_sub(REACH))..range.start
        };
        done = body.end;
        keys.extend(material(text, body, is_begin));
    }
    keys.into_iter().map(|range| Finding { range, kind: Kind::PrivateKey }).collect()
}

struct Marker {
    range: Range<usize>,
    is_begin: bool,
}

fn markers(text: &str) -> Vec<Marker> {
    let pem = memchr::memmem::find_iter(text.as_bytes(), "PRIVATE KEY").filter_map(|at| {
        let is_label = |byte: &u8| byte.is_ascii_uppercase() || b" 2".contains(byte);
        let start =
            at - text.as_bytes()[..at].iter().rev().take(30).take_while(|byte| is_label(byte)).count();
        let end = at + text.as_bytes()[at..].iter().take(30).take_while(|byte| is_label(byte)).count();
        let label = text[start..end].trim_start();
        let is_marker =
            text[end..].starts_with("----") && (label.starts_with("BEGIN") || label.starts_with("END"));
        let dashes = text[end..].bytes().take(5).take_while(|&byte| byte == b'-').count();
        is_marker.then(|| Marker { range: start..end + dashes, is_begin: label.starts_with("BEGIN") })
    });
    let putty = memchr::memmem::find_iter(text.as_bytes(), PUTTY_MARKER).map(|at| {
        let count = at + PUTTY_MARKER.len();
        Marker { range: at..count + run_length(&text[count..], |byte| byte.is_ascii_digit()), is_begin: true }
    });
    let mut markers: Vec<_> = pem.chain(putty).collect();
    markers.sort_by_key(|marker| marker.range.start);
    markers
}

/// The key's lines within `body`, joined where nothing but line breaks stands between them.
fn material(text: &str, body: Range<usize>, follows_marker: bool) -> Vec<Range<usize>> {
    let bytes = text.as_bytes();
    let is_base64 = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/=".contains(byte);
    let mut lines: Vec<Range<usize>> = Vec::new();
    // Whether only line breaks have come since the marker or the last line.
    let mut is_adjacent = follows_marker;
    let mut at = body.start;
    while at < body.end {
        let length = bytes[at..body.end].iter().take_while(|byte| is_base64(byte)).count();
        let is_diff_sign = bytes[at] == b'+' && bytes[..at].ends_with(b"\n");
        if length == 0 || is_diff_sign {
            is_adjacent &= b" \t\r\n\\+-".contains(&bytes[at]);
            at += if matches!(bytes[at..], [b'\\', b'n' | b'r', ..]) { 2 } else { 1 };
            continue;
        }
        let (line, rest) = (&text[at..at + length], &text[at + length..]);
        let ends_line = rest.starts_with(['\n', '\r', '\\', '"', '\'']) || rest.starts_with(" -----");
        // Require a capital or `=`, so that a command between the markers is not taken for the key.
        let is_key = line.contains(|c: char| c.is_ascii_uppercase() || c == '=')
            && (length >= FULL_LINE
                || is_adjacent && (ends_line || rest.is_empty())
                || ends_line && !lines.is_empty() && line.ends_with('=') && length % 4 == 0);
        match lines.last_mut() {
            Some(last) if is_key && is_adjacent => last.end = at + length,
            _ if is_key => lines.push(at..at + length),
            _ => {}
        }
        (is_adjacent, at) = (is_key, at + length);
    }
    lines
}
