//! One type for each kind of id, so that none can stand in for another.

use rand::distr::{Alphanumeric, SampleString};
use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

macro_rules! ids {
    ($inner:ty, $derives:meta: $($(#[$doc:meta])* $name:ident),+ $(,)?) => {$(
        #[$derives]
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, schemars::JsonSchema)]
        $(#[$doc])*
        pub struct $name(pub $inner);

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.0.fmt(f)
            }
        }
    )+};
}

ids! { String, derive():
    /// One conversation of one host, however many processes speak for it.
    AgentId,
    /// One process that speaks for an agent.
    #[schemars(rename = "FrontId")]
    ClientId,
    /// Made by a client for each notice and question, so that a repeated call changes nothing.
    /// For a question it is also the key to the answer.
    RequestId,
    /// What the person types after `#` to name a question.
    Code,
    /// One connection to a service. Holds no secret.
    AccountId,
    ChatId,
    UserId,
    ThreadId,
    /// A service's id for one message in a chat.
    PostId,
    /// A service's id for one inbound event.
    EventId,
    /// An unguessable value that proves which card or post is meant.
    Nonce,
    FileId,
    /// One home folder whose agents use this hub.
    MachineId,
    /// Tells whether two values are the same without holding them.
    Digest,
}

ids! { i64, derive(Copy):
    MessageId,
    DeliveryId,
    EntryId,
    IntakeId,
    /// Orders the messages of one chat, the person's and farhail's alike.
    Position,
}

/// 131 random bits in letters and digits, which every service and file system accepts.
pub fn unguessable() -> String {
    Alphanumeric.sample_string(&mut rand::rng(), 22)
}

impl AgentId {
    /// The name of the token that the agent calls with, if the agent is on another machine.
    pub fn realm(&self) -> Option<&str> {
        self.0.split_once('/').map(|(token, _)| token).filter(|token| !token.contains(':'))
    }

    /// The id as the agent's own machine knows it.
    pub fn at_home(&self) -> Self {
        Self(self.0[self.realm().map_or(0, |token| token.len() + 1)..].to_owned())
    }
}

impl FileId {
    /// Checks that the id is safe in a path, and long enough to serve as the secret key to the file.
    pub fn check(&self) -> Result<(), super::limits::Invalid> {
        let is_valid = (16..=64).contains(&self.0.len()) && self.0.chars().all(|c| c.is_ascii_alphanumeric());
        is_valid.then_some(()).ok_or(super::limits::Invalid::FileId)
    }
}

impl RequestId {
    pub fn fresh() -> Self {
        Self(unguessable())
    }
}

impl Digest {
    pub fn of(value: &impl Serialize) -> Self {
        let json = serde_json::to_vec(value).expect("digested values have string keys");
        Self::from(Sha256::new_with_prefix(json))
    }
}

impl From<Sha256> for Digest {
    fn from(hasher: Sha256) -> Self {
        Self(hex::encode(&hasher.finalize()[..16]))
    }
}

impl Code {
    /// No 0, 1, i, l or o: a phone's font makes them look alike.
    const LETTERS: &str = "abcdefghjkmnpqrstuvwxyz";
    const DIGITS: &str = "23456789";

    /// Makes a code such as `k7qa`: a letter, a digit, then letters. No word or issue number has that shape,
    /// so `#main` and `#1234` stay ordinary text. Every four collisions add a letter.
    pub fn random(collisions: usize) -> Self {
        let pick = |from: &str| char::from(from.as_bytes()[rand::random_range(..from.len())]);
        let alphabet = |index| if index == 1 { Self::DIGITS } else { Self::LETTERS };
        Self((0..4 + collisions / 4).map(alphabet).map(pick).collect())
    }

    /// Splits `#k7qa go ahead` into the code and the rest.
    pub fn leading(text: &str) -> Option<(Self, &str)> {
        let text = text.trim_start().strip_prefix('#')?;
        let end = text.find(|c: char| !c.is_alphanumeric());
        let (word, rest) = text.split_at(end.unwrap_or(text.len()));
        // Looser than `random`, so that a mistyped code is reported and not taken for an answer.
        let [letter, digit, _, ..] = word.as_bytes() else {
            return None;
        };
        // A phone turns a double space into a full stop. The dash of "#k7qa -1" is part of the answer.
        let after_mark =
            rest.trim_start().strip_prefix(['.', ';', '-', '–', '—']).filter(|it| it.starts_with(' '));
        let rest = rest.strip_prefix([':', ',']).or(after_mark).unwrap_or(rest).trim();
        (letter.is_ascii_alphabetic() && digit.is_ascii_digit())
            .then(|| (Self(word.to_ascii_lowercase()), rest))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_leading_code_is_split_off_in_any_case() {
        let code = Code("k7qa".into());
        assert_eq!(Code::leading(" #K7QA: go on"), Some((code.clone(), "go on")));
        for typed in ["#k7qa. Yes", "#k7qa - Yes", "#k7qa — Yes"] {
            assert_eq!(Code::leading(typed), Some((code.clone(), "Yes")));
        }
        assert_eq!(Code::leading("#k7qa -1"), Some((code, "-1")));
        let random = Code::random(0);
        assert_eq!(Code::leading(&format!("#{random}")), Some((random, "")));
    }

    #[test]
    fn words_and_issue_numbers_are_not_codes() {
        for text in ["#main is broken", "#1234", "# k7qa", "see #k7qa", "#"] {
            assert_eq!(Code::leading(text), None, "{text}");
        }
    }
}
