//! What the MCP routes refuse.

use reqwest::Method;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

use super::{Legacy, Session, anonymous, authorized, header, initialize, knock, send, status, tool_call};
use crate::support::{Home, PNG, Phone, Serve, Telegram, assert_has, assert_lacks, in_time, paired};

const ROUTES: [(Method, &str); 5] = [
    (Method::POST, "/mcp"),
    (Method::GET, "/mcp"),
    (Method::DELETE, "/mcp"),
    (Method::GET, "/sse"),
    (Method::POST, "/messages"),
];

#[tokio::test]
async fn every_route_demands_the_token() {
    let home = Home::unconfigured();
    let serve = Serve::start(&home, &[]).await;
    for (method, path) in ROUTES {
        let bare = || anonymous(&serve, method.clone(), path).json(&initialize());
        for request in [bare(), bare().header("authorization", format!("Digest {}", serve.token))] {
            assert_has(header(&send(request).await, "www-authenticate"), "Bearer");
        }
        for request in [
            bare(),
            bare().bearer_auth(""),
            bare().bearer_auth(&serve.token[..serve.token.len() - 1]),
            bare().basic_auth("", Some("")),
            bare().query(&[("token", "wrong")]).bearer_auth(&serve.token),
        ] {
            let response = send(request).await;
            assert_eq!(response.status(), 401, "{method} {path}");
            let body: Value = response.json().await.unwrap();
            assert!(body["error"].as_str().is_some_and(|it| it.starts_with("Unauthorized")), "{body}");
        }
    }
    assert_eq!(status(knock(&serve).query(&[("token", &serve.token)])).await, 200);
    assert_lacks(serve.process.stderr.text(), &serve.token);
    home.assert_keeps_secret(&serve.token);
}

#[tokio::test]
async fn revoking_a_token_shuts_out_its_sessions() {
    let home = Home::unconfigured();
    let token = home.farhail(&["token", "add", "laptop"]).succeeds().await.stdout;
    let serve = Serve::launch(home.farhail(&["serve", "--port", "0"]), token.trim()).await;
    let (session, mut legacy) = (Session::open(&serve).await, Legacy::open(&serve).await);
    home.farhail(&["token", "revoke", "laptop"]).succeeds().await;
    let call = tool_call("read_inbox", json!({}));
    assert_eq!(status(session.request(Method::POST).json(&call)).await, 401);
    assert_eq!(legacy.post(&serve, &call).await, 401);
    // A stream left open would go on carrying the phone's notifications.
    assert_eq!(legacy.events.next().await, None);
}

#[tokio::test]
async fn a_session_belongs_to_the_token_that_opened_it() {
    let home = Home::unconfigured();
    let serve = Serve::start(&home, &[]).await;
    let (session, legacy) = (Session::open(&serve).await, Legacy::open(&serve).await);
    let other = home.farhail(&["token", "add", "other"]).succeeds().await.stdout;
    assert_eq!(status(knock(&serve).bearer_auth(other.trim())).await, 200);
    let mut admitted = Vec::new();
    for (method, path) in [
        (Method::POST, "/mcp"),
        (Method::GET, "/mcp"),
        (Method::DELETE, "/mcp"),
        (Method::POST, &legacy.endpoint),
    ] {
        let request = anonymous(&serve, method.clone(), path).bearer_auth(other.trim());
        let request = request.header("mcp-session-id", &session.id).json(&tool_call("read_inbox", json!({})));
        if !send(request).await.status().is_client_error() {
            admitted.push(format!("{method} {path}"));
        }
    }
    assert!(admitted.is_empty(), "{admitted:?}");
}

#[tokio::test]
async fn an_agent_cannot_read_anothers_inbox() {
    let (phone, home) = paired::<Telegram>().await;
    let serve = Serve::start(&home, &[]).await;
    let (owner, other) = (Session::open(&serve).await, Session::open(&serve).await);
    owner.call("notify_human", json!({"message": "Built"})).await;
    phone.owner().quote(&phone.card("Built").await, "For the owner");
    let mut call = owner.start("ask_human", json!({"question": "Deploy?", "choices": ["Go"]})).await;
    // The answer comes after the reply, so it shows that the hub has heard both.
    phone.tap(&phone.card("Deploy?").await, "Go").await;
    let answered = call.named("message").await;
    assert_lacks(other.call("read_inbox", json!({})).await, "For the owner");
    let inbox = owner.call("read_inbox", json!({})).await;
    assert_has(json!([answered, inbox]), "For the owner");
}

#[tokio::test]
async fn a_foreign_host_or_origin_is_refused_even_with_the_token() {
    let home = Home::unconfigured();
    let flags = ["--allow-host", "hub.example", "--allow-origin", "https://app.example"];
    let serve = Serve::start(&home, &flags).await;
    for (method, path) in ROUTES {
        for (name, value) in [
            ("host", "other.example"),
            ("host", "localhost.other.example"),
            ("host", "hub.example.other.example"),
            ("origin", "https://other.example"),
            ("origin", "https://app.example.other.example"),
            ("origin", "http://app.example"),
            ("origin", "null"),
        ] {
            let request = authorized(&serve, method.clone(), path).header(name, value);
            assert_eq!(status(request.json(&initialize())).await, 403, "{method} {path} with {name} {value}");
        }
    }
    for (name, value) in [
        ("host", "localhost:8080"),
        ("host", "[::1]:8080"),
        ("host", "hub.example"),
        ("host", "hub.example:8443"),
        ("origin", "https://app.example"),
    ] {
        assert_eq!(status(knock(&serve).bearer_auth(&serve.token).header(name, value)).await, 200, "{value}");
    }
}

#[tokio::test]
async fn a_page_of_an_allowed_origin_passes_cors() {
    let home = Home::unconfigured();
    let origin = "https://app.example";
    let serve = Serve::start(&home, &["--allow-origin", origin]).await;
    let preflight = |origin| {
        anonymous(&serve, Method::OPTIONS, "/mcp")
            .header("origin", origin)
            .header("access-control-request-method", "DELETE")
            .header(
                "access-control-request-headers",
                "authorization,content-type,mcp-protocol-version,mcp-session-id",
            )
    };
    let response = send(preflight(origin)).await;
    assert!(response.status().is_success());
    assert_eq!(header(&response, "access-control-allow-origin"), origin);
    assert_eq!(header(&response, "access-control-allow-credentials"), "true");
    assert_has(header(&response, "access-control-allow-methods"), "DELETE");
    for name in ["authorization", "content-type", "mcp-protocol-version", "mcp-session-id"] {
        assert_has(header(&response, "access-control-allow-headers").to_lowercase(), name);
    }
    assert_eq!(header(&send(preflight("https://other.example")).await, "access-control-allow-origin"), "");

    let response = send(knock(&serve).bearer_auth(&serve.token).header("origin", origin)).await;
    assert_eq!(header(&response, "access-control-allow-origin"), origin);
    assert_has(header(&response, "access-control-expose-headers").to_lowercase(), "mcp-session-id");
}

#[tokio::test]
async fn bodies_are_limited_to_ten_megabytes() {
    const TOO_MANY: usize = (10 << 20) + 1;
    let home = Home::unconfigured();
    let serve = Serve::start(&home, &[]).await;
    let legacy = Legacy::open(&serve).await;
    // Neither body is ever complete, so the refusal cannot come from parsing it.
    let announced = format!("content-length: {TOO_MANY}\r\n\r\n");
    let chunked = format!("transfer-encoding: chunked\r\n\r\n{TOO_MANY:x}\r\n{}", " ".repeat(TOO_MANY));
    for path in [&legacy.endpoint, "/mcp"] {
        for rest in [&announced, &chunked] {
            let line = status_line(&serve, path, rest).await;
            assert!(line.contains(" 413 "), "{line} for {path} with {rest:.20}");
        }
    }
}

#[tokio::test]
async fn a_body_under_the_limit_is_taken() {
    let home = Home::unconfigured();
    let serve = Serve::start(&home, &[]).await;
    let legacy = Legacy::open(&serve).await;
    let large = format!("{}{}", initialize(), " ".repeat(9_000_000));
    for (path, accepted) in [("/mcp", 200), (&legacy.endpoint, 202)] {
        let request = authorized(&serve, Method::POST, path).header("content-type", "application/json");
        assert_eq!(status(request.body(large.clone())).await, accepted, "{path}");
    }
}

#[tokio::test]
async fn no_tool_takes_a_file_path() {
    let (phone, home) = paired::<Telegram>().await;
    let serve = Serve::start(&home, &["--tools", "core,simple-notify"]).await;
    let (session, mut legacy) = (Session::open(&serve).await, Legacy::open(&serve).await);
    for path in [home.file("private.png", PNG), "private.png".into()] {
        for (tool, arguments) in [
            ("notify_human", json!({"message": "Look", "files": [path]})),
            ("ask_human", json!({"question": "Like it?", "files": [path]})),
            ("telegram_send_photo", json!({"filePath": path})),
        ] {
            for result in
                [session.call(tool, arguments.clone()).await, legacy.call(&serve, tool, arguments).await]
            {
                assert_eq!(result["isError"], true, "{tool}: {result:#}");
                assert_has(result, "HTTP");
            }
        }
    }
    session.call("notify_human", json!({"message": "Only words"})).await;
    let card = phone.card("Only words").await;
    assert_eq!(phone.cards().await, [card]);
}

/// Sends the start of a POST and then `rest`, reading meanwhile, since a refusal comes early.
async fn status_line(serve: &Serve, path: &str, rest: &str) -> String {
    let host = serve.url.trim_start_matches("http://");
    let request = format!(
        "POST {path} HTTP/1.1\r\nhost: {host}\r\nauthorization: Bearer {}\r\n\
         content-type: application/json\r\naccept: application/json, text/event-stream\r\n{rest}",
        serve.token
    );
    let mut stream = TcpStream::connect(host).await.unwrap();
    let (reader, mut writer) = stream.split();
    let mut lines = BufReader::new(reader).lines();
    let exchange = async { tokio::join!(writer.write_all(request.as_bytes()), lines.next_line()).1 };
    in_time("a response", exchange).await.unwrap().unwrap()
}
