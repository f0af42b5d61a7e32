//! The fake itself: other tests prove little unless it is as unforgiving as Telegram.

use serde_json::{Value, json};

use crate::support::telegram::OWNER;
use crate::support::{Phone, Style, Telegram, assert_has};

async fn updates(telegram: &Telegram, params: Value) -> Vec<Value> {
    let response = telegram.api("getUpdates", params).await;
    response["result"].as_array().unwrap().clone()
}

fn html(text: &str) -> Value {
    json!({"chat_id": OWNER.id, "text": text, "parse_mode": "HTML"})
}

#[tokio::test]
async fn a_second_poller_evicts_the_first() {
    let telegram = Telegram::start().await;
    let poll = async || telegram.api("getUpdates", json!({"timeout": 20})).await;
    let older = async {
        let response = poll().await;
        telegram.say("hello").await;
        response
    };
    let newer = async {
        telegram.polled().await;
        poll().await
    };
    let (older, newer) = tokio::join!(older, newer);
    assert_eq!(older["error_code"], 409);
    assert_eq!(newer["result"][0]["message"]["text"], "hello");
    assert_eq!(telegram.conflicts(), 1);
}

#[tokio::test]
async fn only_an_offset_confirms_updates() {
    let telegram = Telegram::start().await;
    for text in ["one", "two", "three"] {
        telegram.say(text).await;
    }
    let all = updates(&telegram, json!({})).await;
    let second = all[1]["update_id"].as_i64().unwrap();
    for (offset, first_left) in [(second + 1000, 0), (second, 1), (0, 1), (-1, 2), (0, 2)] {
        let left = updates(&telegram, json!({"offset": offset})).await;
        assert_eq!(left, all[first_left..], "offset {offset}");
    }
}

#[tokio::test]
async fn the_filter_sticks_and_taps_expire() {
    let telegram = Telegram::start().await;
    let mut message = html("Deploy?");
    message["reply_markup"] = json!({"inline_keyboard": [[{"text": "Go", "callback_data": "g"}]]});
    telegram.api("sendMessage", message).await;
    telegram.tap(&telegram.card("Deploy?").await, "Go").await;

    let taps_only = json!({"allowed_updates": ["callback_query"]});
    assert_eq!(updates(&telegram, taps_only).await.len(), 1);
    assert_eq!(updates(&telegram, json!({"offset": 1})).await.len(), 1);
    telegram.say("lost").await;
    telegram.expire_taps();
    assert!(updates(&telegram, json!({"offset": 2})).await.is_empty());
}

#[tokio::test]
async fn html_becomes_text_and_styles() {
    let telegram = Telegram::start().await;
    let message = html("<b>a &lt; <i>b</i></b> &amp;&#33; &copy;");
    telegram.api("sendMessage", message).await;
    let card = telegram.card("a < b &! &copy;").await;
    assert!(card.shows("a < b", &Style::Bold) && !card.shows("a", &Style::Italic));
}

#[tokio::test]
async fn malformed_messages_are_refused() {
    let telegram = Telegram::start().await;
    let mut unknown_field = html("hi");
    unknown_field["markdown"] = json!(true);
    let mut long_data = html("hi");
    let button = json!({"text": "Go", "callback_data": "я".repeat(33)});
    long_data["reply_markup"] = json!({"inline_keyboard": [[button]]});
    for (message, error) in [
        (html("a<br>b"), "start tag \"br\" at byte offset 1"),
        (html("a < b"), "can't parse entities"),
        (html("<b>open"), "Can't find end tag"),
        (html("<b><i>x</b></i>"), "Unmatched end tag"),
        (html("<b> </b>"), "message text is empty"),
        (html(&"x".repeat(4097)), "message is too long"),
        (unknown_field, "unknown field"),
        (long_data, "BUTTON_DATA_INVALID"),
    ] {
        let response = telegram.api("sendMessage", message).await;
        assert_has(response["description"].as_str().unwrap(), error);
        assert_eq!(telegram.take_mistakes().len(), 1);
    }
}

#[tokio::test]
async fn an_edit_must_change_something() {
    let telegram = Telegram::start().await;
    telegram.say("takes the first id").await;
    telegram.api("sendMessage", html("same")).await;
    let mut edit = html("same");
    edit["message_id"] = json!(2);
    assert_has(telegram.api("editMessageText", edit).await, "not modified");
}
