//! Formatting, mentions, replies, menus and files.

use serde_json::json;

use super::{in_channel, with_setting};
use crate::support::discord::{GUEST, GUILD, OWNER, TEAMMATE};
use crate::support::{Card, Discord, PNG, Phone, assert_has, paired};

#[tokio::test]
async fn what_only_discord_would_format_is_shown_as_written() {
    let (phone, home) = paired::<Discord>().await;
    let agent = home.agent("alpha").await;
    for text in [
        "a || b || c",
        "-# not small print",
        "at 00:ab:12:cd:34 and 2001:100::1",
        "the page (https://example.com/a_b) or url=https://example.com/c_d",
        "at <t:1700000000:R> in <#900000000000000002>",
        "see https://example.com/a_b/~c_d?e=f#g for more",
        r"C:\Users\_me and \\server\share",
    ] {
        agent.notify(text).await;
        phone.card(text).await;
    }
}

#[tokio::test]
async fn backticks_do_not_end_code_early() {
    let (phone, home) = paired::<Discord>().await;
    home.agent("alpha").await.notify("``a`*b*`c`` and\n\n````\n```\n**inner**\n```\n````").await;
    let card = phone.card("inner").await;
    assert_has(&card.text, "a`*b*`c");
    assert_has(&card.text, "```\n**inner**\n```");
}

#[tokio::test]
async fn text_that_needs_many_escapes_still_fits() {
    let (phone, home) = paired::<Discord>().await;
    let agent = home.agent("alpha").await;
    agent.notify(&format!("Bars {}", "|".repeat(2500))).await;
    agent.notify("The end").await;
    let bars: usize = phone.cards().await.iter().map(|card| card.text.matches('|').count()).sum();
    assert_eq!(bars, 2500);
}

#[tokio::test]
async fn a_question_pings_those_who_may_answer_and_an_agents_mentions_ping_nobody() {
    let (phone, home) = in_channel().await;
    let agent = home.agent("@here").await;
    let text = format!("@everyone @here <!channel> <@{0}> <@!{0}> <@&{GUILD}>", GUEST.id);
    for step in ["First", "Second"] {
        let notice = json!({"message": format!("{step} {text}"), "title": "@everyone", "key": "build"});
        agent.call("notify_human", notice).await;
        phone.card(&format!("{step} {text}")).await;
    }
    let files = [home.file("@everyone.txt", "log")];
    let question = json!({"question": format!("Tell `{text}`?"), "choices": ["@everyone"], "files": files});
    let call = agent.start("ask_human", question).await;
    let card = phone.card_where("the question", |card| !card.buttons.is_empty()).await;
    phone.tap(&card, "@everyone").await;
    assert_eq!(call.answer().await, "@everyone");
    phone.edited(&card, "Answered by").await;
    assert_eq!(phone.pings(), [OWNER, TEAMMATE].map(|user| format!("<@{}>", user.id)));
}

#[tokio::test]
async fn a_card_with_no_room_for_a_large_team_has_its_mentions_below_it() {
    let phone = Discord::start().await;
    let team: Vec<_> = (0..30).map(|n| (710_000_000_000_000_000_u64 + n).to_string()).collect();
    let home = with_setting(phone.channel_settings(), "allowedUsers", team);
    let agent = home.agent("alpha").await;
    agent.ask(&format!("{} Deploy?", "word ".repeat(280)), &["Go"]).await;
    phone.watch("the card and the mentions", |cards| (cards.len() == 2).then_some(())).await;
    assert_eq!(phone.card("Deploy?").await.labels(), ["Go"]);
    assert_eq!(phone.pings().len(), 30);
}

#[tokio::test]
async fn a_reply_goes_to_what_it_quotes() {
    let (phone, home) = paired::<Discord>().await;
    let (alpha, beta) = (home.agent("alpha").await, home.agent("beta").await);
    let call = alpha.ask("Which branch?", &[]).await;
    let question = phone.card("Which branch?").await;
    beta.notify("Tests pass").await;
    phone.owner().reply(&phone.card("Tests pass").await, "Ship it");
    phone.owner().reply(&question, "main");
    assert_eq!(beta.next_message().await["text"], "Ship it");
    assert_eq!(call.answer().await, "main");
    assert_eq!(call.output().await["by"], OWNER.name);
}

#[tokio::test]
async fn an_edit_or_a_pin_is_no_answer() {
    let (phone, home) = paired::<Discord>().await;
    let agent = home.agent("alpha").await;
    agent.notify("Started").await;
    let old = phone.owner().say("Good");
    agent.next_message().await;
    let call = agent.ask("Which tag?", &[]).await;
    let card = phone.card("Which tag?").await;
    phone.owner().edit(&old, "v1");
    phone.owner().pin(&card);
    phone.say_to(&card, "v2").await;
    assert_eq!(call.answer().await, "v2");
    assert_eq!(agent.next_message().await["edited"], true);
}

#[tokio::test]
async fn many_long_choices_are_a_menu() {
    let (phone, home) = paired::<Discord>().await;
    let agent = home.agent("alpha").await;
    let choices: Vec<_> = (10..30).map(|n| format!("{n}{:я<198}", "")).collect();
    let call = agent.start("ask_human", json!({"question": "Which?", "choices": choices})).await;
    let card = phone.card_where("twenty options", |card| card.buttons.len() == 20).await;
    assert!(card.buttons.iter().all(|it| it.action["component_type"] == 3), "{card:#?}");
    phone.tap(&card, "29я").await;
    assert_eq!(call.answer().await, choices[19]);
    assert!(phone.edited(&card, "Answered by").await.buttons.is_empty());
}

#[tokio::test]
async fn toggles_pick_several_of_twenty_choices() {
    let (phone, home) = paired::<Discord>().await;
    let agent = home.agent("alpha").await;
    let choices: Vec<_> = (10..30).map(|n| format!("T{n}")).collect();
    let question = json!({"question": "Targets?", "choices": choices, "multiple": true});
    let call = agent.start("ask_human", question).await;
    let mut card = phone.card("Targets?").await;
    for (label, then) in [("☐ T10", "☑ T10"), ("☐ T11", "☑ T11"), ("☐ T29", "☑ T29"), ("☑ T11", "☐ T11")]
    {
        phone.tap(&card, label).await;
        card = phone.card_where(then, |card: &Card| card.labels().contains(&then)).await;
    }
    phone.tap(&card, "Done").await;
    assert_eq!(call.answer().await, "T10, T29");
}

#[tokio::test]
async fn a_stale_button_tells_how_the_question_ended() {
    let (phone, home) = paired::<Discord>().await;
    let agent = home.agent("alpha").await;
    let call = agent.ask("Deploy?", &["Go", "Stop"]).await;
    let card = phone.card("Deploy?").await;
    phone.tap(&card, "Stop").await;
    call.answer().await;
    assert_has(phone.owner().tap(&card, "Go").await.note().await, "Stop");
}

#[tokio::test]
async fn every_file_of_one_message_reaches_the_agent_with_its_text() {
    let (phone, home) = paired::<Discord>().await;
    let agent = home.agent("alpha").await;
    let call = agent.ask("What do you see?", &[]).await;
    phone.card("What do you see?").await;
    phone.owner().upload("These", &[("shot.png", PNG), ("log.txt", b"line")]);
    assert_eq!(call.answer().await, "These");
    let files = call.output().await["files"].take();
    let saved =
        files.as_array().unwrap().iter().map(|it| std::fs::read(it["path"].as_str().unwrap()).unwrap());
    assert_eq!(saved.collect::<Vec<_>>(), [PNG, b"line"]);
}

#[tokio::test]
async fn a_file_over_the_limit_is_refused_with_the_limit() {
    let (_phone, home) = paired::<Discord>().await;
    let files = [home.file("big.bin", vec![0; (10 << 20) + 1])];
    let notice = json!({"message": "Look", "files": files});
    assert_has(home.agent("alpha").await.refused("notify_human", notice).await, "10 M");
}
