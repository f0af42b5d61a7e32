//! The push that ntfy makes of a message for Firebase, after its `server/server_firebase.go`.

use serde_json::{Value, json};

const LIMIT: usize = 4000;
/// The room that the server makes for saying that it has cut the text.
const CUT_MARK: usize = 16;
const ALERT_BYTES: usize = 100;

/// The server takes the whole excess from the text in Android's copy.
pub fn text_that_arrives(message: &Value) -> String {
    let text = message["message"].as_str().unwrap_or_default().as_bytes();
    let excess = size(message).checked_sub(LIMIT + 1).map_or(0, |over| over + 1 + CUT_MARK);
    String::from_utf8_lossy(&text[..text.len().saturating_sub(excess)]).into_owned()
}

/// Every value is sent as a string, the actions included.
pub fn size(message: &Value) -> usize {
    let text = |value: &Value| match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => as_go_writes(other),
    };
    let keys = [
        "id",
        "sequence_id",
        "time",
        "event",
        "topic",
        "priority",
        "click",
        "icon",
        "title",
        "message",
        "content_type",
        "encoding",
    ];
    let mut data: Value = keys.into_iter().map(|key| (key, text(&message[key]))).collect();
    data["tags"] = json!(message["tags"].as_array().unwrap().iter().map(text).collect::<Vec<_>>().join(","));
    if message["actions"].is_array() {
        data["actions"] = json!(text(&message["actions"]));
    }
    for (key, value) in message["attachment"].as_object().into_iter().flatten() {
        data[format!("attachment_{key}")] = json!(text(value));
    }
    let mut payload = data.clone();
    let alert = json!({"title": data["title"], "body": alert_body(&text(&message["message"]))});
    payload["aps"] = json!({"alert": alert, "mutable-content": 1});
    let android = json!({"priority": "high"});
    as_go_writes(
        &json!({"topic": data["topic"], "data": data, "android": android, "apns": {"payload": payload}}),
    )
    .len()
}

/// It is cut by bytes. Go writes six for each byte of a broken character, as it does for `<`.
fn alert_body(text: &str) -> String {
    if text.len() < ALERT_BYTES {
        return text.to_owned();
    }
    let start = text.as_bytes()[..ALERT_BYTES - 3].utf8_chunks().next().unwrap();
    format!("{}{}...", start.valid(), "<".repeat(start.invalid().len()))
}

fn as_go_writes(value: &Value) -> String {
    let escape = |c: char| match c {
        '<' | '>' | '&' | '\u{2028}' | '\u{2029}' => format!("\\u{:04x}", u32::from(c)),
        _ => c.to_string(),
    };
    value.to_string().chars().map(escape).collect()
}
