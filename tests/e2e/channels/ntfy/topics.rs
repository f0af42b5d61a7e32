//! A topic's name is a password, and may be as long as the server allows.

use serde_json::json;

use crate::support::{Home, Ntfy, Phone, Telegram, assert_has, assert_lacks};

#[tokio::test]
async fn the_topic_is_masked_on_every_channel() {
    let (ntfy, telegram) = (Ntfy::start().await, Telegram::start().await);
    let mut settings = telegram.settings();
    settings["ntfy"] = ntfy.settings()["ntfy"].take();
    let home = Home::with(&settings);
    home.agent("alpha").await.notify(&format!("Found {} in the notes", Ntfy::TOPIC)).await;
    assert_lacks(telegram.card("in the notes").await.text, Ntfy::TOPIC);
}

#[tokio::test]
async fn a_topic_that_is_a_plain_word_hides_nothing() {
    let phone = Ntfy::start().await;
    phone.subscribe("production").await;
    let home = Home::with(&json!({"ntfy": {"serverUrl": phone.url(), "topic": "production"}}));
    home.agent("alpha").await.notify("Pushed to production").await;
    assert_has(phone.card("Pushed").await.text, "to production");
}

#[tokio::test]
async fn a_server_address_without_a_topic_is_no_fault() {
    let telegram = Telegram::start().await;
    let mut settings = telegram.settings();
    settings["ntfy"] = json!({"serverUrl": "http://127.0.0.1:9"});
    let home = Home::with(&settings);
    assert_lacks(home.farhail(&["notify", "Hello"]).succeeds().await, "ntfy");
}

#[tokio::test]
async fn the_longest_topics_have_buttons() {
    let phone = Ntfy::start().await;
    for length in [58, 59, 64] {
        let topic = format!("{:x<length$}", "long-");
        phone.subscribe(&topic).await;
        let home = Home::with(&json!({"ntfy": {"serverUrl": phone.url(), "topic": topic}}));
        let agent = home.agent("alpha").await;
        let question = format!("Deploy with {length}?");
        let call = agent.ask(&question, &["Go"]).await;
        phone.tap(&phone.card(&question).await, "Go").await;
        assert_eq!(call.answer().await, "Go");
    }
}
