//! `/sse` with `/messages`.

use reqwest::Method;
use serde_json::{Value, json};

use super::{Legacy, authorized, initialized, send};
use crate::support::{Home, Serve, Termux, assert_has, eventually};

#[tokio::test]
async fn a_new_notification_also_comes_as_an_event_of_its_own() {
    let (termux, home) = (Termux::install(), Home::unconfigured());
    let command = termux.hosting(home.farhail(&["serve", "--port", "0", "--tools", "android"]));
    let serve = Serve::launch(command.env("MCP_AUTH_TOKEN", "sesame"), "sesame").await;
    let mut legacy = Legacy::open(&serve).await;
    assert_has(legacy.call(&serve, "waitForNotification", json!({})).await, "Started monitoring");
    let entry = Termux::notification("org.example.chat", 1, "Two\n\nparagraphs");
    termux.show(&[&entry]);
    assert_eq!(legacy.events.named("notification").await, entry);
}

#[tokio::test]
async fn messages_need_a_stream_that_is_still_open() {
    let home = Home::unconfigured();
    let serve = Serve::start(&home, &[]).await;
    for path in ["/messages", "/messages?sessionId=unknown"] {
        let response = send(authorized(&serve, Method::POST, path).json(&initialized())).await;
        assert_eq!(response.status(), 400);
        assert!(response.json::<Value>().await.unwrap()["error"].is_string());
    }

    let Legacy { events, endpoint } = Legacy::open(&serve).await;
    drop(events);
    eventually("the session to end", async || {
        let response = send(authorized(&serve, Method::POST, &endpoint).json(&initialized())).await;
        (response.status() == 400).then_some(())
    })
    .await;
}
