//! Turns the names given to `--tools` into tool sets, and into the rules for reading settings.

use super::{android, ntfy, ping_a_human, simple_notify};
use crate::config::Local;
use crate::config::compat::{ping_a_human_file, simple_notify_file};
use crate::frontends::mcp::sets::{CORE, ToolSet, ToolSets};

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

impl Set {
    fn tool_set(self) -> &'static ToolSet {
        match self {
            Self::Core => &CORE,
            Self::SimpleNotify => &simple_notify::SET,
            Self::Ntfy => &ntfy::SET,
            Self::PingAHuman => &ping_a_human::SET,
            Self::Android => &android::SET,
        }
    }
}

/// The sets that were chosen for one server.
pub struct Selection(Vec<Set>);

impl Selection {
    pub fn new(mut sets: Vec<Set>) -> Result<Self, &'static str> {
        sets.sort_by_key(|&set| set as u8);
        sets.dedup();
        if sets.contains(&Set::Core) && sets.contains(&Set::PingAHuman) {
            return Err(
                "the sets core and ping-a-human cannot be combined: both have notify_human and ask_human",
            );
        }
        Ok(Self(sets))
    }

    pub fn tool_sets(&self, with_setup_page: bool) -> ToolSets {
        let setup = with_setup_page.then_some(&simple_notify::SETUP_SET);
        ToolSets(self.0.iter().map(|set| set.tool_set()).chain(setup).collect())
    }

    /// Makes `local` read the settings as the replaced server did. That server's own file wins over the
    /// other's, and a `--config` file that does not exist is only a warning.
    pub fn adapt(&self, local: Local) -> Local {
        if self.0.contains(&Set::SimpleNotify) {
            let xdg = std::env::var("XDG_CONFIG_HOME").ok().filter(|folder| !folder.trim().is_empty());
            let files = vec![ping_a_human_file(), simple_notify_file(xdg.map(Into::into))];
            // simple-notify-mcp never read the Telegram variables, so they must not replace its bot.
            local.allowing_missing_file().falling_back_to(files).preferring_own_bot()
        } else if self.0.contains(&Set::PingAHuman) {
            local.allowing_missing_file().falling_back_to(vec![simple_notify_file(None), ping_a_human_file()])
        } else {
            local
        }
    }

    /// Fails if the replaced server would have refused to start with these settings.
    pub fn check(&self, local: &mut Local) -> anyhow::Result<()> {
        if self.0.contains(&Set::SimpleNotify) {
            local.settings()?;
        }
        if self.0.contains(&Set::Ntfy) {
            ntfy::check(local)?;
        }
        Ok(())
    }
}
