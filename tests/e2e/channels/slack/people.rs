//! Who may answer.

use serde_json::json;

use super::paired_with;
use crate::support::slack::{CHANNEL, GUEST, OWNER, PRIVATE_CHANNEL, TEAMMATE};
use crate::support::{Phone, Slack, assert_has, paired};

#[tokio::test]
async fn in_a_channel_a_guest_is_refused_and_told_why() {
    for channel in [CHANNEL, PRIVATE_CHANNEL] {
        let (phone, home) =
            paired_with(json!({"chatId": channel, "allowedUsers": [OWNER.id, TEAMMATE.id]})).await;
        let agent = home.agent("alpha").await;
        let call = agent.ask("Deploy?", &["Go", "Stop"]).await;
        let card = phone.card("Deploy?").await;
        phone.tap_as(GUEST, &card, "Go").await;
        assert_has(phone.private_note(GUEST).await, "not allowed");
        let guest = phone.person(GUEST, channel);
        guest.say(&format!("#{} Go", card.code()));
        guest.under(&card.id).say("Go");

        phone.person(TEAMMATE, channel).under(&card.id).say("Stop");
        assert_eq!(call.answer().await, "Stop");
        phone.edited(&card, "Answered by Grace").await;
        assert!(agent.inbox().await.is_empty());
    }
}

#[tokio::test]
async fn a_channel_with_no_allowed_users_is_not_open_to_all() {
    let (phone, home) = paired_with(json!({"chatId": CHANNEL})).await;
    let asking = home.farhail(&["ask", "Deploy?", "--choice", "Go"]).spawn();
    tokio::select! {
        output = asking.finish() => assert_has(output, "allowedUsers"),
        card = phone.card("Deploy?") => {
            phone.tap_as(GUEST, &card, "Go").await;
            assert_has(phone.private_note(GUEST).await, "not allowed");
        }
    }
}

#[tokio::test]
async fn other_conversations_and_other_bots_are_ignored() {
    let (phone, home) = paired::<Slack>().await;
    let agent = home.agent("alpha").await;
    let call = agent.ask("Which tag?", &[]).await;
    let card = phone.card("Which tag?").await;
    phone.connected(1).await;
    let text = format!("#{} v1", card.code());
    phone.person(GUEST, GUEST.dm).say(&text);
    phone.person(GUEST, CHANNEL).say(&text);
    phone.owner().send(json!({"text": text, "bot_id": "B000OTHER"}));
    phone.owner().send(json!({"text": "pinned a message", "subtype": "pinned_item"}));
    phone.say("v2").await;
    assert_eq!(call.answer().await, "v2");
    assert!(agent.inbox().await.is_empty());
}

#[tokio::test]
async fn a_teammates_copy_names_who_answered() {
    let (phone, home) = paired_with(json!({"also": [{"chatId": TEAMMATE.id}]})).await;
    let agent = home.agent("alpha").await;
    let call = agent.ask("Deploy?", &["Go", "Stop"]).await;
    let mine = phone.card_where("my copy", |card| card.chat == OWNER.dm).await;
    let theirs = phone.card_where("the teammate's copy", |card| card.chat == TEAMMATE.dm).await;
    phone.tap_as(TEAMMATE, &theirs, "Stop").await;
    phone.tap(&mine, "Go").await;
    assert_eq!(call.answer().await, "Stop");
    for card in [mine, theirs] {
        phone.edited(&card, "Answered by Grace: Stop").await;
    }
}
