//! The hub API over TCP: what a token may do, and what it may not.

use reqwest::Method;
use serde_json::json;

use super::server::{Server, message};
use crate::support::{Phone, Telegram, assert_has, assert_lacks};

#[tokio::test]
async fn a_script_uploads_asks_and_collects_its_answer() {
    let server = Server::start().await;
    let api = server.api(&["ci"]).await;
    let file = "report0123456789";
    let upload = api.request(Method::PUT, &format!("files/{file}?name=report.txt")).body("All green");
    assert_eq!(upload.send().await.unwrap().status(), 200);

    let mut question = message("Release?");
    question["content"]["files"] = json!([file]);
    let asked = api.call("ask", question).await;
    assert_eq!(asked["progress"]["status"], "pending");
    assert_eq!(server.phone.file("report.txt").await, b"All green");
    assert_has(server.phone.card("Release?").await.heading(), "script · ci");

    server.answer("Release?", "ship it").await;
    let report = api.call("wait", json!({"id": asked["id"]})).await;
    assert_eq!(report["progress"]["status"], "answered");
    assert_has(&report["progress"]["answer"], "ship it");
}

#[tokio::test]
async fn every_route_demands_a_valid_token() {
    let server = Server::start().await;
    let calls =
        "notify ask wait withdraw inbox acknowledge say speech renew leave list answer history status whoami";
    for token in ["", "fh_wrong"] {
        let api = server.api_with(token);
        for path in calls.split(' ') {
            assert_eq!(api.post(path, message("Hello")).await.status(), 401, "{path}");
        }
        for method in [Method::PUT, Method::GET] {
            let file = api.request(method, "files/report0123456789?name=report.txt");
            assert_eq!(file.send().await.unwrap().status(), 401);
        }
    }
    assert_eq!(server.phone.cards().await, []);
}

#[tokio::test]
async fn a_foreign_host_or_origin_is_refused_despite_a_token() {
    let server = Server::start().await;
    let api = server.api(&["ci"]).await;
    for (name, value) in [("host", "other.example"), ("origin", "https://other.example"), ("origin", "null")]
    {
        let response = api.prepare("notify", message("Hello")).header(name, value).send().await;
        assert_eq!(response.unwrap().status(), 403, "{name}: {value}");
    }
    assert_eq!(server.phone.cards().await, []);
}

#[tokio::test]
async fn a_path_is_not_a_file() {
    let server = Server::start().await;
    let api = server.api(&["ci"]).await;
    for path in [&server.home.file("private.txt", "Private"), "private.txt", "../config.json"] {
        let mut notice = message("Look");
        notice["content"]["files"] = json!([path]);
        assert!(api.post("notify", notice).await.status().is_client_error(), "{path}");
    }
    let download = api.request(Method::GET, "files/..%2Fconfig.json").send().await.unwrap();
    assert!(download.status().is_client_error());
    assert_eq!(server.phone.cards().await, []);
}

#[tokio::test]
async fn only_a_persons_token_sees_and_answers_questions() {
    let server = Server::start().await;
    let (agent, person) = (server.api(&["ci"]).await, server.api(&["desk", "--person"]).await);
    let asked = agent.call("ask", message("Release?")).await;
    let answer = json!({"id": "attempt", "question": asked["code"], "text": "yes"});

    for (path, body) in [("answer", answer.clone()), ("list", json!({})), ("history", json!({"limit": 9}))] {
        assert_eq!(agent.post(path, body).await.status(), 403, "{path}");
    }
    assert_eq!(person.call("list", json!({})).await[0]["question"], "Release?");
    assert_has(person.call("history", json!({"limit": 9})).await, "Release?");
    person.call("answer", answer).await;
    assert_eq!(agent.call("wait", json!({"id": asked["id"]})).await["progress"]["status"], "answered");
}

#[tokio::test]
async fn an_agents_token_cannot_stop_or_replace_the_hub() {
    let server = Server::start().await;
    let api = server.api(&["ci"]).await;
    api.call("inbox", json!({})).await;
    let hub = server.home.hub_pid().await;

    assert!(api.post("stop", json!({})).await.status().is_client_error());
    let newer = api.prepare("inbox", json!({})).header("farhail-version", "999.0.0");
    assert_eq!(newer.send().await.unwrap().status(), 200);
    assert_eq!(server.home.hub_pid().await, hub);
}

#[tokio::test]
async fn a_token_cannot_read_or_clear_anothers_inbox() {
    let server = Server::start().await;
    let (owner, other) = (server.api(&["laptop"]).await, server.api(&["ci"]).await);
    owner.call("ask", message("Which password?")).await;
    server.answer("Which password?", "swordfish").await;
    let inbox = owner.call("inbox", json!({"holdMs": 15_000})).await;
    assert_has(&inbox, "swordfish");

    assert_eq!(other.call("inbox", json!({})).await["messages"], json!([]));
    other.post("acknowledge", json!({"entries": [inbox["messages"][0]["id"]]})).await;
    assert_has(owner.call("inbox", json!({})).await, "swordfish");
}

/// An id is the key to its answer, so nothing that another script could hit on may serve as one.
#[tokio::test]
async fn a_token_cannot_reach_anothers_question_without_its_id() {
    let server = Server::start().await;
    let (owner, other) = (server.api(&["laptop"]).await, server.api(&["ci"]).await);
    let mut question = message("Which password?");
    let asked = owner.call("ask", question.clone()).await;
    for path in ["wait", "withdraw"] {
        assert!(other.post(path, json!({"id": asked["code"]})).await.status().is_client_error(), "{path}");
    }
    assert_lacks(other.post("status", json!({})).await.text().await.unwrap(), "laptop");

    question["id"] = json!("deploy-1");
    assert_eq!(other.post("ask", question.clone()).await.status(), 400);
    question.as_object_mut().unwrap().remove("id");
    assert_ne!(other.call("ask", question).await["id"], asked["id"]);
}

/// Else a token would make the hub send the bot's secret to a server of the caller's choosing.
#[tokio::test]
async fn a_caller_cannot_change_the_hubs_settings() {
    let (server, elsewhere) = (Server::start().await, Telegram::start().await);
    let mut notice = message("Hello");
    notice["caller"]["overlay"] = json!({"file": elsewhere.settings(), "overrides": elsewhere.settings()});
    server.api(&["ci"]).await.call("notify", notice).await;
    server.phone.card("Hello").await;
    assert_eq!(elsewhere.cards().await, []);
}

#[tokio::test]
async fn a_malformed_call_is_explained() {
    let server = Server::start().await;
    let response = server.api(&["ci"]).await.post("notify", json!({"id": "first"})).await;
    assert_eq!(response.status(), 400);
    assert_has(response.text().await.unwrap(), "content");
}
