//! Finds the credentials in a parsed shell script. Programs, hosts, paths and git refs never count.

use std::ops::Range;

use super::names::{self, Confidence};
use super::scan::{Options, scan};
use super::variables::{Use, Uses};
use super::{Finding, Kind, values};
use crate::domain::shell::{Part, Role, SUBSTITUTION, Script, Word};

/// What was found in a script. The ranges are positions in the original text.
#[derive(Default)]
pub struct Credentials {
    pub findings: Vec<Finding>,
    /// The words that must stay visible, because they say what is run and on what.
    pub in_view: Vec<Range<usize>>,
}

pub fn credentials(script: &Script, options: Options) -> Credentials {
    let mut reader = Reader::default();
    reader.script(script, Context { options, is_exact: true });
    // Assignments come last, once we know how each variable is used. A value that is run as a script may hold
    // further assignments, hence the loop.
    while !reader.assignments.is_empty() {
        reader.uses.settle();
        for (word, context) in std::mem::take(&mut reader.assignments) {
            reader.assignment(&word, context);
        }
    }
    reader.found
}

/// Finds passwords such as the `X` of `mysql -pX` in a command that is part of other text, such as a log.
pub fn passwords(text: &str, command: Range<usize>, options: Options) -> Vec<Finding> {
    let Some(script) = options.deeper().and_then(|_| Script::parse_within(text, command)) else {
        return Vec::new();
    };
    let mut reader = Reader::default();
    let context = Context { options, is_exact: !script.has_errors };
    for Part { role, word } in script.parts().into_iter().flatten() {
        if matches!(role, Role::Password | Role::Login) {
            reader.part(role, word, context);
        }
    }
    reader.found.findings
}

#[derive(Clone, Copy)]
struct Context {
    options: Options,
    /// Whether a shell would surely split the words as the parser did.
    is_exact: bool,
}

#[derive(Default)]
struct Reader {
    found: Credentials,
    uses: Uses,
    assignments: Vec<(Word, Context)>,
}

impl Reader {
    fn script(&mut self, script: &Script, context: Context) {
        let context = Context { is_exact: context.is_exact && !script.has_errors, ..context };
        for parts in script.parts() {
            let named: Vec<_> = (0..parts.len()).map(|index| named_by(&parts[..index])).collect();
            for (Part { role, word }, named) in parts.into_iter().zip(named) {
                let is_value = matches!(role, Role::Data | Role::Assignment | Role::Target)
                    && !word.text.starts_with('-');
                if role == Role::Data && named.is_none() && word.starts_computed() {
                    self.uses.note(&word.text, Use::Argument);
                }
                if !named.is_some_and(|named| is_value && self.value(&word, named, context)) {
                    self.part(role, word, context);
                }
            }
        }
        for text in &script.rest {
            self.uses.note(&text.text, if script.has_errors { Use::Acted } else { Use::Unseen });
            // As in `for program in $TOKEN`.
            if let Some((_, list)) = text.text.split_once(" in ") {
                self.uses.note(list.lines().next().unwrap_or_default(), Use::Acted);
            }
            // Where the parse broke down, a word that could start a command may well do so.
            let starts_command = |finding: &Finding| {
                let before = text.text[..finding.range.start].trim_end_matches([' ', '\t']);
                finding.kind == Kind::Token
                    && (before.is_empty() || before.ends_with(['\n', ';', '|', '&', '(', ')']))
            };
            for finding in scan(&text.text, context.options) {
                if !(script.has_errors && starts_command(&finding)) {
                    self.push(text, finding);
                }
            }
        }
    }

    fn part(&mut self, role: Role, word: Word, context: Context) {
        match role {
            Role::Program => self.keep_in_view(&word),
            Role::Option => {
                let name = word.text.split_once('=').map(|(name, _)| name);
                let value = name
                    .filter(|name| names::confidence(name).is_some())
                    .map(|name| word.tail(name.len() + 1));
                if !value.is_some_and(|value| self.value(&value, Confidence::Possible, context)) {
                    self.target(&word, context);
                }
            }
            Role::Target => self.target(&word, context),
            Role::Script => self.inner_script(&word, context),
            Role::Assignment => {
                if let Some((name, value)) = word.text.split_once('=') {
                    self.uses.note_assignment(name.trim_end_matches('+'), value);
                }
                self.assignments.push((word, context));
            }
            Role::Password => {
                if !self.value(&word.slice(0..word.text.trim_end().len()), Confidence::Certain, context) {
                    self.scan(&word, context);
                }
            }
            Role::Login => {
                if let Some(colon) = word.text.find(':') {
                    self.value(&word.tail(colon + 1), Confidence::Certain, context);
                }
                // The user name may itself be a token.
                self.scan(&word, context);
            }
            Role::Data => self.scan(&word, context),
        }
    }

    fn keep_in_view(&mut self, word: &Word) {
        self.uses.note(&word.text, Use::Acted);
        self.found.in_view.extend(word.origins(0..word.text.len()));
    }

    /// Keeps a path, host or ref visible. In a URL, the parts around the host may still be masked.
    fn target(&mut self, word: &Word, context: Context) {
        let text = word.text.as_str();
        let Some(separator) = text.find("://") else {
            // As in `curl api.example/items?key=x`.
            let query =
                text.find('?').filter(|_| values::starts_with_host(text) || text.starts_with("localhost"));
            let query = query.unwrap_or(text.len());
            self.keep_in_view(&word.slice(0..query));
            return self.scan(&word.tail(query), context);
        };
        let start = text[..separator].trim_end_matches(|c: char| c.is_ascii_alphanumeric()).len();
        let authority = separator + "://".len();
        let end = text[authority..].find(['/', '?', '#']).map_or(text.len(), |at| authority + at);
        let host = text[authority..end].rfind('@').map_or(authority, |at| authority + at + 1);
        self.keep_in_view(&word.slice(0..separator));
        self.keep_in_view(&word.slice(host..end));
        self.uses.note(text, Use::Embedded);
        self.scan(&word.tail(start), context);
    }

    fn inner_script(&mut self, word: &Word, context: Context) {
        self.uses.note(&word.text, Use::Embedded);
        match context.options.deeper().and_then(|options| Some((options, Script::parse(word)?))) {
            Some((options, script)) => self.script(&script, Context { options, ..context }),
            None => {
                self.uses.note(&word.text, Use::Acted);
                self.scan(word, Context { is_exact: false, ..context });
            }
        }
    }

    fn assignment(&mut self, word: &Word, context: Context) {
        let Some((name, _)) = word.text.split_once('=') else { return self.scan(word, context) };
        let (name, value) = (name.trim_end_matches('+'), word.tail(name.len() + 1));
        let most = match self.uses.of(name) {
            Use::Acted if value.text.contains(char::is_whitespace) => {
                return self.inner_script(&value, context);
            }
            Use::Acted => return self.target(&value, context),
            Use::Embedded if !values::is_inert(&value.text) => return self.target(&value, context),
            Use::Argument => Confidence::Likely,
            Use::Embedded | Use::Unseen => Confidence::Certain,
        };
        let own = values::before_next_pair(&value.text).len();
        if names::confidence(name)
            .is_some_and(|named| self.value(&value.slice(0..own), named.min(most), context))
        {
            self.scan(&value.tail(own), context);
        } else if name.starts_with('-') && value.text.split_once('=').is_some_and(|(it, _)| is_scheme(it)) {
            // As in `--from-literal=password=x`.
            match context.options.deeper() {
                Some(options) => self.assignment(&value, Context { options, ..context }),
                None => self.scan(&value, context),
            }
        } else {
            self.scan(&value, context);
        }
    }

    /// Records the literal parts of `word` as a credential, if it can be one. Returns whether it did.
    fn value(&mut self, word: &Word, confidence: Confidence, context: Context) -> bool {
        let mut value = word.text.as_str();
        if !context.is_exact {
            let first_word = value.split(|c: char| c.is_whitespace() || c == '\\').next().unwrap_or_default();
            value = values::before_operators(first_word);
        }
        let is_credential =
            !word.starts_computed() && values::is_credential(&value.replace(SUBSTITUTION, ""), confidence);
        if is_credential {
            self.push(word, Finding { range: 0..value.len(), kind: Kind::Value });
        }
        is_credential
    }

    fn scan(&mut self, word: &Word, context: Context) {
        // In a word that is just a URL, `&` and `;` are not shell operators.
        let is_url = !word.text.contains(char::is_whitespace)
            && word.text.split_once("://").is_some_and(|(scheme, _)| is_scheme(scheme));
        let mut options = context.options;
        options.is_cautious &= !(is_url && context.is_exact);
        scan(&word.text, options).into_iter().for_each(|finding| self.push(word, finding));
    }

    fn push(&mut self, word: &Word, Finding { range, kind }: Finding) {
        self.found.findings.extend(word.origins(range).into_iter().map(|range| Finding { range, kind }));
    }
}

/// How strongly the earlier words suggest that the next is a credential, as in `--token X` and
/// `config set password X`.
fn named_by(earlier: &[Part]) -> Option<Confidence> {
    let (last, earlier) =
        earlier.split_last().filter(|(last, _)| matches!(last.role, Role::Data | Role::Option))?;
    let name = last.word.text.as_str();
    let verb = earlier.iter().rev().take(3).find(|part| !part.word.text.starts_with('-'));
    let most = match name {
        // It may not be an option at all: on macOS, `rm a --token b` removes three files.
        _ if last.role == Role::Option => Confidence::Possible,
        // These usually take the name of a secret, not its value.
        "--secret" | "--key" => Confidence::Likely,
        _ if name.starts_with('-') && name.len() > 3 => Confidence::Certain,
        _ if verb.is_some_and(|verb| matches!(&*verb.word.text, "set" | "config")) => Confidence::Certain,
        _ if name.ends_with(':') => Confidence::Likely,
        _ => return None,
    };
    Some(names::confidence(name).filter(|_| !name.contains([' ', '=']))?.min(most))
}

fn is_scheme(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "+-._:".contains(c))
}
