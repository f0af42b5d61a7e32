//! VS Code, which uses only farhail's MCP tools.

use std::path::Path;

use serde_json::json;

use super::Host;
use super::install::folders::in_application_data;
use super::install::{Edit, Files, Wiring};

pub static HOST: Host = Host::new("vscode", "VS Code", || in_application_data("Code/User"), files);

fn files(folder: &Path, wiring: &Wiring) -> Files {
    let entry = wiring.server(&[], json!({ "type": "stdio" }));
    vec![(folder.join("mcp.json"), vec![Edit::Server { section: "servers", entry }])]
}
