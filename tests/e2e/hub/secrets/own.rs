//! farhail's own credentials, in an agent's text.

use serde_json::json;

use crate::support::{Home, Ntfy, Phone, Proxy, Telegram, assert_has, assert_lacks};

/// A home with both services, whose Telegram chat must not learn how to answer on ntfy.
async fn with_topics(main: &str, further: &str) -> (Telegram, Ntfy, Home) {
    let (phone, server) = (Telegram::start().await, Ntfy::start().await);
    let mut settings = phone.settings();
    settings["ntfy"] = json!({"serverUrl": server.url(), "topic": main, "also": [{"topic": further}]});
    let home = Home::with(&settings);
    (phone, server, home)
}

#[tokio::test]
async fn each_ntfy_topic_is_masked() {
    let topics = [Ntfy::TOPIC, "bakery-night-shift"];
    let (phone, _server, home) = with_topics(topics[0], topics[1]).await;
    let text = format!("Found {} and https://ntfy.example/{} there", topics[0], topics[1]);
    home.farhail(&["notify", &text]).succeeds().await;
    assert_has(
        phone.card("Found").await.text,
        "Found farh…[20-chars] and https://ntfy.example/bake…[18-chars] there",
    );
}

#[tokio::test]
async fn a_topic_that_is_an_ordinary_word_is_masked_only_as_a_topic() {
    let (phone, _server, home) = with_topics("production", "deploy-prod").await;
    let _confirm = home.farhail(&["confirm", "Run `ssh deploy-prod reboot` in production?"]).spawn();
    phone.card("Run ssh deploy-prod reboot in production?").await;
    home.farhail(&["notify", "Listening on ntfy.sh/production"]).succeeds().await;
    assert_lacks(phone.card("Listening").await.text, "production");
}

#[tokio::test]
async fn the_proxys_password_speech_keys_and_tokens_are_masked() {
    let (phone, proxy) = (Telegram::start().await, Proxy::http().await);
    let mut settings = phone.settings();
    settings["network"] = json!({"proxy": proxy.url.replace("://", "://ada:made%40Up%2F12x@")});
    settings["keys"] = json!({"fal": {"apiKey": "speak0speak0speak0"}});
    let home = Home::with(&settings);
    let token = home.farhail(&["token", "add", "ci"]).succeeds().await.stdout;
    let secrets = ["made@Up/12x", "made%40Up%2F12x", "speak0speak0speak0", token.trim()];
    home.farhail(&["notify", &format!("Found {} there", secrets.join(" and "))]).succeeds().await;
    let card = phone.card("there").await;
    secrets.iter().for_each(|secret| assert_lacks(&card.text, secret));
}
