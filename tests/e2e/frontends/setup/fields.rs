//! What the set-up page makes of its fields.

use serde_json::json;

use super::page::Page;
use super::saved;
use crate::support::{Discord, Home, Ntfy, Phone, Slack, Telegram, assert_has, paired};

async fn keeps_what_works<P: Phone>(key: &str, value: &str) {
    let (phone, home) = paired::<P>().await;
    let page = Page::from_terminal(&home).await;
    assert_has(page.save(json!({key: value})).refusal().await, "Nothing was saved");
    assert_eq!(saved(&home), phone.settings());
}

#[tokio::test]
async fn a_token_or_chat_that_the_service_refuses_is_not_saved() {
    keeps_what_works::<Telegram>("telegram.botToken", "7000001:AAMistyped-Mistyped-Mistyped_012345").await;
    keeps_what_works::<Telegram>("telegram.botToken", &format!("1:x/../bot{}", Telegram::SECRET)).await;
    keeps_what_works::<Telegram>("telegram.chatId", "999").await;
    keeps_what_works::<Slack>("slack.appToken", "xapp-1-A0FARHAIL-3003-mistyped").await;
    keeps_what_works::<Discord>("discord.botToken", &Discord::SECRET.replace("Tests0", "Typos0")).await;
}

#[tokio::test]
async fn a_token_that_is_saved_without_a_chat_is_not_passed_off_as_working() {
    let phone = Telegram::start().await;
    let home = Home::with(&json!({"telegram": {"apiUrl": phone.url()}}));
    let page = Page::from_script(&home).await;
    let reply = page.save(json!({"telegram.botToken": Telegram::SECRET})).succeeds().await;
    assert_has(&reply["warnings"], "telegram.chatId is missing");
}

#[tokio::test]
async fn a_blank_secret_changes_nothing() {
    let (phone, home) = paired::<Ntfy>().await;
    let mut settings = phone.settings();
    settings["keys"] = json!({"fal": {"apiKey": "only-for-tests"}});
    home.configure(&settings);
    let page = Page::from_terminal(&home).await;
    page.save(json!({"keys.fal.apiKey": " ", "ntfy.topic": "\t", "ntfy.token": ""})).succeeds().await;
    assert_eq!(saved(&home), settings);
}

#[tokio::test]
async fn a_list_has_an_entry_for_each_line_and_an_error_names_the_provider() {
    let home = Home::unconfigured();
    let page = Page::from_script(&home).await;
    let tones = "tts.params.falMinimax.pronunciationToneList";
    page.save(json!({tones: "1,000/one thousand\r\n\nSQL/sequel"})).succeeds().await;
    let list = &saved(&home)["tts"]["params"]["falMinimax"]["pronunciationToneList"];
    assert_eq!(*list, json!(["1,000/one thousand", "SQL/sequel"]));
    let refusal = page.save(json!({"tts.params.falMinimax.speed": "brisk"})).refusal().await;
    assert_has(refusal, "Speed (fal-minimax) must be a number");
}
