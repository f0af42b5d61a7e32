//! `--tools simple-notify`, apart from speech.

mod formatting;
mod reading;
mod sending;
mod server;
mod settings;

use serde_json::{Value, json};

use super::front;
use crate::support::{Agent, Card, Home, Phone, Telegram, paired};

const SET: &str = "simple-notify";

async fn connected() -> (Telegram, Home, Agent) {
    let (phone, home) = paired::<Telegram>().await;
    let agent = front(&home, SET, &[]).connect().await;
    (phone, home, agent)
}

async fn status(agent: &Agent) -> Value {
    agent.call("simple_notify_status", json!({})).await
}

/// Sends a message that should be accepted, and returns the newest card.
async fn send(phone: &Telegram, agent: &Agent, arguments: Value) -> Card {
    let before = phone.cards().await.len();
    assert_eq!(agent.call("telegram_notify", arguments).await["accepted"], true);
    phone.cards().await.split_off(before).pop().expect("a new card")
}

async fn chat_reached(phone: &Telegram, agent: &Agent) -> i64 {
    send(phone, agent, json!({"text": "Where?"})).await.chat.parse().unwrap()
}
