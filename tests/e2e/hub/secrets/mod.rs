//! Secrets are masked on every way out, and nothing else is hidden.

mod approvals;
mod files;
mod messages;
mod own;

use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};

use crate::support::{Home, Serve, http};

/// Made-up tokens are built from pieces, so that secret scanners pass over the repository.
fn github_token() -> String {
    format!("ghp_{}", "Ab1x".repeat(9))
}

const GITHUB_MASK: &str = "ghp_…[40-chars]";

fn private_key(lines: usize) -> String {
    let body = format!("{}\n", "MIIEvQ7w".repeat(8)).repeat(lines);
    format!("-----BEGIN OPENSSH {0} KEY-----\n{body}-----END OPENSSH {0} KEY-----\n", "PRIVATE")
}

fn request(serve: &Serve, method: Method, path: &str) -> RequestBuilder {
    http().request(method, format!("{}/v1/{path}", serve.url)).bearer_auth(&serve.token)
}

/// A call to the HTTP API, as a script makes it.
fn call(serve: &Serve, path: &str, mut body: Value) -> RequestBuilder {
    body["caller"] = json!({"agent": "nightly", "name": "script", "front": {"id": "nightly", "readsInbox": false, "leaseMs": 60_000}});
    request(serve, Method::POST, path).json(&body)
}

/// What the page of `farhail open` is given to show.
async fn overview(home: &Home) -> Value {
    let page = home.farhail(&["open", "--no-browser"]).spawn_on_terminal();
    let link = page.link().await;
    let (_, token) = link.query_pairs().find(|(name, _)| name == "token").unwrap();
    let asking =
        http().post(link.join("v1/overview").unwrap()).bearer_auth(token).json(&json!({"holdMs": 0}));
    asking.send().await.unwrap().json().await.unwrap()
}
