//! Which agent a process speaks for, and what the person calls it.

use std::env;
use std::path::PathBuf;
use std::sync::LazyLock;

use serde::Serialize;

use crate::domain::ids::{AgentId, Digest};
use crate::domain::time::Time;
use crate::platform::clock;

/// When this process started. `main` reads it early to fix the value.
pub static STARTED_AT: LazyLock<Time> = LazyLock::new(clock::now);

#[derive(Clone, Debug)]
pub struct Identity {
    pub agent: AgentId,
    pub name: String,
    /// Whether several MCP clients may share this identity, because nothing tells them apart.
    pub is_shared: bool,
    /// Whether it may send files by path. A caller over HTTP may not, since it may be on another machine.
    pub reads_paths: bool,
    /// When the process started, or when a caller over HTTP was first seen.
    pub since: Time,
}

impl Identity {
    /// All processes of one conversation count as one agent. Without a conversation id, processes count as
    /// one if they have the same machine, folder, `name` and `fallback`.
    pub fn new(
        conversation: Option<String>,
        fallback: &impl Serialize,
        name: Option<String>,
        host: &str,
    ) -> Self {
        let conversation = conversation
            .or_else(|| env::var("CLAUDE_CODE_SESSION_ID").or_else(|_| env::var("PI_SESSION_ID")).ok())
            .filter(|id| !id.is_empty());
        let agent = match conversation {
            Some(id) => format!("conversation:{id}"),
            None => {
                format!("front:{}", Digest::of(&(hostname(), folder().to_string_lossy(), &name, fallback)))
            }
        };
        let name = name.unwrap_or_else(|| match folder().file_name() {
            Some(folder) => format!("{} · {host}", folder.to_string_lossy()),
            None => host.to_owned(),
        });
        Self { agent: AgentId(agent), name, is_shared: false, reads_paths: true, since: *STARTED_AT }
    }
}

fn folder() -> PathBuf {
    env::current_dir().unwrap_or_default()
}

pub fn hostname() -> String {
    gethostname::gethostname().to_string_lossy().into_owned()
}
