//! `--tools ntfy`, against the real ntfy server.

use serde_json::{Value, json};

use super::{assert_all_refused, assert_inputs, assert_keys, front};
use crate::support::{Access, Home, Invocation, Ntfy, NtfyOptions, Phone, Relay, assert_has};

fn front_for(home: &Home, server: &str) -> Invocation {
    front(home, "ntfy", &[]).env("NTFY_SERVER_URL", server).env("NTFY_TOPIC", Ntfy::TOPIC)
}

#[tokio::test]
async fn there_is_one_tool_and_instructions_for_a_person_who_is_away() {
    let (phone, home) = (Ntfy::start().await, Home::unconfigured());
    let agent = front_for(&home, &phone.url()).connect().await;
    assert_eq!(agent.tool_names().await, ["notify"]);
    assert_inputs(&agent, "notify", &["message"], &["title"]).await;
    for topic in ["ntfy", "notify", "approval", "remind", "turn"] {
        assert_has(&agent.server["instructions"], topic);
    }
    let inputs =
        [json!({}), json!({"message": ""}), json!({"message": 1}), json!({"message": "Hi", "title": 1})];
    assert_all_refused(&agent, "notify", inputs).await;
}

#[tokio::test]
async fn notify_waits_for_a_later_reply_and_trims_it() {
    let (phone, home) = (Ntfy::start().await, Home::unconfigured());
    phone.say("too early").await;
    let agent = front_for(&home, &format!("{}/", phone.url())).connect().await;
    let input = json!({"message": "Which **tag**?", "title": "Release ✓", "unknown": 1});
    let call = agent.start("notify", input).await;
    let card = phone.card("Which **tag**?").await;
    assert_has(card.heading(), "Release ✓");
    phone.say("  v2 \n").await;
    let output = call.output().await;
    assert_keys(&output, &["status", "messageId", "reply"]);
    assert_eq!((&output["status"], &output["reply"]), (&json!("replied"), &json!("v2")));
    assert_has(published(&phone).await, &format!("\"id\":{}", output["messageId"]));
}

async fn published(phone: &Ntfy) -> String {
    let url = format!("{}/{}/json?poll=1", phone.url(), Ntfy::TOPIC);
    crate::support::http().get(url).send().await.unwrap().text().await.unwrap()
}

#[tokio::test]
async fn a_titled_message_is_no_reply() {
    let (phone, home) = (Ntfy::start().await, Home::unconfigured());
    let agent = front_for(&home, &phone.url()).connect().await;
    let call = agent.start("notify", json!({"message": "Which tag?", "title": ""})).await;
    phone.card("Which tag?").await;
    phone.publish_titled("Backup", "finished").await;
    phone.say("v2").await;
    assert_eq!(call.output().await["reply"], "v2");
}

#[tokio::test]
async fn the_end_of_the_window_is_an_error_with_guidance_and_a_reminder_works() {
    let (phone, home) = (Ntfy::start().await, Home::unconfigured());
    // One agent with two windows, so that the reply does not race the short one.
    let command = || front_for(&home, &phone.url()).in_session("one");
    let hasty = command().env("NTFY_POLL_WINDOW_MS", 1000).connect().await;
    let output: Value =
        serde_json::from_str(&hasty.refused("notify", json!({"message": "Deploy?"})).await).unwrap();
    assert_keys(&output, &["status", "messageId", "pollWindowMs", "guidance"]);
    assert_eq!((&output["status"], &output["pollWindowMs"]), (&json!("timeout"), &json!(1000)));
    assert_has(&output["guidance"], "notify");
    assert!(home.questions().await.is_empty());

    let agent = command().connect().await;
    let call = agent.start("notify", json!({"message": "Still there?"})).await;
    phone.card("Still there?").await;
    phone.say("yes").await;
    assert_eq!(call.output().await["reply"], "yes");
}

#[tokio::test]
async fn a_window_that_is_no_positive_number_is_ignored() {
    let (phone, home) = (Ntfy::start().await, Home::unconfigured());
    for window in ["0", "-5", "soon", "Infinity", "NaN", ""] {
        let agent = front_for(&home, &phone.url()).env("NTFY_POLL_WINDOW_MS", window).connect().await;
        let message = format!("With [{window}]?");
        let call = agent.start("notify", json!({"message": message})).await;
        phone.say_to(&phone.card(&message).await, "fine").await;
        assert_eq!(call.output().await["reply"], "fine");
    }
}

#[tokio::test]
async fn a_refused_publish_is_an_error_that_names_the_status() {
    let phone = Ntfy::with(NtfyOptions { access: Access::Private, ..NtfyOptions::default() }).await;
    let home = Home::unconfigured();
    let agent = front_for(&home, &phone.url()).connect().await;
    assert_has(agent.refused("notify", json!({"message": "Deploy?"})).await, "403");
}

#[tokio::test]
async fn an_outage_for_the_whole_window_is_not_passed_off_as_silence() {
    let (phone, home) = (Ntfy::start().await, Home::unconfigured());
    let mut relay = Relay::to(phone.address());
    relay.refuse().await;
    let settings = relay.settings(&phone);
    let command = front_for(&home, settings["ntfy"]["serverUrl"].as_str().unwrap());
    let agent = command.env("NTFY_POLL_WINDOW_MS", 1000).connect().await;
    assert_has(agent.refused("notify", json!({"message": "Deploy?"})).await, "deliver");
}

#[tokio::test]
async fn it_does_not_start_without_a_valid_topic_and_address() {
    let (phone, home) = (Ntfy::start().await, Home::unconfigured());
    for (variable, value, named) in [
        ("NTFY_TOPIC", "", "NTFY_TOPIC"),
        ("NTFY_TOPIC", "two words", "topic"),
        ("NTFY_SERVER_URL", "", "NTFY_SERVER_URL"),
        ("NTFY_SERVER_URL", "not an address", "serverUrl"),
    ] {
        assert_has(front_for(&home, &phone.url()).env(variable, value).exits(1).await, named);
    }
}

#[tokio::test]
async fn the_settings_file_and_a_login_can_stand_in_for_the_variables() {
    let phone = Ntfy::with(NtfyOptions { access: Access::Private, ..NtfyOptions::default() }).await;
    let home = Home::with(&phone.settings());
    let agent = front(&home, "ntfy", &[]).connect().await;
    let call = agent.start("notify", json!({"message": "Which tag?"})).await;
    phone.card("Which tag?").await;
    phone.say("v2").await;
    assert_eq!(call.output().await["reply"], "v2");
}
