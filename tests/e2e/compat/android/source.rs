//! What the command prints, and how it fails.

use serde_json::json;

use super::{CHAT, MCP, connect, current};
use crate::support::{Home, Termux, assert_has};

const TOOL: &str = "getCurrentNotifications";

#[tokio::test]
async fn loose_output_is_read_as_the_original_reads_it() {
    let (termux, home) = (Termux::install(), Home::unconfigured());
    let agent = connect(&termux, &home).await;
    let good = Termux::notification(CHAT, 1, "Hello");
    let (mut mistyped, mut partial) = (good.clone(), good.clone());
    mistyped["id"] = json!("2");
    partial.as_object_mut().unwrap().remove("title");
    for (output, entries) in [
        (json!(null), json!([])),
        (good.clone(), json!([good])),
        (json!([mistyped, null, good, partial, 7]), json!([good])),
    ] {
        termux.print(&output.to_string());
        assert_eq!(json!(current(&agent, json!({})).await), entries, "{output}");
    }
}

#[tokio::test]
async fn output_larger_than_a_pipe_is_read_whole() {
    let (termux, home) = (Termux::install(), Home::unconfigured());
    let long = Termux::notification(CHAT, 1, &"ü".repeat(100_000));
    termux.show(&[&long]);
    assert!(current(&connect(&termux, &home).await, json!({})).await == [long]);
}

#[tokio::test]
async fn each_failure_says_what_to_fix() {
    let (termux, home) = (Termux::install(), Home::unconfigured());
    let agent = connect(&termux, &home).await;
    for (script, phrases) in [
        ("true", &["Termux:API", "access"][..]),
        ("echo", &["Termux:API", "access"]),
        ("echo 'no route to the phone' >&2; exit 42", &["42", "no route to the phone"]),
        ("echo '[{'", &["JSON"]),
    ] {
        termux.behave(script);
        let refusal = agent.refused(TOOL, json!({})).await;
        phrases.iter().for_each(|phrase| assert_has(&refusal, phrase));
    }
}

#[tokio::test]
async fn a_missing_command_names_its_package() {
    let home = Home::unconfigured();
    let agent = home.farhail(&MCP).env("PATH", home.path.display()).connect().await;
    assert_has(agent.refused(TOOL, json!({})).await, "termux-api");
}

#[tokio::test]
async fn a_hanging_command_is_ended_with_its_child() {
    let (termux, home) = (Termux::install(), Home::unconfigured());
    let agent = connect(&termux, &home).await;
    let ended = termux.hang();
    let refusal = agent.refused(TOOL, json!({})).await;
    assert_has(&refusal, "Termux:API");
    assert_has(&refusal, "access");
    ended.await;

    termux.show(&[]);
    assert!(current(&agent, json!({})).await.is_empty());
}

#[tokio::test]
async fn a_host_that_leaves_takes_a_hanging_command_along() {
    let (termux, home) = (Termux::install(), Home::unconfigured());
    let agent = connect(&termux, &home).await;
    let ended = termux.hang();
    agent.start("waitForNotification", json!({})).await.result().await;
    agent.leave().await;
    ended.await;
}

#[tokio::test]
async fn the_variable_replaces_the_command_with_shell_code() {
    let (local, remote, home) = (Termux::install(), Termux::install(), Home::unconfigured());
    remote.show(&[&Termux::notification(CHAT, 1, "Hello")]);
    let pipeline = format!("'{}' | sed s/Hello/Goodbye/", remote.command().display());
    let farhail = local.hosting(home.farhail(&MCP)).env("TERMUX_NOTIFICATION_LIST_CMD", pipeline);
    assert_eq!(current(&farhail.connect().await, json!({})).await[0]["content"], "Goodbye");
    assert_eq!(local.runs(), 0);
}
