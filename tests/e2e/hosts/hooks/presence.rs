//! Quiet at the desk: when an event may reach the phone.

use serde_json::json;

use super::desk::{Desk, feed};
use super::{FINISHED, Session, assert_allows, assert_undecided};
use crate::support::{Phone, assert_has};

const CLAUDE: Session = Session::CLAUDE;
const CODEX: Session = Session::CODEX;

#[tokio::test]
async fn a_prompt_is_held_until_the_keyboard_is_idle() {
    let desk = Desk::occupied(json!({})).await;
    let hook = desk.start(CLAUDE, CLAUDE.request_to_run("touch one")).await;
    desk.keyboard_watched().await;
    desk.assert_alerts(0).await;
    desk.leave_keyboard();
    desk.phone.tap(&desk.phone.card("touch one").await, "Allow").await;
    assert_allows(&hook.finish().await);
}

#[tokio::test]
async fn each_idle_program_is_read_in_its_own_unit() {
    for program in ["xprintidle", "gdbus", "ioreg"] {
        let desk = Desk::unwatched(json!({})).await;
        desk.watch_keyboard_with(program);
        // Only the stand-in would use this address.
        let hook = desk.hook(CLAUDE).env("DBUS_SESSION_BUS_ADDRESS", "unix:path=no-bus");
        let _hook = feed(hook, CLAUDE.request_to_run("touch one")).await;
        desk.keyboard_watched().await;
        desk.assert_alerts(0).await;
        desk.leave_keyboard();
        desk.phone.card("touch one").await;
    }
}

#[tokio::test]
async fn where_idleness_is_unknown_events_go_after_the_same_delay() {
    let desk = Desk::unwatched(json!({"idleAfter": "200ms", "shortTurn": "0s"})).await;
    let _prompt = desk.prompt(CLAUDE, "touch one").await;
    desk.watch_keyboard_with("xprintidle");
    desk.report_idle("not a number");
    let _stop = desk.turn(CLAUDE, "The loaf is baked").await;
    desk.phone.card("The loaf is baked").await;
}

#[tokio::test]
async fn a_prompt_goes_at_the_latest_while_a_result_stays() {
    let desk = Desk::occupied(json!({"promptAtLatest": "200ms", "shortTurn": "0s"})).await;
    let _stop = desk.turn(CLAUDE.another(), "The loaf is baked").await;
    desk.keyboard_watched().await;
    let _prompt = desk.prompt(CLAUDE, "touch one").await;
    desk.assert_alerts(1).await;
}

#[tokio::test]
async fn away_releases_what_is_held_and_back_holds_again() {
    let desk = Desk::occupied(json!({})).await;
    let _held = desk.start(CLAUDE, CLAUDE.request_to_run("touch one")).await;
    desk.keyboard_watched().await;
    desk.run("away").await;
    desk.phone.card("touch one").await;
    desk.run("back").await;
    let _held = desk.start(CLAUDE, CLAUDE.request_to_run("touch two")).await;
    desk.keyboard_watched().await;
    desk.assert_alerts(1).await;
}

#[tokio::test]
async fn away_outlives_the_hub() {
    let desk = Desk::away().await;
    desk.alerts().await;
    desk.home.kill_hub().await;
    desk.prompt(CLAUDE, "touch one").await;
}

#[tokio::test]
async fn away_and_back_work_from_the_chat_and_are_confirmed() {
    let desk = Desk::occupied(json!({})).await;
    let _agent = desk.home.agent("alpha").await;
    desk.alerts().await;
    desk.phone.say("/away").await;
    desk.phone.card_where("a confirmation", |card| card.text.to_lowercase().contains("away")).await;
    let _prompt = desk.prompt(CLAUDE, "touch one").await;

    let earlier = desk.phone.cards().await.len();
    desk.phone.say("/back").await;
    desk.phone.watch("a confirmation", |cards| cards.get(earlier).cloned()).await;
    desk.unheeding_turn(CLAUDE.another(), "A short turn").await;
    desk.assert_alerts(3).await;
}

#[tokio::test]
async fn away_in_the_chat_releases_a_prompt_that_is_already_held() {
    let desk = Desk::occupied(json!({})).await;
    let _held = desk.start(CLAUDE, CLAUDE.request_to_run("touch one")).await;
    desk.keyboard_watched().await;
    desk.phone.say("/away").await;
    desk.phone.card("touch one").await;
}

#[tokio::test]
async fn a_stranger_cannot_say_away() {
    let desk = Desk::occupied(json!({})).await;
    desk.alerts().await;
    desk.phone.stranger().say("/away");
    desk.heard().await;
    desk.unheeding_turn(CLAUDE, "A short turn").await;
    desk.assert_alerts(0).await;
}

#[tokio::test]
async fn codex_gets_its_dialog_at_once_while_the_person_is_there() {
    let desk = Desk::occupied(json!({})).await;
    desk.tell(CODEX, CODEX.request_to_run("touch one")).await;
    desk.keyboard_watched().await;
    desk.assert_alerts(0).await;
    // The dialog is now beyond the hook's reach, but it still stalls the agent.
    desk.leave_keyboard();
    let card = desk.phone.card("waiting at the desk").await;
    assert_has(&card.text, "touch one");
    assert!(card.buttons.is_empty());
}

#[tokio::test]
async fn codexs_dialog_answered_at_the_desk_is_never_announced() {
    let desk = Desk::occupied(json!({})).await;
    desk.tell(CODEX, CODEX.request_to_run("touch one")).await;
    desk.keyboard_watched().await;
    desk.tell(CODEX, CODEX.ran("touch one")).await;
    desk.leave_keyboard();
    let _prompt = desk.prompt(CLAUDE, "touch two").await;
    desk.assert_alerts(1).await;
}

#[tokio::test]
async fn codex_is_handed_back_when_the_person_says_back() {
    let desk = Desk::away().await;
    let (hook, card) = desk.prompt(CODEX, "touch one").await;
    desk.run("back").await;
    assert_undecided(&hook.finish().await);
    desk.phone.card_where("the buttons to go", |now| now.is(&card) && now.buttons.is_empty()).await;
}

#[tokio::test]
async fn codex_is_handed_back_when_the_keyboard_is_touched() {
    let desk = Desk::occupied(json!({})).await;
    desk.leave_keyboard();
    let (hook, _) = desk.prompt(CODEX, "touch one").await;
    desk.touch_keyboard();
    assert_undecided(&hook.finish().await);
}

#[tokio::test]
async fn an_agents_own_messages_are_never_held() {
    let desk = Desk::occupied(json!({})).await;
    let _held = desk.start(CLAUDE, CLAUDE.request_to_run("touch one")).await;
    desk.keyboard_watched().await;
    let agent = desk.home.farhail(&["mcp"]).in_session(CLAUDE.id).connect().await;
    assert_eq!(agent.notify("Halfway").await["status"], "delivered");
    let _call = agent.ask("Which flour?", &[]).await;
    desk.phone.card("Which flour?").await;
    desk.assert_alerts(2).await;
}

#[tokio::test]
async fn a_busy_session_gives_exactly_two_alerts() {
    let desk = Desk::occupied(json!({})).await;
    desk.leave_keyboard();
    for _ in 0..3 {
        desk.unheeding_turn(CLAUDE, "A short turn").await;
    }
    // From here on any turn is a long one, so only being a subagent's keeps a stop silent.
    desk.configure(json!({"shortTurn": "0s"}));
    desk.tell(CLAUDE, CLAUDE.turn_start()).await;
    for number in 0..10 {
        desk.tell(CLAUDE, CLAUDE.subagent_end(number)).await;
    }
    let (hook, card) = desk.prompt(CLAUDE, "touch one").await;
    desk.phone.tap(&card, "Allow").await;
    assert_allows(&hook.finish().await);
    desk.tell(CLAUDE, CLAUDE.ran("touch one")).await;
    let _stop = desk.start(CLAUDE, CLAUDE.turn_end("A long turn")).await;
    assert_has(desk.phone.card("A long turn").await.heading(), FINISHED);
    desk.assert_alerts(2).await;
}

#[tokio::test]
async fn short_turns_and_subagents_are_reported_while_away() {
    let desk = Desk::away().await;
    desk.tell(CLAUDE, CLAUDE.subagent_end(1)).await;
    desk.phone.card("Subagent 1 is done").await;
    let _stop = desk.turn(CLAUDE, "A short turn").await;
    desk.phone.card("A short turn").await;
}
