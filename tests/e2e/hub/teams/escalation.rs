//! Silence moves a question on. That a timer did not fire is shown by a later one that did.

use serde_json::json;

use super::{NEVER, two_services};
use crate::support::telegram::GUEST;
use crate::support::{Home, Ntfy, Phone, Priority, Telegram, assert_has};

const REMINDER: &str = "Not decided yet";

async fn reminding(after: &str) -> (Telegram, Home) {
    let phone = Telegram::start().await;
    let mut settings = phone.settings();
    settings["remindAfter"] = json!(after);
    (phone, Home::with(&settings))
}

#[tokio::test]
async fn a_question_moves_on_and_the_answer_shows_everywhere() {
    let (telegram, ntfy, settings) = two_services("1s").await;
    let home = Home::with(&settings);
    let agent = home.agent("alpha").await;
    let call = agent.ask("Deploy?", &["Go"]).await;
    let (first, second) = (telegram.card("Deploy?").await, ntfy.card("Deploy?").await);
    assert_eq!(first.code(), second.code());
    ntfy.tap(&second, "Go").await;
    assert_eq!(call.answer().await, "Go");
    assert!(telegram.edited(&first, "Answered").await.buttons.is_empty());
    assert!(ntfy.edited(&second, "Answered").await.buttons.is_empty());
}

#[tokio::test]
async fn answered_questions_and_notices_go_no_further() {
    let (telegram, ntfy, settings) = two_services("3s").await;
    let home = Home::with(&settings);
    let agent = home.agent("alpha").await;
    assert_eq!(agent.notify("Built").await["via"], json!(["telegram"]));
    let call = agent.ask("Deploy?", &["Go"]).await;
    telegram.tap(&telegram.card("Deploy?").await, "Go").await;
    call.answer().await;

    agent.ask("Ignored?", &[]).await;
    ntfy.card("Ignored?").await;
    assert_eq!(ntfy.cards().await.len(), 1);
}

#[tokio::test]
async fn delays_and_reminders_survive_the_hub() {
    let (telegram, ntfy, mut settings) = two_services("2s").await;
    settings["remindAfter"] = json!("3s");
    let home = Home::with(&settings);
    let agent = home.agent("alpha").await;
    let call = agent.ask("Deploy?", &["Go"]).await;
    agent.notify("The card is recorded by now").await;
    home.kill_hub().await;
    let card = ntfy.card("Deploy?").await;
    telegram.card(REMINDER).await;
    ntfy.tap(&card, "Go").await;
    assert_eq!(call.answer().await, "Go");
}

#[tokio::test]
async fn a_teammate_is_asked_later_and_named() {
    let phone = Telegram::start().await;
    let mut settings = phone.settings();
    settings["telegram"]["also"] = json!([{"chatId": GUEST.id, "after": "1s"}]);
    let home = Home::with(&settings);
    let agent = home.agent("alpha").await;
    agent.notify("Built").await;
    let call = agent.ask("Which tag?", &[]).await;
    let (mine, theirs) = (phone.card("Which tag?").await, phone.nth_card(1, "Which tag?").await);
    assert_eq!(theirs.chat, GUEST.id.to_string());

    phone.stranger().say("v2");
    assert_eq!(call.answer().await, "v2");
    assert_has(&call.output().await["by"], GUEST.name);
    phone.edited(&mine, GUEST.name).await;
    phone.edited(&theirs, GUEST.name).await;
    assert_eq!(phone.cards_with("Built").await.len(), 1);
}

#[tokio::test]
async fn a_teammates_bare_text_answers_nothing_that_they_have_not_seen() {
    let phone = Telegram::start().await;
    let mut settings = phone.settings();
    settings["telegram"]["also"] = json!([{"chatId": GUEST.id, "after": NEVER}]);
    let home = Home::with(&settings);
    let agent = home.agent("alpha").await;
    let call = agent.ask("Which tag?", &[]).await;
    phone.card("Which tag?").await;
    phone.stranger().say("lunch?");
    phone.say("v2").await;
    assert_eq!(call.answer().await, "v2");
}

#[tokio::test]
async fn a_second_ntfy_topic_is_asked_later_and_answers() {
    const TEAMMATE: &str = "farhail-teammate-p4d8z1";
    let phone = Ntfy::start().await;
    phone.subscribe(TEAMMATE).await;
    let mut settings = phone.settings();
    settings["ntfy"]["also"] = json!([{"topic": TEAMMATE, "after": "1s"}]);
    let home = Home::with(&settings);
    let agent = home.agent("alpha").await;
    let call = agent.ask("Deploy?", &["Go"]).await;
    let (mine, theirs) = (phone.card("Deploy?").await, phone.nth_card(1, "Deploy?").await);
    assert!(!theirs.button("Go").action.to_string().contains(Ntfy::TOPIC), "{theirs:#?}");
    phone.tap(&theirs, "Go").await;
    assert_eq!(call.answer().await, "Go");
    phone.edited(&mine, "Answered").await;
    assert_has(home.farhail(&["history"]).succeeds().await.stdout, "ntfy 1: sent");
    assert_has(home.farhail(&["doctor"]).succeeds().await.stdout, "ntfy 2 sending");
}

#[tokio::test]
async fn there_is_one_reminder_and_it_answers() {
    let (phone, home) = reminding("1s").await;
    let agent = home.agent("alpha").await;
    let call = agent.ask("Deploy?", &["Go"]).await;
    let (card, reminder) = (phone.card("Deploy?").await, phone.card(REMINDER).await);
    assert!(!reminder.is(&card));
    assert_eq!((reminder.code(), reminder.priority), (card.code(), Priority::Normal));
    agent.notify("The reminder is recorded by now").await;
    assert_has(home.farhail(&["history"]).succeeds().await.stdout, "telegram: sent again");
    home.kill_hub().await;
    // A card must be out before its reminder is due, and a new hub's first one can be slow.
    let warm_up = agent.ask("Ready?", &["Yes"]).await;
    phone.tap(&phone.card("Ready?").await, "Yes").await;
    warm_up.answer().await;
    agent.ask("Later?", &[]).await;
    phone.nth_card(1, "Later?").await;

    phone.tap(&reminder, "Go").await;
    assert_eq!(call.answer().await, "Go");
    phone.edited(&card, "Answered by").await;
    assert!(phone.edited(&reminder, "Answered by").await.buttons.is_empty());
    assert_eq!(phone.cards_with("Deploy?").await.len(), 2);
}

#[tokio::test]
async fn bare_text_under_a_reminder_answers() {
    let (phone, home) = reminding("1s").await;
    let agent = home.agent("alpha").await;
    let call = agent.ask("Which tag?", &[]).await;
    phone.card(REMINDER).await;
    phone.say("v2").await;
    assert_eq!(call.answer().await, "v2");
}

#[tokio::test]
async fn a_reminder_does_not_send_the_files_again() {
    let (phone, home) = reminding("1s").await;
    let agent = home.agent("alpha").await;
    agent.start("ask_human", json!({"question": "Right?", "files": [home.file("plan.txt", "plan")]})).await;
    phone.card(REMINDER).await;
    assert_eq!(phone.cards().await.iter().filter(|card| card.attachment.is_some()).count(), 1);
}

#[tokio::test]
async fn a_question_that_nobody_waits_for_gets_no_reminder() {
    let (phone, home) = reminding("2s").await;
    let agent = home.agent("alpha").await;
    agent.call("ask_human", json!({"question": "Timed out?", "timeoutMs": 1})).await;
    agent.ask("Waiting?", &[]).await;
    assert_has(phone.card(REMINDER).await.text, "Waiting?");
}

#[tokio::test]
async fn a_reminder_is_no_reason_to_ask_a_later_channel() {
    let (telegram, ntfy, mut settings) = two_services(NEVER).await;
    settings["remindAfter"] = json!("1s");
    let home = Home::with(&settings);
    let agent = home.agent("alpha").await;
    agent.ask("Deploy?", &[]).await;
    telegram.card(REMINDER).await;
    agent.ask("Later?", &[]).await;
    telegram.nth_card(1, REMINDER).await;
    assert_eq!(ntfy.cards().await, []);
}
