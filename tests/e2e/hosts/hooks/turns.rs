//! The end of a turn, replies to it, and messages to an agent at work.

use futures_util::future::select_all;
use serde_json::json;

use super::desk::{Desk, feed};
use super::{FINISHED, Session, assert_allows, assert_undecided, printed};
use crate::support::{Phone, assert_has, assert_lacks, eventually};

const CLAUDE: Session = Session::CLAUDE;
const CODEX: Session = Session::CODEX;
const GEMINI: Session = Session::GEMINI;
const CURSOR: Session = Session::CURSOR;
const RESULT: &str = "The loaf is baked";
const REPLY: &str = "Now the \"rolls\"; $HOME's too";

#[tokio::test]
async fn every_host_reports_the_last_message_and_the_time_taken() {
    let desk = Desk::away().await;
    let duration = regex_lite::Regex::new(r"\d+ ?(ms|s)\b").unwrap();
    for (session, host) in [(CLAUDE, "claude"), (CODEX, "codex"), (GEMINI, "gemini"), (CURSOR, "cursor")] {
        let message = format!("{RESULT} in {}", session.id);
        let _stop = desk.turn(session, &message).await;
        let card = desk.phone.card(&message).await;
        for phrase in [FINISHED, "bakery"] {
            assert_has(card.heading(), phrase);
        }
        assert_has(card.heading().to_lowercase(), host);
        assert!(duration.is_match(card.heading()), "{card:#?}");
        desk.tell(session, session.end()).await;
    }
}

#[tokio::test]
async fn a_credential_in_the_last_message_is_masked() {
    let desk = Desk::away().await;
    let token = format!("ghp_{}", "Ab1".repeat(12));
    let _stop = desk.turn(CLAUDE, &format!("{RESULT} with {token}")).await;
    assert_lacks(desk.phone.card(RESULT).await.text, &token);
}

#[tokio::test]
async fn a_reply_wakes_claude_code_once() {
    let desk = Desk::away().await;
    let stop = desk.turn(CLAUDE, RESULT).await;
    desk.phone.owner().quote(&desk.phone.card(RESULT).await, REPLY);
    assert_has(stop.exits(2).await.stderr, REPLY);
    desk.tell(CLAUDE, CLAUDE.ran("ls")).await;

    // The turn that a reply starts has no prompt, and ends like any other.
    let mut end = CLAUDE.turn_end("The rolls are baked");
    end["stop_hook_active"] = json!(true);
    let stop = desk.start(CLAUDE, end).await;
    desk.phone.card("The rolls are baked").await;
    desk.phone.say("Thanks").await;
    assert_has(stop.exits(2).await.stderr, "Thanks");
}

#[tokio::test]
async fn a_reply_wakes_only_the_conversation_that_it_quotes() {
    let desk = Desk::away().await;
    let quoted = desk.turn(CLAUDE, RESULT).await;
    let card = desk.phone.card(RESULT).await;
    let other = desk.turn(CLAUDE.another(), "The cake is iced").await;
    desk.phone.card("The cake is iced").await;
    desk.phone.owner().quote(&card, REPLY);
    assert_has(quoted.exits(2).await.stderr, REPLY);
    desk.tell(CLAUDE, CLAUDE.another().end()).await;
    assert_undecided(&other.finish().await);
}

#[tokio::test]
async fn the_answer_to_a_reply_goes_to_the_phone_however_short_the_turn() {
    let desk = Desk::occupied(json!({"shortTurn": "0s"})).await;
    desk.leave_keyboard();
    let stop = desk.turn(CLAUDE, RESULT).await;
    desk.phone.owner().quote(&desk.phone.card(RESULT).await, "How many?");
    stop.exits(2).await;
    desk.configure(json!({}));
    let _stop = desk.start(CLAUDE, CLAUDE.turn_end("Twelve")).await;
    desk.phone.card("Twelve").await;
}

#[tokio::test]
async fn headless_claude_code_is_not_kept_waiting() {
    let desk = Desk::away().await;
    let hook = desk.hook(CLAUDE).env("CLAUDE_CODE_ENTRYPOINT", "sdk-cli");
    assert_undecided(&feed(hook, CLAUDE.turn_end(RESULT)).await.finish().await);
    desk.phone.card(RESULT).await;
}

#[tokio::test]
async fn the_wait_for_a_reply_ends_with_its_window() {
    let desk = Desk::away().await;
    desk.configure(json!({"replyWindow": "200ms"}));
    for session in [CLAUDE, GEMINI, CURSOR] {
        assert_undecided(&desk.turn(session, RESULT).await.finish().await);
    }
    desk.phone.nth_card(2, RESULT).await;
}

#[tokio::test]
async fn codex_returns_at_once_and_gets_the_reply_through_its_queue() {
    for reply in [REPLY, "- rolls\n- buns"] {
        let desk = Desk::away().await;
        assert_undecided(&desk.turn(CODEX, RESULT).await.finish().await);
        desk.phone.owner().quote(&desk.phone.card(RESULT).await, reply);
        let queued = desk.queued_for_codex().await;
        assert!(queued.starts_with(CODEX.id), "{queued}");
        assert_has(queued, reply);
    }
}

#[tokio::test]
async fn gemini_takes_the_reply_as_its_next_prompt() {
    let desk = Desk::away().await;
    let stop = desk.turn(GEMINI, RESULT).await;
    desk.phone.owner().quote(&desk.phone.card(RESULT).await, REPLY);
    let printed = printed(&stop.finish().await);
    assert_eq!(printed["decision"], "deny");
    assert_has(printed["reason"].as_str().unwrap(), REPLY);
}

#[tokio::test]
async fn cursor_takes_the_reply_as_a_follow_up() {
    let desk = Desk::away().await;
    let stop = desk.turn(CURSOR, RESULT).await;
    desk.phone.owner().quote(&desk.phone.card(RESULT).await, REPLY);
    assert_has(printed(&stop.finish().await)["followup_message"].as_str().unwrap(), REPLY);
}

#[tokio::test]
async fn gemini_and_cursor_wait_only_while_the_person_is_away() {
    for session in [GEMINI, CURSOR] {
        let desk = Desk::occupied(json!({"shortTurn": "0s"})).await;
        assert_undecided(&desk.turn(session, RESULT).await.finish().await);
        desk.run("away").await;
        desk.phone.card(RESULT).await;

        let stop = desk.turn(session, "The cake is iced").await;
        desk.phone.card("The cake is iced").await;
        desk.run("back").await;
        assert_undecided(&stop.finish().await);
    }
}

#[tokio::test]
async fn cursor_running_claude_codes_hooks_too_sends_one_message() {
    let desk = Desk::away().await;
    desk.configure(json!({"replyWindow": "200ms"}));
    for event in [CURSOR.turn_start(), CURSOR.response(RESULT), CURSOR.turn_end(RESULT)] {
        let hooks = [desk.start(CLAUDE, event.clone()).await, desk.start(CURSOR, event).await];
        for hook in hooks {
            hook.exits(0).await;
        }
    }
    assert_has(desk.phone.card(RESULT).await.heading().to_lowercase(), "cursor");
    desk.assert_alerts(1).await;
}

#[tokio::test]
async fn cursor_gets_its_own_format_from_claude_codes_hook() {
    let desk = Desk::away().await;
    let stop = desk.start(CLAUDE, CURSOR.turn_end(RESULT)).await;
    desk.phone.owner().quote(&desk.phone.card(FINISHED).await, REPLY);
    assert_has(printed(&stop.finish().await)["followup_message"].as_str().unwrap(), REPLY);
}

#[tokio::test]
async fn a_hook_that_is_installed_twice_sends_one_card() {
    let desk = Desk::away().await;
    let request = CLAUDE.request_to_run("touch one");
    let hooks = [desk.start(CLAUDE, request.clone()).await, desk.start(CLAUDE, request).await];
    // Answered any sooner, the slower hook would count as a new request.
    let (spare, _, mut waiting) = select_all(hooks.map(|hook| Box::pin(hook.finish()))).await;
    assert_undecided(&spare);
    desk.phone.tap(&desk.phone.card("touch one").await, "Allow").await;
    assert_allows(&waiting.remove(0).await);
    desk.assert_alerts(1).await;
}

#[tokio::test]
async fn a_message_reaches_a_working_agent_at_its_next_hook_and_only_once() {
    for session in [CLAUDE, CODEX] {
        let desk = Desk::away().await;
        let (hook, card) = desk.prompt(session, "touch one").await;
        desk.phone.tap(&card, "Allow").await;
        hook.exits(0).await;
        desk.phone.owner().quote(&card, REPLY);
        desk.heard().await;
        desk.tell(session, session.another().ran("ls")).await;
        assert_has(handed_over(&desk, session).await, REPLY);
        desk.tell(session, session.ran("ls")).await;
    }
}

/// Runs tools until the hook after one has text for the model.
async fn handed_over(desk: &Desk, session: Session) -> String {
    let context = async || {
        let output = printed(&desk.finish(session, session.ran("ls")).await);
        output["hookSpecificOutput"]["additionalContext"].as_str().map(str::to_owned)
    };
    eventually("a message to be handed over", context).await
}

#[tokio::test]
async fn a_conversations_tools_and_hooks_share_one_inbox() {
    let desk = Desk::occupied(json!({})).await;
    let agent = desk.home.farhail(&["mcp"]).in_session(CLAUDE.id).connect().await;
    agent.notify("Halfway").await;
    desk.phone.say(REPLY).await;
    desk.heard().await;
    assert_has(handed_over(&desk, CLAUDE).await, REPLY);
    assert!(agent.inbox().await.is_empty());
}
