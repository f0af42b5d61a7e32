//! All that a person sends reaches the agent, or the person is told what did not.

use serde_json::{Value, json};

use crate::support::telegram::{ADMIN, GUEST};
use crate::support::{Agent, Home, PNG, Phone, Telegram, assert_has, paired};

/// An agent that has written last, so that bare text goes to its inbox.
async fn listening(home: &Home) -> Agent {
    let agent = home.agent("alpha").await;
    agent.notify("Listening").await;
    agent
}

fn bytes_of(file: &Value) -> Vec<u8> {
    std::fs::read(file["path"].as_str().unwrap()).unwrap()
}

#[tokio::test]
async fn what_the_app_turns_into_formatting_arrives_as_it_was_typed() {
    let (phone, home) = paired::<Telegram>().await;
    let agent = listening(&home).await;
    for text in [
        "🎉 edit __init__.py, then run `make test`",
        "a || b || c, and ~~not~~ **this**",
        "Use this:\n```sh\nrm -r build\n```",
    ] {
        phone.say(text).await;
        assert_eq!(agent.next_message().await["text"], text);
    }
}

#[tokio::test]
async fn a_hidden_address_arrives_from_a_text_and_from_a_caption() {
    let (phone, home) = paired::<Telegram>().await;
    let agent = listening(&home).await;
    phone.say("👉 [the plan](https://example.com/plan) on [example.com](http://example.com/)").await;
    assert_eq!(agent.next_message().await["text"], "👉 the plan (https://example.com/plan) on example.com");
    phone.owner().send_photo(PNG, "From [here](https://example.com/shot)");
    assert_eq!(agent.next_message().await["text"], "From here (https://example.com/shot)");
}

#[tokio::test]
async fn a_code_and_a_choice_that_were_copied_with_their_style_still_answer() {
    let (phone, home) = paired::<Telegram>().await;
    let agent = home.agent("alpha").await;
    let call = agent.ask("Which branch?", &["main", "next"]).await;
    let card = phone.card("Which branch?").await;
    phone.say(&format!("`#{}` `next`", card.code())).await;
    assert_eq!(call.answer().await, "next");
}

#[tokio::test]
async fn the_words_that_a_reply_picks_out_go_with_it() {
    let (phone, home) = paired::<Telegram>().await;
    let agent = home.agent("alpha").await;
    let call = agent.ask("Drop users, orders and logs?", &[]).await;
    phone.owner().quote_part(&phone.card("Drop users").await, "logs", "Only this");
    assert_eq!(call.answer().await, "Only this\n\nIn reply to:\n> logs");
}

#[tokio::test]
async fn a_rich_message_arrives_as_markdown_with_its_files() {
    let (phone, home) = paired::<Telegram>().await;
    let agent = listening(&home).await;
    let photo = phone.owner().send_photo(PNG, "").message()["photo"].clone();
    agent.next_message().await;
    let paragraph = |text| json!({"type": "paragraph", "text": text});
    let link =
        json!({"type": "url", "text": {"type": "code", "text": "a.rs"}, "url": "https://example.com/a"});
    let cell = |text| json!({"text": text, "align": "left", "valign": "top"});
    let blocks = json!([
        {"type": "heading", "size": 2, "text": "Plan"},
        paragraph(json!(["See ", link])),
        {"type": "list", "items": [
            {"label": "1.", "blocks": [paragraph(json!("Build"))], "has_checkbox": true, "is_checked": true},
            {"label": "2.", "blocks": [paragraph(json!("Ship"))]},
        ]},
        {"type": "pre", "language": "sh", "text": "make"},
        {"type": "blockquote", "blocks": [paragraph(json!("Careful"))]},
        {"type": "table", "cells": [[cell("eu"), cell("3")]]},
        {"type": "photo", "photo": photo, "caption": {"text": "Today"}},
        {"type": "hologram"},
    ]);
    phone.owner().send_fields(json!({"rich_message": {"blocks": blocks}}));
    let message = agent.next_message().await;
    let markdown = "## Plan\n\nSee `a.rs` (https://example.com/a)\n\n1. [x] Build\n2. Ship\n\n\
        ```sh\nmake\n```\n\n> Careful\n\n| eu | 3 |\n\nToday";
    assert_eq!(message["text"], markdown);
    assert_eq!(bytes_of(&message["files"][0]), PNG);
    phone.card("does not know").await;
}

#[tokio::test]
async fn places_contacts_and_checklists_arrive_as_text() {
    let (phone, home) = paired::<Telegram>().await;
    let agent = listening(&home).await;
    let location = json!({"latitude": 52.52, "longitude": 13.405});
    let venue = json!({"title": "Office", "address": "1 Main St", "location": location});
    let tasks = json!([{"id": 1, "text": "Tag", "completion_date": 1}, {"id": 2, "text": "Push"}]);
    for (fields, text) in [
        (json!({"venue": venue, "location": location}), "Office, 1 Main St\n\nLocation: 52.52, 13.405"),
        (
            json!({"contact": {"first_name": "Grace", "phone_number": "+15550100"}}),
            "Contact: Grace, +15550100",
        ),
        (json!({"checklist": {"title": "Release", "tasks": tasks}}), "Release\n- [x] Tag\n- [ ] Push"),
    ] {
        phone.owner().send_fields(fields);
        assert_eq!(agent.next_message().await["text"], text);
    }
}

#[tokio::test]
async fn what_no_agent_can_be_given_is_named_and_answers_nothing() {
    let (phone, home) = paired::<Telegram>().await;
    let agent = home.agent("alpha").await;
    let call = agent.ask("Which tag?", &[]).await;
    let card = phone.card("Which tag?").await;
    phone.owner().send_fields(json!({"pinned_message": {"message_id": 1}}));
    phone.owner().send_sticker("👍");
    phone.card("a sticker").await;
    phone.owner().send_fields(json!({"dice": {"emoji": "🎲", "value": 4}}));
    phone.card("dice").await;
    phone.owner().send_fields(json!({"hologram": {"depth": 3}}));
    phone.card("does not know").await;
    assert_eq!(phone.cards().await.len(), 4);
    phone.say_to(&card, "v2").await;
    assert_eq!(call.answer().await, "v2");
}

#[tokio::test]
async fn a_field_of_an_unknown_shape_does_not_take_the_text_with_it() {
    let (phone, home) = paired::<Telegram>().await;
    let agent = listening(&home).await;
    phone.owner().send_fields(json!({"caption": "The log", "document": "elsewhere"}));
    assert_eq!(agent.next_message().await["text"], "The log");
    phone.card("does not know").await;
}

#[tokio::test]
async fn a_photos_edits_arrive_only_when_they_change_something() {
    let (phone, home) = paired::<Telegram>().await;
    let agent = listening(&home).await;
    let sent = phone.owner().send_photo(PNG, "See [this](https://example.com/a)");
    agent.next_message().await;
    home.kill_hub().await;
    phone.owner().touch(&sent);
    let other = [PNG, b"other"].concat();
    phone.owner().replace_photo(&sent, &other);
    let replaced = agent.next_message().await;
    assert_eq!(replaced["edited"], true);
    assert_eq!(bytes_of(&replaced["files"][0]), other);
}

#[tokio::test]
async fn a_reaction_reaches_the_agent_only_from_someone_who_may_answer() {
    let phone = Telegram::start().await;
    let home = Home::with(&phone.group_settings());
    let agent = listening(&home).await;
    let card = phone.card("Listening").await;
    phone.in_group(GUEST).react(&card, "👎").await;
    phone.in_group(ADMIN).react(&card, "👍").await;
    assert_has(&agent.next_message().await["text"], "👍");
}

#[tokio::test]
async fn a_paste_that_is_cut_far_below_the_limit_is_one_answer() {
    let (phone, home) = paired::<Telegram>().await;
    let agent = home.agent("alpha").await;
    let call = agent.ask("Which log?", &[]).await;
    let card = phone.card("Which log?").await;
    let text = format!("{}\n/usr {}", "a".repeat(2100), "я".repeat(5000));
    phone.owner().paste_quoting(&card, &text).await;
    assert_eq!(call.answer().await, text);
}
