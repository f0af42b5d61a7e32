//! opencode, which uses only farhail's MCP tools.

use std::path::Path;

use serde_json::json;

use super::Host;
use super::install::folders::in_config;
use super::install::{DAY, Edit, Files, LONG_WAIT, Wiring};

pub static HOST: Host = Host::new("opencode", "opencode", || in_config("opencode"), files);

fn files(folder: &Path, wiring: &Wiring) -> Files {
    let command = [&[wiring.program.as_str(), "mcp"][..], &LONG_WAIT].concat();
    let mut entry = json!({ "type": "local", "command": command, "enabled": true, "timeout": DAY * 1000 });
    if let Some(environment) = wiring.environment() {
        entry["environment"] = environment;
    }
    let with_comments = Some(folder.join("opencode.jsonc")).filter(|path| path.exists());
    let path = with_comments.unwrap_or(folder.join("opencode.json"));
    vec![(path, vec![Edit::Server { section: "mcp", entry }])]
}
