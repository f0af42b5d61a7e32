//! Bodies that a strict JSON parser refuses.

use reqwest::Method;
use serde_json::{Value, json};

use super::{Legacy, Session, authorized, send, tool_call};
use crate::support::{Events, Phone, Serve, Telegram, paired};

/// The JSON with a byte order mark, and with half an emoji in place of `@`.
fn mangled(json: Value) -> String {
    format!("\u{feff}{}", json.to_string().replace('@', r"\ud83d"))
}

#[tokio::test]
async fn a_byte_order_mark_and_a_lone_surrogate_work_on_every_route() {
    let (phone, home) = paired::<Telegram>().await;
    let serve = Serve::start(&home, &[]).await;
    let notice = |text: &str| mangled(tool_call("notify_human", json!({"message": text})));
    let post = |path: &str| authorized(&serve, Method::POST, path).header("content-type", "application/json");

    let session = Session::open(&serve).await;
    let request = post("/mcp").header("mcp-session-id", &session.id).body(notice("Streamable @"));
    assert_eq!(Events::of(send(request).await).named("message").await["result"]["isError"], false);
    let mut legacy = Legacy::open(&serve).await;
    assert_eq!(send(post(&legacy.endpoint).body(notice("Legacy @"))).await.status(), 202);
    assert_eq!(legacy.events.named("message").await["result"]["isError"], false);
    let call = mangled(json!({"content": {"body": {"source": "Script @"}}}));
    assert_eq!(send(post("/v1/notify").body(call)).await.status(), 200);
    for route in ["Streamable", "Legacy", "Script"] {
        phone.card(&format!("{route} \u{fffd}")).await;
    }

    for path in ["/mcp", &legacy.endpoint] {
        let response = send(post(path).body(r#"{"jsonrpc":"2.0","id":7,"method":"ping","#)).await;
        assert_eq!(response.status(), 400);
        let response: Value = response.json().await.unwrap();
        assert_eq!((&response["id"], &response["error"]["code"]), (&json!(7), &json!(-32700)));
    }
}
