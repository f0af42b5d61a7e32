//! Claude Desktop, which uses only farhail's MCP tools.

use std::path::Path;

use serde_json::Value;

use super::Host;
use super::install::folders::in_application_data;
use super::install::{Edit, Files, Wiring};

pub static HOST: Host =
    Host::new("claude-desktop", "Claude Desktop", || in_application_data("Claude"), files);

fn files(folder: &Path, wiring: &Wiring) -> Files {
    // An agent is usually named after its project folder, but this host has none.
    let entry = wiring.server(&["--name", HOST.title], Value::Null);
    vec![(folder.join("claude_desktop_config.json"), vec![Edit::Server { section: "mcpServers", entry }])]
}
