//! Nothing is lost or doubled when the connection breaks, and identifies are spent sparingly.

use futures_util::future::join_all;
use serde_json::json;

use super::{EDIT, SEND};
use crate::support::discord::{BrokenResume, Disruption, Fault};
use crate::support::{Agent, Crowd, Discord, Home, Phone, assert_has, eventually, paired};

/// A question that is answered by typing. Events keep their order, so all before it were handled.
async fn round_trip(phone: &Discord, agent: &Agent, word: &str) {
    let question = format!("Say {word}?");
    let call = agent.ask(&question, &[]).await;
    phone.say_to(&phone.card(&question).await, word).await;
    assert_eq!(call.answer().await, word);
}

async fn status_shows(home: &Home, phrase: &str) {
    eventually(&format!("the hub's status to show {phrase:?}"), async || {
        let status = home.farhail(&["hub", "status", "--json"]).succeeds().await;
        status.stdout.to_lowercase().contains(phrase).then_some(())
    })
    .await;
}

#[tokio::test]
async fn presses_are_acknowledged_under_load_while_edits_hang() {
    let (phone, home) = paired::<Discord>().await;
    let crowd = Crowd::ask(&home, 30).await;
    let cards = join_all(crowd.shuffled().map(|member| phone.card(&member.question))).await;
    phone.hold(Some(EDIT));
    let mut presses = Vec::new();
    for (member, card) in crowd.shuffled().zip(&cards) {
        presses.push(phone.owner().tap(card, &member.answer).await);
    }
    join_all(presses.iter().map(|press| press.acknowledged())).await;
    crowd.assert_all_answered().await;
    phone.hold(None);
}

#[tokio::test]
async fn a_press_does_not_wait_for_a_download() {
    let (phone, home) = paired::<Discord>().await;
    let agent = home.agent("alpha").await;
    let call = agent.ask("Deploy?", &["Go"]).await;
    let card = phone.card("Deploy?").await;
    let log = agent.ask("Which log?", &[]).await;
    let code = format!("#{}", phone.card("Which log?").await.code());
    phone.connected().await;
    phone.hold_downloads();
    phone.owner().upload(&code, &[("log.txt", b"line")]);
    phone.download_started().await;
    phone.owner().tap(&card, "Go").await.acknowledged().await;
    assert_eq!(call.answer().await, "Go");
    phone.release_downloads();
    assert_eq!(log.output().await["files"][0]["size"], 4);
}

#[tokio::test]
async fn a_broken_connection_is_resumed_and_loses_nothing() {
    for disruption in [Disruption::Drop, Disruption::Reconnect, Disruption::Close(4000)] {
        let (phone, home) = paired::<Discord>().await;
        let agent = home.agent("alpha").await;
        round_trip(&phone, &agent, "before").await;
        let call = agent.ask("Deploy?", &["Go"]).await;
        let card = phone.card("Deploy?").await;
        phone.disrupt(disruption).await;
        phone.tap(&card, "Go").await;
        assert_eq!(call.answer().await, "Go");
        round_trip(&phone, &agent, "after").await;
        assert!(agent.inbox().await.is_empty());
        assert_eq!(phone.identifies(), 1, "{disruption:?}");
    }
}

async fn a_lost_session_is_caught_up_on(disruption: Disruption) {
    let (phone, home) = paired::<Discord>().await;
    let agent = home.agent("alpha").await;
    round_trip(&phone, &agent, "before").await;
    let call = agent.ask("Which tag?", &[]).await;
    let card = phone.card("Which tag?").await;
    phone.disrupt(disruption).await;
    phone.say_to(&card, "v2").await;
    phone.say_to(&card, "or v3").await;
    assert_eq!(call.answer().await, "v2");
    assert_eq!(agent.next_message().await["text"], "or v3");
    round_trip(&phone, &agent, "after").await;
    assert!(agent.inbox().await.is_empty());
    assert_eq!(phone.identifies(), 2);
}

#[tokio::test]
async fn an_invalid_session_loses_no_text() {
    a_lost_session_is_caught_up_on(Disruption::InvalidSession).await;
}

#[tokio::test]
async fn a_session_that_timed_out_loses_no_text() {
    a_lost_session_is_caught_up_on(Disruption::Close(4009)).await;
}

async fn a_new_session_takes_over(how: BrokenResume) {
    let phone = Discord::start().await;
    let mut settings = phone.settings();
    settings["network"] = json!({"timeoutSeconds": 1});
    let home = Home::with(&settings);
    let agent = home.agent("alpha").await;
    round_trip(&phone, &agent, "before").await;
    let call = agent.ask("Which tag?", &[]).await;
    let card = phone.card("Which tag?").await;
    phone.break_resuming(how);
    phone.disrupt(Disruption::Drop).await;
    phone.say_to(&card, "v2").await;
    assert_eq!(call.answer().await, "v2", "{how:?}");
    assert_eq!(phone.identifies(), 2, "{how:?}");
}

#[tokio::test]
async fn a_session_whose_resume_address_is_down_is_replaced() {
    a_new_session_takes_over(BrokenResume::Unavailable).await;
}

#[tokio::test]
async fn a_session_whose_resumes_are_closed_is_replaced() {
    for code in [4003, 4000] {
        a_new_session_takes_over(BrokenResume::Close(code)).await;
    }
}

#[tokio::test]
async fn a_session_whose_resumes_are_ignored_is_replaced() {
    a_new_session_takes_over(BrokenResume::Ignored).await;
}

#[tokio::test]
async fn a_session_that_cannot_be_resumed_is_replaced_after_a_restart() {
    let (phone, home) = paired::<Discord>().await;
    let agent = home.agent("alpha").await;
    round_trip(&phone, &agent, "before").await;
    phone.break_resuming(BrokenResume::Unavailable);
    home.kill_hub().await;
    round_trip(&phone, &agent, "after").await;
}

#[tokio::test]
async fn a_session_from_before_reactions_is_replayed_and_then_replaced() {
    let (phone, home) = paired::<Discord>().await;
    home.farhail(&["ask", "Deploy?", "--choice", "Go", "--timeout", "1s"]).exits(3).await;
    phone.connected().await;
    home.kill_hub().await;
    let store = rusqlite::Connection::open(home.path.join("store.sqlite")).unwrap();
    store.execute("UPDATE accounts SET cursor = json_remove(cursor, '$.intents')", []).unwrap();
    drop(store);

    let agent = home.agent("alpha").await;
    agent.notify("Upgraded").await;
    eventually("a second session", async || (phone.identifies() == 2).then_some(())).await;
    assert_eq!(phone.resumes(), 1);
    phone.owner().react(&phone.card("Upgraded").await, "👍").await;
    assert_has(&agent.next_message().await["text"], "👍");
}

#[tokio::test]
async fn catching_up_reads_more_than_one_page() {
    let (phone, home) = paired::<Discord>().await;
    let agent = home.agent("alpha").await;
    round_trip(&phone, &agent, "before").await;
    let call = agent.ask("Which tag?", &[]).await;
    let card = phone.card("Which tag?").await;
    phone.disrupt(Disruption::InvalidSession).await;
    (0..120).for_each(|_| phone.owner().pin(&card));
    phone.say_to(&card, "v2").await;
    assert_eq!(call.answer().await, "v2");
}

#[tokio::test]
async fn catching_up_is_tried_again_and_newer_text_does_not_hide_the_gap() {
    const HISTORY: &str = "GET channels/messages";
    let (phone, home) = paired::<Discord>().await;
    let agent = home.agent("alpha").await;
    round_trip(&phone, &agent, "before").await;
    let call = agent.ask("Which tag?", &[]).await;
    let card = phone.card("Which tag?").await;
    phone.fail(HISTORY, 1, Fault::LostResponse);
    phone.fail(HISTORY, 1, Fault::RateLimited(3.0));
    phone.disrupt(Disruption::InvalidSession).await;
    phone.say_to(&card, "v2").await;
    phone.called(HISTORY, 3).await;
    round_trip(&phone, &agent, "meanwhile").await;
    assert_eq!(call.answer().await, "v2");
}

#[tokio::test]
async fn what_was_said_before_farhail_came_is_not_read() {
    let (phone, home) = paired::<Discord>().await;
    phone.say("Old talk").await;
    let agent = home.agent("alpha").await;
    round_trip(&phone, &agent, "now").await;
    assert!(agent.inbox().await.is_empty());
}

#[tokio::test]
async fn a_repeated_event_counts_once() {
    let (phone, home) = paired::<Discord>().await;
    let agent = home.agent("alpha").await;
    round_trip(&phone, &agent, "once").await;
    phone.repeat_last_event();

    // A toggle would undo itself.
    let question = json!({"question": "Targets?", "choices": ["Linux", "macOS"], "multiple": true});
    let call = agent.start("ask_human", question).await;
    let card = phone.card("Targets?").await;
    phone.tap(&card, "Linux").await;
    phone.repeat_last_event();
    phone.tap(&card, "Done").await;
    assert_eq!(call.answer().await, "Linux");
    assert!(agent.inbox().await.is_empty());
}

#[tokio::test]
async fn a_hub_that_keeps_crashing_resumes() {
    let (phone, home) = paired::<Discord>().await;
    let agent = home.agent("alpha").await;
    for round in 0..5 {
        round_trip(&phone, &agent, &round.to_string()).await;
        home.kill_hub().await;
    }
    assert_eq!(phone.identifies(), 1);
}

#[tokio::test]
async fn a_crash_loop_that_cannot_resume_stops_identifying() {
    const AN_HOUR: usize = 10;
    let (phone, home) = paired::<Discord>().await;
    for round in 0..AN_HOUR + 3 {
        home.farhail(&["notify", &format!("Round {round}")]).succeeds().await;
        if round < AN_HOUR {
            phone.connected().await;
        } else {
            status_shows(&home, "too often").await;
        }
        home.kill_hub().await;
        phone.expire_sessions();
    }
    assert_eq!(phone.identifies(), AN_HOUR);
    phone.called(SEND, AN_HOUR + 3).await;
}

#[tokio::test]
async fn the_last_identifies_of_the_day_are_left_alone() {
    let (phone, home) = paired::<Discord>().await;
    phone.leave_identifies(1);
    let agent = home.agent("alpha").await;
    agent.notify("Sending needs no gateway").await;
    status_shows(&home, "too often").await;
    assert_eq!(phone.identifies(), 0);
}

#[tokio::test]
async fn a_fatal_close_is_reported_and_not_retried_at_once() {
    for (code, fix) in [(4004, "token"), (4013, "4013"), (4014, "intent")] {
        let (phone, home) = paired::<Discord>().await;
        let agent = home.agent("alpha").await;
        agent.notify("Hello").await;
        phone.disrupt(Disruption::Close(code)).await;
        status_shows(&home, fix).await;
        // Longer than the first pause before a reconnect.
        let output = agent.call("ask_human", json!({"question": "Anyone?", "timeoutMs": 2500})).await;
        assert!(output.to_string().to_lowercase().contains(fix), "{output:#}");
        assert_eq!((phone.identifies(), phone.resumes()), (1, 0), "{code}");
    }
}
