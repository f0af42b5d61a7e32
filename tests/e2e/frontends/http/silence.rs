//! Peers that connect and then say nothing, or not enough.

use futures_util::future::join_all;
use reqwest::Method;
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use super::{Legacy, Session, authorized, status};
use crate::frontends::remote::Certificate;
use crate::support::{DEADLINE, Home, Phone, Serve, Telegram, paired};

async fn connect(url: &str, words: &str) -> TcpStream {
    let mut stream = TcpStream::connect(url::Url::parse(url).unwrap().authority()).await.unwrap();
    stream.write_all(words.as_bytes()).await.unwrap();
    stream
}

#[tokio::test]
async fn silent_peers_are_dropped_and_long_waits_are_not() {
    let (phone, home) = paired::<Telegram>().await;
    let (serve, Certificate { chain, key, .. }) =
        (Serve::start(&home, &[]).await, Certificate::issue(&home, "127.0.0.1"));
    let secure = Serve::start(&home, &["--tls-cert", &chain, "--tls-key", &key]).await;
    let pages = [
        home.farhail(&["open", "--no-browser"]).spawn_on_terminal(),
        home.farhail(&["setup", "--web", "--no-browser"]).spawn_on_terminal(),
    ];
    let mut legacy = Legacy::open(&serve).await;
    let wait =
        json!({"content": {"body": {"source": "Deploy?"}}, "form": {"choices": ["Go"]}, "holdMs": 60_000});
    let wait =
        tokio::spawn(authorized(&serve, Method::POST, "/v1/ask").timeout(DEADLINE * 3).json(&wait).send());
    let card = phone.card("Deploy?").await;

    let half_a_body = |path: &str| {
        format!(
            "POST {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {}\r\n\
             Content-Type: application/json\r\nContent-Length: 100\r\n\r\n{{",
            serve.token
        )
    };
    let peers = [
        ("nothing", connect(&serve.url, "").await),
        ("half the headers", connect(&serve.url, "GET /health HTTP/1.1\r\nHo").await),
        ("one request", connect(&serve.url, "GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n").await),
        ("half a call", connect(&serve.url, &half_a_body("/v1/notify")).await),
        ("half an MCP message", connect(&serve.url, &half_a_body("/mcp")).await),
        ("half a handshake", connect(&secure.url, "\x16\x03\x01").await),
        ("nothing to the local page", connect(pages[0].link().await.as_str(), "").await),
        ("nothing to the set-up page", connect(pages[1].link().await.as_str(), "").await),
    ];
    join_all(peers.map(async |(sent, mut peer)| {
        let closed = tokio::time::timeout(DEADLINE * 3 / 2, peer.read_to_end(&mut Vec::new())).await.is_ok();
        assert!(closed, "a peer that sent {sent} is still connected");
    }))
    .await;

    phone.tap(&card, "Go").await;
    let answered: serde_json::Value = wait.await.unwrap().unwrap().json().await.unwrap();
    assert_eq!(answered["progress"]["status"], "answered");
    assert_eq!(legacy.call(&serve, "read_inbox", json!({})).await["isError"], false);
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn real_clients_get_through_more_silent_peers_than_the_server_has_files() {
    let mut home = Home::unconfigured();
    home.program.splice(..0, [crate::support::tool("prlimit").into(), "--nofile=128".into()]);
    let serve = Serve::start(&home, &[]).await;
    let silent = join_all((0..200).map(|_| connect(&serve.url, ""))).await;
    // Sooner than any of them would time out.
    let health = authorized(&serve, Method::GET, "/health").timeout(std::time::Duration::from_secs(9));
    assert_eq!(status(health).await, 200);
    assert_eq!(Session::open(&serve).await.call("read_inbox", json!({})).await["isError"], false);
    drop(silent);
}
