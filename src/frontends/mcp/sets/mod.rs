//! The tool sets: farhail's own, and one for each server that it replaces.

mod android;
mod ntfy;
mod ping_a_human;
mod results;
mod setup_web;
mod simple_notify;
mod speech;
mod standard;
mod telegram;

use super::tool::Entry;
use crate::client::Presence;
use crate::config::{Heritage, Local};

pub use telegram::Cursors;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Set {
    /// farhail's own tools
    Core,
    /// Those of simple-notify-mcp
    SimpleNotify,
    /// That of mcp-server-ntfy
    Ntfy,
    /// Those of ping-a-human
    PingAHuman,
    /// Those of termux-notification-list-mcp
    Android,
}

struct Definition {
    server_name: &'static str,
    instructions: Option<&'static str>,
    tools: &'static [Entry],
    presence: Presence,
}

impl Set {
    fn definition(self) -> &'static Definition {
        match self {
            Self::Core => &standard::SET,
            Self::SimpleNotify => &simple_notify::SET,
            Self::Android => &android::SET,
            Self::Ntfy => &ntfy::SET,
            Self::PingAHuman => &ping_a_human::SET,
        }
    }
}

/// The sets that one server offers.
#[derive(Clone, Debug)]
pub struct Sets {
    sets: Vec<Set>,
    pub with_setup_page: bool,
}

impl Sets {
    pub fn new(mut sets: Vec<Set>, with_setup_page: bool) -> Result<Self, &'static str> {
        sets.sort_by_key(|&set| set as u8);
        sets.dedup();
        let clash = sets.contains(&Set::Core) && sets.contains(&Set::PingAHuman);
        if clash {
            Err("the sets core and ping-a-human cannot be combined: both have notify_human and ask_human")
        } else {
            Ok(Self { sets, with_setup_page })
        }
    }

    pub fn has(&self, set: Set) -> bool {
        self.sets.contains(&set)
    }

    /// Whether this tool is offered as one of farhail's own.
    pub(super) fn is_core(&self, tool: &str) -> bool {
        self.has(Set::Core) && standard::SET.tools.iter().any(|own| own.name == tool)
    }

    fn definitions(&self) -> impl Iterator<Item = &'static Definition> {
        self.sets.iter().map(|set| set.definition())
    }

    pub fn heritage(&self) -> Heritage {
        match (self.has(Set::SimpleNotify), self.has(Set::PingAHuman)) {
            (true, _) => Heritage::SimpleNotify,
            (_, true) => Heritage::PingAHuman,
            _ => Heritage::None,
        }
    }

    /// Fails where the replaced server would not have started.
    pub fn check(&self, local: &mut Local) -> anyhow::Result<()> {
        if self.has(Set::SimpleNotify) {
            local.settings()?;
        }
        if self.has(Set::Ntfy) {
            ntfy::check(local)?;
        }
        Ok(())
    }

    pub(super) fn server_name(&self) -> &'static str {
        if let [only] = self.sets[..] { only.definition().server_name } else { "farhail" }
    }

    pub(super) fn instructions(&self) -> Option<String> {
        Some(self.definitions().filter_map(|set| set.instructions).collect::<Vec<_>>().join("\n\n"))
            .filter(|text| !text.is_empty())
    }

    /// Text must not be routed to an agent that has no tool to read it.
    pub(super) fn presence(&self) -> Presence {
        if self.definitions().any(|set| set.presence == Presence::Reading) {
            Presence::Reading
        } else {
            Presence::Waiting
        }
    }

    /// A tool that two sets share comes once.
    pub(super) fn tools(&self) -> Vec<Entry> {
        let mut tools: Vec<Entry> = Vec::new();
        for tool in self
            .definitions()
            .flat_map(|set| set.tools)
            .chain(setup_web::TOOLS.iter().filter(|_| self.with_setup_page))
        {
            tools.extend(tools.iter().all(|known| known.name != tool.name).then_some(*tool));
        }
        tools
    }
}
