//! The hub's life and its home folder.

mod deleted;
#[cfg(target_os = "linux")]
mod open_files;
#[cfg(target_os = "linux")]
mod sandbox;
mod saving;
mod stopped;

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;

use axum::http::StatusCode;
use axum::routing::post;
use axum::{Json, Router};
use rustix::process::{getpgid, getpgrp};
use serde_json::{Value, json};
use tokio::net::UnixListener;
use tokio_util::sync::CancellationToken;

use crate::support::{Home, Phone, Telegram, assert_has, eventually, http_builder, paired};

#[tokio::test]
async fn status_and_stop_never_start_a_hub() {
    let home = Home::unconfigured();
    home.farhail(&["hub", "status"]).exits(3).await;
    home.farhail(&["hub", "stop"]).succeeds().await;
    home.farhail(&["hub", "status"]).exits(3).await;
}

#[tokio::test]
async fn the_hub_starts_on_demand_and_stops_when_told() {
    let (_phone, home) = paired::<Telegram>().await;
    home.farhail(&["notify", "One"]).succeeds().await;
    let pid = home.hub_pid().await;
    // Otherwise Ctrl-C in the starter's terminal would end it.
    assert_ne!(getpgid(Some(pid)).unwrap(), getpgrp());

    home.farhail(&["notify", "Two"]).succeeds().await;
    let status = home.farhail(&["hub", "status"]).succeeds().await;
    assert_has(status, &pid.as_raw_nonzero().to_string());
    home.farhail(&["hub", "stop"]).succeeds().await;
    home.farhail(&["hub", "status"]).exits(3).await;
}

#[tokio::test]
async fn a_new_home_is_private() {
    let home = Home::unconfigured();
    home.agent("alpha").await.inbox().await;
    let mode = home.path.metadata().unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o700);
}

#[tokio::test]
async fn a_home_too_long_for_a_socket_path_works() {
    let phone = Telegram::start().await;
    let home = Home::at(&"a rather long folder name/".repeat(8));
    home.configure(phone.settings());
    let ask = home.farhail(&["ask", "Deploy?", "-c", "Go"]).spawn();
    phone.tap(&phone.card("Deploy?").await, "Go").await;
    assert_eq!(ask.exits(0).await.stdout, "Go\n");
}

async fn idles_out(home: &Home) {
    eventually("the hub to exit", async || home.log().contains("stopped").then_some(())).await;
    home.farhail(&["hub", "status"]).exits(3).await;
}

#[tokio::test]
async fn the_hub_exits_when_idle_but_not_with_an_open_question() {
    let settings = json!({"hub": {"idleExit": "1s"}});
    let home = Home::with(&settings);
    let agent = home.agent("alpha").await;
    let asked = agent.call("ask_human", json!({"question": "Deploy?", "timeoutMs": 1})).await;
    agent.leave().await;
    let pid = home.hub_pid().await;

    // Two later hubs idling out in turn show that this one has had ample time to.
    for _ in 0..2 {
        let idle = Home::with(&settings);
        idle.questions().await;
        idles_out(&idle).await;
    }
    assert_eq!(home.hub_pid().await, pid);

    let agent = home.agent("alpha").await;
    agent.call("withdraw_question", json!({"questionId": asked["questionId"]})).await;
    agent.leave().await;
    idles_out(&home).await;
}

#[tokio::test]
async fn a_newer_front_replaces_an_outdated_hub() {
    let home = Home::unconfigured();
    home.questions().await;
    let socket = home.path.join("hub.sock");
    let client = http_builder().unix_socket(socket.clone()).build().unwrap();
    let call = async |path: &str, version: &str| {
        let request = client.post(format!("http://localhost/v1/{path}")).header("farhail-version", version);
        let response = request.json(&json!({})).send().await.unwrap();
        (response.status(), response.json::<Value>().await.unwrap())
    };
    assert_eq!(call("list", "0.0.1").await.0, StatusCode::OK);
    let outdated = call("list", "999.0.0").await;
    assert_eq!((outdated.0, &outdated.1["code"]), (StatusCode::CONFLICT, &json!("outdated")));
    let (_, status) = call("status", "999.0.0").await;
    home.farhail(&["hub", "stop"]).succeeds().await;

    // An older hub, which says to this front what the real one said to a newer front.
    let lock = File::open(home.path.join("hub.lock")).unwrap();
    lock.try_lock().unwrap();
    let stop = CancellationToken::new();
    let stopped = stop.clone().cancelled_owned();
    let old_hub = Router::new()
        .route("/v1/status", post(async move || Json(status)))
        .route(
            "/v1/stop",
            post(async move || {
                stop.cancel();
                Json(json!({}))
            }),
        )
        .fallback(async move || (outdated.0, Json(outdated.1)));
    let serving = axum::serve(UnixListener::bind(&socket).unwrap(), old_hub).with_graceful_shutdown(stopped);
    tokio::spawn(async move {
        serving.await.unwrap();
        fs::remove_file(socket).unwrap();
        drop(lock);
    });
    assert!(home.questions().await.is_empty());
}
