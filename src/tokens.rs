//! The tokens that open `farhail serve`. Only their hashes are kept.

use std::io;

use anyhow::{Context, ensure};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::clock;
use crate::core::ids::{AgentId, unguessable};
use crate::core::time::Time;
use crate::home::{self, Home};

/// The name of the token that is made on the first run, or given in the environment.
pub const DEFAULT_NAME: &str = "default";

const PREFIX: &str = "fh_";
const RANDOM_CHARS: usize = 44;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Role {
    /// May notify, ask and read its own inbox.
    Agent,
    /// May also see everything, and answer.
    Person,
}

/// What a token entitles its holder to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Grant {
    pub name: String,
    pub role: Role,
}

impl Grant {
    /// An agent's id and name as the hub knows them, which no other token can claim. A token that
    /// was given no name leaves it to the machine to say its own.
    pub fn brand(&self, agent: &AgentId, name: &str, hostname: Option<&str>) -> (AgentId, String) {
        let machine = if self.name == DEFAULT_NAME { hostname.unwrap_or("remote") } else { &self.name };
        let name = crate::text::Unit::Bytes.clip(name, 45);
        (AgentId(format!("{}/{agent}", self.name)), format!("{name} · {machine}"))
    }
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Token {
    #[serde(flatten)]
    pub grant: Grant,
    pub created_at: Time,
    sha256: String,
}

impl Token {
    pub fn new(grant: Grant, secret: &str) -> Self {
        Self { grant, created_at: clock::now(), sha256: hash(secret) }
    }

    /// Comparing hashes tells nothing of the secret by its timing.
    pub fn opens_with(&self, secret: &str) -> bool {
        self.sha256 == hash(secret)
    }
}

/// The length of the token that `text` starts with. Only hashes are kept, so one is known by its shape.
pub fn length_at_start(text: &str) -> Option<usize> {
    let random = text.strip_prefix(PREFIX)?.get(..RANDOM_CHARS)?;
    random.bytes().all(|byte| byte.is_ascii_alphanumeric()).then_some(PREFIX.len() + RANDOM_CHARS)
}

fn hash(secret: &str) -> String {
    hex::encode(Sha256::digest(secret))
}

pub fn list(home: &Home) -> anyhow::Result<Vec<Token>> {
    let read = match std::fs::read(home.tokens()) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        read => read.map_err(anyhow::Error::from),
    };
    read.and_then(|bytes| Ok(serde_json::from_slice(&bytes)?))
        .with_context(|| format!("cannot read {}", home.tokens().display()))
}

/// Returns the new token's secret, which is not stored.
pub fn add(home: &Home, grant: Grant) -> anyhow::Result<String> {
    let is_word = (1..=30).contains(&grant.name.len())
        && grant.name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
    ensure!(is_word, "a token's name is up to 30 letters, digits, dots, dashes and underscores.");
    let secret = format!("{PREFIX}{}{}", unguessable(), unguessable());
    change(home, |tokens| {
        ensure!(
            tokens.iter().all(|token| token.grant.name != grant.name),
            "there is already a token named {}.",
            grant.name
        );
        tokens.push(Token::new(grant, &secret));
        Ok(())
    })?;
    Ok(secret)
}

pub fn revoke(home: &Home, name: &str) -> anyhow::Result<()> {
    change(home, |tokens| {
        ensure!(tokens.iter().any(|token| token.grant.name == name), "there is no token named {name}.");
        tokens.retain(|token| token.grant.name != name);
        Ok(())
    })
}

/// Under a lock, so that adding one token cannot bring back another that is being revoked.
pub fn change(home: &Home, edit: impl FnOnce(&mut Vec<Token>) -> anyhow::Result<()>) -> anyhow::Result<()> {
    home.create()?;
    let _lock = home.lock(home::Lock::Tokens)?;
    let mut tokens = list(home)?;
    edit(&mut tokens)?;
    Ok(home::write_private(&home.tokens(), &serde_json::to_vec_pretty(&tokens)?)?)
}
