//! Removing or replacing a service.

use serde_json::json;

use super::page::Page;
use super::saved;
use crate::support::telegram::{GROUP, OWNER};
use crate::support::{Card, Discord, Home, Ntfy, Phone, Slack, Telegram, assert_has, assert_lacks};

async fn leaves_only_the_address<P: Phone>() {
    let phone = P::start().await;
    let mut settings = phone.settings();
    settings[P::SERVICE]["after"] = json!("1m");
    settings[P::SERVICE]["also"] = json!([{"after": "5m"}]);
    let home = Home::with(&settings);
    home.farhail(&["setup", P::SERVICE, "--remove"]).spawn_on_terminal().exits(0).await;
    assert_eq!(saved(&home), json!({P::SERVICE: {P::URL_SETTING: settings[P::SERVICE][P::URL_SETTING]}}));
    home.farhail(&["doctor"]).succeeds().await;
}

#[tokio::test]
async fn one_command_removes_a_service_and_doctor_passes() {
    leaves_only_the_address::<Telegram>().await;
    leaves_only_the_address::<Slack>().await;
    leaves_only_the_address::<Discord>().await;
    leaves_only_the_address::<Ntfy>().await;
}

#[tokio::test]
async fn clearing_a_token_on_the_page_leaves_no_half_of_the_service() {
    let (phone, slack) = (Telegram::start().await, Slack::start().await);
    let mut settings = phone.settings();
    settings["slack"] = slack.settings()["slack"].take();
    let home = Home::with(&settings);
    let page = Page::from_terminal(&home).await;
    assert_has(page.save(json!({"slack.chatId": ""})).refusal().await, "needs a chat");
    page.save(json!({"slack.appToken": null})).succeeds().await;
    assert_eq!(saved(&home)["slack"], json!({"apiUrl": settings["slack"]["apiUrl"]}));
    assert_lacks(home.farhail(&["notify", "Hello"]).succeeds().await, "warning");
}

#[tokio::test]
async fn doctor_names_the_command_that_clears_half_a_service_and_it_needs_no_approval() {
    let phone = Telegram::start().await;
    let mut settings = phone.settings();
    settings["discord"] = json!({"chatId": "1", "allowedUsers": ["2"]});
    let home = Home::with(&settings);
    assert_has(home.farhail(&["doctor"]).exits(1).await, "farhail setup discord --remove");
    home.farhail(&["setup", "discord", "--remove"]).succeeds().await;
    assert_eq!(saved(&home), phone.settings());
}

#[tokio::test]
async fn a_chat_that_the_page_replaces_or_removes_decides_nothing_more() {
    for is_removed in [false, true] {
        let (old, other) = (Telegram::start().await, Slack::start().await);
        let mut settings = old.settings();
        settings["slack"] = other.settings()["slack"].take();
        settings["remindAfter"] = json!("4s");
        let home = Home::with(&settings);
        let page = Page::from_terminal(&home).await;
        let confirm = home.farhail(&["confirm", "Deploy?"]).spawn();
        let card = old.card("Deploy?").await;
        let change = match is_removed {
            true => json!({"telegram.botToken": null}),
            false => json!({"telegram.chatId": GROUP.to_string()}),
        };
        page.save(change).succeeds().await;
        let in_old_chat = async || {
            let cards = old.cards_with("Deploy?").await;
            cards.iter().filter(|card| card.chat == OWNER.id.to_string()).count()
        };
        let shown = in_old_chat().await;
        old.tap(&card, "Yes").await;
        if !is_removed {
            let is_moved = |it: &Card| it.chat == GROUP.to_string() && !it.buttons.is_empty();
            assert_has(old.card_where("the approval in the new chat", is_moved).await.text, "Deploy?");
        }
        let reminder = other.nth_card(1, "Deploy?").await;
        other.tap(&reminder, "No").await;
        confirm.exits(4).await;
        assert_eq!(in_old_chat().await, shown, "the old chat was reminded");
    }
}

#[tokio::test]
async fn a_topic_that_the_page_paired_and_tested_a_moment_ago_can_be_removed_too() {
    let (other, ntfy) = (Telegram::start().await, Ntfy::start().await);
    let mut settings = other.settings();
    settings["ntfy"] = json!({"serverUrl": ntfy.url()});
    let home = Home::with(&settings);
    let page = Page::from_terminal(&home).await;
    ntfy.subscribe(&page.ntfy_topic().await).await;
    let pairing = page.paired();
    ntfy.tap(&ntfy.card("reach you").await, "Pair").await;
    pairing.succeeds().await;
    let confirm = home.farhail(&["confirm", "Deploy?"]).spawn();
    let card = ntfy.card("Deploy?").await;
    assert_eq!(page.test("ntfy").await["ok"], true);
    page.start("remove", json!({"service": "ntfy"})).succeeds().await;
    ntfy.tap(&card, "Yes").await;
    ntfy.card_where("the card without its buttons", |now| now.is(&card) && now.buttons.is_empty()).await;
    other.tap(&other.card("Deploy?").await, "No").await;
    confirm.exits(4).await;
}
