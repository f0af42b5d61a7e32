//! Lines that are not the JSON-RPC that they should be.

use serde_json::{Value, json};

use crate::support::{Agent, Home, Phone, Telegram, assert_has, paired};

/// Sends a line, and waits for the line that comes back.
async fn exchange(agent: &Agent, line: impl AsRef<[u8]>) -> Value {
    let earlier = agent.process.stdout.text().lines().count();
    agent.process.write_bytes(&[line.as_ref(), b"\n"].concat()).await;
    let next = |text: &str| serde_json::from_str(text.lines().nth(earlier)?).ok();
    agent.process.stdout.expect("a response", next).await
}

fn notice(message: &[u8]) -> Vec<u8> {
    let start = br#"{"method":"tools/call","params":{"name":"notify_human","arguments":{"message":""#;
    [start, message, br#""}},"jsonrpc":"2.0","id":70}"#].concat()
}

#[tokio::test]
async fn a_byte_order_mark_a_lone_surrogate_and_invalid_bytes_work() {
    let (phone, home) = paired::<Telegram>().await;
    let agent = home.agent("alpha").await;
    for (line, shown) in [
        (["\u{feff}".as_bytes(), &notice(b"Marked")].concat(), "Marked"),
        (notice(br"Cut \ud83d"), "Cut \u{fffd}"),
        (notice(b"Caf\xe9"), "Caf\u{fffd}"),
    ] {
        assert_eq!(exchange(&agent, line).await["result"]["structuredContent"]["status"], "delivered");
        phone.card(shown).await;
    }
}

#[tokio::test]
async fn every_request_gets_a_response() {
    let home = Home::unconfigured();
    let agent = home.agent("alpha").await;
    let deep = format!(r#"{{"jsonrpc":"2.0","id":"deep","method":"ping","params":{}}}"#, "[".repeat(500));
    for (line, id, code) in [
        (b"not JSON".to_vec(), json!(null), -32700),
        (br#"{"jsonrpc":"2.0","id":7,"method":"ping","par"#.to_vec(), json!(7), -32700),
        (notice(br"a bad \escape"), json!(70), -32700),
        (deep.into(), json!("deep"), -32700),
        (br#"{"id":8,"method":"ping"}"#.to_vec(), json!(8), -32600),
        (br#"{"jsonrpc":"2.0","id":9}"#.to_vec(), json!(9), -32600),
        (br#"{"jsonrpc":"2.0","id":true,"method":"ping"}"#.to_vec(), json!(null), -32600),
        (br#"{"jsonrpc":"2.0","id":10,"method":"sing"}"#.to_vec(), json!(10), -32601),
    ] {
        let response = exchange(&agent, line).await;
        assert_eq!((&response["id"], &response["error"]["code"]), (&id, &json!(code)), "{response}");
    }
    let long = exchange(&agent, notice(&vec![b'a'; 17 << 20])).await;
    assert_eq!(long["id"], 70);
    assert_has(&long["error"]["message"], "16 MB");
    assert_eq!(exchange(&agent, r#"[{"jsonrpc":"2.0","id":11,"method":"ping"}]"#).await[0]["id"], 11);

    // A notification gets none, however wrong it is.
    agent.process.write_line(r#"{"method":"notifications/cancelled","params":5}"#).await;
    assert_eq!(exchange(&agent, r#"{"jsonrpc":"2.0","id":12,"method":"ping"}"#).await["id"], 12);
    assert!(agent.inbox().await.is_empty());
}
