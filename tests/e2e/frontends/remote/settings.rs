//! The server's own variables, flags and file apply to everyone whom it serves.

use serde_json::Value;

use super::dead_end::DeadEnd;
use super::server::{Api, add_token, message};
use crate::support::{Home, Invocation, Ntfy, Phone, Serve, Telegram};

/// Serves with what `prepare` adds, and has a machine ask and a script notify.
async fn assert_applies(
    phone: &impl Phone,
    home: &Home,
    flags: &[&str],
    prepare: impl Fn(Invocation) -> Invocation,
) {
    let (dead_end, laptop) = (DeadEnd::start().await, Home::unconfigured());
    let token = add_token(home, &["laptop"]).await;
    let command = dead_end.confine(home.farhail(&[&["serve", "--port", "0"], flags].concat()));
    let serve = Serve::launch(prepare(command), &token).await;
    laptop.farhail(&["connect", &serve.url]).env("FARHAIL_TOKEN", &token).succeeds().await;

    let ask = laptop.farhail(&["ask", "Deploy?", "-c", "Go"]).spawn();
    phone.tap(&phone.card("Deploy?").await, "Go").await;
    assert_eq!(ask.exits(0).await.stdout, "Go\n");
    Api::new(&serve.url, &token).call("notify", message("From a script")).await;
    phone.card("From a script").await;
    assert!(dead_end.hosts().is_empty(), "{:?}", dead_end.hosts());
}

#[tokio::test]
async fn its_variables_apply() {
    let phone = Ntfy::start().await;
    let prepare =
        |serve: Invocation| serve.env("NTFY_SERVER_URL", phone.url()).env("NTFY_TOPIC", Ntfy::TOPIC);
    assert_applies(&phone, &Home::unconfigured(), &[], prepare).await;
}

#[tokio::test]
async fn its_flags_apply() {
    let phone = Telegram::start().await;
    let chat = match phone.settings()["telegram"]["chatId"].take() {
        Value::String(text) => text,
        number => number.to_string(),
    };
    let flags = ["--telegram-bot-token", Telegram::SECRET, "--telegram-chat-id", &chat];
    let prepare = |serve: Invocation| serve.env("TELEGRAM_API_URL", phone.url());
    assert_applies(&phone, &Home::unconfigured(), &flags, prepare).await;
}

#[tokio::test]
async fn its_file_applies_and_the_hubs_does_not() {
    let (phone, other) = (Telegram::start().await, Telegram::start().await);
    let home = Home::with(&other.settings());
    let file = home.file("served.json", phone.settings().to_string());
    assert_applies(&phone, &home, &["--config", &file], |serve| serve).await;
    assert_eq!(other.cards().await, []);
}

/// The file alone would send these accounts to the public servers.
#[tokio::test]
async fn its_address_for_an_account_in_the_hubs_file_keeps_the_hub_from_the_public_server() {
    async fn check<P: Phone>(variable: &str) {
        let phone = P::start().await;
        let mut settings = phone.settings();
        settings[P::SERVICE].as_object_mut().unwrap().remove(P::URL_SETTING).unwrap();
        assert_applies(&phone, &Home::with(&settings), &[], |serve| serve.env(variable, phone.url())).await;
    }
    check::<Telegram>("TELEGRAM_API_URL").await;
    check::<Ntfy>("NTFY_SERVER_URL").await;
}

#[tokio::test]
async fn a_hub_that_it_started_still_serves_the_hubs_own_account() {
    let (served, own) = (Telegram::start().await, Telegram::start().await);
    let home = Home::with(&own.settings());
    home.farhail(&["notify", "Elsewhere"]).env("TELEGRAM_API_URL", served.url()).succeeds().await;
    let confirm = home.farhail(&["confirm", "Deploy?"]).spawn();
    own.tap(&own.card("Deploy?").await, "Yes").await;
    confirm.exits(0).await;
}
