//! Telegram refuses, fails, or has another listener.

use std::time::{Duration, Instant};

use serde_json::json;

use crate::support::telegram::Fault;
use crate::support::{Home, Phone, Telegram, assert_has, assert_lacks, paired};

const RIVAL: &str = "Another program";

#[tokio::test]
async fn a_429_is_obeyed_and_order_is_kept() {
    let (phone, home) = paired::<Telegram>().await;
    let agent = home.agent("alpha").await;
    phone.fail("sendMessage", 1, Fault::RetryAfter(2));
    let start = Instant::now();
    let first = json!({"message": "First"});
    agent.start("notify_human", first).await;
    phone.called("sendMessage", 1).await;
    let second = json!({"message": "Second"});
    agent.start("notify_human", second).await;

    assert_has(phone.called("sendMessage", 2).await, "First");
    assert!(start.elapsed() >= Duration::from_secs(2));
    phone.card("Second").await;
    assert_eq!(phone.cards().await.len(), 2);
}

#[tokio::test]
async fn server_errors_are_survived() {
    let (phone, home) = paired::<Telegram>().await;
    phone.fail("sendMessage", 2, Fault::Status(502));
    phone.fail("getUpdates", 1, Fault::Status(500));
    phone.fail("getUpdates", 1, Fault::RetryAfter(1));
    phone.fail("editMessageText", 1, Fault::Status(503));
    let agent = home.agent("alpha").await;
    let call = agent.ask("Deploy?", &["Go"]).await;
    let card = phone.card("Deploy?").await;
    phone.tap(&card, "Go").await;
    assert_eq!(call.answer().await, "Go");
    phone.edited(&card, "Answered by").await;
}

#[tokio::test]
async fn a_send_that_hangs_is_repeated() {
    let phone = Telegram::start().await;
    let mut settings = phone.settings();
    settings["network"] = json!({"timeoutSeconds": 1});
    let home = Home::with(&settings);
    phone.fail("sendMessage", 1, Fault::HangBefore);
    let agent = home.agent("alpha").await;
    agent.ask("Deploy?", &[]).await;
    phone.card("Deploy?").await;
}

#[tokio::test]
async fn a_failed_download_loses_no_file() {
    let (phone, home) = paired::<Telegram>().await;
    let agent = home.agent("alpha").await;
    agent.inbox().await;
    phone.fail("getFile", 1, Fault::Status(502));
    phone.upload("notes.txt", b"notes").await;
    assert_eq!(agent.next_message().await["files"][0]["size"], 5);
}

#[tokio::test]
async fn a_tap_too_old_to_acknowledge_still_answers() {
    let (phone, home) = paired::<Telegram>().await;
    let agent = home.agent("alpha").await;
    let call = agent.ask("Deploy?", &["Go"]).await;
    let card = phone.card("Deploy?").await;
    phone.owner().tap(&card, "Go").grow_old();
    assert_eq!(call.answer().await, "Go");
}

#[tokio::test]
async fn an_earlier_programs_filter_does_not_hide_taps() {
    let (phone, home) = paired::<Telegram>().await;
    let filter = json!({"allowed_updates": ["message"]});
    phone.api("getUpdates", filter).await;
    let agent = home.agent("alpha").await;
    let call = agent.ask("Deploy?", &["Go"]).await;
    phone.polled().await;
    phone.tap(&phone.card("Deploy?").await, "Go").await;
    assert_eq!(call.answer().await, "Go");
}

#[tokio::test]
async fn text_from_before_the_question_is_no_answer() {
    let (phone, home) = paired::<Telegram>().await;
    phone.say("Go").await;
    // Holds the old text back until the question is out.
    phone.fail("getUpdates", 1, Fault::RetryAfter(1));
    let agent = home.agent("alpha").await;
    let call = agent.ask("Deploy?", &["Go", "Stop"]).await;
    phone.tap(&phone.card("Deploy?").await, "Stop").await;
    assert_eq!(call.answer().await, "Stop");
}

#[tokio::test]
async fn a_bad_token_names_the_fix_but_not_the_token() {
    let revoked = "7000001:AARevokedRevokedRevokedRevoked01234";
    let phone = Telegram::start().await;
    let mut settings = phone.settings();
    settings["telegram"]["botToken"] = json!(revoked);
    let home = Home::with(&settings);
    let agent = home.agent("alpha").await;
    for told in [
        agent.refused("notify_human", json!({"message": "Hi"})).await,
        agent.refused("ask_human", json!({"question": "Hi?"})).await,
        home.farhail(&["notify", "Hi"]).exits(1).await.stderr,
        home.farhail(&["ask", "Hi?"]).exits(1).await.stderr,
    ] {
        assert_has(&told, "BotFather");
        assert_lacks(&told, revoked);
    }
    home.assert_keeps_secret(revoked);
}

#[tokio::test]
async fn a_blocked_bot_names_the_fix_and_recovers() {
    let (phone, home) = paired::<Telegram>().await;
    let agent = home.agent("alpha").await;
    phone.set_blocked(true);
    let told = agent.refused("notify_human", json!({"message": "Hi"}));
    assert_has(told.await.to_lowercase(), "unblock");
    phone.set_blocked(false);
    agent.notify("Hi again").await;
}

#[tokio::test]
async fn an_unknown_chat_is_an_error() {
    let phone = Telegram::start().await;
    let mut settings = phone.settings();
    settings["telegram"]["chatId"] = json!("42");
    let home = Home::with(&settings);
    assert_has(home.farhail(&["notify", "Hi"]).exits(1).await, "chat");
}

#[tokio::test]
async fn a_rival_poller_is_reported_to_both_sides() {
    let (phone, home) = paired::<Telegram>().await;
    let agent = home.agent("alpha").await;
    let call = agent.ask("Which tag?", &[]).await;
    let card = phone.card("Which tag?").await;
    phone.polled().await;
    phone.api("getUpdates", json!({"timeout": 1})).await;

    phone.card(RIVAL).await;
    assert_has(&agent.notify("Hi").await["warning"], RIVAL);
    phone.owner().quote(&card, "v2");
    assert_eq!(call.answer().await, "v2");
}

#[tokio::test]
async fn under_a_rival_bare_text_is_no_answer() {
    let (phone, home) = paired::<Telegram>().await;
    let agent = home.agent("alpha").await;
    agent.inbox().await;
    phone.polled().await;
    phone.api("getUpdates", json!({"timeout": 1})).await;
    phone.card(RIVAL).await;

    let call = agent.ask("Which tag?", &[]).await;
    let card = phone.card("Which tag?").await;
    phone.say("meant for the rival").await;
    phone.owner().quote(&card, "v2");
    assert_eq!(call.answer().await, "v2");
}

#[tokio::test]
async fn a_webhook_is_reported_and_left_alone() {
    let (phone, home) = paired::<Telegram>().await;
    let url = "https://example.com/hook";
    phone.set_webhook(url);
    let agent = home.agent("alpha").await;
    agent.inbox().await;
    phone.card(RIVAL).await;
    assert_has(&agent.notify("Hi").await["warning"], "webhook");
    assert_has(phone.api("getWebhookInfo", json!({})).await, url);
}
