//! A chat is taken out of the settings while a question is open there.

use serde_json::{Value, json};

use crate::support::telegram::{GROUP, GUEST, OWNER, SUPERGROUP};
use crate::support::{CHOOSER, Card, Home, Ntfy, Phone, Telegram, assert_has, paired};

const FAREWELL: &str = "removed from farhail's settings";

async fn change(home: &Home, settings: Value) {
    home.configure(settings);
    home.farhail(&["hub", "status"]).succeeds().await;
}

#[tokio::test]
async fn an_approval_moves_to_the_service_that_replaces_its_own() {
    let (old, home) = paired::<Telegram>().await;
    let new = Ntfy::start().await;
    let confirm = home.farhail(&["confirm", "Deploy?"]).spawn();
    let card = old.card("Deploy?").await;
    change(&home, new.settings()).await;

    old.tap(&card, "Yes").await;
    assert_eq!(old.edited(&card, "This chat was removed").await.buttons, []);
    old.card(FAREWELL).await;
    new.tap(&new.card("Deploy?").await, "No").await;
    confirm.exits(4).await;
    home.farhail(&["notify", "Built"]).succeeds().await;
    assert_eq!(old.cards().await.len(), 2);
}

#[tokio::test]
async fn a_removed_chat_decides_nothing_even_while_an_agent_names_it() {
    let (phone, home) = paired::<Telegram>().await;
    let confirm = home.farhail(&["confirm", "Deploy?"]).spawn();
    let card = phone.card("Deploy?").await;
    change(&home, phone.group_settings()).await;
    let front = home.farhail(&["mcp"]).env("TELEGRAM_BOT_TOKEN", Telegram::SECRET);
    let agent = front.env("TELEGRAM_CHAT_ID", OWNER.id).connect().await;
    agent.inbox().await;

    assert_has(phone.owner().tap(&card, "Yes").toast().await, "removed");
    phone.owner().quote(&card, "yes");
    phone.say_to(&card, "yes").await;
    phone.card("No question here has the code").await;
    let moved = |card: &Card| card.chat == GROUP.to_string() && card.text.contains("Deploy?");
    phone.in_group(OWNER).tap(&phone.card_where("the group's card", moved).await, "No");
    confirm.exits(4).await;
}

#[tokio::test]
async fn what_was_sent_to_a_removed_topic_decides_nothing_once_the_topic_is_back() {
    let (old, home) = paired::<Ntfy>().await;
    let new = Telegram::start().await;
    let confirm = home.farhail(&["confirm", "Deploy?"]).spawn();
    let card = old.card("Deploy?").await;
    change(&home, new.settings()).await;
    old.card(FAREWELL).await;
    home.farhail(&["hub", "stop"]).succeeds().await;
    old.tap(&card, "Yes").await;
    old.say_to(&card, "yes").await;

    home.configure(old.settings());
    home.farhail(&["notify", "Built"]).succeeds().await;
    old.card("in farhail's settings again").await;
    old.card("while this chat was removed").await;
    let is_new = |card: &Card| card.text.contains("Deploy?") && !card.buttons.is_empty();
    old.tap(&old.card_where("the new card", |it| is_new(it) && it.buttons != card.buttons).await, "No").await;
    confirm.exits(4).await;
}

#[tokio::test]
async fn a_teammate_who_is_removed_is_told_and_hears_no_more() {
    let phone = Telegram::start().await;
    let mut settings = phone.settings();
    settings["telegram"]["also"] = json!([{"chatId": GUEST.id}]);
    let home = Home::with(&settings);
    let confirm = home.farhail(&["confirm", "Deploy?"]).spawn();
    let in_chat = |chat: i64| phone.card_where("a card", move |card| card.chat == chat.to_string());
    let (own, theirs) = (in_chat(OWNER.id).await, in_chat(GUEST.id).await);
    change(&home, phone.settings()).await;

    assert_has(phone.stranger().tap(&theirs, "Yes").toast().await, "no longer in use");
    assert_eq!(phone.card(FAREWELL).await.chat, theirs.chat);
    phone.tap(&own, "No").await;
    confirm.exits(4).await;
    phone.edited(&own, "Refused").await;
    assert_eq!(phone.edited(&theirs, "This chat was removed").await.buttons, []);
    assert_eq!(phone.cards_with(FAREWELL).await.len(), 1);
}

#[tokio::test]
async fn a_chat_that_is_removed_while_no_hub_runs_is_told_too() {
    let (phone, home) = paired::<Telegram>().await;
    home.farhail(&["notify", "Built"]).succeeds().await;
    home.farhail(&["hub", "stop"]).succeeds().await;
    home.configure(phone.group_settings());
    home.farhail(&["notify", "Tested"]).succeeds().await;
    assert_eq!(phone.card(FAREWELL).await.chat, OWNER.id.to_string());
}

#[tokio::test]
async fn a_file_that_is_still_coming_from_a_removed_chat_answers_nothing() {
    let (phone, home) = paired::<Telegram>().await;
    let agent = home.agent("alpha").await;
    agent.ask("Which log?", &[]).await;
    phone.card("Which log?").await;
    phone.hold_downloads();
    phone.upload("server.log", b"lines").await;
    phone.download_started().await;
    change(&home, phone.group_settings()).await;
    phone.release_downloads();

    let dropped = async || {
        let history = home.farhail(&["history"]).succeeds().await.stdout;
        history.contains("removed before it could be passed on").then_some(())
    };
    crate::support::eventually("the file to be dropped", dropped).await;
    assert_eq!(home.question("Which log?").await["waiting"], true);
}

#[tokio::test]
async fn text_that_was_held_in_a_removed_chat_answers_nothing() {
    let (phone, home) = paired::<Telegram>().await;
    let agent = home.agent("alpha").await;
    agent.ask("Which tag?", &[]).await;
    phone.card("Which tag?").await;
    home.farhail(&["notify", "Built"]).succeeds().await;
    phone.say("v2").await;
    let chooser = phone.card(CHOOSER).await;
    change(&home, phone.group_settings()).await;
    let front = home.farhail(&["mcp"]).env("TELEGRAM_BOT_TOKEN", Telegram::SECRET);
    let naming = front.env("TELEGRAM_CHAT_ID", OWNER.id).connect().await;
    naming.inbox().await;

    assert_has(phone.owner().tap(&chooser, "Which tag?").toast().await, "removed");
    assert_eq!(home.question("Which tag?").await["waiting"], true);
}

#[tokio::test]
async fn a_chat_that_is_added_after_an_unrelated_removal_gets_no_approval() {
    let phone = Telegram::start().await;
    let with = |chat: i64| {
        let mut settings = phone.settings();
        settings["telegram"]["also"] = json!([{"chatId": chat}]);
        settings
    };
    let home = Home::with(&with(GUEST.id));
    let _confirm = home.farhail(&["confirm", "Deploy?"]).spawn();
    home.question("Deploy?").await;
    home.farhail(&["notify", "Built"]).succeeds().await;
    change(&home, phone.settings()).await;
    change(&home, with(GROUP)).await;
    home.farhail(&["notify", "Tested"]).succeeds().await;
    assert_eq!(phone.cards_with("Deploy?").await.len(), 2);
}

#[tokio::test]
async fn a_group_whose_new_id_is_typed_into_the_settings_gets_no_farewell() {
    let phone = Telegram::start().await;
    let home = Home::with(&phone.group_settings());
    let agent = home.agent("alpha").await;
    agent.ask("Which tag?", &["v2"]).await;
    phone.card("Which tag?").await;
    agent.notify("Built").await;
    agent.leave().await;
    home.farhail(&["hub", "stop"]).succeeds().await;
    phone.upgrade_group();
    let mut settings = phone.settings();
    settings["telegram"]["chatId"] = json!(SUPERGROUP);
    home.configure(settings);

    // A notice goes last, so all else has been tried by the time that it is delivered.
    home.agent("beta").await.notify("Tested").await;
    assert_eq!(phone.nth_card(1, "Which tag?").await.chat, SUPERGROUP.to_string());
    assert_eq!(phone.cards_with(FAREWELL).await, []);
    assert!(phone.methods_called().iter().filter(|method| *method == "editMessageText").count() <= 2);
}
