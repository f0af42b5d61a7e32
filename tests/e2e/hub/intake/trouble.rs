//! An event that cannot be stored, a chat that only an agent knows, and a rival that has gone.

use serde_json::json;

use crate::support::telegram::{GUEST, OWNER};
use crate::support::{DEADLINE, Home, Ntfy, Phone, Telegram, assert_has, paired};

#[tokio::test]
async fn an_event_that_always_fails_is_set_aside_and_reported() {
    let (phone, home) = paired::<Telegram>().await;
    let agent = home.agent("alpha").await;
    let call = agent.ask("Which tag?", &["v2"]).await;
    let card = phone.card("Which tag?").await;
    let store = rusqlite::Connection::open(home.path.join("store.sqlite")).unwrap();
    let trap = "CREATE TRIGGER trap BEFORE INSERT ON inbound_events WHEN new.reply LIKE '%cursed%'
        BEGIN SELECT raise(ABORT, 'this row never fits'); END";
    store.execute_batch(trap).unwrap();

    phone.say("a cursed line").await;
    phone.owner().send_photo(b"bytes", "a cursed photo");
    phone.tap(&card, "v2").await;
    assert_eq!(call.answer().await, "v2");
    for text in ["a cursed line", "a cursed photo"] {
        assert_has(phone.card(&format!("could not take in “{text}”")).await.text, "never fits");
    }
}

#[tokio::test]
async fn a_chat_that_only_an_agent_named_can_answer_after_a_restart() {
    let (phone, home) = paired::<Telegram>().await;
    let front = || {
        let front = home.farhail(&["mcp"]).in_session("one").env("TELEGRAM_BOT_TOKEN", Telegram::SECRET);
        front.env("TELEGRAM_CHAT_ID", GUEST.id).connect()
    };
    let agent = front().await;
    let asked =
        agent.call("ask_human", json!({"question": "Deploy?", "choices": ["Go"], "timeoutMs": 1})).await;
    let card = phone.card("Deploy?").await;
    assert_ne!(card.chat, OWNER.id.to_string());
    agent.leave().await;
    home.farhail(&["hub", "stop"]).succeeds().await;

    home.farhail(&["notify", "Back again"]).succeeds().await;
    phone.stranger().tap(&card, "Go");
    phone.edited(&card, "Answered by").await;
    assert_eq!(front().await.wait_for(&asked["questionId"]).await.answer().await, "Go");
}

#[tokio::test]
async fn plain_text_works_again_once_a_rival_poller_has_gone() {
    let (phone, home) = paired::<Telegram>().await;
    let agent = home.agent("alpha").await;
    let call = agent.ask("Which tag?", &[]).await;
    phone.card("Which tag?").await;
    phone.polled().await;
    phone.api("getUpdates", json!({"timeout": 1})).await;
    phone.card("Another program").await;

    let is_forgotten =
        async { while agent.call("read_inbox", json!({"waitMs": 500})).await.get("warning").is_some() {} };
    tokio::time::timeout(2 * DEADLINE, is_forgotten).await.expect("the rival is forgotten");
    phone.say("v2").await;
    assert_eq!(call.answer().await, "v2");
}

#[tokio::test]
async fn plain_text_works_again_once_another_farhail_has_withdrawn_its_card() {
    let (phone, home) = paired::<Ntfy>().await;
    let agent = home.agent("alpha").await;
    agent.inbox().await;
    let other = Home::with(&phone.settings());
    other.farhail(&["ask", "Can you read this?", "--timeout", "1s"]).exits(3).await;
    phone.card("Another program").await;
    phone.edited(&phone.card("Can you read this?").await, "Withdrawn").await;
    other.farhail(&["hub", "stop"]).succeeds().await;

    let call = agent.ask("Which tag?", &[]).await;
    phone.card("Which tag?").await;
    phone.say("v2").await;
    assert_eq!(call.answer().await, "v2");
}
