//! One pass over text of any kind, which hands each word to the rules that it may start.

use std::collections::HashSet;
use std::ops::Range;

use super::{Finding, Kind, Purpose, commands, keys, pairs, run_length, shapes, urls, variables};
use crate::shell;

/// How many scripts within scripts are parsed. Deeper ones are only scanned.
const MOST_DEPTH: usize = 5;
const LONGEST_PROGRAM: usize = 13;

#[derive(Clone, Copy)]
pub struct Options {
    /// The text may be a command that someone decides on, so paths, hosts and operators must stay.
    pub is_cautious: bool,
    depth: usize,
}

impl Options {
    pub fn new(purpose: Purpose) -> Self {
        Self { is_cautious: purpose != Purpose::Notice, depth: 0 }
    }

    /// For a script within the text. `None` once that is too deep to parse.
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

/// The letters of `\n`, `%3D` and a colour code are no part of the word that follows.
fn escape_length(bytes: &[u8]) -> usize {
    match bytes {
        [b'\\', b'n' | b'r' | b't', ..] => 2,
        [b'%', b'0'..=b'3', low, ..] if low.is_ascii_hexdigit() => 3,
        [0x1b, b'[', rest @ ..] => rest.iter().take(20).position(|&byte| byte == b'm').map_or(1, |at| at + 3),
        _ => 1,
    }
}

struct Scanner<'a> {
    text: &'a str,
    options: Options,
    findings: Vec<Finding>,
    run_variables: Option<HashSet<&'a str>>,
    /// Where the last named value ended. No part of the text is read as a value twice.
    named_to: usize,
    /// Likewise for commands.
    parsed_to: usize,
}

impl Scanner<'_> {
    /// Returns where to go on.
    fn word(&mut self, word: Range<usize>) -> usize {
        let text = self.text;
        if word.len() < 2 {
            return word.end;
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

    /// Options such as `-p` hold a password only for some programs, so their commands are parsed
    /// also where they stand in a log, a diff or a sentence.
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
        if text[program.end..end].contains(" -") {
            self.findings.extend(commands::passwords(text, program.start..end, self.options));
        }
    }
}
