//! `/mcp`, and the routes beside it.

use reqwest::Method;
use serde_json::{Value, json};

use super::{Session, anonymous, authorized, header, send, status, tool_call};
use crate::support::{Events, Home, Phone, Serve, Telegram, Termux, assert_has, paired};

#[tokio::test]
async fn health_and_unknown_routes_need_no_token() {
    let home = Home::unconfigured();
    let serve = Serve::start(&home, &[]).await;
    let response = send(anonymous(&serve, Method::GET, "/health")).await;
    assert_eq!(response.status(), 200);
    assert_eq!(header(&response, "x-content-type-options"), "nosniff");
    assert_has(header(&response, "content-security-policy"), "default-src");
    let health: Value = response.json().await.unwrap();
    assert_eq!(health["status"], "ok");
    health["timestamp"].as_str().unwrap().parse::<jiff::Timestamp>().unwrap();

    let response = send(anonymous(&serve, Method::GET, "/nowhere")).await;
    assert_eq!(response.status(), 404);
    assert_eq!(response.json::<Value>().await.unwrap(), json!({"error": "Not Found"}));
}

#[tokio::test]
async fn a_session_lasts_until_it_is_deleted() {
    let home = Home::unconfigured();
    let serve = Serve::start(&home, &[]).await;
    let (session, other) = (Session::open(&serve).await, Session::open(&serve).await);
    assert_eq!(session.id.split('-').map(str::len).collect::<Vec<_>>(), [8, 4, 4, 4, 12]);
    let mut events = Events::of(send(session.request(Method::GET)).await);
    assert!(send(session.request(Method::DELETE)).await.status().is_success());
    assert_eq!(events.next().await, None);

    let ping = json!({"jsonrpc": "2.0", "id": 1, "method": "ping"});
    // The original says 400. The protocol asks for 404, on which a client starts again.
    assert_eq!(status(session.request(Method::POST).json(&ping)).await, 404);
    assert_eq!(status(other.request(Method::POST).json(&ping)).await, 200);
}

#[tokio::test]
async fn a_request_without_a_session_is_refused() {
    let home = Home::unconfigured();
    let serve = Serve::start(&home, &[]).await;
    let call = tool_call("read_inbox", json!({}));
    for method in [Method::POST, Method::GET, Method::DELETE] {
        assert_eq!(status(authorized(&serve, method.clone(), "/mcp").json(&call)).await, 400, "{method}");
    }
}

#[tokio::test]
async fn a_body_that_is_not_json_leaves_the_session_usable() {
    let home = Home::unconfigured();
    let serve = Serve::start(&home, &["--tools", "android"]).await;
    let session = Session::open(&serve).await;
    let broken = session.request(Method::POST).header("content-type", "application/json").body("{");
    assert!(send(broken).await.status().is_client_error());
    assert_has(session.call("stopWaitingForNotification", json!({})).await, "Stopped monitoring");
}

#[tokio::test]
async fn an_answer_outlives_the_connection_that_asked() {
    let (phone, home) = paired::<Telegram>().await;
    let serve = Serve::start(&home, &[]).await;
    let session = Session::open(&serve).await;
    let call = session.start("ask_human", json!({"question": "Deploy?", "choices": ["Go"]})).await;
    let card = phone.card("Deploy?").await;
    let id = home.question("Deploy?").await["id"].take();
    drop(call);
    phone.tap(&card, "Go").await;
    let result = session.call("wait_for_answer", json!({"questionId": id})).await;
    assert_eq!(result["structuredContent"]["answer"], "Go", "{result:#}");
}

#[tokio::test]
async fn a_wait_ends_at_the_limit_with_the_question_still_open() {
    let (_phone, home) = paired::<Telegram>().await;
    let serve = Serve::start(&home, &["--max-wait", "1s"]).await;
    let result = Session::open(&serve).await.call("ask_human", json!({"question": "Deploy?"})).await;
    assert_eq!(result["structuredContent"]["questionId"], home.question("Deploy?").await["id"]);
}

#[tokio::test]
async fn watchers_share_one_poller() {
    let (termux, home) = (Termux::install(), Home::unconfigured());
    let command = termux.hosting(home.farhail(&["serve", "--port", "0", "--tools", "android"]));
    let serve = Serve::launch(command.env("MCP_AUTH_TOKEN", "sesame"), "sesame").await;
    let sessions = [Session::open(&serve).await, Session::open(&serve).await];
    for session in &sessions {
        session.call("waitForNotification", json!({})).await;
    }
    // Each run shows its own process id, so two pollers would never report the same.
    termux.behave(&format!("cat <<END\n[{}]\nEND\n", Termux::notification("org.example.chat", 1, "Run $$")));
    let mut firsts = Vec::new();
    for session in &sessions {
        let result = session.call("getNewNotifications", json!({"waitSeconds": 60})).await;
        let text = result["content"][0]["text"].as_str().unwrap();
        firsts.push(text.lines().find(|line| line.contains("Run ")).unwrap().to_owned());
    }
    assert_eq!(firsts[0], firsts[1]);
}

#[tokio::test]
async fn cards_carry_the_given_name_and_the_tokens() {
    let (phone, home) = paired::<Telegram>().await;
    let token = home.farhail(&["token", "add", "laptop"]).succeeds().await.stdout;
    let serve =
        Serve::launch(home.farhail(&["serve", "--port", "0", "--name", "builder"]), token.trim()).await;
    Session::open(&serve).await.call("notify_human", json!({"message": "Built"})).await;
    assert_eq!(phone.card("Built").await.heading(), "builder · laptop");
}
