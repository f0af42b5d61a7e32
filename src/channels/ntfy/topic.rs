//! A topic's name, and the name of the topic that its buttons post to.

use schemars::JsonSchema;
use serde::Deserialize;
use sha2::{Digest, Sha256};

use crate::domain::values::{Id, Secret};

const LONGEST: usize = 64;
const REPLY_SUFFIX: &str = "-reply";
/// A shortened reply topic keeps this much of the name, so that access rules by prefix still match it.
const KEPT_PREFIX: usize = 24;
/// A shorter name can be guessed.
const SAFE_LENGTH: usize = 16;

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "Id")]
pub struct Topic(Secret);

impl TryFrom<Id> for Topic {
    type Error = &'static str;

    fn try_from(name: Id) -> Result<Self, Self::Error> {
        let is_valid =
            name.0.len() <= LONGEST && name.0.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
        is_valid.then(|| Self(name.into())).ok_or("expected up to 64 letters, digits, - and _")
    }
}

impl Topic {
    pub fn name(&self) -> &str {
        self.0.expose()
    }

    pub fn is_short(&self) -> bool {
        self.name().len() < SAFE_LENGTH
    }

    pub fn reply_name(&self) -> String {
        match self.hashed_ending() {
            None => format!("{}{REPLY_SUFFIX}", self.name()),
            Some(ending) => format!("{}{ending}", &self.name()[..KEPT_PREFIX]),
        }
    }

    /// The reply topic as a pattern for `ntfy access`, without revealing the secret name.
    pub fn reply_pattern(&self) -> String {
        self.hashed_ending().map_or(format!("<topic>{REPLY_SUFFIX}"), |ending| format!("'*{ending}'"))
    }

    /// The reply topic's ending if the name is too long for the suffix. A hash separates names
    /// that start alike.
    fn hashed_ending(&self) -> Option<String> {
        let is_too_long = self.name().len() + REPLY_SUFFIX.len() > LONGEST;
        is_too_long.then(|| format!("-{}{REPLY_SUFFIX}", hex::encode(&Sha256::digest(self.name())[..6])))
    }

    /// Both names are secrets, since whoever knows them can answer.
    pub fn secrets(&self) -> [Secret; 2] {
        [Secret::name(&self.reply_name()), Secret::name(self.name())]
    }
}
