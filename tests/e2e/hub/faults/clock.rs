//! The wall clock jumps eight hours, for farhail alone. Forwards, that is also a laptop that slept.

use serde_json::json;

use crate::support::telegram::Fault;
use crate::support::{Clock, Home, Ntfy, Phone, Relay, Telegram, assert_has, paired};

async fn with_clock<P: Phone>() -> (P, Home, Clock) {
    let (phone, mut home) = paired::<P>().await;
    let clock = Clock::of(&mut home);
    (phone, home, clock)
}

async fn an_open_question_is_answered<P: Phone>(offset: &str) {
    let (phone, home, clock) = with_clock::<P>().await;
    let agent = home.agent("alpha").await;
    let mut call = agent.ask("Which tag?", &[]).await;
    let card = phone.card("Which tag?").await;
    clock.set(offset);
    agent.inbox().await;
    phone.say_to(&card, "v2").await;
    phone.edited(&card, "Answered by").await;
    // The wait may have run out with the jump.
    let output = call.output().await;
    if output["status"] != "answered" {
        call = agent.wait_for(&output["questionId"]).await;
    }
    assert_eq!(call.answer().await, "v2");

    let call = agent.ask("Which branch?", &[]).await;
    phone.card("Which branch?").await;
    phone.say("main").await;
    assert_eq!(call.answer().await, "main");
}

#[tokio::test]
async fn telegram_answers_after_a_jump_forwards() {
    an_open_question_is_answered::<Telegram>("+8h").await;
}

#[tokio::test]
async fn telegram_answers_after_a_jump_back() {
    an_open_question_is_answered::<Telegram>("-8h").await;
}

#[tokio::test]
async fn ntfy_answers_after_a_jump_forwards() {
    an_open_question_is_answered::<Ntfy>("+8h").await;
}

#[tokio::test]
async fn ntfy_answers_after_a_jump_back() {
    an_open_question_is_answered::<Ntfy>("-8h").await;
}

#[tokio::test]
async fn a_jump_forwards_is_no_consent() {
    let (phone, home, clock) = with_clock::<Telegram>().await;
    let confirm = home.farhail(&["confirm", "Deploy?", "--timeout", "3s"]).spawn();
    phone.card("Deploy?").await;
    clock.set("+8h");
    confirm.exits(3).await;
    assert!(home.questions().await.is_empty());
}

#[tokio::test]
async fn a_jump_back_does_not_lengthen_a_timeout() {
    let (phone, home, clock) = with_clock::<Telegram>().await;
    let agent = home.agent("alpha").await;
    let call = agent.start("ask_human", json!({"question": "Deploy?", "timeoutMs": 3000})).await;
    phone.card("Deploy?").await;
    clock.set("-8h");
    assert_eq!(call.output().await["status"], "timeout");
}

#[tokio::test]
async fn a_jump_back_does_not_lengthen_a_services_wait() {
    let (phone, home, clock) = with_clock::<Telegram>().await;
    let agent = home.agent("alpha").await;
    phone.fail("sendMessage", 1, Fault::RetryAfter(5));
    assert_eq!(agent.call("notify_human", json!({"message": "Built"})).await["status"], "queued");
    clock.set("-8h");
    agent.ask("Deploy?", &[]).await;
    phone.card("Built").await;
    phone.card("Deploy?").await;
}

#[tokio::test]
async fn a_jump_back_does_not_hide_the_inbox() {
    let (phone, home, clock) = with_clock::<Telegram>().await;
    let agent = home.agent("alpha").await;
    let asked = json!({"question": "Deploy?", "choices": ["Go"], "timeoutMs": 1});
    agent.call("ask_human", asked).await;
    let card = phone.card("Deploy?").await;
    phone.tap(&card, "Go").await;
    phone.edited(&card, "Answered by").await;
    clock.set("-8h");
    let inbox = agent.call("read_inbox", json!({"waitMs": 3000})).await;
    assert_eq!(inbox["messages"][0]["text"], "Go");
}

#[tokio::test]
async fn a_jump_back_does_not_put_off_an_escalation() {
    let (phone, home, clock) = with_clock::<Telegram>().await;
    let mut settings = phone.settings();
    settings["telegram"]["after"] = json!("3s");
    home.configure(settings);
    let agent = home.agent("alpha").await;
    agent.ask("Deploy?", &[]).await;
    home.question("Deploy?").await;
    clock.set("-8h");
    phone.card("Deploy?").await;
}

#[tokio::test]
async fn a_notice_that_has_waited_for_hours_outlives_a_slip_in_the_settings_and_shows_its_age() {
    let phone = Telegram::start().await;
    let mut link = Relay::to(phone.address());
    let settings = link.settings(&phone);
    let mut home = Home::with(&settings);
    let clock = Clock::of(&mut home);
    let agent = home.agent("alpha").await;
    link.refuse().await;
    assert_eq!(agent.call("notify_human", json!({"message": "Built"})).await["status"], "queued");
    clock.set("+2h");
    let mut mistyped = settings.clone();
    mistyped["telegram"]["chatId"] = json!("");
    for settings in [mistyped, settings] {
        home.configure(settings);
        home.farhail(&["hub", "status"]).succeeds().await;
    }

    link.recover();
    assert_has(phone.card("Built").await.text, "Written 2 h 0 min before it arrived");
}
