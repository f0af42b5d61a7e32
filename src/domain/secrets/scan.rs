//! Scans any text in one pass, and gives each word to the rules that may match there.

use std::collections::HashSet;
use std::ops::Range;

use super::{Finding, Kind, Purpose, commands, keys, pairs, run_length, shapes, urls, variables};
use crate::domain::shell;

/// How deeply nested scripts are parsed. Deeper ones are only scanned.
const MOST_DEPTH: usize = 5;
const LONGEST_PROGRAM: usize = 13;
/// The longest pattern or replacement of sed that is read. The limit keeps the scan linear.
const LONGEST_PATTERN: usize = 1024;

#[derive(Clone, Copy)]
pub struct Options {
    /// Whether the text may be a command to approve, so that paths, hosts and operators must stay visible.
    pub is_cautious: bool,
    depth: usize,
}

impl Options {
    pub fn new(purpose: Purpose) -> Self {
        Self { is_cautious: purpose != Purpose::Notice, depth: 0 }
    }

    /// The options for a nested script, or `None` if it is nested too deeply to parse.
    pub fn deeper(self) -> Option<Self> {
        (self.depth < MOST_DEPTH).then_some(Self { depth: self.depth + 1, ..self })
    }
}

pub fn scan(text: &str, options: Options) -> Vec<Finding> {
    let mut scanner =
        Scanner { text, options, findings: keys::find(text), run_variables: None, named_to: 0, parsed_to: 0 };
    let (bytes, mut at) = (text.as_bytes(), 0);
    while at < bytes.len() {
        if !is_word_byte(bytes[at]) {
            at += escape_length(&bytes[at..]);
            continue;
        }
        let start = at;
        while at < bytes.len() && is_word_byte(bytes[at]) {
            at += 1;
        }
        at = scanner.word(start..at);
    }
    scanner.findings
}

pub fn is_word_byte(byte: u8) -> bool {
    matches!(byte, b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'-' | b'.')
}

/// How many bytes to skip, so that the end of `\n`, `%3D` or a colour code does not join the next word.
fn escape_length(bytes: &[u8]) -> usize {
    match bytes {
        [b'\\', b'n' | b'r' | b't', ..] => 2,
        [b'%', b'0'..=b'3', low, ..] if low.is_ascii_hexdigit() => 3,
        _ => colour_length(bytes).max(1),
    }
}

/// The length of the terminal's control sequence that `bytes` start with, or zero.
pub fn colour_length(bytes: &[u8]) -> usize {
    let [0x1b, b'[', rest @ ..] = bytes else { return 0 };
    let parameters = rest.iter().take_while(|byte| (b'0'..=b'?').contains(byte)).count();
    if rest.get(parameters).is_some_and(u8::is_ascii_alphabetic) { parameters + 3 } else { 0 }
}

struct Scanner<'a> {
    text: &'a str,
    options: Options,
    findings: Vec<Finding>,
    run_variables: Option<HashSet<&'a str>>,
    /// Where the last named value ended. No part of the text is read as a value twice.
    named_to: usize,
    /// Where the last parsed command ended, so that none is parsed twice.
    parsed_to: usize,
}

impl Scanner<'_> {
    /// Applies the rules to one word, and returns where the scan continues.
    fn word(&mut self, word: Range<usize>) -> usize {
        let text = self.text;
        if word.len() < 2 {
            return self.substitution(word.clone()).unwrap_or(word.end);
        }
        if text[word.end..].starts_with("://") {
            return urls::find(text, word, self.options, &mut self.findings);
        }
        let end = shapes::find(text, word.clone(), self.options, &mut self.findings);
        if word.start >= self.named_to {
            self.named_values(word.clone());
        }
        if word.start >= self.parsed_to && word.len() <= LONGEST_PROGRAM {
            self.command(word);
        }
        end
    }

    /// Scans each half of sed's `s/TOKEN=.*/TOKEN=x/` separately, so that a value ends at the delimiter.
    /// Returns where the substitution ends.
    fn substitution(&mut self, word: Range<usize>) -> Option<usize> {
        let text = self.text;
        let stands_alone = text[..word.start].chars().next_back().is_none_or(|c| " '\";".contains(c));
        let delimiter = text[word.end..].bytes().next().filter(|byte| b"/|#@~".contains(byte));
        let delimiter = delimiter.filter(|_| stands_alone && &text[word.clone()] == "s")?;
        let piece_from = |start: usize| {
            let is_end = |&at: &usize| {
                text.as_bytes()[at] == b'\n'
                    || text.as_bytes()[at - 1] != b'\\' && text.as_bytes()[at] == delimiter
            };
            let end = (start..text.len().min(start + LONGEST_PATTERN)).find(is_end)?;
            (text.as_bytes()[end] == delimiter).then_some(start..end)
        };
        let pattern = piece_from(word.end + 1)?;
        let replacement = piece_from(pattern.end + 1)?;
        let (options, end) = (self.options.deeper()?, replacement.end);
        for piece in [pattern, replacement] {
            self.findings.extend(scan(&text[piece.clone()], options).into_iter().map(
                |Finding { range, kind }| Finding {
                    range: piece.start + range.start..piece.start + range.end,
                    kind,
                },
            ));
        }
        Some(end)
    }

    fn named_values(&mut self, name: Range<usize>) {
        let text = self.text;
        let values = pairs::values(text, name.clone(), self.options);
        let Some(last) = values.last() else { return };
        self.named_to = last.end;
        let is_run = self.options.is_cautious
            && self.run_variables.get_or_insert_with(|| variables::run_in(text)).contains(&text[name]);
        if !is_run {
            self.findings.extend(values.into_iter().map(|range| Finding { range, kind: Kind::Value }));
        }
    }

    /// Parses a command even in a log, a diff or a sentence, because whether `-p` holds a
    /// password depends on the program.
    fn command(&mut self, program: Range<usize>) {
        let text = self.text;
        if !text[program.end..].starts_with(' ') || !shell::takes_passwords(&text[program.clone()]) {
            return;
        }
        let quote = text[..program.start].bytes().next_back().filter(|byte| b"'\"`".contains(byte));
        let mut end = program.end;
        loop {
            end += run_length(&text[end..], |byte| byte != b'\n' && Some(byte) != quote);
            if !text[..end].ends_with('\\') || end == text.len() {
                break;
            }
            end += 1;
        }
        self.parsed_to = end;
        if [" -", "| "].iter().any(|sign| text[program.end..end].contains(sign)) {
            self.findings.extend(commands::passwords(text, program.start..end, self.options));
        }
    }
}
