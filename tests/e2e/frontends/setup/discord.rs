//! Pairing with the Discord fake.

use serde_json::json;

use super::{ENTER, OLD_SETTINGS, Wizard, home_with_old_settings, saved, settings_text, word_after};
use crate::support::discord::{BOT, CHANNEL, GUEST, OWNER};
use crate::support::{Discord, Home, Invocation, Phone, Process, assert_has, assert_lacks};

fn setup(home: &Home, phone: &Discord, flags: &[&str]) -> Invocation {
    home.farhail(&[&["setup", "discord", "--discord-api-url", &phone.api_url()], flags].concat())
}

fn with_token(home: &Home, phone: &Discord, flags: &[&str]) -> Invocation {
    setup(home, phone, &[&["--discord-bot-token", Discord::SECRET], flags].concat())
}

/// Waits for the code, and for the connection on which it will be heard.
async fn code(phone: &Discord, setup: &Process) -> String {
    let code = word_after(setup, "pair ").await;
    phone.connected().await;
    code
}

async fn assert_an_agent_is_answered(phone: &Discord, home: &Home, chat: &str) {
    let agent = home.agent("alpha").await;
    let call = agent.ask("Which tag?", &[]).await;
    let card = phone.card("Which tag?").await;
    phone.in_chat(OWNER, chat).reply(&card, "v2");
    assert_eq!(call.answer().await, "v2");
    assert!(agent.inbox().await.is_empty());
}

#[tokio::test]
async fn a_hidden_token_an_invite_and_a_direct_message_pair() {
    let (phone, home) = (Discord::start().await, Home::unconfigured());
    let mut wizard = Wizard::start(setup(&home, &phone, &[]));
    wizard.answer("◆  Bot token", &format!("{}{ENTER}", Discord::SECRET)).await;
    let code = code(&phone, &wizard.process).await;
    phone.in_chat(GUEST, GUEST.dm).say(&format!("pair {}", &code[1..]));
    phone.say(&format!("pair {code}")).await;
    let output = wizard.exits(0).await;
    assert_has(&output, &format!("https://discord.com/oauth2/authorize?client_id={}", BOT.id));
    assert_lacks(output, "OnlyForTests");
    home.assert_keeps_secret(Discord::SECRET);
    assert_eq!(phone.cards().await.len(), 1, "one confirmation");
    assert_an_agent_is_answered(&phone, &home, OWNER.dm).await;
}

#[tokio::test]
async fn pairing_in_a_channel_allows_the_sender_even_without_the_privileged_intent() {
    let (phone, home) = (Discord::start().await, Home::unconfigured());
    phone.allow_message_content(false);
    let setup = with_token(&home, &phone, &[]).spawn();
    let code = code(&phone, &setup).await;
    phone.in_chat(OWNER, CHANNEL).say(&format!("<@{}> pair {code}", BOT.id));
    setup.exits(0).await;
    assert_eq!(saved(&home)["discord"]["chatId"], CHANNEL);
    assert_eq!(saved(&home)["discord"]["allowedUsers"], json!([OWNER.id]));
    assert_an_agent_is_answered(&phone, &home, CHANNEL).await;
}

#[tokio::test]
async fn the_invite_asks_for_every_permission_that_is_used() {
    let (phone, home) = (Discord::start().await, Home::unconfigured());
    let setup = with_token(&home, &phone, &[]).spawn();
    let permissions: u64 = word_after(&setup, "permissions=").await.parse().unwrap();
    // View, send, attach, read history, create public threads, send in threads.
    for bit in [10, 11, 15, 16, 35, 38] {
        assert_ne!(permissions & 1 << bit, 0, "bit {bit}");
    }
    assert_eq!(permissions & 1 << 3, 0, "administrator");
}

#[tokio::test]
async fn a_chat_id_needs_no_pairing() {
    let (phone, home) = (Discord::start().await, Home::unconfigured());
    with_token(&home, &phone, &["--discord-chat-id", &format!("user:{}", OWNER.id)]).succeeds().await;
    assert_an_agent_is_answered(&phone, &home, OWNER.dm).await;
}

#[tokio::test]
async fn a_wrong_token_saves_nothing() {
    let (phone, home) = (Discord::start().await, home_with_old_settings());
    let token = Discord::SECRET.replace("Tests0", "Reset0");
    let output = setup(&home, &phone, &["--discord-bot-token", &token]).exits(1).await;
    assert_has(&output, "discord.botToken");
    assert_lacks(output, &token);
    assert_eq!(settings_text(&home), OLD_SETTINGS);
}
