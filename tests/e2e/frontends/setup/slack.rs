//! Pairing with the Slack fake.

use serde_json::json;

use super::{ENTER, OLD_SETTINGS, Wizard, home_with_old_settings, saved, settings_text, word_after};
use crate::support::slack::{APP_TOKEN, BOT, CHANNEL, GUEST, OWNER};
use crate::support::{Home, Invocation, Phone, Process, Slack, assert_has, assert_lacks};

const TOKENS: [&str; 4] = ["--slack-bot-token", Slack::SECRET, "--slack-app-token", APP_TOKEN];

fn setup(home: &Home, phone: &Slack, flags: &[&str]) -> Invocation {
    home.farhail(&[&["setup", "slack", "--slack-api-url", &(phone.url() + "/api")], flags].concat())
}

/// The message that pairs, once there is a socket for it to arrive on.
async fn pairing_message(phone: &Slack, setup: &Process) -> String {
    let code = word_after(setup, "“pair ").await;
    phone.connected(1).await;
    format!("pair {code}")
}

#[tokio::test]
async fn hidden_tokens_and_a_code_pair_a_direct_conversation() {
    let (phone, home) = (Slack::start().await, Home::unconfigured());
    let mut wizard = Wizard::start(setup(&home, &phone, &[]));
    wizard.shows("socket_mode_enabled").await;
    wizard.answer("◆  Bot token", &format!("{}{ENTER}", Slack::SECRET)).await;
    wizard.answer("◆  App-level token", &format!("{APP_TOKEN}{ENTER}")).await;
    let message = pairing_message(&phone, &wizard.process).await;
    phone.person(GUEST, GUEST.dm).say("pair wrong");
    phone.say(&message).await;
    assert_lacks(wizard.exits(0).await.to_string().to_lowercase(), "onlyfortests");
    assert_eq!(saved(&home), phone.settings());
    assert_eq!(phone.cards().await.len(), 1, "one confirmation");

    let agent = home.agent("alpha").await;
    let call = agent.ask("Deploy?", &["Go"]).await;
    phone.tap(&phone.card("Deploy?").await, "Go").await;
    assert_eq!(call.answer().await, "Go");
    assert!(agent.inbox().await.is_empty());
}

#[tokio::test]
async fn the_manifest_can_be_pasted_as_the_terminal_shows_it() {
    let (phone, home) = (Slack::start().await, Home::unconfigured());
    let mut wizard = Wizard::start(setup(&home, &phone, &[]));
    wizard.shows("◆  Bot token").await;
    let shown = wizard.process.stderr.text();
    let manifest = &shown[shown.find('{').unwrap()..=shown.rfind('}').unwrap()];
    let manifest: serde_json::Value = serde_json::from_str(manifest).unwrap();
    assert_eq!(manifest["settings"]["socket_mode_enabled"], true);
}

#[tokio::test]
async fn in_a_channel_whoever_sends_the_code_is_allowed() {
    let (phone, home) = (Slack::start().await, Home::unconfigured());
    let setup = setup(&home, &phone, &TOKENS).spawn();
    let message = pairing_message(&phone, &setup).await;
    phone.person(OWNER, CHANNEL).send(json!({"text": format!("<@{}> {message}", BOT.id)}));
    phone.person(GUEST, CHANNEL).say(&message);
    setup.exits(0).await;
    assert_eq!(saved(&home), phone.settings_with(json!({"chatId": CHANNEL, "allowedUsers": [OWNER.id]})));
}

#[tokio::test]
async fn a_given_chat_needs_no_code() {
    let (phone, home) = (Slack::start().await, Home::unconfigured());
    setup(&home, &phone, &[&TOKENS[..], &["--slack-chat-id", OWNER.id]].concat()).succeeds().await;
    let agent = home.agent("alpha").await;
    agent.notify("Hello").await;
    assert_eq!(phone.card("Hello").await.chat, OWNER.dm);
}

#[tokio::test]
async fn a_wrong_app_token_saves_nothing() {
    let (phone, home) = (Slack::start().await, home_with_old_settings());
    let flags = [&TOKENS[..3], &["xapp-1-A0FARHAIL-3003-revoked"]].concat();
    let output = setup(&home, &phone, &flags).spawn().finish().await;
    assert_ne!(output.code, 0);
    assert_has(output.stderr, "slack.appToken");
    assert_eq!(settings_text(&home), OLD_SETTINGS);
}

#[tokio::test]
async fn doctor_finds_a_channel_in_which_no_one_may_answer() {
    let phone = Slack::start().await;
    let mut settings = phone.settings();
    settings["slack"]["chatId"] = json!(CHANNEL);
    settings["slack"]["allowedUsers"] = json!(["@ada"]);
    assert_has(Home::with(&settings).farhail(&["doctor"]).exits(1).await, "slack.allowedUsers");
}
