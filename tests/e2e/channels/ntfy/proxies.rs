//! Self-hosted servers: behind nginx, with a private certificate, or old.

use serde_json::json;

use crate::frontends::doctor::Report;
use crate::support::{Home, Nginx, Ntfy, Phone, Priority, Telegram, assert_has};

/// Only `proxy_pass`. The HTTP version is the default of nginx 1.22; 1.31 has another, and streams.
const BUFFERING: &str = "location / { proxy_pass UPSTREAM; proxy_http_version 1.0; }";
const STREAMING: &str = "location / { proxy_pass UPSTREAM; proxy_buffering off; }";
/// Before 2.16, a topic's address took no sequence id, and the other ways to give one were ignored.
const AS_BEFORE_EDITS: &str = r#"location / {
    set $line "$request_method $uri";
    if ($line ~ "^(POST|PUT) /[^/]+/.") { return 404 '{"code":40401,"http":404,"error":"page not found"}'; }
    if ($args ~* "(^|&)(sid|sequence-id|x-sequence-id)=") { return 500; }
    proxy_set_header X-Sequence-ID ""; proxy_set_header Sequence-ID ""; proxy_set_header SID "";
    proxy_pass UPSTREAM; proxy_buffering off;
}"#;

#[tokio::test]
async fn answers_are_heard_through_a_proxy_that_buffers() {
    let phone = Ntfy::start().await;
    let nginx = Nginx::before(&phone, "http", BUFFERING).await;
    let home = Home::with(&nginx.settings(&phone));
    let agent = home.agent("alpha").await;
    let call = agent.ask("Deploy?", &["Go"]).await;
    phone.tap(&phone.card("Deploy?").await, "Go").await;
    assert_eq!(call.answer().await, "Go");

    for tag in ["v1", "v2", "v3"] {
        let question = format!("After {tag}?");
        let call = agent.ask(&question, &[]).await;
        phone.card(&question).await;
        phone.say(tag).await;
        assert_eq!(call.answer().await, tag);
    }
    assert!(agent.inbox().await.is_empty());
    assert_has(Report::of(&home).await.rows("note"), "proxy_buffering off");
    assert!(phone.empty_bucket().await > 15, "polling has used the requests up");
}

/// A replay fills the proxy's buffer, so the stream seems to work at first.
#[tokio::test]
async fn answers_are_heard_when_a_proxy_lets_only_the_start_of_the_stream_through() {
    let phone = Ntfy::start().await;
    let nginx = Nginx::before(&phone, "http", BUFFERING).await;
    let home = Home::with(&nginx.settings(&phone));
    home.farhail(&["notify", "Starting"]).succeeds().await;
    home.farhail(&["hub", "stop"]).succeeds().await;
    for _ in 0..5 {
        phone.publish_titled("Backup", &"still going ".repeat(200)).await;
    }
    let ask = home.farhail(&["ask", "Deploy?", "-c", "Go"]).spawn();
    phone.tap(&phone.card("Deploy?").await, "Go").await;
    assert_eq!(ask.exits(0).await.stdout, "Go\n");
}

#[tokio::test]
async fn a_server_without_edits_works_and_doctor_names_its_version() {
    let phone = Ntfy::start().await;
    let nginx = Nginx::before(&phone, "http", AS_BEFORE_EDITS).await;
    let home = Home::with(&nginx.settings(&phone));
    let agent = home.agent("alpha").await;
    let call = agent.ask("Deploy?", &["Go"]).await;
    phone.tap(&phone.card("Deploy?").await, "Go").await;
    assert_eq!(call.answer().await, "Go");
    assert_eq!(phone.card("Answered by").await.priority, Priority::Low);

    // Bare text needs the card's place in the topic, which only its echo tells.
    let question = json!({"question": "Which tag?", "files": [home.file("tags.txt", "v1 v2")]});
    let call = agent.start("ask_human", question).await;
    phone.card("Which tag?").await;
    phone.say("v2").await;
    assert_eq!(call.answer().await, "v2");

    let report = Report::of(&home).await;
    assert_eq!(report.rows("fail"), "");
    assert_has(report.rows("note"), "2.16");
}

#[tokio::test]
async fn a_running_hub_trusts_a_root_once_the_system_does() {
    let phone = Ntfy::start().await;
    let nginx = Nginx::before(&phone, "https", STREAMING).await;
    let home = Home::with(&nginx.settings(&phone));
    // The variable stands in for the system's store.
    let store = home.file("roots.pem", "");
    let agent = home.farhail(&["mcp"]).env("SSL_CERT_FILE", store).connect().await;
    let output = agent.call("notify_human", json!({"message": "Built"})).await;
    assert_has(&output["reason"], "root certificate");

    let hub = home.hub_pid().await;
    home.file("roots.pem", &nginx.root);
    phone.card("Built").await;
    assert_eq!(home.hub_pid().await, hub);
}

async fn a_root_can_be_named_in_the_settings<P: Phone>() {
    let phone = P::start().await;
    let nginx = Nginx::before(&phone, "https", STREAMING).await;
    let mut settings = nginx.settings(&phone);
    let home = Home::with(&settings);
    let agent = home.agent("alpha").await;
    let output = agent.call("notify_human", json!({"message": "Built"})).await;
    assert_has(&output["reason"], "network.caFile");

    settings["network"] = json!({"caFile": home.file("root.pem", "not yet")});
    home.configure(settings);
    assert_has(Report::of(&home).await.rows("fail"), "holds no certificate");
    home.file("root.pem", &nginx.root);
    let call = agent.ask("Which tag?", &[]).await;
    phone.say_to(&phone.card("Which tag?").await, "v2").await;
    assert_eq!(call.answer().await, "v2");
    phone.card("Built").await;
}

#[tokio::test]
async fn a_root_can_be_named_for_ntfy() {
    a_root_can_be_named_in_the_settings::<Ntfy>().await;
}

#[tokio::test]
async fn a_root_can_be_named_for_telegram() {
    a_root_can_be_named_in_the_settings::<Telegram>().await;
}
