//! What is settled at the desk is never sent, or its card says so.

use rustix::process::Signal;
use serde_json::json;

use super::desk::Desk;
use super::{SETTLED, Session, assert_allows, assert_undecided, decision};
use crate::support::{Phone, assert_lacks};

const CLAUDE: Session = Session::CLAUDE;

#[tokio::test]
async fn a_prompt_answered_at_the_desk_is_never_sent() {
    let desk = Desk::occupied(json!({})).await;
    let hook = desk.start(CLAUDE, CLAUDE.request_to_run("touch one")).await;
    desk.keyboard_watched().await;
    desk.tell(CLAUDE, CLAUDE.ran("touch one")).await;
    assert_undecided(&hook.finish().await);
    desk.leave_keyboard();
    desk.run("away").await;
    desk.assert_alerts(0).await;
}

#[tokio::test]
async fn a_tool_that_ran_settles_its_own_card_only() {
    let desk = Desk::away().await;
    let (settled, settled_card) = desk.prompt(CLAUDE, "touch one").await;
    let (sibling, sibling_card) = desk.prompt(CLAUDE, "touch two").await;
    let (twin, twin_card) = desk.prompt(CLAUDE.another(), "touch one").await;
    desk.tell(CLAUDE, CLAUDE.ran("touch one")).await;
    assert_undecided(&settled.finish().await);
    assert!(desk.phone.edited(&settled_card, SETTLED).await.buttons.is_empty());
    for (hook, card) in [(sibling, sibling_card), (twin, twin_card)] {
        desk.phone.tap(&card, "Allow").await;
        assert_allows(&hook.finish().await);
    }
}

#[tokio::test]
async fn a_tool_that_ran_and_failed_settles_its_card() {
    let desk = Desk::away().await;
    let (hook, card) = desk.prompt(CLAUDE, "touch one").await;
    let mut failure = CLAUDE.ran("touch one");
    failure["hook_event_name"] = json!("PostToolUseFailure");
    failure["error"] = json!("Exit code 1");
    desk.tell(CLAUDE, failure).await;
    assert_undecided(&hook.finish().await);
    desk.phone.edited(&card, SETTLED).await;
}

#[tokio::test]
async fn the_conversation_moving_on_settles_every_card() {
    for event in
        [CLAUDE.turn_end("Done"), CLAUDE.turn_start(), CLAUDE.event("SessionEnd", json!({"reason": "clear"}))]
    {
        let desk = Desk::away().await;
        let prompts = [desk.prompt(CLAUDE, "touch one").await, desk.prompt(CLAUDE, "touch two").await];
        let _later = desk.start(CLAUDE, event).await;
        for (hook, card) in prompts {
            assert_undecided(&hook.finish().await);
            desk.phone.edited(&card, SETTLED).await;
        }
    }
}

#[tokio::test]
async fn the_end_of_the_session_closes_its_card() {
    let desk = Desk::away().await;
    let (hook, card) = desk.prompt(CLAUDE, "touch one").await;
    desk.tell(CLAUDE, CLAUDE.end()).await;
    assert_undecided(&hook.finish().await);
    desk.phone.card_where("the buttons to go", |now| now.is(&card) && now.buttons.is_empty()).await;
}

#[tokio::test]
async fn escape_at_the_desk_settles_the_card() {
    let desk = Desk::away().await;
    let (hook, card) = desk.prompt(CLAUDE, "touch one").await;
    hook.signal(Signal::TERM);
    assert_undecided(&hook.finish().await);
    desk.phone.edited(&card, SETTLED).await;
}

#[tokio::test]
async fn a_killed_hooks_card_closes_and_its_button_answers_no_later_request() {
    let desk = Desk::away().await;
    let (hook, stale) = desk.prompt(Session::CODEX, "touch one").await;
    hook.signal(Signal::KILL);
    desk.phone.card_where("the buttons to go", |card| card.is(&stale) && card.buttons.is_empty()).await;
    let (hook, fresh) = desk.prompt(Session::CODEX, "touch one").await;
    desk.phone.owner().tap(&stale, "Allow").toast().await;
    desk.phone.tap(&fresh, "Deny").await;
    assert_eq!(decision(&hook.finish().await)["behavior"], "deny");
}

#[tokio::test]
async fn a_denied_command_that_ran_all_the_same_says_so() {
    let desk = Desk::away().await;
    let (hook, card) = desk.prompt(CLAUDE, "touch one").await;
    desk.phone.tap(&card, "Deny").await;
    hook.exits(0).await;
    desk.tell(CLAUDE, CLAUDE.ran("touch one")).await;
    desk.phone.edited(&card, "overrode").await;
}

#[tokio::test]
async fn answers_that_stood_are_not_called_overridden() {
    let desk = Desk::away().await;
    for label in ["Deny", "Allow"] {
        let (hook, card) = desk.prompt(CLAUDE, "touch one").await;
        desk.phone.tap(&card, label).await;
        hook.exits(0).await;
    }
    desk.tell(CLAUDE, CLAUDE.ran("touch one")).await;
    desk.tell(CLAUDE, CLAUDE.end()).await;
    for card in desk.alerts().await {
        assert_lacks(&card.text, "overrode");
        assert_lacks(&card.text, SETTLED);
    }
}

#[tokio::test]
async fn a_result_read_at_the_desk_is_never_sent() {
    let desk = Desk::occupied(json!({"shortTurn": "0s"})).await;
    desk.unheeding_turn(CLAUDE, "The loaf is baked").await;
    desk.keyboard_watched().await;
    desk.tell(CLAUDE, CLAUDE.turn_start()).await;
    desk.home.agent_in_state("bakery", "working").await;
    desk.run("away").await;
    desk.assert_alerts(0).await;
}

#[tokio::test]
async fn another_edit_to_the_same_file_settles_nothing() {
    let desk = Desk::away().await;
    let edit = |new| json!({"file_path": "/home/ada/bakery/oven.rs", "old_string": "180", "new_string": new});
    let hook = desk.start(CLAUDE, CLAUDE.request("Edit", &edit("900"))).await;
    desk.phone.tap(&desk.phone.card("+900").await, "Deny").await;
    hook.exits(0).await;
    // With no request, as after a switch to accepting edits.
    desk.tell(CLAUDE, CLAUDE.used("Edit", &edit("200"))).await;
    desk.tell(CLAUDE, CLAUDE.end()).await;
    assert_lacks(&desk.alerts().await[0].text, "overrode");
}

#[tokio::test]
async fn two_subagents_that_ask_the_same_each_get_their_own_card() {
    let desk = Desk::away().await;
    let by = |subagent: &str, mut event: serde_json::Value| {
        event["agent_id"] = json!(subagent);
        event
    };
    let first = desk.start(CLAUDE, by("one", CLAUDE.request_to_run("npm test"))).await;
    desk.phone.card("npm test").await;
    let second = desk.start(CLAUDE, by("two", CLAUDE.request_to_run("npm test"))).await;
    let card = desk.phone.nth_card(1, "npm test").await;
    desk.tell(CLAUDE, by("one", CLAUDE.ran("npm test"))).await;
    assert_undecided(&first.finish().await);
    desk.phone.tap(&card, "Allow").await;
    assert_allows(&second.finish().await);
}
