//! The server's bucket of requests and its daily quota, which the phone may share.

use serde_json::{Value, json};

use crate::support::{Agent, DEADLINE, Home, Nginx, Ntfy, NtfyOptions, Phone, Relay, assert_has, eventually};

async fn on_the_same_wifi(settings: Vec<(&'static str, Value)>) -> Ntfy {
    Ntfy::with(NtfyOptions { shared_address: true, settings, ..NtfyOptions::default() }).await
}

fn daily(limit: u64) -> Vec<(&'static str, Value)> {
    vec![("visitor-message-daily-limit", json!(limit)), ("visitor-request-limit-burst", json!(1000))]
}

/// Returns what the agent is told of the last step.
async fn report_progress(agent: &Agent, steps: std::ops::Range<usize>) -> Value {
    let mut output = Value::Null;
    for step in steps {
        output =
            agent.call("notify_human", json!({"message": format!("Step {step}."), "key": "build"})).await;
    }
    output
}

async fn ask_and_tap(phone: &Ntfy, agent: &Agent, question: &str) {
    let call = agent.ask(question, &["Go"]).await;
    phone.tap(&phone.card(question).await, "Go").await;
    assert_eq!(call.answer().await, "Go");
}

#[tokio::test]
async fn an_empty_bucket_and_a_dropped_connection_leave_it_neither_deaf_nor_mute() {
    let phone = Ntfy::start().await;
    let mut relay = Relay::to(phone.address());
    let mut settings = phone.settings();
    settings["ntfy"]["serverUrl"] = json!(format!("http://{}", relay.address()));
    let home = Home::with(&settings);
    let agent = home.agent("alpha").await;
    let (tapped, typed) = (agent.ask("Deploy?", &["Go"]).await, agent.ask("Which tag?", &[]).await);
    let cards = (phone.card("Deploy?").await, phone.card("Which tag?").await);

    phone.empty_bucket().await;
    relay.refuse().await;
    relay.recover();
    phone.say_to(&cards.1, "v2").await;
    phone.tap(&cards.0, "Go").await;
    // It is waiting to be sent, and must not take the requests that listening needs.
    agent.ask("And now?", &[]).await;
    assert_eq!(tapped.answer().await, "Go");
    assert_eq!(typed.answer().await, "v2");
    assert!(phone.cards_with("And now?").await.is_empty());
    phone.card("And now?").await;
}

#[tokio::test]
async fn a_stream_that_keeps_dropping_does_not_take_every_request() {
    let phone = Ntfy::start().await;
    let nginx = Nginx::before(
        &phone,
        "http",
        "location / { proxy_pass UPSTREAM; proxy_buffering off; proxy_read_timeout 1s; }",
    )
    .await;
    let home = Home::with(&nginx.settings(&phone));
    let agent = home.agent("alpha").await;
    agent.notify("Starting").await;
    phone.empty_bucket().await;
    let question = json!({"question": "Deploy?", "timeoutMs": 1});
    agent.call("ask_human", question).await;
    // The listener's turns come first, at five seconds each.
    tokio::time::timeout(DEADLINE * 4, phone.card_at_length("Deploy?")).await.unwrap();
}

#[tokio::test]
async fn quick_edits_are_merged_and_leave_requests_for_a_question_and_its_tap() {
    let phone = on_the_same_wifi(Vec::new()).await;
    let home = Home::with(&phone.settings());
    let agent = home.agent("alpha").await;
    report_progress(&agent, 0..100).await;
    phone.card("Step 99.").await;
    ask_and_tap(&phone, &agent, "Deploy?").await;
    assert!(phone.empty_bucket().await >= 15);
}

#[tokio::test]
async fn a_flood_of_notices_leaves_requests_for_a_question_and_its_tap() {
    let phone = on_the_same_wifi(Vec::new()).await;
    let home = Home::with(&phone.settings());
    let agent = home.agent("alpha").await;
    for number in 0..80 {
        agent.call("notify_human", json!({"message": format!("Notice {number}")})).await;
    }
    ask_and_tap(&phone, &agent, "Deploy?").await;
}

#[tokio::test]
async fn the_budget_holds_across_restarts_and_topics() {
    let phone = on_the_same_wifi(Vec::new()).await;
    let mut settings = phone.settings();
    settings["ntfy"]["also"] = json!([{"topic": "a-second-topic-on-it"}]);
    let home = Home::with(&settings);
    let agent = home.agent("alpha").await;
    for round in 0..3 {
        report_progress(&agent, round * 20..round * 20 + 20).await;
        home.kill_hub().await;
    }
    ask_and_tap(&phone, &agent, "Deploy?").await;
}

#[tokio::test]
async fn progress_leaves_the_daily_quota_to_questions() {
    let phone = on_the_same_wifi(daily(250)).await;
    let home = Home::with(&phone.settings());
    let agent = home.agent("alpha").await;
    let output = report_progress(&agent, 0..260).await;
    assert_eq!(output["status"], "queued");
    assert_has(&output["reason"], "daily quota");
    assert!(phone.messages_used().await < 40);
    agent.notify("An ordinary notice is not held up").await;
    ask_and_tap(&phone, &agent, "Deploy?").await;
}

#[tokio::test]
async fn both_sides_are_warned_when_another_program_has_used_most_of_the_quota() {
    let phone = on_the_same_wifi(daily(250)).await;
    phone.spend_messages(220).await;
    let home = Home::with(&phone.settings());
    let agent = home.agent("alpha").await;
    ask_and_tap(&phone, &agent, "Deploy?").await;
    phone.card("of 250 messages left").await;

    let output = agent.call("notify_human", json!({"message": "Chatter"})).await;
    assert_eq!(output["status"], "queued");
    assert_has(&output["reason"], "kept for questions");
    assert_has(&output["warning"], "of 250 messages left");
    for round in 0..8 {
        ask_and_tap(&phone, &agent, &format!("Round {round}?")).await;
    }
    assert_eq!(phone.cards_with("of 250 messages left").await.len(), 1);
}

#[tokio::test]
async fn the_person_is_warned_when_a_notice_has_to_wait_for_the_new_quota() {
    let phone = on_the_same_wifi(daily(250)).await;
    let home = Home::with(&phone.settings());
    let agent = home.agent("alpha").await;
    agent.notify("Starting").await;
    phone.spend_messages(220).await;
    let notice = json!({"message": "Built"});
    let is_held = async || {
        let output = agent.call("notify_human", notice.clone()).await;
        output["reason"].as_str()?.contains("waits for the new quota").then_some(())
    };
    eventually("a notice to be held", is_held).await;
    phone.card("of 250 messages left").await;
}

#[tokio::test]
async fn a_larger_bucket_is_used() {
    let phone = on_the_same_wifi(vec![("visitor-request-limit-burst", json!(1000))]).await;
    let home = Home::with(&phone.settings());
    let agent = home.agent("alpha").await;
    for number in 0..70 {
        let output =
            agent.call("notify_human", json!({"message": format!("Alarm {number}"), "priority": "high"}));
        assert_eq!(output.await["status"], "delivered");
    }
    for number in 0..20 {
        agent.notify(&format!("Notice {number}")).await;
    }
}

#[tokio::test]
async fn an_exempt_address_is_never_held_back() {
    let phone = Ntfy::with(NtfyOptions { unlimited: true, ..NtfyOptions::default() }).await;
    let home = Home::with(&phone.settings());
    let agent = home.agent("alpha").await;
    assert_eq!(report_progress(&agent, 0..100).await["status"], "delivered");
    phone.versions(&phone.card("Step").await, 100).await;
}
