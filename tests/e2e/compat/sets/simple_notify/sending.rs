//! `telegram_notify` and `telegram_send_photo`.

use serde_json::json;

use super::{SET, connected, send};
use crate::compat::sets::{assert_all_refused, body, front};
use crate::support::telegram::Fault;
use crate::support::{Home, PNG, Phone, Relay, Style, Telegram, assert_has, assert_lacks};

#[tokio::test]
async fn ten_messages_in_a_row_take_one_request_each() {
    let (phone, _home, agent) = connected().await;
    send(&phone, &agent, json!({"text": "First"})).await;
    phone.polled().await;
    let before = phone.methods_called().len();
    for step in 1..=10 {
        let card = send(&phone, &agent, json!({"text": format!("Step {step}")})).await;
        assert_eq!((card.heading(), body(&card)), ("alpha", format!("Step {step}").as_str()));
    }
    // It is a `getUpdates` after each send that Telegram holds back.
    assert_eq!(phone.methods_called()[before..], ["sendMessage"; 10]);
}

#[tokio::test]
async fn bad_input_sends_nothing() {
    let (phone, _home, agent) = connected().await;
    let inputs = [
        json!({}),
        json!({"text": ""}),
        json!({"text": " \r\n\t"}),
        json!({"text": 7}),
        json!({"text": "Hi", "parse_mode": "MarkdownV2"}),
    ];
    assert_all_refused(&agent, "telegram_notify", inputs).await;
    assert_eq!(phone.cards().await, []);
}

#[tokio::test]
async fn a_refusal_by_telegram_is_an_error_without_the_token() {
    let (phone, home, agent) = connected().await;
    phone.set_blocked(true);
    for (tool, input) in [
        ("telegram_notify", json!({"text": "Hi"})),
        ("telegram_send_photo", json!({"filePath": home.file("a.png", PNG)})),
    ] {
        let told = agent.refused(tool, input).await;
        assert_has(&told, "blocked");
        assert_lacks(told, Telegram::SECRET);
    }
}

#[tokio::test]
async fn an_outage_queues_the_message_and_says_so() {
    let phone = Telegram::start().await;
    let mut relay = Relay::to(phone.address());
    let home = Home::with(&relay.settings(&phone));
    let agent = front(&home, SET, &[]).connect().await;
    relay.refuse().await;
    let output = agent.call("telegram_notify", json!({"text": "Meanwhile"})).await;
    assert_eq!(output["accepted"], true);
    assert_has(output, "queued");
    relay.recover();
    phone.card("Meanwhile").await;
}

#[tokio::test]
async fn a_photo_is_found_by_a_full_or_relative_path() {
    let (phone, home, agent) = connected().await;
    home.file("near.png", PNG);
    for (path, name) in [(home.file("far.png", PNG), "far.png"), ("near.png".into(), "near.png")] {
        let output = agent.call("telegram_send_photo", json!({"filePath": path, "caption": " \n"})).await;
        assert_eq!(output, json!({"accepted": true}));
        assert_eq!(phone.file(name).await, PNG);
    }
    let cards = phone.cards().await;
    assert_eq!(cards.len(), 2);
    for card in cards {
        assert_eq!(card.text, "alpha");
        assert!(card.attachment.unwrap().shown_as_image);
    }
}

#[tokio::test]
async fn every_picture_extension_is_taken_and_all_but_a_gif_go_as_photos() {
    let (phone, home, agent) = connected().await;
    for (index, name) in ["a.jpg", "a.JPEG", "a.Png", "a.webp", "a.gif", "a.bmp"].into_iter().enumerate() {
        agent.call("telegram_send_photo", json!({"filePath": home.file(name, PNG)})).await;
        let attachment = phone.cards().await.remove(index).attachment.unwrap();
        assert_eq!(attachment.shown_as_image, name != "a.gif", "{name}");
    }
}

#[tokio::test]
async fn a_caption_follows_the_parse_mode() {
    let (phone, home, agent) = connected().await;
    let path = home.file("a.png", PNG);
    for (mode, caption, shown, bold) in [
        ("plain", "**Chart** <b>", "**Chart** <b>", false),
        ("markdown", "**Chart** <b>", "Chart <b>", true),
        ("html", "<b>Chart</b> **", "Chart **", true),
    ] {
        agent
            .call("telegram_send_photo", json!({"filePath": path, "caption": caption, "parse_mode": mode}))
            .await;
        let card = phone.cards().await.pop().unwrap();
        assert!(card.attachment.is_some(), "{card:#?}");
        assert_eq!((body(&card), card.shows("Chart", &Style::Bold)), (shown, bold));
    }
}

#[tokio::test]
async fn a_refused_markdown_caption_is_sent_again_as_its_source() {
    let (phone, home, agent) = connected().await;
    phone.fail("sendPhoto", 1, Fault::BadMarkup);
    let input =
        json!({"filePath": home.file("a.png", PNG), "caption": "**Chart**", "parse_mode": "markdown"});
    agent.call("telegram_send_photo", input).await;
    assert!(phone.card("**Chart**").await.attachment.unwrap().shown_as_image);
}

#[tokio::test]
async fn a_caption_at_or_over_the_limit_arrives_whole() {
    let (phone, home, agent) = connected().await;
    for (mode, letter, length) in [("plain", "x", 1024), ("html", "y", 1024), ("markdown", "z", 1025)] {
        let input = json!({"filePath": home.file("a.png", PNG), "caption": letter.repeat(length), "parse_mode": mode});
        agent.call("telegram_send_photo", input).await;
        let cards = phone.cards().await;
        assert_eq!(cards.iter().map(|card| card.text.matches(letter).count()).sum::<usize>(), length);
    }
}

#[tokio::test]
async fn a_bad_photo_sends_nothing() {
    let (phone, home, agent) = connected().await;
    let paths = [
        "".into(),
        "absent.png".into(),
        home.file("empty.png", ""),
        home.file("a.pdf", PNG),
        home.file("png", PNG),
    ];
    assert_all_refused(&agent, "telegram_send_photo", paths.map(|path| json!({"filePath": path}))).await;
    let path = home.file("a.png", PNG);
    let inputs = [
        json!({}),
        json!({"filePath": path, "parse_mode": "rich"}),
        json!({"filePath": path, "caption": "<div>Hi</div>", "parse_mode": "html"}),
    ];
    assert_all_refused(&agent, "telegram_send_photo", inputs).await;
    assert_eq!(phone.cards().await, []);
}

#[tokio::test]
async fn a_picture_that_cannot_be_a_photo_goes_as_a_document() {
    let (phone, home, agent) = connected().await;
    for (name, bytes) in [("large.png", [PNG, &vec![0; 10 << 20]].concat()), ("odd.png", b"odd".to_vec())] {
        agent.call("telegram_send_photo", json!({"filePath": home.file(name, &bytes)})).await;
        assert!(phone.file(name).await == bytes, "{name}");
    }
    assert!(phone.cards().await.into_iter().all(|card| !card.attachment.unwrap().shown_as_image));
}
