//! The tools on offer, and `getCurrentNotifications`.

use serde_json::{Value, json};

use super::{BANK, CHAT, connect, current, said};
use crate::support::{Home, Termux, assert_has};

#[tokio::test]
async fn the_tools_are_listed_with_no_settings_and_without_polling() {
    let (termux, home) = (Termux::install(), Home::unconfigured());
    let agent = connect(&termux, &home).await;
    assert_eq!(agent.server["serverInfo"]["name"], "termux-notification-list-mcp");
    assert!(agent.server["capabilities"]["logging"].is_object(), "{:#}", agent.server);

    let mut inputs = json!({});
    for tool in agent.tools().await {
        let schema = &tool["inputSchema"];
        assert!(schema["required"].as_array().is_none_or(Vec::is_empty), "{tool:#}");
        let mut names: Vec<_> =
            schema["properties"].as_object().into_iter().flat_map(|it| it.keys()).collect();
        names.sort();
        inputs[tool["name"].as_str().unwrap()] = json!(names);
    }
    let expected = json!({
        "getCurrentNotifications": ["limit", "packageName"],
        "getNewNotifications": ["waitSeconds"],
        "stopWaitingForNotification": [],
        "waitForNotification": ["timeout"],
    });
    assert_eq!(inputs, expected);
    assert_eq!(termux.runs(), 0);
}

#[tokio::test]
async fn the_text_is_the_originals_to_the_byte() {
    let (termux, home) = (Termux::install(), Home::unconfigured());
    let agent = connect(&termux, &home).await;
    assert_eq!(said(&agent, "getCurrentNotifications", json!({})).await, "Found 0 notifications:\n\n[]");

    termux.show(&[&Termux::notification(CHAT, -7, "Tea at \"five\"? ☕")]);
    let expected = r#"Found 1 notification:

[
  {
    "id": -7,
    "tag": "",
    "key": "0|org.example.chat|-7|null|10123",
    "group": "",
    "packageName": "org.example.chat",
    "title": "Ada",
    "content": "Tea at \"five\"? ☕",
    "when": "2026-03-01 09:30:00"
  }
]"#;
    assert_eq!(said(&agent, "getCurrentNotifications", json!({})).await, expected);
}

#[tokio::test]
async fn lines_and_odd_dates_are_kept() {
    let (termux, home) = (Termux::install(), Home::unconfigured());
    let mut inbox = Termux::notification(CHAT, 1, "");
    inbox["lines"] = json!(["Ada: one", "Grace: two"]);
    inbox["when"] = json!("٢٠٢٦-٠٣-٠١ ٠٩:٣٠:٠٠");
    termux.show(&[&inbox]);
    assert_eq!(current(&connect(&termux, &home).await, json!({})).await, [inbox]);
}

#[tokio::test]
async fn a_limit_keeps_the_newest_of_those_that_pass_the_filter() {
    let (termux, home) = (Termux::install(), Home::unconfigured());
    let on_day = |app, day| {
        let mut entry = Termux::notification(app, day, "Hello");
        entry["when"] = json!(format!("2026-03-0{day} 09:30:00"));
        entry
    };
    termux.show(&[&on_day(CHAT, 1), &on_day(CHAT, 3), &on_day(BANK, 5), &on_day(CHAT, 4), &on_day(CHAT, 2)]);
    let agent = connect(&termux, &home).await;
    for (arguments, days) in [
        (json!({}), json!([1, 3, 5, 4, 2])),
        (json!({"packageName": "", "limit": 100}), json!([1, 3, 5, 4, 2])),
        (json!({"packageName": BANK}), json!([5])),
        (json!({"packageName": "org.example"}), json!([])),
        (json!({"limit": 1}), json!([5])),
        (json!({"packageName": CHAT, "limit": 2}), json!([3, 4])),
    ] {
        assert_eq!(ids(current(&agent, arguments.clone()).await), days, "{arguments}");
    }
}

#[tokio::test]
async fn arguments_outside_the_schema_are_protocol_errors() {
    let (termux, home) = (Termux::install(), Home::unconfigured());
    let agent = connect(&termux, &home).await;
    for (tool, arguments) in [
        ("getCurrentNotifications", json!({"limit": 0})),
        ("getCurrentNotifications", json!({"limit": 101})),
        ("getCurrentNotifications", json!({"limit": "five"})),
        ("getCurrentNotifications", json!({"packageName": 5})),
        ("waitForNotification", json!({"timeout": "soon"})),
        ("getNewNotifications", json!({"waitSeconds": "long"})),
    ] {
        let response = agent.start(tool, arguments.clone()).await.response().await;
        assert_eq!(response["error"]["code"], -32602, "{arguments}: {response:#}");
    }
    assert_eq!(termux.runs(), 0);
}

#[tokio::test]
async fn apps_can_be_allowed_and_denied_while_it_runs() {
    let (termux, home) = (Termux::install(), Home::with(&json!({})));
    let entry = |app, id| Termux::notification(app, id, "Hello");
    termux.show(&[&entry(CHAT, 1), &entry(BANK, 2), &entry("org.example.chatter", 3)]);
    let agent = connect(&termux, &home).await;
    for (android, visible) in [
        (json!({"denyApps": [BANK]}), json!([1, 3])),
        (json!({"allowApps": [CHAT]}), json!([1])),
        (json!({"allowApps": ["org.example.*"]}), json!([1, 3])),
        (json!({"allowApps": ["org.*"], "denyApps": [CHAT]}), json!([3])),
        (json!({"denyApps": ["*"]}), json!([])),
    ] {
        home.configure(json!({"android": android}));
        assert_eq!(ids(current(&agent, json!({})).await), visible, "{android}");
    }
    assert!(current(&agent, json!({"packageName": BANK})).await.is_empty());
}

#[tokio::test]
async fn settings_that_cannot_be_read_do_not_lift_the_deny_list() {
    let (termux, home) = (Termux::install(), Home::unconfigured());
    home.configure(r#"{"android": {"denyApps": ["com.example.bank"]"#);
    termux.show(&[&Termux::notification(BANK, 1, "Your code is 4711")]);
    let agent = connect(&termux, &home).await;
    assert_has(agent.refused("getCurrentNotifications", json!({})).await, "config.json");
}

fn ids(entries: Vec<Value>) -> Value {
    entries.iter().map(|entry| entry["id"].clone()).collect()
}
