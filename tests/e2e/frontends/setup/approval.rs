//! Once a phone is paired, an agent changes who can answer only with that phone's approval.

use serde_json::json;

use super::page::{self, Page};
use super::{saved, settings_text, word_after};
use crate::support::slack::APP_TOKEN;
use crate::support::telegram::{GROUP, GUEST, OWNER};
use crate::support::{
    Card, Home, Invocation, Ntfy, Phone, Slack, Telegram, assert_has, assert_lacks, paired,
};

const REQUEST: &str = "Change who can answer";

async fn request(phone: &impl Phone, index: usize) -> Card {
    phone.nth_card(index, REQUEST).await
}

fn mcp(home: &Home) -> Invocation {
    home.farhail(&["mcp", "--enable-setup-web"])
}

#[tokio::test]
async fn a_chat_that_an_agent_pairs_counts_only_once_it_is_allowed() {
    let (phone, home) = paired::<Telegram>().await;
    let before = settings_text(&home);
    let pages = [Page::from_tool(mcp(&home)).await, Page::from_script(&home).await];
    for (index, page) in pages.iter().enumerate() {
        phone.stranger().say(&page.telegram_code(json!({})).await);
        let pairing = page.paired();
        let card = request(&phone, index).await;
        assert_eq!(card.chat, OWNER.id.to_string());
        for phrase in ["Telegram", GUEST.name, &format!("becomes {} (was {})", GUEST.id, OWNER.id)] {
            assert_has(&card.text, phrase);
        }
        phone.stranger().say(&format!("#{} yes", card.code()));
        phone.tap(&card, "Deny").await;
        assert_has(pairing.refusal().await, "denied");
        assert_eq!(settings_text(&home), before);
    }
    assert!(phone.cards().await.iter().all(|card| card.chat == OWNER.id.to_string()));

    phone.stranger().say(&pages[0].telegram_code(json!({})).await);
    let pairing = pages[0].paired();
    phone.tap(&request(&phone, 2).await, "Allow").await;
    pairing.succeeds().await;
    assert_eq!(saved(&home)["telegram"]["chatId"], GUEST.id.to_string());
}

#[tokio::test]
async fn typed_chats_added_services_and_removals_each_wait_for_approval() {
    let (phone, slack) = (Telegram::start().await, Slack::start().await);
    let mut settings = phone.settings();
    settings["slack"] = json!({"apiUrl": slack.settings()["slack"]["apiUrl"]});
    let home = Home::with(&settings);
    let page = Page::from_tool(mcp(&home)).await;
    let chat = &slack.settings()["slack"]["chatId"];
    let in_slack =
        json!({"slack.botToken": Slack::SECRET, "slack.appToken": APP_TOKEN, "slack.chatId": chat});
    let attempts = [
        ("save", json!({"changes": {"telegram.chatId": GROUP.to_string()}}), "becomes -4001"),
        ("save", json!({"changes": in_slack}), "Slack is added"),
        ("save", json!({"changes": {"telegram.botToken": null}}), "Telegram is removed"),
        ("remove", json!({"service": "telegram"}), "Telegram is removed"),
    ];
    for (index, (path, body, phrase)) in attempts.into_iter().enumerate() {
        let call = page.start(path, body);
        let card = request(&phone, index).await;
        assert_has(&card.text, phrase);
        assert_lacks(&card.text, Slack::SECRET);
        phone.tap(&card, "Deny").await;
        call.refusal().await;
        assert_eq!(saved(&home), settings);
    }
    page.save(json!({"tts.provider": "system"})).succeeds().await;
    assert_eq!(phone.cards_with(REQUEST).await.len(), 4, "speech needs no approval");
}

#[tokio::test]
async fn the_card_names_old_recipients_that_a_token_would_bring_back() {
    let (phone, telegram) = (Slack::start().await, Telegram::start().await);
    let mut settings = phone.settings();
    settings["telegram"] = json!({"apiUrl": telegram.url(), "chatId": GROUP, "allowedUsers": [GUEST.id]});
    let home = Home::with(&settings);
    let page = Page::from_script(&home).await;
    let saving = page.save(json!({"telegram.botToken": Telegram::SECRET}));
    let card = request(&phone, 0).await;
    for phrase in ["Telegram is added", "Chat id is -4001", "Who may answer is 1003"] {
        assert_has(&card.text, phrase);
    }
    phone.tap(&card, "Allow").await;
    saving.succeeds().await;
}

#[tokio::test]
async fn a_new_topic_is_not_listened_to_before_it_is_allowed() {
    let (phone, ntfy) = (Telegram::start().await, Ntfy::start().await);
    let mut settings = phone.settings();
    settings["ntfy"] = json!({"serverUrl": ntfy.url()});
    let home = Home::with(&settings);
    let page = Page::from_script(&home).await;
    let topic = page.ntfy_topic().await;
    ntfy.subscribe(&topic).await;
    let pairing = page.paired();
    let card = request(&phone, 0).await;
    assert_has(&card.text, "ntfy is added");
    assert_lacks(&card.text, &topic);
    assert_lacks(home.farhail(&["hub", "status", "--json"]).succeeds().await, r#""channel": "ntfy""#);
    phone.tap(&card, "Allow").await;
    ntfy.tap(&ntfy.card("reach you").await, "Pair").await;
    pairing.succeeds().await;
    assert_eq!(saved(&home)["ntfy"]["topic"], topic);
}

#[tokio::test]
async fn the_wizard_without_a_terminal_asks_the_saved_phone_and_not_one_that_it_names() {
    let (phone, home) = paired::<Telegram>().await;
    let (ntfy, before) = (Ntfy::start().await, settings_text(&home));
    let commands = [
        home.farhail(&["setup", "ntfy", "--no-test"])
            .env("NTFY_SERVER_URL", ntfy.url())
            .env("NTFY_TOPIC", Ntfy::TOPIC),
        home.farhail(&["setup", "telegram"])
            .env("TELEGRAM_BOT_TOKEN", Telegram::SECRET)
            .env("TELEGRAM_CHAT_ID", GROUP),
        home.farhail(&["setup", "telegram", "--remove"]),
    ];
    for (index, command) in commands.into_iter().enumerate() {
        let setup = command.spawn();
        let card = request(&phone, index).await;
        assert_eq!(card.chat, OWNER.id.to_string());
        phone.tap(&card, "Deny").await;
        assert_has(setup.exits(1).await, "denied");
        assert_eq!(settings_text(&home), before);
    }
    assert_eq!(ntfy.cards().await, []);
}

#[tokio::test]
async fn a_new_answerer_is_named_and_silence_allows_nothing() {
    let phone = Telegram::start().await;
    let mut settings = phone.group_settings();
    settings["telegram"]["allowedUsers"] = json!([OWNER.id]);
    let home = Home::with(&settings);
    let flags = ["setup", "telegram", "--telegram-bot-token", Telegram::SECRET, "--timeout", "4s"];
    let setup = home.farhail(&flags).spawn();
    phone.in_group(GUEST).say(&format!("/start {}", word_after(&setup, "start=").await));
    let card = request(&phone, 0).await;
    assert_has(&card.text, &format!("Who may answer becomes {}, {}", OWNER.id, GUEST.id));
    phone.in_group(GUEST).tap(&card, "Allow");
    assert_has(setup.exits(1).await, "terminal");
    assert_eq!(saved(&home), settings);
}

#[tokio::test]
async fn a_phone_that_only_the_agents_variables_name_is_asked_too() {
    let (phone, ntfy) = (Telegram::start().await, Ntfy::start().await);
    let home = Home::with(&json!({"telegram": {"apiUrl": phone.url()}, "ntfy": {"serverUrl": ntfy.url()}}));
    let mcp = mcp(&home).env("TELEGRAM_BOT_TOKEN", Telegram::SECRET).env("TELEGRAM_CHAT_ID", OWNER.id);
    let page = Page::from_tool(mcp).await;
    let saving = page.save(json!({"ntfy.topic": Ntfy::TOPIC}));
    phone.tap(&request(&phone, 0).await, "Deny").await;
    saving.refusal().await;
}

#[tokio::test]
async fn a_pairing_that_began_before_the_first_phone_needs_its_approval() {
    let phone = Telegram::start().await;
    let home = Home::with(&json!({"telegram": {"apiUrl": phone.url()}}));
    let page = Page::from_script(&home).await;
    let code = page.telegram_code(json!({"telegram.botToken": Telegram::SECRET})).await;
    home.configure(phone.settings());
    phone.stranger().say(&code);
    let pairing = page.paired();
    phone.tap(&request(&phone, 0).await, "Deny").await;
    pairing.refusal().await;
    assert_eq!(saved(&home), phone.settings());
}

#[tokio::test]
async fn a_paired_phone_that_cannot_be_reached_leaves_only_the_terminal() {
    let (phone, home) = paired::<Telegram>().await;
    phone.set_blocked(true);
    let changes = json!({"telegram.chatId": GROUP.to_string()});
    assert_has(Page::from_script(&home).await.save(changes.clone()).refusal().await, "terminal");
    assert_eq!(saved(&home), phone.settings());
    Page::from_terminal(&home).await.save(changes).succeeds().await;
    assert_eq!(saved(&home), phone.group_settings());
}

#[tokio::test]
async fn no_saved_credential_goes_to_a_server_that_an_agent_names() {
    let (phone, elsewhere) = (Telegram::start().await, Telegram::start().await);
    let (ntfy, other_ntfy) = (Ntfy::start().await, Ntfy::start().await);
    let mut settings = phone.settings();
    settings["ntfy"] = ntfy.settings()["ntfy"].take();
    let home = Home::with(&settings);
    let command = page::command(&home).env("TELEGRAM_API_URL", elsewhere.url());
    let page = Page::served_by(command.env("NTFY_SERVER_URL", other_ntfy.url()).spawn()).await;
    assert_has(page.pair("telegram", json!({})).refusal().await, "Bot token");
    page.save(json!({"telegram.chatId": GROUP.to_string()})).refusal().await;
    for service in ["telegram", "ntfy"] {
        assert_eq!(page.test(service).await["ok"], false);
    }
    assert_eq!(elsewhere.methods_called(), [""; 0]);
    assert_eq!(other_ntfy.cards().await, []);

    let saving = page.save(json!({"telegram.botToken": Telegram::SECRET}));
    let card = request(&phone, 0).await;
    assert_has(&card.text, &format!("Server becomes {}", elsewhere.url()));
    phone.tap(&card, "Deny").await;
    saving.refusal().await;
    assert_eq!(saved(&home), settings);
}

#[tokio::test]
async fn an_agent_cannot_pair_with_a_token_of_its_own_beside_a_saved_one() {
    let (_phone, home) = paired::<Slack>().await;
    let page = Page::from_script(&home).await;
    assert_has(page.pair("slack", json!({"slack.botToken": Slack::SECRET})).refusal().await, "all of");
}
