//! The machine itself fails. Each fault gives the right result or a clear error, and destroys nothing.

#[cfg(target_os = "linux")]
mod clock;
#[cfg(target_os = "linux")]
mod disk;
#[cfg(target_os = "linux")]
mod format_1;
mod network;
mod store;
mod upgrade;

use serde_json::{Value, json};

use crate::support::{Card, Home, Phone, Telegram};

/// A question that is open, with no front and no hub running.
struct LeftOpen {
    id: Value,
    card: Card,
}

impl LeftOpen {
    async fn ask(phone: &Telegram, home: &Home) -> Self {
        let agent = home.agent("alpha").await;
        let question = json!({"question": "Deploy?", "choices": ["Go"], "timeoutMs": 1});
        let id = agent.call("ask_human", question).await["questionId"].take();
        let card = phone.card("Deploy?").await;
        agent.leave().await;
        home.farhail(&["hub", "stop"]).succeeds().await;
        Self { id, card }
    }

    async fn assert_answerable(&self, phone: &Telegram, home: &Home) {
        let agent = home.agent("alpha").await;
        let call = agent.wait_for(&self.id).await;
        phone.tap(&self.card, "Go").await;
        assert_eq!(call.answer().await, "Go");
    }
}
