//! The tool sets that stand in for other servers, held to what those servers' callers could see.

mod combining;
mod ntfy;
mod ping_a_human;
mod self_test;
mod simple_notify;

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::{Agent, Card, Home, Invocation, Phone, Telegram};

/// A command that finds no voice and no player, whatever the machine has.
fn silent(home: &Home, args: &[&str]) -> Invocation {
    home.farhail(args).env("PATH", in_user_folder(home, "no-programs").display())
}

fn front(home: &Home, sets: &str, flags: &[&str]) -> Invocation {
    silent(home, &[&["mcp", "--tools", sets, "--name", "alpha"], flags].concat())
}

fn in_user_folder(home: &Home, path: &str) -> PathBuf {
    home.path.with_file_name(path)
}

/// Writes a file under `HOME`, and returns its full path.
fn write_user_file(home: &Home, path: &str, content: impl ToString) -> String {
    let path = in_user_folder(home, path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, content.to_string()).unwrap();
    path.to_str().unwrap().to_owned()
}

const SIMPLE_NOTIFY_FILE: &str = ".config/simple-notify-mcp/config.json";
const PING_A_HUMAN_FILE: &str = ".config/ping-a-human/config.json";

/// The replaced servers have no `apiUrl`. It is in these files to keep all traffic on loopback.
fn simple_notify_settings(phone: &Telegram, chat: i64) -> Value {
    json!({
        "telegram": {"chatId": chat.to_string(), "apiUrl": phone.url()},
        "keys": {"telegram": {"botToken": Telegram::SECRET}},
    })
}

fn ping_a_human_settings(phone: &Telegram, chat: i64) -> Value {
    let mut settings = phone.settings();
    settings["telegram"]["chatId"] = json!(chat.to_string());
    settings
}

/// A card's text, less the line that names the agent.
fn body(card: &Card) -> &str {
    card.text.split_once('\n').map_or("", |(_, body)| body.trim_start_matches('\n'))
}

#[track_caller]
fn assert_keys(object: &Value, expected: &[&str]) {
    let mut keys: Vec<_> = object.as_object().unwrap().keys().map(String::as_str).collect();
    let mut expected = expected.to_vec();
    keys.sort_unstable();
    expected.sort_unstable();
    assert_eq!(keys, expected, "{object:#}");
}

async fn listed(agent: &Agent, name: &str) -> Value {
    let tool = agent.tools().await.into_iter().find(|tool| tool["name"] == name);
    tool.unwrap_or_else(|| panic!("{name} is not listed"))
}

async fn assert_inputs(agent: &Agent, tool: &str, required: &[&str], optional: &[&str]) {
    let schema = listed(agent, tool).await["inputSchema"].take();
    assert_keys(schema.get("properties").unwrap_or(&json!({})), &[required, optional].concat());
    assert_eq!(schema.get("required").unwrap_or(&json!([])), &json!(required), "{tool}");
}

async fn assert_all_refused(agent: &Agent, tool: &str, inputs: impl IntoIterator<Item = Value>) {
    for input in inputs {
        let result = agent.start(tool, input.clone()).await.result().await;
        assert_eq!(result["isError"], true, "{tool} took {:.200}: {result}", input.to_string());
    }
}
