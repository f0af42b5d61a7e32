//! A reply reaches a finished agent at any time, or the person learns at once that it cannot.

use serde_json::json;

use super::{CLAUDE, Desk, with};
use crate::hosts::hooks::assert_allows;
use crate::support::{Phone, assert_has};

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_reply_hours_later_wakes_the_agent_and_says_how_to_confirm_it() {
    let mut desk = Desk::unwatched(json!({})).await;
    let clock = crate::support::Clock::of(&mut desk.home);
    desk.run("away").await;
    let listener = desk.begin_with_listener(CLAUDE).await;
    desk.play(CLAUDE, CLAUDE.turn_end("Shall I publish?")).await;
    let card = desk.phone.card("Shall I publish?").await;
    clock.set("+5h");
    desk.home.kill_hub().await;
    desk.phone.owner().quote(&card, "yes");
    let prompt = listener.exits(2).await.stderr;
    assert_has(&prompt, "Shall I publish?");
    assert_has(&prompt, "ask_human");
}

#[tokio::test]
async fn a_reply_that_cannot_wake_says_so_and_a_later_prompt_overtakes_it() {
    let desk = Desk::away().await;
    desk.unheeding_turn(CLAUDE, "Shall I publish?").await;
    desk.phone.owner().quote(&desk.phone.card("Shall I publish?").await, "yes publish");
    desk.phone.card("cannot be woken from here").await;
    assert_eq!(
        desk.play(CLAUDE, with(CLAUDE.turn_start(), json!({"prompt": "do not publish"}))).await,
        json!({})
    );
    assert_has(desk.phone.card("did not get “yes publish”").await.text, "newer prompt at the desk");
    assert_eq!(desk.play(CLAUDE, CLAUDE.ran("ls")).await, json!({}));
}

#[tokio::test]
async fn after_clear_the_tools_and_the_hooks_are_still_one_agent() {
    let desk = Desk::away().await;
    let server = desk.home.farhail(&["mcp"]).in_session(CLAUDE.id).connect().await;
    let listener = desk.begin_with_listener(CLAUDE).await;
    desk.play(CLAUDE, with(CLAUDE.end(), json!({"reason": "clear"}))).await;
    let cleared = CLAUDE.another();
    let start = || desk.play(cleared, cleared.event("SessionStart", json!({"source": "clear"})));
    futures_util::future::join_all((0..8).map(|_| start())).await;
    desk.play(cleared, cleared.turn_start()).await;
    server.notify("Halfway").await;
    desk.play(cleared, cleared.turn_end("Done")).await;
    desk.phone.card("Done").await;
    assert_eq!(desk.home.agents().await.len(), 1);
    desk.phone.owner().quote(&desk.phone.card("Halfway").await, "Add salt");
    assert_has(listener.exits(2).await.stderr, "Add salt");
}

#[tokio::test]
async fn a_notice_that_the_service_refuses_starts_no_turn() {
    let desk = Desk::away().await;
    let listener = desk.begin_with_listener(CLAUDE).await;
    desk.phone.set_blocked(true);
    desk.play(CLAUDE, CLAUDE.turn_end("The loaf is baked")).await;
    desk.phone.called("sendMessage", 1).await;
    let has_failed = async || desk.run("history").await.stdout.contains("blocked").then_some(());
    crate::support::eventually("the refusal to be recorded", has_failed).await;
    desk.phone.set_blocked(false);
    desk.phone.say("Now the rolls").await;
    assert_has(listener.exits(2).await.stderr, "Now the rolls");
}

#[tokio::test]
async fn a_photo_that_the_person_sent_is_read_without_a_card() {
    let desk = Desk::away().await;
    let listener = desk.begin_with_listener(CLAUDE).await;
    desk.play(CLAUDE, CLAUDE.turn_end("Done")).await;
    desk.phone.card("Done").await;
    desk.phone.owner().send_photo(crate::support::PNG, "Like this");
    let prompt = listener.exits(2).await.stderr;
    let path = regex_lite::Regex::new(r"/\S+\.(jpg|png)").unwrap().find(&prompt).unwrap().as_str();
    assert_allows(&desk.finish(CLAUDE, CLAUDE.request("Read", &json!({"file_path": path}))).await);

    let settings = format!("{path}/../../../config.json");
    let _hook = desk.start(CLAUDE, CLAUDE.request("Read", &json!({"file_path": settings}))).await;
    desk.phone.card("config.json").await;
}

#[tokio::test]
async fn an_answer_from_the_phone_means_away_until_a_prompt_is_typed() {
    let desk = Desk::unwatched(json!({})).await;
    let ask = desk.home.farhail(&["confirm", "Ship?"]).spawn();
    desk.phone.tap(&desk.phone.card("Ship?").await, "Yes").await;
    ask.exits(0).await;
    let _prompt = desk.prompt(CLAUDE, "touch one").await;

    let typing = CLAUDE.at("/srv/shop");
    desk.play(typing, typing.turn_start()).await;
    desk.home.agent_in_state("shop", "working").await;
    let _held = desk.start(typing, typing.request_to_run("touch two")).await;
    desk.home.agent_in_state("shop", "waiting").await;
    desk.assert_alerts(2).await;
}
