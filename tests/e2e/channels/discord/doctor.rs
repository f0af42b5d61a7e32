//! `farhail doctor` names each fault of a Discord account.

use super::{in_channel, with_setting};
use crate::support::discord::{BOT, CHANNEL};
use crate::support::{Discord, Home, Phone, assert_has, assert_lacks, paired};

async fn report(home: &Home, code: i32) -> String {
    let output = home.farhail(&["doctor"]).exits(code).await;
    assert_lacks(&output, "OnlyForTests");
    output.stdout
}

#[tokio::test]
async fn a_healthy_bot_passes_with_no_message() {
    for (phone, home) in [paired::<Discord>().await, in_channel().await] {
        assert_has(report(&home, 0).await, BOT.name);
        assert!(phone.cards().await.is_empty());
    }
}

#[tokio::test]
async fn a_wrong_token_or_channel_fails() {
    let phone = Discord::start().await;
    let token = Discord::SECRET.replace("Tests0", "Reset0");
    assert_has(report(&with_setting(phone.settings(), "botToken", token), 1).await, "Check discord.botToken");
    assert_has(
        report(&with_setting(phone.channel_settings(), "chatId", "12345"), 1).await,
        "Check discord.chatId",
    );
}

#[tokio::test]
async fn a_channel_in_which_nobody_may_answer_is_pointed_out() {
    let phone = Discord::start().await;
    let home = with_setting(phone.settings(), "chatId", CHANNEL);
    assert_has(report(&home, 1).await, "allowedUsers");
}

#[tokio::test]
async fn a_channel_without_the_privileged_intent_is_pointed_out() {
    let (phone, home) = in_channel().await;
    phone.allow_message_content(false);
    assert_has(report(&home, 0).await.to_lowercase(), "message content");
}

#[tokio::test]
async fn presses_that_go_to_a_web_server_fail() {
    let (phone, home) = paired::<Discord>().await;
    phone.set_interactions_endpoint("https://example.com/presses");
    assert_has(report(&home, 1).await, "Interactions Endpoint URL");
}
