//! Other people's credentials, in each kind of message.

use serde_json::json;

use super::{GITHUB_MASK, call, github_token, overview, private_key};
use crate::support::speech::{Programs, Providers};
use crate::support::{Home, Phone, Serve, Telegram, assert_has, assert_lacks, paired};

#[tokio::test]
async fn run_masks_its_command_and_its_output() {
    let (phone, home) = paired::<Telegram>().await;
    let (aws, github) = (format!("AKIA{}", "EF34".repeat(4)), github_token());
    let output = format!("key {aws}\n\x1b[32m{github}\x1b[0m\nat postgres://app:hunter22@db.example/shop\n");
    home.file("out", &output);
    let run = home.farhail(&["run", "--", "env", "PGPASSWORD=madeUp1", "cat", "out"]);
    assert_eq!(run.env("PATH", "/usr/bin:/bin").succeeds().await.stdout, output);
    let card = phone.card("Succeeded").await;
    let shown = format!("key AKIA…[20-chars]\n{GITHUB_MASK}\nat postgres://app:hu…[8-chars]@db.example/shop");
    assert_has(&card.text, &shown);
    assert_has(&card.text, "PGPASSWORD=m…[7-chars]");
}

#[tokio::test]
async fn run_masks_a_private_key_whose_start_is_above_the_last_lines() {
    let (phone, home) = paired::<Telegram>().await;
    home.file("out", private_key(50));
    let run = home.farhail(&["run", "--", "head", "-n", "45", "out"]);
    run.env("PATH", "/usr/bin:/bin").succeeds().await;
    assert_lacks(phone.card("Succeeded").await.text, "MIIEvQ7w");
}

#[tokio::test]
async fn notices_questions_titles_and_choices_are_masked_on_every_surface() {
    let (phone, home) = paired::<Telegram>().await;
    let (token, other) = (github_token(), github_token().replace('x', "y"));
    let agent = home.agent("alpha").await;
    agent
        .call("notify_human", json!({"title": format!("Leak {token}"), "message": format!("Found {token}")}))
        .await;
    assert_has(phone.card(&format!("Found {GITHUB_MASK}")).await.heading(), GITHUB_MASK);

    let _call = agent.ask(&format!("Revoke `{token}`?"), &[&token, &other]).await;
    let card = phone.card(&format!("Revoke {GITHUB_MASK}?")).await;
    assert_eq!(card.labels(), [1, 2].map(|number| format!("{GITHUB_MASK} ({number})")));

    for command in ["list", "history"] {
        assert_has(home.farhail(&[command]).succeeds().await.stdout, GITHUB_MASK);
    }
    assert_lacks(overview(&home).await, &token);
    home.assert_keeps_secret(&token);
}

#[tokio::test]
async fn a_script_on_another_machine_is_masked_too() {
    let (phone, home) = paired::<Telegram>().await;
    let serve = Serve::start(&home, &[]).await;
    let content = json!({"body": {"source": format!("Found {}", github_token())}});
    let sent =
        call(&serve, "notify", json!({"id": "notice0123456789abcdef", "content": content})).send().await;
    assert_eq!(sent.unwrap().status(), 200);
    phone.card(&format!("Found {GITHUB_MASK}")).await;
}

#[tokio::test]
async fn speech_is_masked() {
    let providers = Providers::start().await;
    let mut settings = providers.settings("openai");
    settings["tts"]["provider"] = json!("system");
    let home = Home::with(&settings);
    let programs = Programs::install(&home, &["mpv", "espeak-ng"]);
    home.farhail(&["say", "--wait", &format!("Found {}", github_token())]).succeeds().await;
    let spoken = programs.last("espeak-ng").text();
    assert_has(&spoken, "40-chars");
    assert_lacks(spoken, "Ab1x");
}

#[tokio::test]
async fn a_secret_at_the_end_of_the_longest_text_is_masked() {
    let (phone, home) = paired::<Telegram>().await;
    let log = "GET /items?page=2 token: valid\n".repeat(33_000);
    home.agent("alpha").await.notify(&format!("{log}with {}", github_token())).await;
    let attached = String::from_utf8(phone.file("message.md").await).unwrap();
    assert!(attached == format!("{log}with {GITHUB_MASK}"));
}
