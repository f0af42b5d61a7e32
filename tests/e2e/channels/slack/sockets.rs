//! The socket is slow, lost or replaced, and nothing is lost or doubled.

use std::time::{Duration, Instant};

use futures_util::future::join_all;
use serde_json::json;

use crate::support::slack::Fault;
use crate::support::{Agent, Crowd, Home, Phone, Slack, eventually, paired};

const OPEN: &str = "apps.connections.open";

/// The texts that reach an agent's inbox, up to and without one that is sent now.
async fn inbox_so_far(phone: &Slack, agent: &Agent) -> Vec<String> {
    phone.say("The end").await;
    let mut texts = Vec::new();
    eventually("the last message", async || {
        texts.extend(agent.inbox().await.iter().map(|it| it["text"].as_str().unwrap().to_owned()));
        texts.pop_if(|last| last == "The end")
    })
    .await;
    texts
}

/// The calls that hang here would outlast the test, so no acknowledgement can be waiting for one.
#[tokio::test]
async fn presses_are_acknowledged_while_every_call_hangs() {
    let phone = Slack::start().await;
    let mut settings = phone.settings();
    settings["network"] = json!({"timeoutSeconds": 120});
    let home = Home::with(&settings);
    let crowd = Crowd::ask(&home, 20).await;
    let cards = join_all(crowd.shuffled().map(|member| phone.card(&member.question))).await;
    for method in ["chat.update", "chat.postMessage", "chat.postEphemeral", "users.info"] {
        phone.fail(method, 100, Fault::Hang);
    }
    phone.say("Something to look up and store first").await;
    join_all(crowd.shuffled().zip(&cards).map(|(member, card)| phone.tap(card, &member.answer))).await;
}

#[tokio::test]
async fn a_repeated_event_arrives_once_even_after_a_crash() {
    let (phone, home) = paired::<Slack>().await;
    let agent = home.agent("alpha").await;
    agent.notify("Listening").await;
    phone.connected(1).await;
    phone.say("Once").await;
    assert_eq!(agent.next_message().await["text"], "Once");
    phone.repeat_events().await;
    home.kill_hub().await;
    phone.connected(2).await;
    phone.repeat_events().await;
    assert_eq!(inbox_so_far(&phone, &agent).await, [""; 0]);
}

#[tokio::test]
async fn a_forced_reconnect_loses_and_doubles_nothing() {
    let (phone, home) = paired::<Slack>().await;
    let agent = home.agent("alpha").await;
    agent.notify("Listening").await;
    let reasons = ["warning", "refresh_requested"];
    for (round, reason) in reasons.into_iter().enumerate() {
        phone.connected(round + 1).await;
        phone.ask_to_reconnect(reason);
        phone.say(reason).await;
    }
    phone.connected(3).await;
    assert_eq!(inbox_so_far(&phone, &agent).await, reasons);
}

#[tokio::test]
async fn a_rival_that_holds_every_socket_is_reported_and_waited_out() {
    let (phone, home) = paired::<Slack>().await;
    phone.refuse_sockets(Some("too_many_websockets"));
    let agent = home.agent("alpha").await;
    let call = agent.ask("Deploy?", &["Go"]).await;
    phone.card("Another program").await;
    let refused_at = Instant::now();
    phone.called(OPEN, phone.sockets_opened() + 2).await;
    assert!(refused_at.elapsed() >= Duration::from_secs(2));
    phone.refuse_sockets(None);
    phone.tap(&phone.card("Deploy?").await, "Go").await;
    assert_eq!(call.answer().await, "Go");
}

#[tokio::test]
async fn sockets_that_are_turned_away_for_another_reason_are_reported() {
    let (phone, home) = paired::<Slack>().await;
    phone.refuse_sockets(Some("a_new_reason"));
    let agent = home.agent("alpha").await;
    agent.notify("Listening").await;
    eventually("the hub's status to give the reason", async || {
        let status = home.farhail(&["hub", "status", "--json"]).succeeds().await;
        status.stdout.contains("a_new_reason").then_some(())
    })
    .await;
}

#[tokio::test]
async fn sockets_that_keep_being_replaced_are_opened_ever_more_slowly() {
    let (phone, home) = paired::<Slack>().await;
    let agent = home.agent("alpha").await;
    agent.notify("Listening").await;
    phone.connected(1).await;
    let started = Instant::now();
    for count in 2..=5 {
        phone.ask_newest_to_reconnect();
        phone.sockets_reach(count).await;
    }
    assert!(started.elapsed() >= Duration::from_secs(1));
}

/// Unlike text, a press cannot be fetched later.
#[tokio::test]
async fn a_press_counts_while_the_next_socket_is_being_opened() {
    let (phone, home) = paired::<Slack>().await;
    let agent = home.agent("alpha").await;
    let call = agent.ask("Deploy?", &["Go"]).await;
    let card = phone.card("Deploy?").await;
    phone.connected(1).await;
    phone.fail(OPEN, 1, Fault::Hang);
    phone.ask_to_reconnect("warning");
    phone.called(OPEN, 2).await;
    phone.tap(&card, "Go").await;
    assert_eq!(call.answer().await, "Go");
    assert_eq!(phone.sockets_opened(), 1);
}

#[tokio::test]
async fn pages_of_text_typed_with_no_socket_arrive_in_order() {
    let (phone, home) = paired::<Slack>().await;
    let agent = home.agent("alpha").await;
    agent.notify("Listening").await;
    phone.connected(1).await;
    phone.cut_sockets();
    let typed: Vec<_> = (0..35).map(|number| format!("Line {number}")).collect();
    for text in &typed {
        phone.owner().say(text);
    }
    phone.connected(2).await;
    assert_eq!(inbox_so_far(&phone, &agent).await, typed);
}

#[tokio::test]
async fn a_thread_reply_typed_with_no_socket_arrives() {
    let (phone, home) = paired::<Slack>().await;
    let agent = home.agent("alpha").await;
    // Long, so that the part which asks for a reply is not the first.
    let call = agent.ask(&format!("{}\n\nWhich tag?", "word ".repeat(Slack::TEXT_LIMIT / 4)), &[]).await;
    let card = phone.card("Which tag?").await;
    assert!(phone.cards().await.len() > 1);
    // Makes the card older than the last message that was read.
    let later = agent.ask("Ready?", &[]).await;
    phone.say_to(&phone.card("Ready?").await, "yes").await;
    later.answer().await;

    phone.connected(1).await;
    phone.cut_sockets();
    phone.owner().under(&card.id).say("v2");
    assert_eq!(call.answer().await, "v2");
}

#[tokio::test]
async fn catching_up_is_tried_again_and_newer_text_does_not_hide_the_gap() {
    for fault in [Fault::RetryAfter(1), Fault::Status(503)] {
        let (phone, home) = paired::<Slack>().await;
        let agent = home.agent("alpha").await;
        let (missed, live) = (agent.ask("Which tag?", &[]).await, agent.ask("Ready?", &[]).await);
        let cards = (phone.card("Which tag?").await, phone.card("Ready?").await);
        phone.called("conversations.history", 1).await;
        phone.fail("conversations.history", 1, fault);
        phone.cut_sockets();
        phone.say_to(&cards.0, "v2").await;
        phone.connected(2).await;
        phone.say_to(&cards.1, "yes").await;
        assert_eq!(live.answer().await, "yes");
        assert_eq!(missed.answer().await, "v2");
    }
}

#[tokio::test]
async fn text_from_before_the_question_is_no_answer() {
    let (phone, home) = paired::<Slack>().await;
    phone.say("Go").await;
    let agent = home.agent("alpha").await;
    let call = agent.ask("Deploy?", &["Go", "Stop"]).await;
    phone.tap(&phone.card("Deploy?").await, "Stop").await;
    assert_eq!(call.answer().await, "Stop");
}
