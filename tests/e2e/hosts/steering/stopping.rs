//! `/stop`, "Deny and stop" and `farhail stop`.

use serde_json::{Value, json};

use super::{CLAUDE, CODEX, Desk, Session, with, work};
use crate::hosts::hooks::decision;
use crate::support::{Phone, assert_has};

#[track_caller]
fn assert_refuses(output: &Value) {
    assert_eq!(output["hookSpecificOutput"]["permissionDecision"], "deny", "{output}");
}

#[tokio::test]
async fn a_stop_reaches_only_its_agent_and_ends_only_that_turn() {
    let desk = Desk::away().await;
    let shop = CLAUDE.at("/srv/shop");
    for (session, name) in [(CLAUDE, "bakery"), (shop, "shop")] {
        work(&desk.home, session, "cargo build").await;
        desk.home.agent_in_state(name, "working").await;
    }
    let receipt = desk.command("/stop Shop.", "is stopping").await;
    assert_has(&receipt.text, "still running:\n$ cargo build");
    assert_eq!(desk.play(CLAUDE, CLAUDE.about_to_run("ls")).await, json!({}));
    assert_eq!(desk.play(shop, shop.ran("cargo build")).await["continue"], false);
    desk.phone.edited(&receipt, "has stopped").await;

    // Neither the rest of a batch, a subagent nor a turn that the host begins may run a tool.
    desk.play(shop, with(shop.turn_start(), json!({"prompt": "<task-notification>\n"}))).await;
    for event in [shop.about_to_run("ls"), with(shop.about_to_run("ls"), json!({"agent_id": "helper"}))] {
        let output = desk.play(shop, event).await;
        assert_refuses(&output);
        assert_eq!(output["continue"], false);
    }
    desk.play(shop, shop.turn_start()).await;
    assert_eq!(desk.play(shop, shop.about_to_run("ls")).await, json!({}));
}

#[tokio::test]
async fn each_host_is_stopped_in_its_own_way() {
    let desk = Desk::away().await;
    for session in [CODEX, Session::GEMINI] {
        work(&desk.home, session, "cargo build").await;
    }
    desk.play(Session::CURSOR, Session::CURSOR.turn_start()).await;
    for host in ["codex", "gemini", "cursor"] {
        desk.home.agent_in_state(host, "working").await;
    }
    desk.command("/stop all", "cursor cannot be stopped from here").await;
    assert_has(desk.phone.card("codex is stopping").await.text, "it is told to end its turn");
    desk.phone.card("gemini is stopping").await;
    // Codex runs the call if the output has anything else in it.
    let refusal = desk.play(CODEX, CODEX.about_to_run("ls")).await;
    assert_refuses(&refusal);
    assert_eq!(refusal.as_object().unwrap().len(), 1);
    let refusal = desk.play(Session::GEMINI, Session::GEMINI.about_to_run("ls")).await;
    assert_eq!((&refusal["decision"], &refusal["continue"]), (&json!("deny"), &json!(false)));
}

#[tokio::test]
async fn a_request_to_stop_does_not_outlive_its_turn() {
    let (desk, cursor) = (Desk::away().await, Session::CURSOR);
    desk.play(cursor, cursor.turn_start()).await;
    desk.home.agent_in_state("cursor", "working").await;
    desk.command("/stop", "cannot be stopped").await;
    let end = desk.start(cursor, cursor.turn_end("")).await;
    desk.phone.owner().quote(&desk.phone.card("Finished").await, "Now the rolls");
    crate::support::assert_lacks(end.exits(0).await.stdout, "stopped you");
}

#[tokio::test]
async fn stopping_all_includes_an_agent_that_may_go_on_after_a_limit() {
    let desk = Desk::away().await;
    desk.play(CLAUDE, CLAUDE.turn_start()).await;
    desk.play(CLAUDE, CLAUDE.event("StopFailure", json!({"error": "overloaded"}))).await;
    desk.phone.card("Stopped by an error").await;
    desk.command("/stop all", "starts nothing").await;
    desk.play(
        CLAUDE,
        with(CLAUDE.turn_start(), json!({"prompt": "Your claude.ai usage limit has reset. Continue."})),
    )
    .await;
    assert_refuses(&desk.play(CLAUDE, CLAUDE.about_to_run("ls")).await);
}

#[tokio::test]
async fn deny_and_stop_refuses_this_call_and_the_next() {
    for (session, interrupt) in [(CLAUDE, json!(true)), (CODEX, Value::Null)] {
        let desk = Desk::away().await;
        work(&desk.home, session, "rm -rf build").await;
        let (hook, card) = desk.prompt(session, "rm -rf build").await;
        desk.phone.tap(&card, "Deny and stop").await;
        let decision = decision(&hook.finish().await);
        assert_eq!((&decision["behavior"], &decision["interrupt"]), (&json!("deny"), &interrupt));
        assert_refuses(&desk.play(session, session.about_to_run("ls")).await);
        desk.phone.card("⏹").await;
    }
}

#[tokio::test]
async fn a_stop_closes_an_open_prompt() {
    let desk = Desk::away().await;
    work(&desk.home, CLAUDE, "touch one").await;
    let (hook, card) = desk.prompt(CLAUDE, "touch one").await;
    desk.play(CLAUDE, CLAUDE.about_to_run("touch two")).await;
    let (sibling, _) = desk.prompt(CLAUDE, "touch two").await;
    desk.phone.owner().quote(&card, "/stop");
    assert_eq!(decision(&sibling.finish().await)["interrupt"], true);
    assert_eq!(decision(&hook.finish().await)["interrupt"], true);
    desk.phone.card_where("the buttons to go", |now| now.is(&card) && now.buttons.is_empty()).await;
    crate::support::assert_lacks(desk.phone.card("has stopped").await.text, "running");
}

#[tokio::test]
async fn a_stop_holds_without_the_hub_and_a_reply_lifts_it() {
    let desk = Desk::away().await;
    let listener = desk.begin_with_listener(CLAUDE).await;
    desk.home.agent_in_state("bakery", "working").await;
    assert_has(desk.home.farhail(&["stop", "bak"]).succeeds().await.stdout, "is stopping");
    desk.home.kill_hub().await;
    assert_refuses(&desk.play(CLAUDE, CLAUDE.about_to_run("ls")).await);
    desk.home.agent_in_state("bakery", "idle").await;
    desk.phone.say("Go on, but carefully").await;
    assert_has(listener.exits(2).await.stderr, "Go on, but carefully");
    assert_eq!(desk.play(CLAUDE, CLAUDE.about_to_run("ls")).await, json!({}));
}

#[tokio::test]
async fn a_name_that_fits_several_or_none_stops_nothing() {
    let desk = Desk::away().await;
    for (session, host) in [(CLAUDE, "claude"), (CODEX, "codex")] {
        work(&desk.home, session, "cargo build").await;
        desk.home.agent_in_state(host, "working").await;
    }
    assert_has(desk.home.farhail(&["stop", "bakery"]).exits(1).await.stderr, "could be");
    assert_has(desk.home.farhail(&["stop", "mill"]).exits(1).await.stderr, "no running agent");
    desk.command("/stop mill", "No agent is called “mill”").await;
    let chooser = desk.command("/stop", "Which agent?").await;
    desk.command("/log 1", "log of bakery · claude-code").await;
    desk.command("/log claude code", "log of bakery · claude-code").await;
    desk.phone.tap(&chooser, "codex").await;
    desk.phone.card("codex is stopping").await;
    assert_eq!(desk.play(CLAUDE, CLAUDE.about_to_run("ls")).await, json!({}));
}
