//! What set-up says has happened is what has happened.

use serde_json::json;

use super::page::Page;
use super::{saved, settings_path, word_after};
use crate::support::telegram::{Fault, GROUP, OWNER};
use crate::support::{
    Access, Home, Invocation, Ntfy, NtfyOptions, Phone, Slack, Telegram, assert_has, assert_lacks,
};

const REVOKED: &str = "7000001:AARevoked-Revoked-Revoked_012345678";

fn setup(home: &Home, phone: &Telegram) -> Invocation {
    let setup = home.farhail(&["setup", "telegram", "--telegram-api-url", &phone.url()]);
    setup.env("TELEGRAM_BOT_TOKEN", Telegram::SECRET).env("TELEGRAM_CHAT_ID", OWNER.id)
}

#[tokio::test]
async fn a_greeting_that_fails_is_never_followed_by_paired() {
    let (phone, home) = (Telegram::start().await, Home::unconfigured());
    // Each run tries four times.
    phone.fail("sendMessage", 8, Fault::Status(502));
    for _ in 0..2 {
        assert_has(setup(&home, &phone).exits(1).await, "502");
    }
    assert!(!settings_path(&home).exists());
    // Anything that was left in the queue would go ahead of this.
    home.configure(phone.settings());
    home.farhail(&["notify", "Later"]).succeeds().await;
    phone.card("Later").await;
    assert_eq!(phone.cards().await.len(), 1);
}

#[tokio::test]
async fn a_greeting_outlasts_a_brief_failure_and_comes_from_farhail() {
    let (phone, home) = (Telegram::start().await, Home::with(&json!({})));
    phone.fail("sendMessage", 1, Fault::Status(502));
    let flags = ["setup", "telegram", "--telegram-api-url", &phone.url()];
    let setup = home.farhail(&flags).env("TELEGRAM_BOT_TOKEN", Telegram::SECRET).spawn();
    phone.say(&format!("/start {}", word_after(&setup, "start=").await)).await;
    setup.exits(0).await;
    assert_eq!(phone.card("Paired").await.heading(), "farhail");
    assert_eq!(saved(&home), phone.settings());
}

#[tokio::test]
async fn a_test_that_only_a_teammate_gets_is_no_success() {
    let phone = Telegram::start().await;
    let mut settings = phone.settings();
    settings["telegram"]["also"] = json!([{"chatId": GROUP}]);
    let home = Home::with(&settings);
    let page = Page::from_script(&home).await;
    phone.set_blocked(true);
    let verdict = page.test("telegram").await;
    assert_eq!(verdict["ok"], false, "{verdict}");
    assert_has(&verdict, "Not delivered to the main recipient");
    assert_has(&verdict, "Delivered to entry 1 of telegram.also");
}

#[tokio::test]
async fn a_new_token_replaces_a_revoked_one_while_the_hub_runs() {
    let phone = Telegram::start().await;
    let mut settings = phone.settings();
    settings["telegram"]["botToken"] = json!(REVOKED);
    let home = Home::with(&settings);
    home.farhail(&["notify", "Before"]).exits(1).await;
    setup(&home, &phone).succeeds().await;
    assert_eq!(saved(&home), phone.settings());
    home.farhail(&["notify", "After"]).succeeds().await;
}

#[tokio::test]
async fn a_new_ntfy_login_replaces_a_revoked_one_while_the_hub_runs() {
    let phone =
        Ntfy::with(NtfyOptions { access: Access::PrivateWithButtons, ..NtfyOptions::default() }).await;
    let mut settings = phone.settings();
    settings["ntfy"]["token"] = json!("tk_revokedrevokedrevokedrevoked0");
    let home = Home::with(&settings);
    home.farhail(&["notify", "Before"]).exits(1).await;
    let flags = ["setup", "ntfy", "--yes", "--ntfy-topic", Ntfy::TOPIC, "--ntfy-token", Ntfy::SECRET];
    home.farhail(&flags).spawn_on_terminal().exits(0).await;
    home.farhail(&["notify", "After"]).succeeds().await;
    phone.card("After").await;
}

#[tokio::test]
async fn adding_a_service_alarms_no_one() {
    let (phone, slack) = (Telegram::start().await, Slack::start().await);
    let mut section = slack.settings()["slack"].take();
    let mut settings = phone.settings();
    settings["slack"] = json!({"apiUrl": section["apiUrl"].take()});
    let home = Home::with(&settings);
    let changes = ["botToken", "appToken", "chatId"].map(|key| (format!("slack.{key}"), section[key].take()));
    Page::from_terminal(&home).await.save(changes.into_iter().collect()).succeeds().await;
    home.farhail(&["notify", "Later"]).succeeds().await;
    assert_has(&phone.cards().await[0].text, "Later");
    assert_lacks(slack.card("Later").await.text, "set-up");
}
