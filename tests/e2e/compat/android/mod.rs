//! The `android` set, which replaces termux-notification-list-mcp.

mod listing;
mod source;
mod watching;

use serde_json::{Value, json};

use crate::support::{Agent, Home, Termux, assert_has};

const CHAT: &str = "org.example.chat";
const BANK: &str = "com.example.bank";
const MCP: [&str; 3] = ["mcp", "--tools", "android"];

async fn connect(termux: &Termux, home: &Home) -> Agent {
    termux.hosting(home.farhail(&MCP)).connect().await
}

/// The first text block of a call that should succeed.
async fn said(agent: &Agent, tool: &str, arguments: Value) -> String {
    let result = agent.start(tool, arguments).await.result().await;
    assert_ne!(result["isError"], true, "{result:#}");
    result["content"][0]["text"].as_str().unwrap().to_owned()
}

/// The notifications in a result, which must have the original's form and carry the warning.
fn found(result: &Value) -> Vec<Value> {
    assert_ne!(result["isError"], true, "{result:#}");
    let (heading, array) = result["content"][0]["text"].as_str().unwrap().split_once("\n\n").unwrap();
    let entries: Vec<Value> = serde_json::from_str(array).unwrap();
    let plural = if entries.len() == 1 { "" } else { "s" };
    assert_eq!(heading, format!("Found {} notification{plural}:", entries.len()));
    if !entries.is_empty() {
        assert_has(&result["content"][1]["text"], "third part");
    }
    entries
}

async fn current(agent: &Agent, arguments: Value) -> Vec<Value> {
    found(&agent.start("getCurrentNotifications", arguments).await.result().await)
}

async fn gathered(agent: &Agent, wait_seconds: u32) -> Vec<Value> {
    found(&agent.start("getNewNotifications", json!({"waitSeconds": wait_seconds})).await.result().await)
}
