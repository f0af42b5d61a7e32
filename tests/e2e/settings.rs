//! Settings from the file and the environment, and several channels at once.

use serde_json::{Value, json};

use crate::support::telegram::{Fault, GROUP, OWNER};
use crate::support::{Home, Ntfy, Phone, Telegram, assert_has, assert_lacks, paired};

async fn both_phones(ntfy_after: Option<&str>) -> (Telegram, Ntfy, Home) {
    let (telegram, ntfy) = (Telegram::start().await, Ntfy::start().await);
    let mut settings = telegram.settings();
    settings["ntfy"] = ntfy.settings()["ntfy"].take();
    if let Some(delay) = ntfy_after {
        settings["ntfy"]["after"] = json!(delay);
    }
    (telegram, ntfy, Home::with(&settings))
}

fn warning(output: &Value) -> &str {
    let warning = output["warning"].as_str();
    warning.unwrap_or_else(|| panic!("no warning in {output:#}"))
}

#[tokio::test]
async fn comments_commas_a_bom_and_numeric_ids_are_accepted() {
    let phone = Telegram::start().await;
    let home = Home::unconfigured();
    let (token, chat, url) = (Telegram::SECRET, OWNER.id, phone.url());
    home.configure(format!(
        "\u{feff}// Mine\n{{ \"telegram\": {{ /* the bot */ \"botToken\": \"{token}\",\n\
         \"chatId\": {chat}, \"apiUrl\": \"{url}\", }}, }}"
    ));
    let output = home.agent("alpha").await.notify("Hi").await;
    assert!(output.get("warning").is_none(), "{output:#}");
}

#[tokio::test]
async fn numbers_and_switches_may_be_spelled_as_other_programs_write_them() {
    let phone = Telegram::start().await;
    let mut settings = phone.settings();
    settings["telegram"]["chatId"] = json!(1001.0);
    settings["telegram"]["allowedUsers"] = json!([1001.0]);
    settings["telegram"]["pollSeconds"] = json!("7");
    settings["telegram"]["threads"] = json!("False");
    let home = Home::with(&settings);
    home.farhail(&["notify", "Hi"]).succeeds().await;
    assert_eq!(phone.card("Hi").await.chat, OWNER.id.to_string());
    assert_eq!(phone.called("getUpdates", 2).await["timeout"], 7);

    settings["telegram"]["pollSeconds"] = json!("7.5");
    let refusal = Home::with(&settings).farhail(&["notify", "Hi"]).exits(1).await;
    assert_has(refusal, "telegram.pollSeconds is not valid: expected a whole number above zero");
}

#[tokio::test]
async fn an_unknown_key_gets_the_nearest_known_one() {
    let phone = Telegram::start().await;
    let mut settings = phone.settings();
    settings["telegram"]["alowedUsers"] = json!([1]);
    let home = Home::with(&settings);
    let stderr = home.farhail(&["notify", "Hi"]).succeeds().await.stderr;
    let output = home.agent("alpha").await.notify("Hi").await;
    for told in [&stderr, warning(&output)] {
        assert_has(told, "alowedUsers");
        assert_has(told, "allowedUsers");
    }
}

#[tokio::test]
async fn an_edit_applies_at_the_next_call() {
    let (phone, home) = paired::<Telegram>().await;
    let agent = home.agent("alpha").await;
    agent.notify("Before").await;
    home.configure(phone.group_settings());
    agent.notify("After").await;
    assert_eq!(phone.card("After").await.chat, GROUP.to_string());
}

#[tokio::test]
async fn a_broken_edit_keeps_the_last_good_settings() {
    let (phone, home) = paired::<Telegram>().await;
    let agent = home.agent("alpha").await;
    agent.notify("Before").await;
    let secret = "not-yet-known-as-a-secret";
    for broken in [
        format!("{{\"telegram\": {{\"botToken\": \"{secret}"),
        json!({"telegram": {"pollSeconds": secret}}).to_string(),
    ] {
        home.configure(broken);
        let output = agent.notify("During").await;
        assert_has(warning(&output), "config.json");
        assert_lacks(output, secret);
    }
    home.assert_keeps_secret(secret);
    home.configure(phone.settings());
    assert!(agent.notify("After").await.get("warning").is_none());
}

#[tokio::test]
async fn another_file_can_be_named() {
    let phone = Telegram::start().await;
    let home = Home::unconfigured();
    let path = home.file("elsewhere.json", phone.settings().to_string());
    let by_flag = home.farhail(&["notify", "By flag", "--config", &path]);
    by_flag.succeeds().await;
    phone.card("By flag").await;
    let by_variable = home.farhail(&["notify", "By variable"]);
    by_variable.env("FARHAIL_CONFIG", &path).succeeds().await;
    phone.card("By variable").await;
}

#[tokio::test]
async fn fronts_that_name_one_account_share_a_poller() {
    let phone = Telegram::start().await;
    let home = Home::unconfigured();
    let front = || {
        home.farhail(&["mcp"])
            .env("TELEGRAM_BOT_TOKEN", Telegram::SECRET)
            .env("TELEGRAM_CHAT_ID", OWNER.id)
            .env("TELEGRAM_API_URL", phone.url())
            .connect()
    };
    let (alpha, beta) = (front().await, front().await);
    let first = alpha.ask("Which branch?", &["main"]).await;
    let second = beta.ask("Which tag?", &["v2"]).await;
    phone.tap(&phone.card("Which tag?").await, "v2").await;
    assert_eq!(second.answer().await, "v2");
    assert_eq!(phone.conflicts(), 0);

    // The account is only in memory, so the fronts must bring it to the next hub.
    let card = phone.card("Which branch?").await;
    home.kill_hub().await;
    phone.tap(&card, "main").await;
    assert_eq!(first.answer().await, "main");
    home.assert_keeps_secret(Telegram::SECRET);
}

#[tokio::test]
async fn the_environment_beats_the_file() {
    let phone = Ntfy::start().await;
    let home = Home::with(&json!({"ntfy": {"serverUrl": phone.url(), "topic": "overridden"}}));
    let notify = home.farhail(&["notify", "Hi"]);
    let notify = notify.env("NTFY_SERVER_URL", phone.url());
    notify.env("NTFY_TOPIC", Ntfy::TOPIC).succeeds().await;
    phone.card("Hi").await;
}

#[tokio::test]
async fn an_answer_on_one_channel_updates_the_other() {
    let (telegram, ntfy, home) = both_phones(None).await;
    let agent = home.agent("alpha").await;
    let call = agent.ask("Deploy?", &["Go"]).await;
    let copy = telegram.card("Deploy?").await;
    ntfy.tap(&ntfy.card("Deploy?").await, "Go").await;
    assert_eq!(call.answer().await, "Go");
    telegram.edited(&copy, "Answered by ntfy: Go").await;
}

#[tokio::test]
async fn a_delayed_channel_gets_unanswered_questions_but_no_notices() {
    let (_telegram, ntfy, home) = both_phones(Some("1s")).await;
    let agent = home.agent("alpha").await;
    assert_eq!(agent.notify("Hi").await["via"], json!(["telegram"]));
    agent.ask("Deploy?", &[]).await;
    ntfy.card("Deploy?").await;
    assert_eq!(ntfy.cards().await.len(), 1);
}

#[tokio::test]
async fn a_delayed_channel_is_brought_forward_when_the_first_fails() {
    let (telegram, ntfy, home) = both_phones(Some("1h")).await;
    telegram.fail("sendMessage", 100, Fault::Status(502));
    let agent = home.agent("alpha").await;
    let call = agent.ask("Deploy?", &["Go"]).await;
    ntfy.tap(&ntfy.card("Deploy?").await, "Go").await;
    assert_eq!(call.answer().await, "Go");
}
