//! The first run, and both generations of the original's variables.

use std::net::TcpListener;

use super::{header, knock, send, status};
use crate::support::{Home, Serve, assert_has, assert_lacks};

const SERVE: [&str; 3] = ["serve", "--port", "0"];

#[tokio::test]
async fn the_first_run_makes_a_token_and_shows_it_once() {
    let home = Home::unconfigured();
    let first = Serve::launch(home.farhail(&SERVE), "").await;
    assert!(first.url.starts_with("http://127.0.0.1:"), "{}", first.url);
    let shown = |text: &str| Some(text.split_once("token: ")?.1.split_once('\n')?.0.to_owned());
    let token = first.process.stdout.expect("a token", shown).await;
    assert_eq!(status(knock(&first)).await, 401);
    assert_eq!(status(knock(&first).bearer_auth(&token)).await, 200);
    drop(first);

    let second = Serve::launch(home.farhail(&SERVE), &token).await;
    assert_eq!(status(knock(&second).bearer_auth(&token)).await, 200);
    assert_lacks(second.process.stdout.text(), "token");
    home.assert_keeps_secret(&token);
}

#[tokio::test]
async fn credentials_and_origins_come_from_either_generation() {
    for [bearer, user, password, origins] in [
        ["MCP_AUTH_TOKEN", "MCP_BASIC_USER", "MCP_BASIC_PASS", "ALLOWED_ORIGINS"].map(String::from),
        ["BEARER_TOKEN", "BASIC_USER", "BASIC_PASS", "ALLOWED_ORIGINS"]
            .map(|name| format!("TERMUX_NOTIFICATION_MCP_{name}")),
    ] {
        let home = Home::unconfigured();
        let command =
            home.farhail(&SERVE).env(&bearer, "open+sesame=").env(&user, "ada").env(&password, "a:b");
        let command = command.env(&origins, "https://one.example, https://two.example");
        let serve = Serve::launch(command, "open+sesame=").await;
        let bearing = || knock(&serve).bearer_auth(&serve.token);
        for (request, expected) in [
            (bearing(), 200),
            (knock(&serve).query(&[("token", &serve.token)]), 200),
            (knock(&serve).basic_auth("ada", Some("a:b")), 200),
            (knock(&serve).basic_auth("ada", Some("a")), 401),
            (knock(&serve).basic_auth("grace", Some("a:b")), 401),
            (bearing().header("origin", "https://two.example"), 200),
            (bearing().header("origin", "https://three.example"), 403),
        ] {
            let description = format!("{bearer}: {request:?}");
            assert_eq!(status(request).await, expected, "{description}");
        }
        assert_has(header(&send(knock(&serve)).await, "www-authenticate"), r#"Basic realm="MCP Server""#);
        assert_eq!(serve.process.stdout.text(), "");
        home.assert_keeps_secret(&serve.token);
    }
}

#[tokio::test]
async fn empty_variables_do_not_open_the_server() {
    let home = Home::unconfigured();
    // The original's service script exports them all, set or not.
    let command = ["BEARER_TOKEN", "BASIC_USER", "BASIC_PASS", "ALLOWED_ORIGINS", "HTTP_PORT"]
        .iter()
        .fold(home.farhail(&SERVE), |command, name| {
            command.env(&format!("TERMUX_NOTIFICATION_MCP_{name}"), "")
        });
    let serve = Serve::launch(command, "").await;
    serve.process.stdout.shows("token: ").await;
    for request in
        [knock(&serve), knock(&serve).query(&[("token", "")]), knock(&serve).basic_auth("", Some(""))]
    {
        assert_eq!(status(request).await, 401);
    }
}

#[tokio::test]
async fn the_port_comes_from_the_flag_then_the_current_variable_then_the_old() {
    const CURRENT: &str = "TERMUX_NOTIFICATION_MCP_HTTP_PORT";
    let home = Home::unconfigured();
    // Failing to get a taken port shows which was tried, with no race for a free one.
    let holder = TcpListener::bind("127.0.0.1:0").unwrap();
    let taken = holder.local_addr().unwrap().port().to_string();
    for variable in ["PORT", CURRENT] {
        let output = home.farhail(&["serve"]).env(variable, &taken).spawn().finish().await;
        assert_ne!(output.code, 0);
        assert_has(output.stderr, &taken);
    }
    Serve::launch(home.farhail(&["serve"]).env("PORT", &taken).env(CURRENT, 0), "").await;
    Serve::launch(home.farhail(&SERVE).env(CURRENT, &taken), "").await;
}
