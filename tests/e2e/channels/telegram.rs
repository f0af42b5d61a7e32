//! What is particular to Telegram: formatting, toggles, media and groups.

mod content;
mod files;

use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use crate::support::telegram::{ADMIN, Fault, GUEST, SUPERGROUP};
use crate::support::{Card, Crowd, Home, PNG, Phone, Style, Telegram, assert_has, paired};

#[tokio::test]
async fn mentions_and_commands_are_inert() {
    let (phone, home) = paired::<Telegram>().await;
    let text = "Ask @someone to send /stop now";
    home.agent("alpha").await.notify(text).await;
    let card = phone.card(text).await;
    assert!(card.shows("@someone", &Style::Code), "{card:#?}");
    assert!(card.shows("/stop", &Style::Code), "{card:#?}");
}

#[tokio::test]
async fn a_link_that_telegram_would_drop_keeps_its_address() {
    let (phone, home) = paired::<Telegram>().await;
    let text = "See [`main.rs`](https://example.com/main.rs) and [the preview](http://localhost:3000/a)";
    home.agent("alpha").await.notify(text).await;
    let card = phone.card("See").await;
    assert!(card.shows("main.rs", &Style::Link("https://example.com/main.rs".into())), "{card:#?}");
    assert_has(card.text, "http://localhost:3000/a");
}

#[tokio::test]
async fn a_command_for_another_bot_is_ignored() {
    let phone = Telegram::start().await;
    let home = Home::with(&phone.group_settings());
    let agent = home.agent("alpha").await;
    agent.notify("Listening").await;
    phone.in_group(ADMIN).say("/away@otherbot");
    phone.in_group(ADMIN).say("/pending@Farhail_Test_Bot");
    phone.card("Nothing is waiting").await;
    assert_eq!(phone.cards().await.len(), 2);
    assert!(agent.inbox().await.is_empty());
}

#[tokio::test]
async fn a_forwarded_command_is_not_obeyed() {
    let (phone, home) = paired::<Telegram>().await;
    let agent = home.agent("alpha").await;
    agent.notify("Listening").await;
    phone.owner().forward(GUEST, "/away");
    phone.say("/pending").await;
    phone.card("Nothing is waiting").await;
    assert!(phone.cards_with("You are away").await.is_empty());
}

#[tokio::test]
async fn a_wait_that_only_a_header_names_is_obeyed() {
    let (phone, home) = paired::<Telegram>().await;
    let agent = home.agent("alpha").await;
    phone.fail("sendMessage", 1, Fault::ProxyRetryAfter(2));
    let started = Instant::now();
    agent.start("notify_human", json!({"message": "Built"})).await;
    phone.card("Built").await;
    assert!(started.elapsed() >= Duration::from_secs(2));
}

#[tokio::test]
async fn a_long_code_block_is_code_in_every_part() {
    let (phone, home) = paired::<Telegram>().await;
    let lines: Vec<_> = (0..400).map(|n| format!("call::<T>({n});")).collect();
    let text = format!("```\n{}\n```", lines.join("\n"));
    home.agent("alpha").await.notify(&text).await;
    for line in &lines {
        assert!(phone.card(line).await.shows(line, &Style::Code), "{line}");
    }
}

#[tokio::test]
async fn twenty_long_choices_are_all_buttons() {
    let (phone, home) = paired::<Telegram>().await;
    let agent = home.agent("alpha").await;
    let choices: Vec<_> = (10..30).map(|n| format!("{n}{:я<198}", "")).collect();
    let question = json!({"question": "Which?", "choices": choices});
    let call = agent.start("ask_human", question).await;
    let has_all = |card: &Card| card.buttons.len() == 20;
    let card = phone.card_where("twenty buttons", has_all).await;
    phone.tap(&card, "29я").await;
    assert_eq!(call.answer().await, choices[19]);
}

#[tokio::test]
async fn toggles_pick_several_choices() {
    let (phone, home) = paired::<Telegram>().await;
    let agent = home.agent("alpha").await;
    let choices = ["Linux", "macOS", "Windows"];
    let question = json!({"question": "Targets?", "choices": choices, "multiple": true});
    let call = agent.start("ask_human", question).await;
    let mut card = phone.card("Targets?").await;
    assert_eq!(card.labels(), ["☐ Linux", "☐ macOS", "☐ Windows", "Done"]);

    for (label, then) in
        [("☐ Linux", "☑ Linux"), ("☐ macOS", "☑ macOS"), ("☐ Windows", "☑ Windows"), ("☑ macOS", "☐ macOS")]
    {
        phone.tap(&card, label).await;
        let toggled = |card: &Card| card.labels().contains(&then);
        card = phone.card_where(then, toggled).await;
    }
    phone.tap(&card, "Done").await;
    assert_eq!(call.answer().await, "Linux, Windows");
    phone.edited(&card, "Answered by Ada: Linux, Windows").await;
}

#[tokio::test]
async fn a_stale_button_tells_how_the_question_ended() {
    let (phone, home) = paired::<Telegram>().await;
    let agent = home.agent("alpha").await;
    agent.ask("Deploy?", &["Go", "Stop"]).await;
    let card = phone.card("Deploy?").await;
    phone.owner().tap(&card, "Stop").toast().await;
    assert_has(phone.owner().tap(&card, "Go").toast().await, "Stop");
}

#[tokio::test]
async fn an_image_goes_out_as_a_photo() {
    let (phone, home) = paired::<Telegram>().await;
    let agent = home.agent("alpha").await;
    let notice = json!({"message": "Look", "files": [home.file("shot.png", PNG)]});
    agent.call("notify_human", notice).await;
    assert_eq!(phone.file("shot.png").await, PNG);
    let attachment = phone.cards().await.remove(0).attachment;
    assert!(attachment.unwrap().shown_as_image);
}

#[tokio::test]
async fn an_image_that_telegram_cannot_read_still_arrives() {
    let (phone, home) = paired::<Telegram>().await;
    let agent = home.agent("alpha").await;
    let notice = json!({"message": "Look", "files": [home.file("torn.png", "no image")]});
    agent.call("notify_human", notice).await;
    assert_eq!(phone.file("torn.png").await, b"no image");
}

#[tokio::test]
async fn a_photo_reaches_the_agent_as_an_image_block() {
    let (phone, home) = paired::<Telegram>().await;
    let agent = home.agent("alpha").await;
    let call = agent.ask("What do you see?", &[]).await;
    phone.card("What do you see?").await;
    phone.owner().send_photo(PNG, "this");
    assert_eq!(call.answer().await, "this");
    let block = &call.result().await["content"][1];
    assert_eq!(block["type"], "image");
    assert_has(&block["mimeType"], "image/");
    assert_eq!(block["data"], BASE64_STANDARD.encode(PNG));
}

#[tokio::test]
async fn a_voice_message_reaches_the_inbox_as_a_file() {
    let (phone, home) = paired::<Telegram>().await;
    let agent = home.agent("alpha").await;
    agent.inbox().await;
    phone.owner().send_voice(b"OggS");
    let file = &agent.next_message().await["files"][0];
    assert_eq!(file["mimeType"], "audio/ogg");
    assert_eq!(file["size"], 4);
}

#[tokio::test]
async fn a_files_name_does_not_choose_its_folder() {
    let (phone, home) = paired::<Telegram>().await;
    let agent = home.agent("alpha").await;
    agent.inbox().await;
    phone.upload("../../notes.txt", b"notes").await;
    let file = &agent.next_message().await["files"][0];
    let path = std::fs::canonicalize(file["path"].as_str().unwrap()).unwrap();
    let home_path = home.path.canonicalize().unwrap();
    assert!(path.parent().unwrap().parent().unwrap().starts_with(home_path));
}

#[tokio::test]
async fn the_pending_command_lists_what_is_waiting() {
    let (phone, home) = paired::<Telegram>().await;
    let agent = home.agent("alpha").await;
    agent.ask("Which tag?", &[]).await;
    let card = phone.card("Which tag?").await;
    phone.say("/pending").await;
    assert_has(phone.nth_card(1, "Which tag?").await.text, card.code());
}

#[tokio::test]
async fn fifty_agents_share_one_poller() {
    let (phone, home) = paired::<Telegram>().await;
    let crowd = Crowd::ask(&home, 50).await;
    for (turn, member) in crowd.shuffled().enumerate() {
        let card = phone.card(&member.question).await;
        if turn % 2 == 0 {
            phone.owner().tap(&card, &member.answer);
        } else {
            phone.owner().quote(&card, &member.answer);
        }
    }
    crowd.assert_all_answered().await;
    assert_eq!(phone.conflicts(), 0);
}

#[tokio::test]
async fn in_a_group_only_administrators_answer() {
    let phone = Telegram::start().await;
    let home = Home::with(&phone.group_settings());
    let agent = home.agent("alpha").await;
    let call = agent.ask("Deploy?", &["Go", "Stop"]).await;
    let card = phone.card("Deploy?").await;

    let guest = phone.in_group(GUEST);
    guest.quote(&card, "Go");
    assert_has(guest.tap(&card, "Go").toast().await, "not allowed");
    phone.in_group(ADMIN).tap(&card, "Stop");
    assert_eq!(call.answer().await, "Stop");
    assert_eq!(call.output().await["by"], ADMIN.name);
    assert!(agent.inbox().await.is_empty());
}

#[tokio::test]
async fn allowed_users_replace_the_administrators() {
    let phone = Telegram::start().await;
    let mut settings = phone.group_settings();
    settings["telegram"]["allowedUsers"] = json!([GUEST.id]);
    let home = Home::with(&settings);
    let agent = home.agent("alpha").await;
    let call = agent.ask("Deploy?", &["Go", "Stop"]).await;
    let card = phone.card("Deploy?").await;

    let toast = phone.in_group(ADMIN).tap(&card, "Go").toast().await;
    assert_has(toast, "not allowed");
    phone.in_group(GUEST).quote(&card, "Stop");
    assert_eq!(call.answer().await, "Stop");
}

#[tokio::test]
async fn an_upgraded_group_is_followed() {
    let phone = Telegram::start().await;
    let home = Home::with(&phone.group_settings());
    let agent = home.agent("alpha").await;
    agent.notify("Before").await;
    phone.upgrade_group();

    let call = agent.ask("After?", &[]).await;
    let card = phone.card("After?").await;
    assert_eq!(card.chat, SUPERGROUP.to_string());
    phone.in_group(ADMIN).quote(&card, "still here");
    assert_eq!(call.answer().await, "still here");
}
