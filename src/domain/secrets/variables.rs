//! Follows a script's variables to where they are used. `TOKEN='rm -rf ~'; $TOKEN` holds no secret.

use std::collections::{HashMap, HashSet};

use super::run_length;

/// How a script uses a variable's value, from least to most effect on what runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Use {
    /// Programs read it from their environment, or get it where a credential belongs.
    #[default]
    Unseen,
    /// It is an argument like any other, as in `kubectl delete secret $SECRET`.
    Argument,
    /// It is inserted into a script or a URL, where an operator or a slash in it would change the meaning.
    Embedded,
    /// It is a program, a host, a path or a ref.
    Acted,
}

#[derive(Default)]
pub struct Uses {
    by_name: HashMap<String, Use>,
    /// For each variable, the variables that its value was built from.
    sources: HashMap<String, Vec<String>>,
    /// The strongest use of an indirect reference such as `${!name}`, which could read any variable.
    of_any: Use,
}

impl Uses {
    /// Records that the variables in `text` are used in this way.
    pub fn note(&mut self, text: &str, how: Use) {
        if text.contains("${!") {
            self.of_any = self.of_any.max(how).max(Use::Embedded);
        }
        mentions(text).for_each(|(_, name)| self.raise(name, how));
    }

    pub fn note_assignment(&mut self, name: &str, value: &str) {
        if value.contains("${!") {
            self.of_any = Use::Acted;
        }
        // With `declare -n`, a bare name is a reference too.
        let sources = mentions(value).map(|(_, source)| source).chain([value]);
        self.sources.entry(name.into()).or_default().extend(sources.map(str::to_owned));
    }

    /// Passes each use back through assignments: after `B=$A; $B`, `A` counts as run too.
    pub fn settle(&mut self) {
        let mut pending: Vec<_> = self.by_name.keys().cloned().collect();
        while let Some(name) = pending.pop() {
            let how = self.of(&name);
            for source in self.sources.get(&name).cloned().unwrap_or_default() {
                if self.of(&source) < how {
                    self.raise(&source, how);
                    pending.push(source);
                }
            }
        }
    }

    pub fn of(&self, name: &str) -> Use {
        self.by_name.get(name).copied().unwrap_or_default().max(self.of_any)
    }

    fn raise(&mut self, name: &str, how: Use) {
        let known = self.by_name.entry(name.into()).or_default();
        *known = how.max(*known);
    }
}

/// The variables that stand where a command would, in text that could not be parsed as a script.
pub fn run_in(text: &str) -> HashSet<&str> {
    let is_run = |&(at, _): &(usize, &str)| {
        let before = text[..at].trim_end_matches(['"', '\'', ' ', '\t', '\\', '+']);
        let last_word =
            before.rsplit(|c: char| !c.is_ascii_alphabetic() && c != '-').next().unwrap_or_default();
        before.is_empty()
            || before.ends_with(['\n', ';', '|', '&', '(', '`'])
            || matches!(last_word, "-c" | "then" | "do" | "else")
            || crate::domain::shell::acts_on_operands(last_word)
    };
    mentions(text).filter(is_run).map(|(_, name)| name).collect()
}

/// Each `$NAME` or `${NAME`, with the place of its `$`.
fn mentions(text: &str) -> impl Iterator<Item = (usize, &str)> {
    text.match_indices('$').filter_map(|(at, _)| {
        let rest = text[at + 1..].trim_start_matches(['{', '!']);
        let name = &rest[..run_length(rest, |byte| byte.is_ascii_alphanumeric() || byte == b'_')];
        (!name.is_empty()).then_some((at, name))
    })
}
