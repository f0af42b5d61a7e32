//! The manual's machine-readable parts stay true.

use std::fs;
use std::path::Path;

use reqwest::Method;
use serde_json::{Value, json};
use tokio::process::Command;

use super::search_path;
use super::server::Server;
use crate::support::{Home, Phone, in_time};

fn page(name: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("docs").join(name)).unwrap()
}

#[tokio::test]
async fn the_openapi_file_is_current() {
    let generated = Home::unconfigured().farhail(&["serve", "--openapi"]).succeeds().await;
    assert!(generated.stdout == page("openapi.json"), "run `farhail serve --openapi > docs/openapi.json`");
}

#[tokio::test]
async fn the_curl_example_gets_its_answer() {
    const USUAL_URL: &str = "http://127.0.0.1:3000";
    let (server, page) = (Server::start().await, page("serving.md"));
    let mut scripts = page.split("```sh\n").filter_map(|rest| Some(rest.split_once("```")?.0));
    let example = scripts.find(|script| script.starts_with("curl ") && script.contains(USUAL_URL)).unwrap();
    let curl = Command::new("sh")
        .args(["-c", &example.replace(USUAL_URL, &server.serve.url)])
        .env_clear()
        .env("PATH", search_path())
        .env("CURL_HOME", &server.home.path)
        .env("TOKEN", &server.serve.token)
        .kill_on_drop(true)
        .output();
    let tap = async { server.phone.tap(&server.phone.card("Ship it?").await, "Yes").await };
    let (output, ()) = tokio::join!(in_time("curl to exit", curl), tap);

    let report: Value = serde_json::from_slice(&output.unwrap().stdout).unwrap();
    let progress = &report["progress"];
    assert_eq!(progress["status"], "answered", "{report:#}");
    assert_eq!(progress["answer"]["reply"]["text"], "Yes", "{report:#}");
    let api = server.api_with(&server.serve.token);
    for (path, body) in [
        ("wait", json!({"id": report["id"], "holdMs": 60000})),
        ("acknowledge", json!({"entries": [progress["entry"]]})),
    ] {
        assert_eq!(api.request(Method::POST, path).json(&body).send().await.unwrap().status(), 200, "{path}");
    }
}
