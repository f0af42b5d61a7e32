//! A file is slow to come, or a voice note to be made out.

use serde_json::json;

use crate::support::speech::{Behaviour, Providers};
use crate::support::telegram::{ADMIN, Fault};
use crate::support::{Home, PNG, Phone, Telegram, paired};

#[tokio::test]
async fn a_tap_and_typed_text_pass_a_download() {
    let (phone, home) = paired::<Telegram>().await;
    let agent = home.agent("alpha").await;
    agent.inbox().await;
    phone.hold_downloads();
    phone.upload("server.log", b"slow").await;
    phone.download_started().await;

    let confirm = home.farhail(&["confirm", "Deploy?"]).spawn();
    phone.tap(&phone.card("Deploy?").await, "Yes").await;
    confirm.exits(0).await;
    let call = agent.ask("Which tag?", &[]).await;
    phone.say_to(&phone.card("Which tag?").await, "v2").await;
    assert_eq!(call.answer().await, "v2");
    // Had they waited for the download to time out, it would have been begun again.
    assert_eq!(phone.methods_called().iter().filter(|method| *method == "getFile").count(), 1);

    phone.release_downloads();
    assert_eq!(agent.next_message().await["files"][0]["name"], "server.log");
}

#[tokio::test]
async fn a_tap_passes_a_transcription() {
    let (providers, phone) = (Providers::start().await, Telegram::start().await);
    let mut settings = phone.settings();
    settings["keys"]["openai"] = providers.settings("openai")["keys"]["openai"].take();
    settings["transcribe"] = json!(true);
    settings["network"] = json!({"timeoutSeconds": 120});
    let home = Home::with(&settings);
    providers.behave(Behaviour::Hang);
    let confirm = home.farhail(&["confirm", "Deploy?"]).spawn();
    let card = phone.card("Deploy?").await;
    phone.owner().send_voice(b"OggSone moment");
    phone.called("getFile", 1).await;
    phone.tap(&card, "Yes").await;
    confirm.exits(0).await;
}

#[tokio::test]
async fn a_file_outlives_a_crash_in_mid_download_and_takes_an_edit_along() {
    let (phone, home) = paired::<Telegram>().await;
    let agent = home.agent("alpha").await;
    agent.inbox().await;
    phone.hold_downloads();
    let sent = phone.owner().send_photo(PNG, "the old screen");
    phone.download_started().await;
    phone.owner().edit(&sent, "the new screen");
    phone.polled().await;
    home.kill_hub().await;
    phone.release_downloads();

    let message = agent.next_message().await;
    assert_eq!(
        (&message["text"], &message["files"][0]["size"]),
        (&json!("the new screen"), &json!(PNG.len()))
    );
}

#[tokio::test]
async fn text_arrives_though_its_file_does_not() {
    let (phone, home) = paired::<Telegram>().await;
    let agent = home.agent("alpha").await;
    agent.inbox().await;
    phone.fail("getFile", 6, Fault::Status(413));
    phone.owner().send_photo(PNG, "the button is missing");
    assert_eq!(agent.next_message().await["text"], "the button is missing");
    phone.card("photo.jpg could not be fetched").await;
}

#[tokio::test]
async fn a_member_who_cannot_be_looked_up_yet_holds_up_no_one() {
    let phone = Telegram::start().await;
    let mut settings = phone.settings();
    settings["telegram"]["also"] = json!([{"chatId": crate::support::telegram::GROUP}]);
    let home = Home::with(&settings);
    let agent = home.agent("alpha").await;
    let (first, second) = (agent.ask("Ship?", &["Go"]).await, agent.ask("Tag?", &["v2"]).await);
    let in_group = |card: &crate::support::Card| card.chat.starts_with('-');
    let shared =
        phone.card_where("the group's card", |card| in_group(card) && card.text.contains("Ship?")).await;
    let private =
        phone.card_where("the owner's card", |card| !in_group(card) && card.text.contains("Tag?")).await;

    phone.fail("getChatMember", 2, Fault::RetryAfter(3));
    phone.in_group(ADMIN).tap(&shared, "Go");
    phone.tap(&private, "v2").await;
    assert_eq!(second.answer().await, "v2");
    assert!(!first.has_returned());
    assert_eq!(first.answer().await, "Go");
}

#[tokio::test]
async fn agreement_with_a_file_decides_nothing_whether_or_not_the_file_comes() {
    let (phone, home) = paired::<Telegram>().await;
    let confirm = home.farhail(&["confirm", "Deploy?"]).spawn();
    let card = phone.card("Deploy?").await;
    let caption = format!("#{} ok", card.code());
    phone.owner().send_photo(PNG, &caption);
    phone.nth_card(1, "Deploy?").await;
    phone.fail("getFile", 1, Fault::Status(413));
    phone.owner().send_photo(PNG, &caption);
    phone.nth_card(2, "Deploy?").await;

    phone.say(&format!("#{}. Yes", card.code())).await;
    confirm.exits(0).await;
}
