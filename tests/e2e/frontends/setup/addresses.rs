//! What was tested is what is saved, and nothing is tested with settings that are broken.

use serde_json::json;

use super::page::{self, Page};
use super::{saved, settings_text};
use crate::support::{Home, Ntfy, Phone, Telegram, assert_has, assert_lacks, paired};

#[tokio::test]
async fn a_topic_is_saved_with_the_server_that_a_variable_names() {
    let (phone, home) = (Ntfy::start().await, Home::unconfigured());
    let page = Page::served_by(page::command(&home).env("NTFY_SERVER_URL", phone.url()).spawn()).await;
    let topic = page.ntfy_topic().await;
    phone.subscribe(&topic).await;
    let pairing = page.paired();
    phone.tap(&phone.card("reach you").await, "Pair").await;
    pairing.succeeds().await;
    assert_eq!(saved(&home)["ntfy"], json!({"serverUrl": phone.url(), "topic": topic}));
}

#[tokio::test]
async fn a_token_or_a_key_is_saved_with_the_server_that_a_flag_or_variable_names() {
    let (phone, home) = (Telegram::start().await, Home::unconfigured());
    let speech = format!("{}/v1", phone.url());
    let command = home.farhail(&["setup", "--web", "--no-browser", "--telegram-api-url", &phone.url()]);
    let page = Page::served_by(command.env("OPENAI_BASE_URL", &speech).spawn()).await;
    page.save(json!({"keys.openai.apiKey": "sk-only-for-tests"})).succeeds().await;
    assert_eq!(saved(&home)["keys"]["openai"]["baseUrl"], speech);
    let chat = &phone.settings()["telegram"]["chatId"];
    page.save(json!({"telegram.botToken": Telegram::SECRET, "telegram.chatId": chat})).succeeds().await;
    assert_eq!(saved(&home)["telegram"], phone.settings()["telegram"]);
}

#[tokio::test]
async fn a_broken_file_stops_the_page_before_any_server_is_contacted() {
    for is_broken_from_the_start in [true, false] {
        let (phone, home) = paired::<Telegram>().await;
        let mut broken = phone.settings();
        broken["telegram"]["pollSeconds"] = json!("soon");
        if is_broken_from_the_start {
            home.configure(&broken);
        }
        // A request that ignored the file would end here too, and not at a public server.
        let page = Page::served_by(page::command(&home).env("HTTPS_PROXY", phone.url()).spawn()).await;
        page.start("state", json!({})).succeeds().await;
        home.configure(&broken);
        let token = json!({"telegram.botToken": Telegram::SECRET});
        for call in [page.pair("ntfy", json!({})), page.pair("telegram", token.clone()), page.save(token)] {
            assert_has(call.refusal().await, "telegram.pollSeconds");
        }
        assert_has(page.test("telegram").await, "telegram.pollSeconds");
        assert_eq!(phone.methods_called(), [""; 0]);
        assert_eq!(saved(&home), broken);
    }
}

#[tokio::test]
async fn the_page_does_not_pair_in_vain_while_a_variable_wins() {
    let (_phone, home) = paired::<Ntfy>().await;
    let before = settings_text(&home);
    let command = page::command(&home).env("NTFY_TOPIC", "the-old-topic");
    let page = Page::served_by(command.spawn_on_terminal()).await;
    let refusal = page.pair("ntfy", json!({})).refusal().await;
    assert_has(&refusal, "NTFY_TOPIC wins");
    assert_lacks(refusal, "the-old-topic");
    assert_eq!(settings_text(&home), before);
    let removed = page.start("remove", json!({"service": "ntfy"})).succeeds().await;
    assert_has(&removed["warnings"], "NTFY_TOPIC wins");
}

#[tokio::test]
async fn the_wizard_says_that_a_variable_wins_over_what_it_saved() {
    let (phone, home) = paired::<Telegram>().await;
    let setup = home.farhail(&["setup", "telegram", "--yes", "--telegram-chat-id", "-4001"]);
    let setup = setup.env("TELEGRAM_BOT_TOKEN", Telegram::SECRET).env("TELEGRAM_CHAT_ID", 1001);
    assert_has(setup.spawn_on_terminal().exits(0).await, "TELEGRAM_CHAT_ID wins");
    assert_eq!(saved(&home), phone.group_settings());
}
