//! `farhail connect`, and the variables that do the same for one process.

use std::os::unix::fs::PermissionsExt;

use super::server::{Server, add_token};
use crate::support::{Home, Phone, Telegram, assert_has, assert_lacks, paired};

#[tokio::test]
async fn a_connection_is_saved_privately_until_it_is_turned_off() {
    let server = Server::start().await;
    let (own_phone, laptop) = paired::<Telegram>().await;
    let token = add_token(&server.home, &["laptop"]).await;
    let connect = laptop.farhail(&["connect", &format!("{}/", server.serve.url)]).spawn();
    connect.write_line(&token).await;
    connect.close_stdin().await;
    assert_lacks(connect.exits(0).await, &token);
    let saved = laptop.path.join("connection.json");
    assert_eq!(saved.metadata().unwrap().permissions().mode() & 0o777, 0o600);

    laptop.farhail(&["notify", "Far"]).succeeds().await;
    assert_has(server.phone.card("Far").await.heading(), " · laptop");
    assert_eq!(own_phone.cards().await, []);

    laptop.farhail(&["connect", "--off"]).succeeds().await;
    assert!(!saved.exists());
    laptop.farhail(&["notify", "Near"]).succeeds().await;
    own_phone.card("Near").await;
}

#[tokio::test]
async fn a_failed_check_keeps_the_earlier_connection() {
    let server = Server::start().await;
    let laptop = server.machine("laptop").await;
    let wrong = laptop.farhail(&["connect", &server.serve.url]).env("FARHAIL_TOKEN", "fh_wrong");
    assert_has(wrong.exits(1).await.stderr, "token");
    assert_has(laptop.farhail(&["connect", &server.serve.url]).exits(1).await.stderr, "token");
    let not_a_hub = laptop.farhail(&["connect", &server.phone.url()]).env("FARHAIL_TOKEN", "fh_wrong");
    not_a_hub.exits(1).await;
    server.phone.take_mistakes();
    laptop.farhail(&["notify", "Still connected"]).succeeds().await;
    server.phone.card("Still connected").await;
}

#[tokio::test]
async fn variables_connect_one_process() {
    let (server, laptop) = (Server::start().await, Home::unconfigured());
    let token = add_token(&server.home, &["ci"]).await;
    let notify = |text: &str| laptop.farhail(&["notify", text]).env("FARHAIL_HUB", &server.serve.url);
    assert_has(notify("No token").exits(1).await.stderr, "FARHAIL_TOKEN");

    let sent = notify("Built").env("FARHAIL_TOKEN", &token).env("FARHAIL_LOG", "trace");
    assert_lacks(sent.succeeds().await, &token);
    assert_has(server.phone.card("Built").await.heading(), " · ci");
    assert!(!laptop.path.join("connection.json").exists());
    server.home.assert_keeps_secret(&token);
}

#[tokio::test]
async fn variables_send_no_token_in_clear_unless_a_tunnel_is_declared() {
    let (dead_end, laptop) = (super::dead_end::DeadEnd::start().await, Home::unconfigured());
    let notify = || {
        let command = dead_end.confine(laptop.farhail(&["notify", "Built"]));
        command.env("FARHAIL_HUB", "http://hub.invalid").env("FARHAIL_TOKEN", "fh_madeUp")
    };
    assert_has(notify().exits(1).await.stderr, "unencrypted");
    assert!(dead_end.hosts().is_empty());
    notify().env("FARHAIL_BEHIND_PROXY", 1).exits(1).await;
    assert_eq!(dead_end.hosts(), ["hub.invalid"]);
}

#[tokio::test]
async fn variables_get_the_other_checks_of_connect() {
    let (server, laptop) = (Server::start().await, Home::unconfigured());
    let (url, person) = (&server.serve.url, add_token(&server.home, &["desk", "--person"]).await);
    for (home, url, token, words) in [
        (&laptop, url, &person, "--person"),
        (&laptop, &format!("{url}/mcp"), &server.serve.token, "without /mcp"),
        (&server.home, url, &server.serve.token, "own"),
    ] {
        let list = home.farhail(&["list"]).env("FARHAIL_HUB", url).env("FARHAIL_TOKEN", token);
        assert_has(list.exits(1).await.stderr, words);
    }
}

#[tokio::test]
async fn an_agent_cannot_leak_its_machines_token() {
    let (server, laptop) = (Server::start().await, Home::unconfigured());
    let token = &server.serve.token;
    laptop.farhail(&["connect", &server.serve.url]).env("FARHAIL_TOKEN", token).succeeds().await;
    laptop.farhail(&["notify", &format!("Found {token} in a file")]).succeeds().await;
    assert_lacks(server.phone.card("in a file").await.text, token);
}

#[tokio::test]
async fn a_connected_machine_never_acts_as_the_person() {
    let server = Server::start().await;
    let laptop = server.machine("laptop").await;
    let token = add_token(&server.home, &["desk", "--person"]).await;
    let connect = laptop.farhail(&["connect", &server.serve.url]).env("FARHAIL_TOKEN", token);
    assert_has(connect.exits(1).await.stderr, "--person");
    for command in ["list", "history"] {
        assert_has(laptop.farhail(&[command]).exits(1).await.stderr, "hub's machine");
    }
}

/// It is an easy slip, since through an SSH tunnel both machines use the same URL.
#[tokio::test]
async fn a_machine_cannot_connect_to_itself() {
    let server = Server::start().await;
    let connect = server.home.farhail(&["connect", &server.serve.url]);
    connect.env("FARHAIL_TOKEN", &server.serve.token).exits(1).await;
    server.home.farhail(&["notify", "Still the hub"]).succeeds().await;
}

#[tokio::test]
async fn a_damaged_connection_is_an_error_and_not_a_way_back_to_the_bot() {
    let (phone, laptop) = paired::<Telegram>().await;
    std::fs::write(laptop.path.join("connection.json"), "{").unwrap();
    assert_has(laptop.farhail(&["notify", "Lost"]).exits(1).await.stderr, "connection.json");
    assert_eq!(phone.cards().await, []);
    laptop.farhail(&["connect", "--off"]).succeeds().await;
}
