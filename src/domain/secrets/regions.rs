//! Finds the shell commands in a text: in code blocks, in inline code, or written out plainly.

use std::ops::Range;

use super::commands::{self, Credentials};
use super::scan::Options;
use super::{Purpose, lists};
use crate::domain::shell::{self, Script};
use crate::domain::text::markdown;

pub struct Region {
    pub range: Range<usize>,
    pub credentials: Credentials,
    /// Whether it is surely a command, and not a sentence that starts like one.
    pub is_certain: bool,
}

/// Finds the shell commands in `text`, sorted and without overlaps.
pub fn scripts(text: &str, purpose: Purpose) -> Vec<Region> {
    let mut search = Search { text, options: Options::new(purpose), regions: Vec::new() };
    if purpose == Purpose::Notice {
        search.prompts();
        return search.regions;
    }
    let mut at = 0;
    for fence in markdown::fences(text) {
        search.stretch(at..fence.body.start - fence.opening.len() - 1);
        at = fence.body.end;
        let language = fence.opening[fence.marker.len()..].trim();
        let is_shell = lists("sh bash zsh shell", language);
        let is_taken = is_shell && purpose == Purpose::Approval && search.take(fence.body.clone(), true);
        // A diff or a data file is not a command, whatever its lines look like.
        if !is_taken
            && (is_shell || language.is_empty() || lists("console text txt plaintext fish", language))
        {
            search.stretch(fence.body);
        }
    }
    search.stretch(at..text.len());
    search.regions
}

struct Search<'a> {
    text: &'a str,
    options: Options,
    regions: Vec<Region>,
}

impl Search<'_> {
    /// Parses the lines that start with `$ `, as in a transcript or the report of `farhail run`.
    fn prompts(&mut self) {
        let text = self.text;
        for at in memchr::memmem::find_iter(text.as_bytes(), "$ ") {
            if at == 0 || text[..at].ends_with('\n') {
                let command = text[at + 2..].lines().next().unwrap_or_default();
                self.take(at + 2..at + 2 + command.len(), true);
            }
        }
    }

    /// Tries the stretch as one script, then each line of it, and then the inline code of each line.
    fn stretch(&mut self, range: Range<usize>) {
        let stretch = self.text[range.clone()].trim_end();
        let is_script = stretch.contains('\n') && stretch.lines().any(shell::starts_like_command);
        if is_script && self.take(range.clone(), false) {
            return;
        }
        let mut end = range.start;
        for line in stretch.split_inclusive('\n') {
            end += line.len();
            let command = line.trim_start().trim_start_matches("$ ");
            let start = end - command.len();
            if !self.take_if_command(start..end) && command.contains('`') {
                for code in markdown::inline_code(command) {
                    self.take_if_command(start + code.start..start + code.end);
                }
            }
        }
    }

    fn take_if_command(&mut self, range: Range<usize>) -> bool {
        shell::starts_like_command(&self.text[range.clone()]) && self.take(range, false)
    }

    fn take(&mut self, range: Range<usize>, is_certain: bool) -> bool {
        let script = Script::parse_within(self.text, range.clone())
            .filter(|script| is_certain || script.is_plausible());
        let credentials = script.map(|script| commands::credentials(&script, self.options));
        credentials.map(|credentials| self.regions.push(Region { range, credentials, is_certain })).is_some()
    }
}
