//! Runs tree-sitter's Bash grammar, with a limit on its work.

use tree_sitter::{ParseOptions, ParseState, Parser, Tree};

/// No one reads a longer command, and the parser is not linear on all input.
pub const MOST_BYTES: usize = 64 << 10;

pub fn parse(source: &str) -> Option<Tree> {
    if source.len() > MOST_BYTES {
        return None;
    }
    let bytes = simplified(source.as_bytes());
    // The parser reports after each hundred steps, and an ordinary script takes a few steps a byte.
    let mut reports_left = 20 + bytes.len() / 5;
    let mut is_spent = |_: &ParseState| {
        reports_left = reports_left.saturating_sub(1);
        reports_left == 0
    };
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_bash::LANGUAGE.into()).expect("the grammar suits the library");
    let options = ParseOptions::new().progress_callback(&mut is_spent);
    parser.parse_with_options(&mut |at, _| bytes.get(at..).unwrap_or_default(), None, Some(options))
}

/// `source` with a comma or a dot for each byte that is only part of a word to Bash, but that the
/// grammar gets wrong. The words are later read from `source` itself.
fn simplified(source: &[u8]) -> Vec<u8> {
    let (mut starts_line, mut in_expansion) = (true, false);
    let simplify = |(at, &byte): (usize, &u8)| {
        let (before, after) = (&source[..at], &source[at + 1..]);
        in_expansion = before.ends_with(b"${") || in_expansion && byte != b'}';
        let misleads = match byte {
            // It would join `\rm` to the line before.
            b'\\' => starts_line && after.first().is_some_and(u8::is_ascii_alphanumeric),
            // It would take the `a` of `X=1 a:b` for a variable.
            b':' | b'@' | b'%' => !in_expansion && before.last().is_some_and(u8::is_ascii_alphanumeric),
            b' '..=b'~' | b'\t' | b'\n' => false,
            // It takes some of these for spaces, and reads outside a table on a high code point.
            _ => true,
        };
        starts_line = byte == b'\n' || starts_line && matches!(byte, b' ' | b'\t');
        if misleads { b",."[usize::from(byte % 2)] } else { byte }
    };
    source.iter().enumerate().map(simplify).collect()
}
