//! `farhail doctor`: each fault is found, and comes with its fix.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use serde::Deserialize;
use serde_json::json;

use crate::support::{
    Access, Home, Invocation, Ntfy, NtfyOptions, Phone, Relay, Telegram, assert_has, assert_lacks, paired,
};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Row {
    status: String,
    subject: String,
    detail: String,
}

pub struct Report(Vec<Row>);

impl Report {
    pub async fn of(home: &Home) -> Self {
        Self::from(home.farhail(&["doctor", "--json"])).await
    }

    /// Also checks what holds for every report: the exit status, and that it shows no secret.
    async fn from(doctor: Invocation) -> Self {
        let output = doctor.spawn().finish().await;
        for secret in [Telegram::SECRET, Ntfy::SECRET, Ntfy::TOPIC] {
            assert_lacks(&output, secret);
        }
        let report = Self(serde_json::from_str(&output.stdout).unwrap());
        assert!(report.0.iter().all(|row| ["ok", "note", "fail"].contains(&&*row.status)), "{output}");
        assert_eq!(output.code, i32::from(!report.rows("fail").is_empty()), "{output}");
        eprintln!("{output}");
        report
    }

    pub fn rows(&self, status: &str) -> String {
        let rows = self.0.iter().filter(|row| row.status == status);
        rows.map(|row| format!("{}: {}", row.subject, row.detail)).collect::<Vec<_>>().join("\n")
    }
}

#[tokio::test]
async fn no_phone_is_a_note() {
    let report = Report::of(&Home::unconfigured()).await;
    assert_eq!(report.rows("fail"), "");
    assert_has(report.rows("note"), "farhail setup");
}

#[tokio::test]
async fn a_healthy_machine_passes_and_no_phone_buzzes() {
    let (telegram, ntfy) = (Telegram::start().await, Ntfy::start().await);
    let mut settings = telegram.settings();
    settings["ntfy"] = ntfy.settings()["ntfy"].take();
    let report = Report::of(&Home::with(&settings)).await;
    assert_eq!(report.rows("fail"), "");
    for subject in ["config.json", "telegram", "@farhail_test_bot", "ntfy", "hub"] {
        assert_has(report.rows("ok").to_lowercase(), subject);
    }
    assert_has((report.rows("ok") + &report.rows("note")).to_lowercase(), "speech");
    assert!(telegram.cards().await.is_empty() && ntfy.cards().await.is_empty());
}

#[tokio::test]
async fn it_does_not_disturb_a_waiting_agent() {
    let (phone, home) = paired::<Telegram>().await;
    let agent = home.agent("alpha").await;
    let call = agent.ask("Which tag?", &[]).await;
    phone.card("Which tag?").await;
    assert_eq!(Report::of(&home).await.rows("fail"), "");
    phone.say("v2").await;
    assert_eq!(call.answer().await, "v2");
    assert_eq!(phone.conflicts(), 0);
}

#[tokio::test]
async fn it_says_where_a_setting_comes_from() {
    let (phone, home) = (Ntfy::start().await, Home::unconfigured());
    let doctor = home.farhail(&["doctor", "--json"]).env("NTFY_SERVER_URL", phone.url());
    let report = Report::from(doctor.env("NTFY_TOPIC", Ntfy::TOPIC)).await;
    assert_eq!(report.rows("fail"), "");
    assert_has(report.rows("ok"), "ntfy.topic is set by the environment");
}

#[tokio::test]
async fn a_broken_file_fails_in_plain_text_too() {
    let home = Home::unconfigured();
    home.configure(format!("{{\"telegram\": {{\"botToken\": \"{}", Telegram::SECRET));
    assert_has(Report::of(&home).await.rows("fail"), "config.json");
    let output = home.farhail(&["doctor"]).exits(1).await;
    assert_has(&output.stdout, "FAIL");
    assert_lacks(&output, "\x1b");
    assert_lacks(output, Telegram::SECRET);
}

#[tokio::test]
async fn a_misspelt_key_gets_the_nearest_known_one() {
    let report = Report::of(&Home::with(&json!({"network": {"timeoutSecnds": 5}}))).await;
    assert_has(report.rows("note") + &report.rows("fail"), "timeoutSeconds");
}

#[tokio::test]
async fn settings_that_others_can_read_fail() {
    let (_phone, home) = paired::<Ntfy>().await;
    fs::set_permissions(home.path.join("config.json"), Permissions::from_mode(0o644)).unwrap();
    assert_has(Report::of(&home).await.rows("fail"), "chmod");
}

#[tokio::test]
async fn a_wrong_token_or_chat_fails_with_its_fix() {
    let phone = Telegram::start().await;
    for (key, value) in [("botToken", "7000001:AARevoked-Revoked-Revoked_01234567"), ("chatId", "999")] {
        let mut settings = phone.settings();
        settings["telegram"][key] = json!(value);
        assert_has(Report::of(&Home::with(&settings)).await.rows("fail"), &format!("telegram.{key}"));
    }
}

#[tokio::test]
async fn a_blocked_bot_fails() {
    let (phone, home) = paired::<Telegram>().await;
    phone.set_blocked(true);
    assert_has(Report::of(&home).await.rows("fail").to_lowercase(), "unblock");
}

#[tokio::test]
async fn a_webhook_fails_and_is_left_alone() {
    let (phone, home) = paired::<Telegram>().await;
    phone.set_webhook("https://example.com/hook");
    let failures = Report::of(&home).await.rows("fail");
    assert_has(&failures, "webhook");
    assert_has(failures, "farhail setup");
    assert_lacks(phone.methods_called().join(" "), "deleteWebhook");
}

#[tokio::test]
async fn a_rival_listener_fails_even_when_no_hub_was_running() {
    let (phone, home) = paired::<Telegram>().await;
    let rival = async {
        phone.polled().await;
        phone.api("getUpdates", json!({"timeout": 1})).await;
    };
    let (report, ()) = tokio::join!(Report::of(&home), rival);
    assert_has(report.rows("fail"), "farhail connect");
}

#[tokio::test]
async fn a_server_that_is_down_fails() {
    let phone = Ntfy::start().await;
    let mut relay = Relay::to(phone.address());
    let settings = relay.settings(&phone);
    relay.refuse().await;
    assert_has(Report::of(&Home::with(&settings)).await.rows("fail"), "ntfy");
}

#[tokio::test]
async fn a_private_server_needs_a_login() {
    let phone = Ntfy::with(NtfyOptions { access: Access::Private, ..NtfyOptions::default() }).await;
    let home = Home::with(&json!({"ntfy": {"serverUrl": phone.url(), "topic": Ntfy::TOPIC}}));
    assert_has(Report::of(&home).await.rows("fail"), "token");
}

#[tokio::test]
async fn a_closed_reply_topic_comes_with_the_command_that_opens_it() {
    for (access, is_closed) in [(Access::Private, true), (Access::PrivateWithButtons, false)] {
        let phone = Ntfy::with(NtfyOptions { access, ..NtfyOptions::default() }).await;
        let report = Report::of(&Home::with(&phone.settings())).await;
        assert_eq!((report.rows("note") + &report.rows("fail")).contains("ntfy access"), is_closed);
    }
}

#[tokio::test]
async fn a_speech_provider_without_its_key_names_the_key() {
    let report = Report::of(&Home::with(&json!({"tts": {"provider": "openai"}}))).await;
    assert_has(report.rows("note") + &report.rows("fail"), "keys.openai.apiKey");
}

#[tokio::test]
async fn a_bad_value_names_its_variable() {
    let home = Home::unconfigured();
    let doctor = home.farhail(&["doctor", "--json"]).env("NTFY_TOPIC", "not a topic");
    assert_has(Report::from(doctor).await.rows("fail"), "NTFY_TOPIC");
}

#[tokio::test]
async fn being_away_shows_here_and_in_the_hubs_status() {
    let home = Home::unconfigured();
    home.farhail(&["away"]).succeeds().await;
    assert_has(Report::of(&home).await.rows("note"), "You are away");
    assert_has(home.farhail(&["hub", "status"]).succeeds().await.stdout, "You are away");
}
