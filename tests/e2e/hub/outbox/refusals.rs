//! A service refuses for a while what it would take at other times.

use serde_json::json;

use crate::support::{Home, Phone, Relay, Telegram, assert_has, eventually, paired};

const REVOKED: &str = "7000001:AARevokedRevokedRevokedRevoked01234";

async fn until_history_has(home: &Home, phrase: &str) {
    let has_it = async || home.farhail(&["history"]).succeeds().await.stdout.contains(phrase).then_some(());
    eventually(phrase, has_it).await;
}

/// Queues a notice in an outage, and lets the service see it first with `key` set to `slip`.
async fn a_queued_notice_outlives(key: &str, slip: &str) {
    let phone = Telegram::start().await;
    let mut link = Relay::to(phone.address());
    let settings = link.settings(&phone);
    let home = Home::with(&settings);
    let agent = home.agent("alpha").await;
    link.refuse().await;
    assert_eq!(agent.call("notify_human", json!({"message": "Built"})).await["status"], "queued");

    let mut mistyped = settings.clone();
    mistyped["telegram"][key] = json!(slip);
    home.configure(mistyped);
    agent.start("read_inbox", json!({})).await.response().await;
    link.recover();
    until_history_has(&home, "Paused").await;
    assert_has(home.farhail(&["hub", "status"]).succeeds().await, "paused");

    home.configure(settings);
    agent.notify("Tested").await;
    phone.card("Built").await;
    assert_eq!(phone.cards_with("Built").await.len(), 1);
    phone.take_mistakes();
}

#[tokio::test]
async fn a_queued_notice_outlives_a_mistyped_chat() {
    a_queued_notice_outlives("chatId", "42").await;
}

#[tokio::test]
async fn a_queued_notice_outlives_a_mistyped_token() {
    a_queued_notice_outlives("botToken", REVOKED).await;
}

#[tokio::test]
async fn a_queued_notice_outlives_having_no_chat_at_all() {
    a_queued_notice_outlives("chatId", "").await;
}

#[tokio::test]
async fn an_open_approval_outlives_a_mistyped_chat() {
    let (phone, home) = paired::<Telegram>().await;
    let confirm = home.farhail(&["confirm", "Deploy?"]).spawn();
    phone.card("Deploy?").await;
    let mut mistyped = phone.settings();
    mistyped["telegram"]["chatId"] = json!("42");
    home.configure(mistyped);
    home.farhail(&["hub", "status"]).succeeds().await;
    until_history_has(&home, "chat not found").await;

    home.configure(phone.settings());
    home.farhail(&["hub", "status"]).succeeds().await;
    phone.tap(&phone.nth_card(1, "Deploy?").await, "Yes").await;
    confirm.exits(0).await;
    phone.take_mistakes();
}

#[tokio::test]
async fn a_card_whose_edit_was_refused_still_shows_its_outcome() {
    let (phone, home) = paired::<Telegram>().await;
    let agent = home.agent("alpha").await;
    agent.start("ask_human", json!({"question": "Deploy?", "choices": ["Go"], "timeoutMs": 1000})).await;
    let card = phone.card("Deploy?").await;
    phone.set_blocked(true);
    until_history_has(&home, "blocked").await;
    phone.set_blocked(false);

    phone.tap(&card, "Go").await;
    assert_eq!(phone.edited(&card, "Answered by").await.buttons, []);
}

#[tokio::test]
async fn an_outcome_that_was_refused_is_shown_once_the_service_is_back() {
    let (phone, home) = paired::<Telegram>().await;
    let agent = home.agent("alpha").await;
    let call = agent.ask("Deploy?", &["Go"]).await;
    let card = phone.card("Deploy?").await;
    until_history_has(&home, "sent").await;
    phone.set_blocked(true);
    phone.tap(&card, "Go").await;
    call.answer().await;
    until_history_has(&home, "blocked").await;

    phone.set_blocked(false);
    assert_eq!(phone.edited(&card, "Answered by").await.buttons, []);
}

#[tokio::test]
async fn a_refused_notice_for_one_service_is_sent_once_its_chat_is_corrected() {
    let phone = Telegram::start().await;
    let mut link = Relay::to(phone.address());
    let settings = link.settings(&phone);
    let mut mistyped = settings.clone();
    mistyped["telegram"]["chatId"] = json!("42");
    let home = Home::with(&mistyped);
    link.refuse().await;
    let agent = home.farhail(&["mcp", "--tools", "simple-notify"]).connect().await;
    agent.call("telegram_notify", json!({"text": "Built"})).await;
    link.recover();
    until_history_has(&home, "Paused").await;

    home.configure(settings);
    phone.card("Built").await;
    phone.take_mistakes();
}
