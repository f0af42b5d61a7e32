//! Whoever is told "Paired" can answer.

use serde_json::{Value, json};

use super::page::Page;
use super::{saved, word_after};
use crate::support::{Discord, Home, Phone, Process, Slack, Telegram, assert_has, discord, slack, telegram};

/// Runs the wizard on a terminal, with the tokens that are in `settings`.
fn setup<P: Phone>(home: &Home, settings: &Value, more: &[&str]) -> Process {
    let mut words = vec!["setup".to_owned(), P::SERVICE.into(), "--yes".into()];
    for (key, flag) in [("botToken", "bot-token"), ("appToken", "app-token")] {
        let token = settings[P::SERVICE][key].as_str();
        words.extend(token.map(|token| format!("--{}-{flag}={token}", P::SERVICE)));
    }
    let words: Vec<_> = words.iter().map(String::as_str).chain(more.iter().copied()).collect();
    home.farhail(&words).spawn_on_terminal()
}

/// Settings with nothing but the service's address.
fn unpaired<P: Phone>(phone: &P) -> Home {
    Home::with(&json!({P::SERVICE: {"apiUrl": phone.settings()[P::SERVICE]["apiUrl"]}}))
}

fn confirm(home: &Home) -> Process {
    home.farhail(&["confirm", "Deploy?"]).spawn()
}

#[tokio::test]
async fn a_second_person_who_pairs_a_slack_channel_joins_the_first() {
    use slack::{CHANNEL, OWNER, TEAMMATE};
    let phone = Slack::start().await;
    let settings = phone.settings_with(json!({"chatId": CHANNEL, "allowedUsers": [OWNER.id]}));
    let home = Home::with(&settings);
    let setup = setup::<Slack>(&home, &settings, &[]);
    let code = word_after(&setup, "“pair ").await;
    phone.connected(1).await;
    phone.person(TEAMMATE, CHANNEL).say(&format!("pair {code}"));
    setup.exits(0).await;
    assert_eq!(saved(&home)["slack"]["allowedUsers"], json!([OWNER.id, TEAMMATE.id]));
    let confirm = confirm(&home);
    phone.tap_as(TEAMMATE, &phone.card("Deploy?").await, "Yes").await;
    confirm.exits(0).await;
}

#[tokio::test]
async fn a_second_person_who_pairs_a_discord_channel_joins_the_first() {
    use discord::{CHANNEL, OWNER, TEAMMATE};
    let phone = Discord::start().await;
    let mut settings = phone.channel_settings();
    settings["discord"]["allowedUsers"] = json!([OWNER.id]);
    let home = Home::with(&settings);
    let setup = setup::<Discord>(&home, &settings, &[]);
    let code = word_after(&setup, "“pair ").await;
    phone.connected().await;
    phone.in_chat(TEAMMATE, CHANNEL).say(&format!("pair {code}"));
    setup.exits(0).await;
    assert_eq!(saved(&home)["discord"]["allowedUsers"], json!([OWNER.id, TEAMMATE.id]));
}

#[tokio::test]
async fn a_typed_channel_in_which_no_one_may_answer_needs_the_code() {
    let phone = Slack::start().await;
    let home = unpaired(&phone);
    let setup = setup::<Slack>(&home, &phone.settings(), &["--slack-chat-id", slack::CHANNEL]);
    let code = word_after(&setup, "“pair ").await;
    phone.connected(1).await;
    phone.person(slack::OWNER, slack::CHANNEL).say(&format!("pair {code}"));
    setup.exits(0).await;
    assert_eq!(saved(&home)["slack"]["allowedUsers"], json!([slack::OWNER.id]));
}

#[tokio::test]
async fn the_page_does_not_save_a_channel_in_which_no_one_may_answer() {
    let phone = Discord::start().await;
    let home = unpaired(&phone);
    let page = Page::from_script(&home).await;
    let changes = json!({"discord.botToken": Discord::SECRET, "discord.chatId": discord::CHANNEL});
    assert_has(page.save(changes.clone()).refusal().await, "No one may answer");
    assert_has(&page.pair("discord", changes).succeeds().await["instructions"], "pair ");
}

#[tokio::test]
async fn a_member_who_pairs_a_telegram_group_can_answer_there() {
    for (user, allowed) in [(telegram::GUEST, json!(["1003"])), (telegram::ADMIN, Value::Null)] {
        let phone = Telegram::start().await;
        let home = unpaired(&phone);
        let setup = setup::<Telegram>(&home, &phone.settings(), &[]);
        phone.in_group(user).say(&format!("/start {}", word_after(&setup, "start=").await));
        setup.exits(0).await;
        assert_eq!(saved(&home)["telegram"]["allowedUsers"], allowed);
        let confirm = confirm(&home);
        phone.in_group(user).tap(&phone.card("Deploy?").await, "Yes");
        confirm.exits(0).await;
    }
}

#[tokio::test]
async fn a_discord_bot_whose_presses_go_elsewhere_is_not_paired() {
    let phone = Discord::start().await;
    phone.set_interactions_endpoint("https://example.com/presses");
    let home = unpaired(&phone);
    let chat = format!("--discord-chat-id=user:{}", discord::OWNER.id);
    assert_has(setup::<Discord>(&home, &phone.settings(), &[&chat]).exits(1).await, "Interactions Endpoint");
}
