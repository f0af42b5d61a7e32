//! A channel that others share, and a thread in it for each agent.

use serde_json::json;

use super::{SEND, in_channel, with_setting};
use crate::support::discord::{BOT, CHANNEL, Fault, GUEST, OWNER, TEAMMATE};
use crate::support::{CHOOSER, Discord, Home, Phone, assert_has};

async fn with_threads() -> (Discord, Home) {
    let phone = Discord::start().await;
    let home = with_setting(phone.channel_settings(), "threads", true);
    (phone, home)
}

#[tokio::test]
async fn only_allowed_users_answer() {
    let (phone, home) = in_channel().await;
    let agent = home.agent("alpha").await;
    let call = agent.ask("Deploy?", &["Go", "Stop"]).await;
    let card = phone.card("Deploy?").await;
    let guest = phone.in_chat(GUEST, CHANNEL);
    guest.reply(&card, "Go");
    guest.say(&format!("#{} Go", card.code()));
    phone.in_chat(GUEST, GUEST.dm).say(&format!("#{} Go", card.code()));
    assert_has(guest.tap(&card, "Go").await.note().await, "not allowed");

    phone.in_chat(TEAMMATE, CHANNEL).tap(&card, "Stop").await;
    assert_eq!(call.answer().await, "Stop");
    phone.edited(&card, "Answered by Grace").await;
    assert!(agent.inbox().await.is_empty());
}

#[tokio::test]
async fn with_no_allowed_users_nobody_in_a_channel_answers() {
    let phone = Discord::start().await;
    let home = with_setting(phone.settings(), "chatId", CHANNEL);
    let agent = home.agent("alpha").await;
    agent.ask("Deploy?", &["Go"]).await;
    let press = phone.in_chat(GUEST, CHANNEL).tap(&phone.card("Deploy?").await, "Go").await;
    assert_has(press.note().await, "not allowed");
}

#[tokio::test]
async fn without_the_privileged_intent_replies_and_mentions_answer() {
    let (phone, home) = in_channel().await;
    phone.allow_message_content(false);
    let (agent, owner) = (home.agent("alpha").await, phone.in_chat(OWNER, CHANNEL));
    let call = agent.ask("Which tag?", &[]).await;
    let card = phone.card("Which tag?").await;
    phone.connected().await;
    owner.say("This arrives empty");
    owner.reply(&card, "v2");
    assert_eq!(call.answer().await, "v2");

    let call = agent.ask("Which branch?", &[]).await;
    let card = phone.card("Which branch?").await;
    owner.say(&format!("<@{}> #{} main", BOT.id, card.code()));
    assert_eq!(call.answer().await, "main");
}

#[tokio::test]
async fn bare_text_in_an_agents_thread_is_for_that_agent() {
    let (phone, home) = with_threads().await;
    let (alpha, beta) = (home.agent("alpha").await, home.agent("beta").await);
    let calls = [alpha.ask("Which branch?", &[]).await, beta.ask("Which tag?", &[]).await];
    let cards = [phone.card("Which branch?").await, phone.card("Which tag?").await];
    for ((call, card), name) in calls.iter().zip(&cards).zip(["alpha", "beta"]) {
        assert_has(phone.thread_name(&card.chat), name);
        phone.in_chat(GUEST, &card.chat).say("From a guest");
        phone.in_chat(OWNER, &card.chat).say(&format!("For {name}"));
        assert_eq!(call.answer().await, format!("For {name}"));
        phone.edited(card, "Answered by").await;
    }
    phone.in_chat(OWNER, &cards[0].chat).say("One more thing");
    assert_eq!(alpha.next_message().await["text"], "One more thing");
    assert!(phone.cards_with(CHOOSER).await.is_empty());
}

#[tokio::test]
async fn a_thread_and_what_is_typed_there_outlive_the_hub_and_its_session() {
    let (phone, home) = with_threads().await;
    let agent = home.agent("alpha").await;
    let call = agent.ask("Which tag?", &[]).await;
    let card = phone.card("Which tag?").await;
    phone.connected().await;
    home.kill_hub().await;
    phone.expire_sessions();
    phone.in_chat(OWNER, &card.chat).say("v2");
    assert_eq!(call.answer().await, "v2");

    let call = agent.ask("Deploy?", &["Go"]).await;
    let next = phone.card("Deploy?").await;
    assert_eq!(next.chat, card.chat);
    phone.tap(&next, "Go").await;
    assert_eq!(call.answer().await, "Go");
}

#[tokio::test]
async fn the_allowed_users_join_a_new_thread() {
    let (phone, home) = with_threads().await;
    home.agent("alpha").await.notify("First").await;
    for user in [OWNER, TEAMMATE] {
        phone.joined(&phone.card("First").await.chat, user).await;
    }
}

#[tokio::test]
async fn a_thread_that_the_bot_may_not_write_in_falls_back_visibly() {
    let (phone, home) = with_threads().await;
    let agent = home.agent("alpha").await;
    agent.notify("First").await;
    phone.fail(SEND, 1, Fault::Forbidden(50001));
    agent.notify("Second").await;
    assert_eq!(phone.card("Second").await.chat, CHANNEL);
}

#[tokio::test]
async fn a_deleted_thread_falls_back_visibly() {
    let (phone, home) = with_threads().await;
    let agent = home.agent("alpha").await;
    agent.notify("First").await;
    phone.delete_thread(&phone.card("First").await.chat);
    agent.notify("Second").await;
    assert_eq!(phone.card("Second").await.chat, CHANNEL);
    assert_eq!(phone.card("thread").await.chat, CHANNEL);
}

#[tokio::test]
async fn a_thread_that_cannot_be_made_falls_back_visibly() {
    let (phone, home) = with_threads().await;
    phone.fail("POST channels/threads", 1, Fault::Forbidden(50013));
    home.agent("alpha").await.notify("First").await;
    assert_eq!(phone.card("First").await.chat, CHANNEL);
    assert_eq!(phone.card("thread").await.chat, CHANNEL);
}

#[tokio::test]
async fn a_second_recipient_shares_the_connection_and_sees_who_answered() {
    let phone = Discord::start().await;
    let home = with_setting(phone.settings(), "also", json!([{"chatId": format!("user:{}", TEAMMATE.id)}]));
    let agent = home.agent("alpha").await;
    let call = agent.ask("Deploy?", &["Go"]).await;
    let mine = phone.card_where("my copy", |card| card.chat == OWNER.dm).await;
    let theirs = phone.card_where("their copy", |card| card.chat == TEAMMATE.dm).await;
    phone.in_chat(TEAMMATE, TEAMMATE.dm).tap(&theirs, "Go").await;
    assert_eq!(call.answer().await, "Go");
    phone.edited(&mine, "Answered by Grace").await;
    assert_eq!(phone.identifies(), 1);
}
