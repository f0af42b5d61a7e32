//! Buttons, and the data that comes back when one is pressed.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::ids::Nonce;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Button {
    pub label: String,
    pub press: Press,
}

/// The data that a button carries. Its text form fits Telegram's limit of 64 bytes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Press {
    pub card: Nonce,
    pub action: Action,
}

/// What a button does. `Tick` and `Untick` are separate, so that a repeated tap cannot undo itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Action {
    Pick(usize),
    Tick(usize),
    Untick(usize),
    Done,
    /// Shows the entries of a menu from this one on.
    More(usize),
}

impl fmt::Display for Press {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (verb, index) = match self.action {
            Action::Pick(index) => ("pick", index),
            Action::Tick(index) => ("tick", index),
            Action::Untick(index) => ("untick", index),
            Action::Done => ("done", 0),
            Action::More(index) => ("more", index),
        };
        write!(f, "{}:{verb}:{index}", self.card)
    }
}

impl Press {
    /// Parses a button's data. Data from another program becomes a press on an unknown card.
    pub fn parse_or_foreign(data: &str) -> Self {
        Self::parse(data).unwrap_or(Self { card: Nonce(data.into()), action: Action::Done })
    }

    pub fn parse(data: &str) -> Option<Self> {
        let (card, rest) = data.split_once(':')?;
        let (verb, index) = rest.split_once(':')?;
        let action = match (verb, index.parse().ok()?) {
            ("pick", index) => Action::Pick(index),
            ("tick", index) => Action::Tick(index),
            ("untick", index) => Action::Untick(index),
            ("done", _) => Action::Done,
            ("more", index) => Action::More(index),
            _ => return None,
        };
        Some(Self { card: Nonce(card.to_owned()), action })
    }
}
