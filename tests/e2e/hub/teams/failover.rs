//! When the first channel fails, the next is used at once, and everybody is told why.

use serde_json::json;

use super::{NEVER, history, two_services};
use crate::support::telegram::{Fault, GUEST};
use crate::support::{Home, Phone, Telegram, assert_has};

async fn moves_on(trouble: fn(&Telegram), cause: &str) {
    let (telegram, ntfy, settings) = two_services(NEVER).await;
    let home = Home::with(&settings);
    trouble(&telegram);
    let agent = home.agent("alpha").await;
    let call = agent.ask("Deploy?", &["Go"]).await;
    ntfy.tap(&ntfy.card("Deploy?").await, "Go").await;
    assert_eq!(call.answer().await, "Go");
    let after_the_question = history(&home).await;
    let notice = agent.notify("Built").await;
    assert_eq!(notice["via"], json!(["ntfy"]));

    assert_has(&after_the_question, "ntfy");
    for told in [after_the_question, notice.to_string(), call.output().await.to_string()] {
        assert_has(told.to_lowercase(), cause);
    }
}

#[tokio::test]
async fn a_blocked_bot_gives_way() {
    moves_on(|telegram| telegram.set_blocked(true), "block").await;
}

#[tokio::test]
async fn a_bot_out_of_quota_gives_way() {
    moves_on(|telegram| telegram.fail("sendMessage", 1, Fault::RetryAfter(3600)), "telegram").await;
}

#[tokio::test]
async fn a_question_asked_during_an_outage_moves_on_too() {
    let (telegram, ntfy, settings) = two_services(NEVER).await;
    let home = Home::with(&settings);
    telegram.fail("sendMessage", 1, Fault::RetryAfter(3600));
    let agent = home.agent("alpha").await;
    for question in ["First?", "Second?"] {
        agent.ask(question, &[]).await;
        ntfy.card(question).await;
    }
}

#[tokio::test]
async fn one_hiccup_wakes_nobody_else() {
    let (telegram, ntfy, settings) = two_services(NEVER).await;
    let home = Home::with(&settings);
    telegram.fail("sendMessage", 1, Fault::Status(502));
    assert_eq!(home.agent("alpha").await.notify("Built").await["via"], json!(["telegram"]));
    assert_eq!(ntfy.cards().await, []);
}

#[tokio::test]
async fn the_shortest_delay_is_next_whatever_its_service() {
    let (telegram, ntfy, mut settings) = two_services("2h").await;
    settings["telegram"]["also"] =
        json!([{"chatId": "-4001", "after": "3h"}, {"chatId": GUEST.id, "after": NEVER}]);
    let home = Home::with(&settings);
    telegram.set_blocked(true);
    let agent = home.agent("alpha").await;
    agent.ask("Deploy?", &[]).await;
    agent.notify("Built").await;
    let chats: Vec<_> = telegram.cards().await.into_iter().map(|card| card.chat).collect();
    assert_eq!(chats, [GUEST.id.to_string(), GUEST.id.to_string()]);
    assert_eq!(ntfy.cards().await, []);
}

#[tokio::test]
async fn a_notice_that_has_arrived_is_not_sent_to_a_newly_named_chat() {
    let (telegram, ntfy, mut settings) = two_services(NEVER).await;
    let home = Home::with(&settings);
    telegram.fail("sendMessage", 1, Fault::RetryAfter(3600));
    let agent = home.agent("alpha").await;
    agent.notify("First").await;
    settings["ntfy"]["also"] = json!([{"topic": "a-teammate", "after": NEVER}]);
    settings["telegram"]["chatId"] = json!(GUEST.id);
    home.configure(settings);
    home.farhail(&["hub", "stop"]).succeeds().await;
    agent.notify("Second").await;
    ntfy.card("Second").await;

    let events = home.farhail(&["history", "--json"]).succeeds().await.stdout;
    let events: serde_json::Value = serde_json::from_str(&events).unwrap();
    assert_eq!(events[0]["text"], "First");
    let deliveries = events[0]["deliveries"].as_array().unwrap();
    assert!(
        deliveries.iter().all(|copy| copy["state"] != "queued" && copy["state"] != "held"),
        "{deliveries:?}"
    );
}

#[tokio::test]
async fn a_further_recipient_without_a_topic_is_named() {
    let (_telegram, _ntfy, mut settings) = two_services(NEVER).await;
    settings["ntfy"]["also"] = json!([{"afer": "1m"}]);
    let told = Home::with(&settings).farhail(&["notify", "Built"]).succeeds().await.stderr;
    assert_has(&told, "ntfy.also[].topic is missing");
    assert_has(&told, "nearest known one is ntfy.also.after");
}
