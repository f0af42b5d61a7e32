//! `farhail hook`, `farhail away` and `farhail back`.

use std::io::{self, Read, Write};

use clap::Args;

use super::options::AgentOptions;
use super::{Exit, output};
use crate::client::Presence;
use crate::domain::ids::RequestId;
use crate::hosts::HOSTS;
use crate::hosts::hook::{self, Output};
use crate::protocol::Locate;

/// The limit is high because an event can hold a tool's whole output.
const MOST_INPUT: u64 = 64 << 20;

/// Handle one event of an agent host, from stdin. `farhail install` sets this up
#[derive(Args)]
pub struct Hook {
    // clap must not check this. It exits with status 2 on a mistake, which hosts take as "block".
    #[arg(help = host_names())]
    host: Option<String>,
    #[arg(long, hide = true, num_args = 2, allow_hyphen_values = true)]
    await_reply: Vec<String>,
}

/// Lists the hosts that have hooks, as "a, b or c".
fn host_names() -> String {
    let mut names: Vec<_> = HOSTS.iter().filter(|host| host.has_hooks()).map(|host| host.name).collect();
    let last = names.pop().unwrap_or_default();
    format!("{} or {last}", names.join(", "))
}

impl Hook {
    pub(super) async fn run(self) -> Exit {
        self.handle().await.unwrap_or_else(|error| {
            output::say(format_args!("{error:#}"));
            Exit::Success
        })
    }

    async fn handle(self) -> anyhow::Result<Exit> {
        let host = self.host.unwrap_or_default();
        if let [conversation, notice] = &self.await_reply[..] {
            return hook::run_waiter(&host, conversation, RequestId(notice.clone()))
                .await
                .map(|()| Exit::Success);
        }
        let mut input = Vec::new();
        io::stdin().take(MOST_INPUT).read_to_end(&mut input)?;
        let write = |output: &Output| {
            output.stdout.iter().try_for_each(|value| writeln!(io::stdout(), "{value}"))?;
            output.stderr.iter().try_for_each(|text| writeln!(io::stderr(), "{text}"))
        };
        Ok(hook::run(&host, &input, write).await?.status.map_or(Exit::Success, Exit::Code))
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
