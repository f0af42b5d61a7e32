//! `telegram_read_incoming`, `telegram_read_media`, their cursors and the unread flag.

use serde_json::{Value, json};

use super::{SET, connected, status};
use crate::compat::sets::{assert_all_refused, assert_keys, front, simple_notify_settings};
use crate::support::telegram::{CHANNEL, Fault, GROUP, OWNER};
use crate::support::{Agent, Home, PNG, Phone, Telegram, assert_has, eventually};

const TEXT: &str = "telegram_read_incoming";
const MEDIA: &str = "telegram_read_media";

/// An agent that has read once, so that what the person writes from now on is for it.
async fn listening() -> (Telegram, Home, Agent) {
    let (phone, home, agent) = connected().await;
    agent.call(TEXT, json!({})).await;
    (phone, home, agent)
}

fn column(rows: &Value, key: &str) -> Value {
    rows.as_array().unwrap().iter().map(|row| row[key].clone()).collect()
}

async fn texts(agent: &Agent, arguments: Value) -> Value {
    column(&agent.call(TEXT, arguments).await["messages"], "text")
}

async fn captions(agent: &Agent, arguments: Value) -> Value {
    column(&agent.call(MEDIA, arguments).await["images"], "caption")
}

fn after(row: &Value) -> i64 {
    row["updateId"].as_i64().unwrap() + 1
}

#[tokio::test]
async fn empty_reads_have_every_count_and_no_cursor() {
    let (_phone, _home, agent) = connected().await;
    assert_eq!(
        agent.call(TEXT, json!({})).await,
        json!({"ok": true, "advanceCursor": true, "cursor": null, "fetched": 0, "matched": 0, "messages": []})
    );
    assert_eq!(
        agent.call(MEDIA, json!({})).await,
        json!({
            "ok": true, "advanceCursor": true, "includeData": true, "cursor": null,
            "fetched": 0, "matched": 0, "returned": 0, "images": [], "downloads": [],
        })
    );
}

#[tokio::test]
async fn a_message_has_every_field_and_is_read_once() {
    let (phone, _home, agent) = listening().await;
    let sent = phone.owner().say("  use v2 \n");
    phone.polled().await;
    let output = agent.call(TEXT, json!({})).await;
    let next = after(&output["messages"][0]);
    let message = json!({
        "updateId": next - 1, "kind": "message", "chatId": OWNER.id.to_string(), "text": "use v2", "from": "Ada",
        "messageId": sent.message()["message_id"], "date": sent.message()["date"],
    });
    assert_eq!(
        output,
        json!({
            "ok": true, "advanceCursor": true, "cursor": next, "nextOffset": next,
            "fetched": 1, "matched": 1, "messages": [message],
        })
    );
    let status = status(&agent).await;
    assert_eq!((&status["telegramCursor"], &status["telegramMediaCursor"]), (&json!(next), &Value::Null));
    let again = agent.call(TEXT, json!({})).await;
    assert_eq!(
        (&again["messages"], &again["cursor"], again.get("nextOffset")),
        (&json!([]), &json!(next), None)
    );
}

#[tokio::test]
async fn the_sender_is_a_username_else_a_full_name() {
    let (phone, _home, agent) = listening().await;
    phone.owner().say_with_profile("one", &[("last_name", "Lovelace"), ("username", "ada")]);
    phone.owner().say_with_profile("two", &[("last_name", "Lovelace")]);
    phone.polled().await;
    assert_eq!(
        column(&agent.call(TEXT, json!({})).await["messages"], "from"),
        json!(["@ada", "Ada Lovelace"])
    );
}

#[tokio::test]
async fn an_edit_is_its_own_kind() {
    let (phone, _home, agent) = listening().await;
    let sent = phone.owner().say("v2");
    phone.owner().edit(&sent, "v3");
    phone.polled().await;
    let messages = agent.call(TEXT, json!({})).await["messages"].take();
    assert_eq!(column(&messages, "kind"), json!(["message", "edited_message"]));
    assert_eq!(column(&messages, "text"), json!(["v2", "v3"]));
    assert_eq!(messages[0]["messageId"], messages[1]["messageId"]);
}

#[tokio::test]
async fn a_channels_posts_are_read() {
    let phone = Telegram::start().await;
    let home = Home::with(&simple_notify_settings(&phone, CHANNEL));
    let agent = front(&home, SET, &[]).connect().await;
    agent.call(TEXT, json!({})).await;
    phone.post_and_edit("v2", "v3");
    phone.polled().await;
    let messages = agent.call(TEXT, json!({})).await["messages"].take();
    assert_eq!(column(&messages, "kind"), json!(["channel_post", "edited_channel_post"]));
    assert_eq!(messages[0]["chatId"], CHANNEL.to_string());
}

#[tokio::test]
async fn other_chats_are_left_out() {
    let (phone, _home, agent) = listening().await;
    phone.stranger().say("hello");
    phone.stranger().send_photo(PNG, "look");
    phone.owner().say("mine");
    phone.polled().await;
    assert_eq!(texts(&agent, json!({})).await, json!(["mine"]));
    assert_eq!(captions(&agent, json!({})).await, json!([]));
}

#[tokio::test]
async fn a_first_read_gets_what_was_written_before_farhail_ran() {
    let (phone, _home, agent) = connected().await;
    phone.owner().say("early");
    assert_eq!(texts(&agent, json!({})).await, json!(["early"]));
}

#[tokio::test]
async fn the_limit_is_20_unless_given() {
    let (phone, _home, agent) = listening().await;
    let all: Vec<_> = (1..=24).map(|index| format!("note {index}")).collect();
    for text in &all {
        phone.owner().say(text);
    }
    phone.polled().await;
    assert_eq!(texts(&agent, json!({"limit": 1})).await, json!(all[..1]));
    assert_eq!(texts(&agent, json!({})).await, json!(all[1..21]));
    assert_eq!(texts(&agent, json!({"limit": 100})).await, json!(all[21..]));
}

#[tokio::test]
async fn numbers_out_of_range_are_refused() {
    let (_phone, _home, agent) = connected().await;
    let both = [
        json!({"limit": 0}),
        json!({"limit": 101}),
        json!({"limit": 1.5}),
        json!({"timeoutSeconds": -1}),
        json!({"timeoutSeconds": 51}),
        json!({"advanceCursor": "no"}),
    ];
    assert_all_refused(&agent, TEXT, both.clone()).await;
    let media = [
        json!({"maxImages": 0}),
        json!({"maxImages": 6}),
        json!({"maxBytesPerImage": 63_999}),
        json!({"maxBytesPerImage": 20_000_001}),
        json!({"includeData": 1}),
    ];
    assert_all_refused(&agent, MEDIA, both.into_iter().chain(media)).await;
    agent.call(MEDIA, json!({"maxImages": 5, "maxBytesPerImage": 20_000_000, "timeoutSeconds": 0})).await;
}

#[tokio::test]
async fn a_long_poll_ends_with_a_message_or_empty() {
    let (phone, _home, agent) = listening().await;
    assert_eq!(texts(&agent, json!({"timeoutSeconds": 1})).await, json!([]));
    let text = agent.start(TEXT, json!({"timeoutSeconds": 50})).await;
    let media = agent.start(MEDIA, json!({"timeoutSeconds": 50})).await;
    text.progress().await;
    phone.owner().say("now");
    assert_eq!(text.output().await["messages"][0]["text"], "now");
    phone.owner().send_photo(PNG, "look");
    assert_eq!(media.output().await["images"][0]["caption"], "look");
}

#[tokio::test]
async fn a_peek_moves_no_cursor() {
    let (phone, _home, agent) = listening().await;
    phone.owner().send_photo(PNG, "look");
    phone.polled().await;
    for (tool, rows) in [(TEXT, "messages"), (MEDIA, "images")] {
        let peeked = agent.call(tool, json!({"advanceCursor": false})).await;
        assert_eq!(
            (&peeked["advanceCursor"], &peeked["cursor"], &peeked["matched"]),
            (&json!(false), &Value::Null, &json!(1))
        );
        assert_eq!(agent.call(tool, json!({})).await[rows], peeked[rows]);
    }
}

#[tokio::test]
async fn the_two_cursors_never_eat_each_others_messages() {
    let (phone, _home, agent) = listening().await;
    for text_first in [true, false] {
        phone.owner().say("before");
        phone.owner().send_photo(PNG, "look");
        phone.owner().say("after");
        phone.polled().await;
        for is_text in [text_first, !text_first] {
            if is_text {
                assert_eq!(texts(&agent, json!({})).await, json!(["before", "look", "after"]));
            } else {
                assert_eq!(captions(&agent, json!({})).await, json!(["look"]));
            }
        }
    }
}

#[tokio::test]
async fn a_new_chat_resets_the_cursors() {
    let (phone, home, agent) = listening().await;
    phone.owner().send_photo(PNG, "look");
    phone.polled().await;
    assert!(agent.call(TEXT, json!({})).await["cursor"].is_i64());
    assert!(agent.call(MEDIA, json!({})).await["cursor"].is_i64());
    home.configure(simple_notify_settings(&phone, GROUP));
    let status = status(&agent).await;
    assert_eq!((&status["telegramCursor"], &status["telegramMediaCursor"]), (&Value::Null, &Value::Null));
    assert_eq!(captions(&agent, json!({})).await, json!([]));
}

#[tokio::test]
async fn a_send_flags_unread_text_and_leaves_it_unread() {
    let (phone, home, agent) = listening().await;
    phone.owner().say("wait");
    phone.polled().await;
    let sends = [
        ("telegram_notify", json!({"text": "Hi"})),
        ("telegram_send_photo", json!({"filePath": home.file("a.png", PNG)})),
    ];
    let flagged = json!({"accepted": true, "hasUnreadIncoming": true, "suggestedNextAction": "call telegram_read_incoming"});
    for (tool, input) in sends.clone() {
        assert_eq!(agent.call(tool, input).await, flagged);
    }
    assert_eq!(texts(&agent, json!({})).await, json!(["wait"]));
    for (tool, input) in sends {
        assert_eq!(agent.call(tool, input).await, json!({"accepted": true}));
    }
}

#[tokio::test]
async fn a_failing_poll_does_not_fail_a_send() {
    let (phone, _home, agent) = connected().await;
    phone.fail("getUpdates", 20, Fault::Status(502));
    assert_eq!(agent.call("telegram_notify", json!({"text": "Hi"})).await["accepted"], true);
}

#[tokio::test]
async fn a_read_with_a_rejected_token_is_an_error() {
    let phone = Telegram::start().await;
    let mut settings = phone.settings();
    settings["telegram"]["botToken"] = json!("7000001:revoked");
    let home = Home::with(&settings);
    let agent = front(&home, SET, &[]).connect().await;
    for tool in [TEXT, MEDIA] {
        agent.refused(tool, json!({"timeoutSeconds": 1})).await;
    }
}

#[tokio::test]
async fn a_photo_comes_in_its_largest_size_with_an_image_block() {
    let (phone, _home, agent) = listening().await;
    let sent = phone.owner().send_photo(PNG, "look");
    phone.polled().await;
    let call = agent.start(MEDIA, json!({})).await;
    let (output, sent) = (call.output().await, sent.message());
    let next = after(&output["images"][0]);
    let file_id = &sent["photo"][1]["file_id"];
    let image = json!({
        "updateId": next - 1, "kind": "message", "chatId": OWNER.id.to_string(), "from": "Ada",
        "messageId": sent["message_id"], "date": sent["date"], "caption": "look",
        "fileId": file_id, "width": 1280, "height": 1280, "fileSize": PNG.len(),
    });
    let path = output["downloads"][0]["filePath"].as_str().unwrap();
    assert_eq!(std::fs::read(path).unwrap(), PNG);
    let download = json!({
        "updateId": next - 1, "fileId": file_id, "bytes": PNG.len(), "mimeType": "image/jpeg", "filePath": path,
    });
    assert_eq!(
        output,
        json!({
            "ok": true, "advanceCursor": true, "includeData": true, "cursor": next,
            "fetched": 1, "matched": 1, "returned": 1, "images": [image], "downloads": [download],
        })
    );
    let data = base64::Engine::encode(&base64::prelude::BASE64_STANDARD, PNG);
    let blocks = call.result().await["content"].take();
    assert_eq!(
        blocks.as_array().unwrap()[1..],
        [json!({"type": "image", "mimeType": "image/jpeg", "data": data})]
    );
    assert_eq!(status(&agent).await["telegramMediaCursor"], next);
}

#[tokio::test]
async fn only_photos_are_media_and_absent_fields_are_left_out() {
    let (phone, _home, agent) = listening().await;
    phone.owner().send_document("a.png", PNG);
    phone.owner().send_photo(PNG, "");
    phone.polled().await;
    let call = agent.start(MEDIA, json!({"includeData": false, "maxImages": 5})).await;
    let output = call.output().await;
    assert_eq!(
        (&output["fetched"], &output["matched"], &output["downloads"]),
        (&json!(1), &json!(1), &json!([]))
    );
    assert_eq!(output["images"][0].get("caption"), None);
    assert_eq!(call.result().await["content"].as_array().unwrap().len(), 1);
    let messages = agent.call(TEXT, json!({})).await["messages"].take();
    assert_has(&messages[0]["files"], "a.png");
    assert_eq!(messages[1].get("text"), None);
}

#[tokio::test]
async fn the_media_cursor_stops_after_the_last_image_returned() {
    let (phone, _home, agent) = listening().await;
    for caption in ["a", "b", "c", "d", "e"] {
        phone.owner().send_photo(PNG, caption);
    }
    phone.polled().await;
    let first = agent.call(MEDIA, json!({})).await;
    assert_eq!((&first["matched"], &first["returned"]), (&json!(5), &json!(1)));
    assert_eq!(first["cursor"], after(&first["images"][0]));
    assert_eq!(captions(&agent, json!({"maxImages": 2})).await, json!(["b", "c"]));
    assert_eq!(captions(&agent, json!({"maxImages": 5, "limit": 1})).await, json!(["d"]));
    assert_eq!(captions(&agent, json!({"maxImages": 5})).await, json!(["e"]));
}

#[tokio::test]
async fn an_oversized_photo_is_an_entry_and_no_error() {
    let (phone, _home, agent) = listening().await;
    for (input, limit) in
        [(json!({"maxImages": 2, "maxBytesPerImage": 64_000}), 64_000), (json!({"maxImages": 2}), 8_000_000)]
    {
        for size in [limit + 1, limit] {
            phone.owner().send_photo(&vec![0; size], "large");
        }
        let peek = json!({"advanceCursor": false, "includeData": false});
        let are_fetched = async || (agent.call(MEDIA, peek.clone()).await["matched"] == 2).then_some(());
        eventually("both photos", are_fetched).await;
        let call = agent.start(MEDIA, input).await;
        let downloads = call.output().await["downloads"].take();
        assert_keys(&downloads[0], &["updateId", "fileId", "error"]);
        assert_eq!(downloads[1]["bytes"], limit);
        assert_eq!(call.result().await["content"].as_array().unwrap().len(), 2);
    }
}

#[tokio::test]
async fn a_failed_download_is_told_to_the_person_and_not_to_the_agent() {
    let (phone, _home, agent) = listening().await;
    // Bots may not fetch more than 20 MB.
    phone.owner().send_photo(&vec![0; (20 << 20) + 1], "look");
    phone.card_where("a remark", |card| card.heading() == "farhail").await;
    phone.take_mistakes();
    assert_eq!(captions(&agent, json!({})).await, json!([]));
}

#[tokio::test]
async fn an_album_comes_whole() {
    let (phone, _home, agent) = listening().await;
    phone.owner().send_album(&[PNG, PNG, PNG], "three screens").await;
    let result = agent.start(MEDIA, json!({"timeoutSeconds": 20})).await.result().await;
    let output: Value = serde_json::from_str(result["content"][0]["text"].as_str().unwrap()).unwrap();
    assert_eq!(column(&output["images"], "caption"), json!(["three screens", null, null]));
    assert_eq!(output["cursor"], after(&output["images"][2]));
    assert_eq!(result["content"].as_array().unwrap().len(), 4);
}

#[tokio::test]
async fn text_from_before_the_server_started_is_read_only_if_the_person_keeps_it() {
    let phone = Telegram::start().await;
    let home = Home::with(&simple_notify_settings(&phone, OWNER.id));
    home.farhail(&["notify", "Paired"]).succeeds().await;
    phone.owner().say("hello");
    let chooser = phone.card("“hello”").await;
    let agent = front(&home, SET, &[]).connect().await;
    phone.owner().say("meanwhile");
    phone.card("“meanwhile”").await;

    assert_eq!(texts(&agent, json!({})).await, json!(["meanwhile"]));
    phone.tap(&chooser, "Keep it").await;
    assert_eq!(texts(&agent, json!({"timeoutSeconds": 20})).await, json!(["hello"]));
}
