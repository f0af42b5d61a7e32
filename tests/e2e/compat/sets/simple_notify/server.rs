//! The tool list, the status, and the server's life.

use std::process::Stdio;

use rustix::process::Signal;
use serde_json::json;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::Command;

use super::{SET, connected, status};
use crate::compat::sets::{assert_inputs, assert_keys, front, in_user_folder};
use crate::support::{Home, Phone, REVISIONS, Telegram, assert_lacks, binary, in_time};

const ALL: [&str; 5] = [
    "simple_notify_status",
    "telegram_notify",
    "telegram_read_incoming",
    "telegram_read_media",
    "telegram_send_photo",
];
const CHANGED: &str = "notifications/tools/list_changed";

#[tokio::test]
async fn the_tools_keep_their_names_and_inputs() {
    let (_phone, _home, agent) = connected().await;
    assert_eq!(agent.tool_names().await, ALL);
    assert_inputs(&agent, "simple_notify_status", &[], &[]).await;
    assert_inputs(&agent, "telegram_notify", &["text"], &["parse_mode"]).await;
    assert_inputs(&agent, "telegram_send_photo", &["filePath"], &["caption", "parse_mode"]).await;
    let reading =
        ["limit", "timeoutSeconds", "advanceCursor", "includeData", "maxImages", "maxBytesPerImage"];
    assert_inputs(&agent, "telegram_read_incoming", &[], &reading[..3]).await;
    assert_inputs(&agent, "telegram_read_media", &[], &reading).await;
}

#[tokio::test]
async fn with_no_settings_only_the_status_is_offered() {
    let home = Home::unconfigured();
    let agent = front(&home, SET, &[]).connect().await;
    assert_eq!(agent.tool_names().await, ["simple_notify_status"]);
    for tool in ALL[1..].iter().chain(&["tts_say"]) {
        agent.refused(tool, json!({"text": "Hi", "filePath": "a.png"})).await;
    }

    let mut status = status(&agent).await;
    assert!(status["configPath"].take().as_str().unwrap().ends_with("config.json"));
    assert!(status["setupWeb"]["hint"].take().is_string());
    let expected = json!({
        "ok": true, "version": env!("CARGO_PKG_VERSION"), "configPath": null,
        "ttsProvider": "openai", "ttsAsyncByDefault": true, "ttsJobsInFlight": 0, "ttsPromptHint": "",
        "ttsAvailable": false, "telegramAvailable": false,
        "telegramCursor": null, "telegramMediaCursor": null,
        "missingConfig": ["keys.openai.apiKey", "keys.telegram.botToken", "telegram.chatId"],
        "setupWeb": {
            "enabled": false, "autostart": false, "running": false,
            "url": null, "host": null, "port": null, "error": null, "hint": null,
        },
    });
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(status.get(key), Some(value), "{key}");
    }
}

#[tokio::test]
async fn telegram_needs_both_a_token_and_a_chat() {
    let phone = Telegram::start().await;
    for (key, missing) in [("botToken", "keys.telegram.botToken"), ("chatId", "telegram.chatId")] {
        let mut settings = phone.settings();
        settings["telegram"].as_object_mut().unwrap().remove(key);
        let home = Home::with(&settings);
        let agent = front(&home, SET, &[]).connect().await;
        let status = status(&agent).await;
        assert_eq!(status["missingConfig"], json!(["keys.openai.apiKey", missing]));
        assert_eq!(status["telegramAvailable"], false);
        assert_lacks(status, Telegram::SECRET);
        assert_eq!(agent.tool_names().await, ["simple_notify_status"]);
    }
}

#[tokio::test]
async fn a_result_is_one_block_of_compact_json() {
    let (_phone, _home, agent) = connected().await;
    let call = agent.start("telegram_notify", json!({"text": "Hi", "unknown": 1})).await;
    assert_eq!(call.result().await["content"], json!([{"type": "text", "text": r#"{"accepted":true}"#}]));
    let status = status(&agent).await;
    assert_eq!(status["telegramAvailable"], true);
    assert_keys(
        &status["setupWeb"],
        &["enabled", "autostart", "running", "url", "host", "port", "error", "hint"],
    );
}

#[tokio::test]
async fn every_revision_hears_of_tools_that_come_and_go() {
    let phone = Telegram::start().await;
    for revision in REVISIONS {
        let home = Home::unconfigured();
        let agent = front(&home, SET, &[]).connect_as(revision).await;
        assert_eq!(agent.server["capabilities"]["tools"]["listChanged"], true, "{revision}");
        agent.subscribe_to_tools().await;
        assert_eq!(agent.tool_names().await, ["simple_notify_status"]);

        home.configure(phone.settings());
        status(&agent).await;
        agent.notified(CHANGED, 1).await;
        assert_eq!(agent.tool_names().await, ALL);

        status(&agent).await;
        home.configure("{}");
        agent.refused("telegram_notify", json!({"text": "Hi"})).await;
        agent.notified(CHANGED, 2).await;
        assert_eq!(agent.tool_names().await, ["simple_notify_status"]);
        assert_eq!(agent.leave().await.stdout.matches(CHANGED).count(), 2, "{revision}");
    }
}

#[tokio::test]
async fn a_stateless_client_that_did_not_subscribe_is_not_notified() {
    let phone = Telegram::start().await;
    let home = Home::unconfigured();
    let agent = front(&home, SET, &[]).connect_as("2026-07-28").await;
    agent.tools().await;
    home.configure(phone.settings());
    agent.call("telegram_notify", json!({"text": "Hi"})).await;
    assert_lacks(agent.leave().await.stdout, CHANGED);
}

#[tokio::test]
async fn it_exits_cleanly_at_the_end_of_input_or_on_a_signal() {
    let home = Home::unconfigured();
    assert_eq!(front(&home, SET, &[]).connect().await.leave().await.code, 0);
    for signal in [Signal::INT, Signal::TERM] {
        let agent = front(&home, SET, &[]).connect().await;
        agent.process.signal(signal);
        agent.process.exits(0).await;
    }
}

#[tokio::test]
async fn it_exits_when_its_parent_dies_though_its_input_stays_open() {
    let home = Home::unconfigured();
    let mut parent = Command::new("/bin/sh")
        // The second command keeps the shell from replacing itself with the first.
        .args(["-c", "\"$0\" mcp --tools simple-notify; exit", &binary()])
        .env_clear()
        .env("HOME", home.path.parent().unwrap())
        .env("PATH", in_user_folder(&home, "no-programs"))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut input = parent.stdin.take().unwrap();
    let mut output = BufReader::new(parent.stdout.take().unwrap()).lines();
    input.write_all(b"{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"ping\"}\n").await.unwrap();
    in_time("a response", output.next_line()).await.unwrap().unwrap();
    parent.kill().await.unwrap();
    assert_eq!(in_time("farhail to exit", output.next_line()).await.unwrap(), None);
}
