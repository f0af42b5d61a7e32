//! Watches: their events, and `getNewNotifications`.

use serde_json::{Value, json};

use super::{BANK, CHAT, MCP, connect, found, gathered, said};
use crate::support::{Agent, Home, Phone, Telegram, Termux, assert_has, assert_lacks, paired};

#[tokio::test]
async fn only_what_arrives_or_changes_is_reported_and_only_once() {
    let (termux, home) = (Termux::install(), Home::unconfigured());
    let old = Termux::notification(CHAT, 1, "Already there");
    termux.show(&[&old]);
    let agent = connect(&termux, &home).await;
    watch(&agent, json!({})).await;
    watch(&agent, json!({})).await;

    let first = Termux::notification(CHAT, 2, "One message");
    termux.show(&[&old, &first]);
    let event = event(&agent, 0).await;
    assert_event(&event, "info", "newNotification");
    assert_eq!(event["data"]["notification"], first);

    let (mut restamped, mut second) = (old.clone(), first.clone());
    restamped["when"] = json!("2026-03-01 09:31:00");
    second["content"] = json!("Two messages");
    termux.show(&[&restamped, &second]);
    assert_eq!(self::event(&agent, 1).await["data"]["notification"], second);

    let mut third = second.clone();
    third["lines"] = json!(["Three messages"]);
    termux.show(&[&third]);
    termux.polled().await;
    assert_eq!(gathered(&agent, 0).await, [first, second, third]);
    assert!(gathered(&agent, 0).await.is_empty());
    assert_eq!(events(&agent.process.stdout.text()).len(), 3);
}

#[tokio::test]
async fn a_notification_that_comes_back_is_new_again() {
    let (termux, home) = (Termux::install(), Home::unconfigured());
    let alarm = Termux::notification(CHAT, 1, "Wake up");
    termux.show(&[&alarm]);
    let agent = connect(&termux, &home).await;
    watch(&agent, json!({})).await;
    termux.show(&[]);
    termux.polled().await;
    termux.show(&[&alarm]);
    assert_eq!(gathered(&agent, 60).await, [alarm]);
}

#[tokio::test]
async fn starting_and_stopping_answer_as_the_original_does() {
    let (termux, home) = (Termux::install(), Home::unconfigured());
    let agent = connect(&termux, &home).await;
    stop(&agent).await;
    assert_has(watch(&agent, json!({"timeout": 90})).await, "90");
    watch(&agent, json!({"timeout": 1e300})).await;
    for endless in [json!({}), json!({"timeout": 0}), json!({"timeout": -1})] {
        assert_has(watch(&agent, endless).await, "stopWaitingForNotification");
    }
    stop(&agent).await;
}

#[tokio::test]
async fn polling_ends_with_the_watch_be_it_stopped_or_expired() {
    let home = Home::unconfigured();
    let [stopped, expired, clock] = [(); 3].map(|()| Termux::install());
    let (stopper, expirer) = (connect(&stopped, &home).await, connect(&expired, &home).await);
    let timekeeper = connect(&clock, &home).await;
    watch(&stopper, json!({})).await;
    stop(&stopper).await;
    watch(&expirer, json!({"timeout": 0.2})).await;
    // Another process's polls show that these two have had the time for theirs.
    watch(&timekeeper, json!({})).await;
    clock.polled().await;
    let runs = (stopped.runs(), expired.runs());
    clock.polled().await;
    assert_eq!((stopped.runs(), expired.runs()), runs);
    assert!(events(&expirer.process.stdout.text()).is_empty());
}

#[tokio::test]
async fn a_failed_poll_is_an_event_and_the_watch_goes_on() {
    let (termux, home) = (Termux::install(), Home::unconfigured());
    let (old, new) = (Termux::notification(CHAT, 1, "Old"), Termux::notification(CHAT, 2, "New"));
    termux.show(&[&old]);
    let agent = connect(&termux, &home).await;
    watch(&agent, json!({})).await;
    termux.behave("echo 'out of reach' >&2; exit 1");
    let failure = event(&agent, 0).await;
    assert_event(&failure, "error", "monitoringError");
    assert_has(failure["data"]["error"].as_str().unwrap(), "out of reach");

    termux.show(&[&old, &new]);
    termux.polled().await;
    assert_eq!(gathered(&agent, 0).await, [new]);
}

#[tokio::test]
async fn a_higher_log_level_silences_new_ones_but_still_gathers_them() {
    let (termux, home) = (Termux::install(), Home::unconfigured());
    let agent = connect(&termux, &home).await;
    agent.request("logging/setLevel", json!({"level": "error"})).await.result().await;
    watch(&agent, json!({})).await;
    let new = Termux::notification(CHAT, 1, "New");
    termux.show(&[&new]);
    assert_eq!(gathered(&agent, 60).await, [new]);
    termux.behave("exit 1");
    assert_event(&event(&agent, 0).await, "error", "monitoringError");
}

#[tokio::test]
async fn a_broken_source_does_not_look_like_a_quiet_phone() {
    let (termux, home) = (Termux::install(), Home::unconfigured());
    termux.behave("true");
    let agent = connect(&termux, &home).await;
    watch(&agent, json!({})).await;
    assert_event(&event(&agent, 0).await, "error", "monitoringError");
    assert_has(agent.refused("getNewNotifications", json!({"waitSeconds": 1})).await, "Termux:API");
}

#[tokio::test]
async fn waiting_for_new_ones_needs_no_watch() {
    let (termux, home) = (Termux::install(), Home::unconfigured());
    let (old, new) = (Termux::notification(CHAT, 1, "Old"), Termux::notification(CHAT, 2, "New"));
    termux.show(&[&old]);
    let agent = termux.hosting(home.farhail(&MCP)).connect_as("2026-07-28").await;
    assert!(gathered(&agent, 1).await.is_empty());

    let call = agent.start("getNewNotifications", json!({"waitSeconds": 60})).await;
    termux.polled().await;
    termux.show(&[&old, &new]);
    assert_eq!(found(&call.result().await), [new]);
}

#[tokio::test]
async fn a_cancelled_wait_loses_nothing() {
    let (termux, home) = (Termux::install(), Home::unconfigured());
    let agent = connect(&termux, &home).await;
    watch(&agent, json!({})).await;
    let call = agent.start("getNewNotifications", json!({"waitSeconds": 60})).await;
    agent.cancel(&call).await;
    agent.tools().await;
    let new = Termux::notification(CHAT, 1, "New");
    termux.show(&[&new]);
    event(&agent, 0).await;
    stop(&agent).await;
    assert_eq!(gathered(&agent, 0).await, [new]);
}

#[tokio::test]
async fn an_app_denied_during_a_watch_stays_out_of_it() {
    let (termux, home) = (Termux::install(), Home::with(&json!({})));
    let agent = connect(&termux, &home).await;
    watch(&agent, json!({})).await;
    home.configure(json!({"android": {"denyApps": [BANK]}}));
    // An edit applies at the next call.
    gathered(&agent, 0).await;
    let chat = Termux::notification(CHAT, 2, "Hello");
    termux.show(&[&Termux::notification(BANK, 1, "Your code is secret"), &chat]);
    assert_eq!(gathered(&agent, 60).await, [chat]);
    event(&agent, 0).await;
    assert_lacks(agent.process.stdout.text(), "Your code");
}

#[tokio::test]
async fn a_notification_is_never_an_answer() {
    let (termux, (phone, home)) = (Termux::install(), paired::<Telegram>().await);
    let agent = termux.hosting(home.farhail(&["mcp", "--tools", "core,android"])).connect().await;
    watch(&agent, json!({})).await;
    let call = agent.ask("Deploy?", &["Yes", "No"]).await;
    let card = phone.card("Deploy?").await;
    termux.show(&[&Termux::notification("org.telegram.messenger", 1, &format!("#{} Yes", card.code()))]);
    event(&agent, 0).await;
    assert!(agent.inbox().await.is_empty());
    phone.tap(&card, "No").await;
    assert_eq!(call.answer().await, "No");
}

async fn watch(agent: &Agent, arguments: Value) -> String {
    let text = said(agent, "waitForNotification", arguments).await;
    assert!(text.starts_with("Started monitoring"), "{text}");
    text
}

async fn stop(agent: &Agent) {
    let text = said(agent, "stopWaitingForNotification", json!({})).await;
    assert!(text.starts_with("Stopped monitoring"), "{text}");
}

/// Waits for a log event, counting from zero.
async fn event(agent: &Agent, index: usize) -> Value {
    agent.process.stdout.expect("a log event", |text| events(text).into_iter().nth(index)).await
}

fn events(stdout: &str) -> Vec<Value> {
    let messages = stdout.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    messages.filter(|it| it["method"] == "notifications/message").map(|it| it["params"].clone()).collect()
}

#[track_caller]
fn assert_event(event: &Value, level: &str, kind: &str) {
    assert_eq!(event["level"], level, "{event:#}");
    assert_eq!(event["logger"], "termux-notification-monitor");
    assert!(event["message"].is_string(), "{event:#}");
    assert_eq!(event["data"]["type"], kind);
    let shape = event["data"]["timestamp"].as_str().unwrap().replace(char::is_numeric, "0");
    assert_eq!(shape, "0000-00-00T00:00:00.000Z");
}
