//! `farhail hook`, `farhail away` and `farhail back`.

use std::io::{self, Read, Write};

use anyhow::Context;
use clap::Args;

use super::options::AgentOptions;
use super::{Exit, output};
use crate::client::Presence;
use crate::domain::ids::RequestId;
use crate::hosts::hook::{self, Output};
use crate::protocol::Locate;

/// A tool's whole output can be in an event.
const MOST_INPUT: u64 = 64 << 20;

/// Handle one event of an agent host, from stdin. `farhail install` sets this up
#[derive(Args)]
pub struct Hook {
    /// claude-code, codex, gemini, cursor or pi
    // Optional and untyped, since clap's exit status for a mistake is the one that blocks a host.
    host: Option<String>,
    #[arg(long, hide = true, num_args = 2, allow_hyphen_values = true)]
    await_reply: Vec<String>,
}

impl Hook {
    pub(super) async fn run(self) -> Exit {
        self.handle().await.unwrap_or_else(|error| {
            output::say(format_args!("{error:#}"));
            Exit::Success
        })
    }

    async fn handle(self) -> anyhow::Result<Exit> {
        if let [conversation, notice] = &self.await_reply[..] {
            return hook::await_reply_for_codex(conversation, RequestId(notice.clone()))
                .await
                .map(|()| Exit::Success);
        }
        let mut input = Vec::new();
        io::stdin().take(MOST_INPUT).read_to_end(&mut input)?;
        let dialect = self
            .host
            .unwrap_or_default()
            .parse()
            .ok()
            .context("that host is not one whose hooks farhail knows")?;
        let write = |output: &Output| {
            output.stdout.iter().try_for_each(|value| writeln!(io::stdout(), "{value}"))?;
            output.rewake.iter().try_for_each(|text| writeln!(io::stderr(), "{text}"))
        };
        Ok(hook::run(dialect, &input, write).await?.rewake.map_or(Exit::Success, |_| Exit::Code(2)))
    }
}

pub(super) async fn set_away(away: bool) -> anyhow::Result<Exit> {
    let session = AgentOptions::default().session(Presence::Passing)?;
    let whereabouts = session.call(Locate { set_away: Some(away), hold_ms: 0 }).await?.reply;
    output::print(if away { crate::domain::presence::AWAY } else { crate::domain::presence::BACK })?;
    if away && !whereabouts.has_phone {
        output::say("no phone is paired; `farhail setup` pairs one.");
    }
    Ok(Exit::Success)
}
