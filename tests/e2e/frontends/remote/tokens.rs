//! `farhail token`: one secret for each machine, kept only as a hash.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use super::server::{Server, add_token};
use crate::support::{Home, assert_has, assert_lacks};

#[tokio::test]
async fn a_token_is_shown_once_and_stored_hashed() {
    let home = Home::unconfigured();
    let (laptop, desk) = (add_token(&home, &["laptop"]).await, add_token(&home, &["desk", "--person"]).await);
    assert_ne!(laptop, desk);

    let plain = home.farhail(&["token", "list"]).succeeds().await;
    let as_json = home.farhail(&["token", "list", "--json"]).succeeds().await;
    let rows: Vec<Value> = serde_json::from_str(&as_json.stdout).unwrap();
    assert_eq!(rows.len(), 2);
    for (name, token) in [("laptop", &laptop), ("desk", &desk)] {
        assert!(rows.iter().any(|row| row["name"] == name), "{rows:#?}");
        assert_has(&plain, name);
        assert_lacks(format!("{plain}{as_json}"), token);
        home.assert_keeps_secret(token);
    }
    let mode = home.path.join("tokens.json").metadata().unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o600);
}

#[tokio::test]
async fn a_name_in_use_keeps_its_token() {
    let server = Server::start().await;
    let api = server.api(&["laptop"]).await;
    let again = server.home.farhail(&["token", "add", "laptop"]).exits(1).await;
    assert_has(&again.stderr, "laptop");
    assert_eq!(again.stdout, "");
    api.call("inbox", json!({})).await;
}

#[tokio::test]
async fn revoking_an_unknown_name_fails() {
    let home = Home::unconfigured();
    add_token(&home, &["laptop"]).await;
    assert_has(home.farhail(&["token", "revoke", "lapdog"]).exits(1).await.stderr, "lapdog");
    assert_has(home.farhail(&["token", "list"]).succeeds().await, "laptop");
}

#[tokio::test]
async fn revoking_stops_that_token_alone_and_at_once() {
    let server = Server::start().await;
    let (laptop, desk) = (server.api(&["laptop"]).await, server.api(&["desk"]).await);
    laptop.call("inbox", json!({})).await;
    server.home.farhail(&["token", "revoke", "laptop"]).succeeds().await;
    assert_eq!(laptop.post("inbox", json!({})).await.status(), 401);
    desk.call("inbox", json!({})).await;
}

#[tokio::test]
async fn revoking_the_last_token_leaves_the_server_closed() {
    let server = Server::start().await;
    let laptop = server.api(&["laptop"]).await;
    let listing = server.home.farhail(&["token", "list", "--json"]).succeeds().await;
    for row in serde_json::from_str::<Vec<Value>>(&listing.stdout).unwrap() {
        server.home.farhail(&["token", "revoke", row["name"].as_str().unwrap()]).succeeds().await;
    }
    assert_eq!(laptop.post("inbox", json!({})).await.status(), 401);
    assert_eq!(server.api_with("").post("inbox", json!({})).await.status(), 401);
}

#[tokio::test]
async fn tokens_added_at_once_are_all_kept() {
    let home = Home::unconfigured();
    let add = async |number: u8| add_token(&home, &[&format!("machine-{number}")]).await;
    futures_util::future::join_all((0..8).map(add)).await;
    let listing = home.farhail(&["token", "list", "--json"]).succeeds().await;
    assert_eq!(serde_json::from_str::<Vec<Value>>(&listing.stdout).unwrap().len(), 8);
}
