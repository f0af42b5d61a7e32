//! The options and inputs that several commands share.

use std::io::{self, IsTerminal, Read};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use clap::Args;
use parking_lot::Mutex;

use crate::client::{Client, Identity, Presence, Session};
use crate::config::{Layer, Local};
use crate::domain::limits;
use crate::platform::home::Home;
use crate::platform::os;

#[derive(Args, Clone, Default)]
pub struct AgentOptions {
    /// What the person sees as the sender [default: this folder and program]
    #[arg(long, value_name = "LABEL")]
    pub name: Option<String>,
    /// Use the accounts in this settings file [env: FARHAIL_CONFIG]
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    #[arg(skip)]
    pub flags: Layer,
}

impl AgentOptions {
    pub fn session(self, presence: Presence) -> anyhow::Result<Session> {
        let client = client()?;
        let settings = Local::from_sources(client.home(), self.config, self.flags);
        // Notices from one folder count as one agent, so that `--key` works across runs. Questions also use
        // the parent process, so that text typed for one script never answers another's question.
        let script = (presence != Presence::Passing).then(os::parent);
        let identity = Identity::new(None, &script, self.name, "shell");
        Ok(Session::new(Arc::new(client), Arc::new(Mutex::new(settings)), identity, presence))
    }
}

pub fn client() -> anyhow::Result<Client> {
    Ok(Client::new(Home::locate()?)?)
}

/// Returns the argument, or reads stdin if it is missing or `-`.
pub fn text_or_stdin(argument: Option<String>) -> anyhow::Result<String> {
    match argument {
        Some(text) if text != "-" => Ok(text),
        None if io::stdin().is_terminal() => super::usage_error("give the text as an argument or on stdin"),
        _ => {
            let mut bytes = Vec::new();
            // Read only one byte past the limit, which is enough for the text to be refused as too long.
            io::stdin()
                .take(limits::TEXT_BYTES as u64 + 1)
                .read_to_end(&mut bytes)
                .context("cannot read stdin")?;
            Ok(String::from_utf8_lossy(&bytes).into_owned())
        }
    }
}

/// Parses "90s", "5m" or "1h 30m". A bare number means seconds.
pub fn duration(text: &str) -> Result<Duration, humantime::DurationError> {
    text.parse().map(Duration::from_secs).or_else(|_| humantime::parse_duration(text))
}
