//! A task is an agent that the person starts from their phone. This works out where, and with which host.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::ids::{AgentId, MachineId, RequestId};
use super::session::Machine;

/// The most tasks that one machine works on at once.
pub const AT_ONCE: usize = 8;

/// What a machine's own settings let the person start there.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Offer {
    /// Absolute paths, with no links in them.
    pub folders: Vec<String>,
    pub hosts: Vec<String>,
    /// The hosts that it knows and has not found. Naming one must not start another.
    pub missing_hosts: Vec<String>,
    /// The host that is used without asking.
    pub default_host: Option<String>,
    /// What `~` stands for there.
    pub home: String,
}

/// The order to start a task. It holds no text: that goes to the new agent's inbox, like any later message.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Launch {
    pub id: RequestId,
    pub folder: String,
    pub host: String,
    pub resume: Option<Resumed>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Resumed {
    pub agent: AgentId,
    pub conversation: String,
}

/// As much as the person has said or picked so far.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Choices {
    pub machine: Option<MachineId>,
    pub folder: Option<String>,
    pub host: Option<String>,
}

pub type Offers = [(Machine, Offer)];

impl Offer {
    pub fn lists(&self, folder: &str) -> bool {
        let is_below = |rest: &str| rest.is_empty() || rest.starts_with(['/', '\\']);
        self.folders.iter().any(|listed| folder.strip_prefix(listed).is_some_and(is_below))
    }

    /// `folder` as the person would write it.
    pub fn shorten(&self, folder: &str) -> String {
        let rest = folder.strip_prefix(&self.home).filter(|rest| rest.starts_with(['/', '\\']));
        rest.map_or(folder.into(), |rest| format!("~{rest}"))
    }

    /// The listed folders that `word` names, by their path or their own name.
    pub fn named<'a>(&'a self, word: &'a str) -> impl Iterator<Item = &'a String> {
        let word = word.trim_end_matches(['/', '\\']);
        self.folders.iter().filter(move |folder| {
            name_of(folder).to_lowercase() == word.to_lowercase()
                || **folder == word
                || self.shorten(folder) == word
        })
    }
}

/// Case does not count, and `claude` stands for `claude-code`.
pub fn names_host(word: &str, host: &str) -> bool {
    [host, host.trim_end_matches("-code")].iter().any(|name| name.eq_ignore_ascii_case(word.trim()))
}

pub fn name_of(folder: &str) -> &str {
    folder.rsplit(['/', '\\']).next().unwrap_or(folder)
}

/// Splits what follows `/new` into the choices that its first words make, and the task. The error is a word
/// that is written as a folder and names none that is listed.
pub fn read<'a>(mut text: &'a str, offers: &Offers) -> Result<(Choices, &'a str), &'a str> {
    let mut choices = Choices::default();
    loop {
        let (word, mut rest) = first_word(text, offers);
        let word = word.trim_end_matches([':', ',']);
        let mut hosts = offers.iter().flat_map(|(_, offer)| offer.hosts.iter().chain(&offer.missing_hosts));
        let host = hosts.find(|host| names_host(word, host));
        let machine =
            offers.iter().find(|(machine, _)| offers.len() > 1 && machine.name.eq_ignore_ascii_case(word));
        if choices.folder.is_none() && offers.iter().any(|(_, offer)| offer.named(word).next().is_some()) {
            choices.folder = Some(word.into());
        } else if let (None, Some(host)) = (&choices.host, host) {
            choices.host = Some(host.clone());
            // This is the rest of a name such as "Claude Code".
            rest = [" Code ", " CLI "].iter().find_map(|end| rest.strip_prefix(end)).unwrap_or(rest);
        } else if let (None, Some((machine, _))) = (&choices.machine, machine) {
            choices.machine = Some(machine.id.clone());
        } else if choices.folder.is_none() && is_path(word) {
            return Err(word);
        } else {
            return Ok((choices, text));
        }
        text = rest.trim_start();
    }
}

/// A folder's name counts as one word even if it has spaces.
fn first_word<'a>(text: &'a str, offers: &Offers) -> (&'a str, &'a str) {
    let ends = || text.match_indices(char::is_whitespace).map(|(at, _)| at).chain([text.len()]);
    let is_folder = |end: &usize| {
        offers
            .iter()
            .any(|(_, offer)| offer.named(text[..*end].trim_end_matches([':', ','])).next().is_some())
    };
    text.split_at(ends().take(6).filter(is_folder).last().or(ends().next()).unwrap_or_default())
}

fn is_path(word: &str) -> bool {
    word.starts_with(['/', '~']) || word.starts_with("./") || word.split(['/', '\\']).any(|part| part == "..")
}
