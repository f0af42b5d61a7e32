//! Refusals and failures of the REST API.

use serde_json::json;

use super::{EDIT, SEND, with_setting};
use crate::support::discord::Fault;
use crate::support::{Discord, Phone, assert_has, assert_lacks, paired};

#[tokio::test]
async fn a_fractional_wait_is_obeyed() {
    let (phone, home) = paired::<Discord>().await;
    phone.fail(SEND, 1, Fault::RateLimited(1.6));
    phone.fail(EDIT, 2, Fault::RateLimited(0.4));
    let agent = home.agent("alpha").await;
    agent.ask("Deploy?", &["Go"]).await;
    let card = phone.card("Deploy?").await;
    phone.tap(&card, "Go").await;
    phone.edited(&card, "Answered by").await;
}

/// The fake fails the test if a request comes too soon.
#[tokio::test]
async fn a_wait_that_only_a_header_names_is_obeyed() {
    let (phone, home) = paired::<Discord>().await;
    phone.fail(SEND, 1, Fault::Banned(2));
    phone.fail("GET gateway/bot", 1, Fault::Banned(2));
    let agent = home.agent("alpha").await;
    agent.start("notify_human", json!({"message": "Built"})).await;
    phone.card("Built").await;
    phone.connected().await;
}

#[tokio::test]
async fn a_send_whose_response_is_lost_shows_once() {
    let (phone, home) = paired::<Discord>().await;
    phone.fail(SEND, 1, Fault::LostResponse);
    let agent = home.agent("alpha").await;
    let call = agent.ask("Deploy?", &["Go"]).await;
    phone.called(SEND, 2).await;
    let card = phone.card("Deploy?").await;
    phone.tap(&card, "Go").await;
    assert_eq!(call.answer().await, "Go");
    phone.edited(&card, "Answered by").await;
    assert_eq!(phone.cards().await.len(), 1);
}

#[tokio::test]
async fn the_same_text_twice_is_two_messages() {
    let (phone, home) = paired::<Discord>().await;
    let agent = home.agent("alpha").await;
    agent.notify("Done").await;
    agent.notify("Done").await;
    assert_eq!(phone.cards().await.len(), 2);
}

#[tokio::test]
async fn a_refusal_names_its_fix() {
    for (code, fix) in [(50007, "direct messages"), (50278, "server"), (50001, "channel"), (50013, "invite")]
    {
        let (phone, home) = paired::<Discord>().await;
        phone.fail(SEND, 1, Fault::Forbidden(code));
        let refusal = home.agent("alpha").await.refused("notify_human", json!({"message": "Hello"})).await;
        assert_has(refusal.to_lowercase(), fix);
    }
}

#[tokio::test]
async fn a_token_that_was_reset_is_named_but_not_shown() {
    let phone = Discord::start().await;
    let token = Discord::SECRET.replace("Tests0", "Reset0");
    let home = with_setting(phone.settings(), "botToken", token.as_str());
    let refusal = home.agent("alpha").await.refused("notify_human", json!({"message": "Hello"})).await;
    assert_has(&refusal, "discord.botToken");
    assert_lacks(&refusal, &token);
    home.assert_keeps_secret(&token);
}

#[tokio::test]
async fn progress_goes_on_after_its_message_is_deleted() {
    let (phone, home) = paired::<Discord>().await;
    let agent = home.agent("alpha").await;
    agent.call("notify_human", json!({"message": "Step 1", "key": "build"})).await;
    phone.delete_message(&phone.card("Step 1").await);
    agent.call("notify_human", json!({"message": "Step 2", "key": "build"})).await;
    phone.card("Step 2").await;
}

#[tokio::test]
async fn a_repeat_that_has_changed_since_the_lost_response_is_edited_in() {
    let (phone, home) = paired::<Discord>().await;
    phone.fail(SEND, 1, Fault::LostResponse);
    phone.fail(SEND, 1, Fault::RateLimited(2.0));
    let agent = home.agent("alpha").await;
    let call = agent.ask("Deploy?", &["Go"]).await;
    let card = phone.card("Deploy?").await;
    phone.tap(&card, "Go").await;
    assert_eq!(call.answer().await, "Go");
    phone.edited(&card, "Answered by").await;
    assert_eq!(phone.cards().await.len(), 1);
}
