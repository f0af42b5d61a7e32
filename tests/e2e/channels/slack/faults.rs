//! Slack refuses or fails.

use std::time::{Duration, Instant};

use serde_json::json;

use super::paired_with;
use crate::support::slack::{APP_TOKEN, Fault, OWNER, UNJOINED};
use crate::support::{Phone, Slack, assert_has, assert_lacks, paired};

#[tokio::test]
async fn a_429_is_obeyed_and_order_is_kept() {
    let (phone, home) = paired::<Slack>().await;
    let agent = home.agent("alpha").await;
    phone.fail("chat.postMessage", 1, Fault::RetryAfter(2));
    let start = Instant::now();
    agent.start("notify_human", json!({"message": "First"})).await;
    phone.called("chat.postMessage", 1).await;
    agent.start("notify_human", json!({"message": "Second"})).await;

    assert_has(phone.called("chat.postMessage", 2).await, "First");
    assert!(start.elapsed() >= Duration::from_secs(2));
    phone.card("Second").await;
    assert_eq!(phone.cards().await.len(), 2);
}

#[tokio::test]
async fn passing_errors_are_survived() {
    let (phone, home) = paired::<Slack>().await;
    phone.fail("apps.connections.open", 1, Fault::RetryAfter(1));
    phone.fail("apps.connections.open", 1, Fault::Error("internal_error"));
    phone.fail("chat.postMessage", 1, Fault::Status(502));
    phone.fail("chat.postMessage", 1, Fault::Error("service_unavailable"));
    phone.fail("chat.update", 1, Fault::Error("fatal_error"));
    phone.fail("files.completeUploadExternal", 1, Fault::Status(503));
    phone.fail("users.info", 1, Fault::Status(500));
    let agent = home.agent("alpha").await;
    let question = json!({"question": "Deploy?", "choices": ["Go"], "files": [home.file("a.txt", "a")]});
    let call = agent.start("ask_human", question).await;
    let card = phone.card_where("the question", |card| !card.buttons.is_empty()).await;
    phone.tap(&card, "Go").await;
    assert_eq!(call.answer().await, "Go");
    phone.edited(&card, "Answered by").await;
    assert_eq!(phone.file("a.txt").await, b"a");
}

#[tokio::test]
async fn a_lasting_refusal_names_its_fix_but_no_token() {
    let revoked = "xoxb-1001-2002-RevokedRevokedRevoked";
    for (changes, fix) in [
        (json!({"botToken": revoked}), "token"),
        (json!({"chatId": UNJOINED, "allowedUsers": [OWNER.id]}), "invite"),
        (json!({"chatId": "D0NOWHERE"}), "chatid"),
    ] {
        let (_phone, home) = paired_with(changes).await;
        let told = home.agent("alpha").await.refused("notify_human", json!({"message": "Hi"})).await;
        assert_has(told.to_lowercase(), fix);
        for secret in [revoked, Slack::SECRET, APP_TOKEN] {
            assert_lacks(&told, secret);
            home.assert_keeps_secret(secret);
        }
    }
}

#[tokio::test]
async fn a_missing_scope_is_named() {
    let (phone, home) = paired::<Slack>().await;
    phone.revoke_scope("chat:write");
    assert_has(
        home.agent("alpha").await.refused("notify_human", json!({"message": "Hi"})).await,
        "chat:write",
    );
}

#[tokio::test]
async fn an_agent_is_told_when_no_answer_can_be_heard() {
    let (_phone, home) = paired_with(json!({"appToken": "xapp-1-A0FARHAIL-3003-revoked"})).await;
    let agent = home.agent("alpha").await;
    let call = agent.start("ask_human", json!({"question": "Deploy?", "timeoutMs": 1500})).await;
    assert_has(call.result().await.to_string().to_lowercase(), "token");
}

#[tokio::test]
async fn an_agent_is_told_when_socket_mode_is_turned_off() {
    let (phone, home) = paired::<Slack>().await;
    let agent = home.agent("alpha").await;
    agent.notify("Listening").await;
    phone.connected(1).await;
    phone.ask_to_reconnect("link_disabled");
    let call = agent.start("ask_human", json!({"question": "Deploy?", "timeoutMs": 1500})).await;
    assert_has(call.result().await, "Socket Mode");
}
