//! What the person hears of, once, and what is no news.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use super::{CLAUDE, CODEX, Desk, Session, start_host, with, work};
use crate::support::{Phone, assert_has, assert_lacks, eventually};

fn in_two_hours() -> i64 {
    jiff::Timestamp::now().as_second() + 7230
}

/// Begins a turn whose transcript is a real file, and then appends `lines` to that.
async fn begin_with_transcript(desk: &Desk, session: Session, lines: &[Value]) -> Value {
    let transcript = json!({"transcript_path": desk.home.file("transcript.jsonl", "")});
    desk.play(session, with(session.turn_start(), transcript.clone())).await;
    desk.home.file("transcript.jsonl", lines.iter().map(|line| format!("{line}\n")).collect::<String>());
    transcript
}

#[tokio::test]
async fn a_death_is_told_once_even_at_the_desk_and_takes_no_message() {
    let desk = Desk::occupied(json!({})).await;
    let host = start_host(&desk.home, CLAUDE).await;
    desk.play(CLAUDE, CLAUDE.about_to_run("cargo build")).await;
    desk.home.agent_in_state("bakery", "working").await;
    drop(host);
    let card = desk.phone.card("Died").await;
    assert_has(&card.text, "cargo build");
    desk.home.kill_hub().await;
    desk.home.agent_in_state("bakery", "ended").await;
    desk.assert_alerts(1).await;
    desk.phone.owner().quote(&card, "Go on");
    desk.phone.nth_card(1, "bakery").await;
}

#[tokio::test]
async fn a_death_while_no_hub_ran_is_told_by_the_next() {
    let desk = Desk::occupied(json!({})).await;
    let host = start_host(&desk.home, CLAUDE).await;
    desk.home.agent_in_state("bakery", "working").await;
    desk.home.farhail(&["hub", "stop"]).succeeds().await;
    drop(host);
    desk.home.agent_in_state("bakery", "ended").await;
    desk.phone.card("Died").await;
}

#[tokio::test]
async fn a_closed_terminal_is_news_and_a_normal_exit_is_not() {
    let desk = Desk::occupied(json!({})).await;
    let (quit, finished) = (CLAUDE.at("/srv/quit"), CLAUDE.at("/srv/finished"));
    let hosts = [start_host(&desk.home, quit).await, start_host(&desk.home, finished).await];
    desk.play(quit, with(quit.end(), json!({"reason": "prompt_input_exit"}))).await;
    desk.play(finished, finished.turn_end("Done")).await;
    desk.play(finished, finished.end()).await;
    drop(hosts);
    work(&desk.home, CLAUDE, "cargo build").await;
    desk.play(CLAUDE, CLAUDE.end()).await;
    desk.phone.card("bakery · claude-code: Closed in mid-turn").await;
    eventually("the others to go", async || (desk.home.agents().await.len() == 1).then_some(())).await;
    desk.assert_alerts(1).await;
}

#[tokio::test]
async fn a_stall_is_told_once() {
    let desk = Desk::occupied(json!({"stallAfter": "1s"})).await;
    desk.play(CLAUDE, CLAUDE.turn_start()).await;
    assert_lacks(desk.phone.card("bakery · claude-code: Stalled").await.text, "for 0 s");
    desk.home.kill_hub().await;
    desk.home.agent_in_state("bakery", "stalled").await;
    desk.configure(json!({"stallAfter": "0s"}));
    desk.play(CLAUDE, CLAUDE.ran("ls")).await;
    desk.home.agent_in_state("bakery", "working").await;
    desk.assert_alerts(1).await;
}

#[tokio::test]
async fn a_call_that_hangs_is_told_of_later_and_one_that_waits_for_the_person_never() {
    let desk = Desk::away().await;
    desk.configure(json!({"stallAfter": "500ms"}));
    let asking = CLAUDE.at("/srv/asking");
    let _ask = desk.home.farhail(&["ask", "Which flour?"]).in_session(asking.id).spawn();
    desk.phone.card("Which flour?").await;
    for (session, command) in [(asking, "farhail ask"), (CLAUDE, "ssh mill")] {
        desk.play(session, session.about_to_run(command)).await;
    }
    assert_has(desk.phone.card("A tool call has been running").await.text, "ssh mill");
    desk.assert_alerts(2).await;
}

#[tokio::test]
async fn an_error_offers_a_retry_that_wakes_the_agent() {
    let desk = Desk::away().await;
    let listener = desk.begin_with_listener(CLAUDE).await;
    let error = json!({"error": "server_error", "last_assistant_message": "API Error: 529 Overloaded."});
    desk.tell(CLAUDE, CLAUDE.event("StopFailure", error)).await;
    let card = desk.phone.card("Stopped by an error").await;
    assert_has(&card.text, "529 Overloaded");
    desk.phone.tap(&card, "Retry").await;
    assert_has(listener.exits(2).await.stderr, "try again");
    desk.home.agent_in_state("bakery", "working").await;
    desk.phone.tap(&card, "Retry").await;
    desk.phone.card("has moved on").await;
}

#[tokio::test]
async fn a_limit_that_cannot_be_retried_says_so_with_its_reset() {
    let desk = Desk::away().await;
    let line = json!({"type": "assistant", "quotaLimits": {"resetsAt": in_two_hours()}});
    let transcript = begin_with_transcript(&desk, CLAUDE, &[line]).await;
    let error = json!({"error": "rate_limit", "last_assistant_message": "You've hit your 5-hour limit"});
    desk.tell(CLAUDE, with(CLAUDE.event("StopFailure", error), transcript)).await;
    let card = desk.phone.card("Stopped by a usage limit").await;
    assert_has(&card.text, "resets in 2 h");
    assert_has(&card.text, "cannot be retried from here");
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn codexs_limit_which_fires_no_hook_is_retried_at_its_reset() {
    let mut desk = Desk::unwatched(json!({})).await;
    let clock = crate::support::Clock::of(&mut desk.home);
    desk.run("away").await;
    let limits = json!({"primary": {"used_percent": 100.0, "resets_at": in_two_hours()}, "secondary": null});
    let error =
        json!({"message": "You’ve hit your usage limit.", "codex_error_info": "usage_limit_exceeded"});
    let lines = [
        json!({"type": "token_count", "rate_limits": limits}),
        json!({"type": "task_complete", "error": error}),
    ];
    begin_with_transcript(
        &desk,
        CODEX,
        &lines.map(|payload| json!({"type": "event_msg", "payload": payload})),
    )
    .await;
    let card = desk.phone.card("Stopped by a usage limit").await;
    assert_has(&card.text, "resets in 2 h");
    desk.phone.tap(&card, "Retry at the reset").await;
    desk.phone.card("will try again in 2 h").await;
    desk.home.agent_in_state("bakery", "idle").await;
    clock.set("+3h");
    desk.home.farhail(&["hub", "stop"]).succeeds().await;
    assert_has(desk.queued_for_codex().await, "try again");
}

#[tokio::test]
async fn a_job_in_the_background_gives_one_alert_when_all_work_has_ended() {
    let desk = Desk::away().await;
    let job =
        json!([{"id": "b1", "type": "shell", "status": "running", "description": "Run the slow tests"}]);
    desk.play(CLAUDE, CLAUDE.turn_start()).await;
    desk.play(CLAUDE, with(CLAUDE.turn_end("I have started them."), json!({"background_tasks": job}))).await;
    let is_in_background =
        async || desk.home.agents().await.pop().filter(|it| it["cause"] == "in the background");
    eventually("work in the background", is_in_background).await;
    desk.run("back").await;
    desk.play(CLAUDE, with(CLAUDE.turn_start(), json!({"prompt": "<task-notification>\n"}))).await;
    desk.play(CLAUDE, with(CLAUDE.turn_end("They pass."), json!({"background_tasks": []}))).await;
    desk.home.agent_in_state("bakery", "idle").await;
    desk.run("away").await;
    desk.phone.card("They pass.").await;
    desk.assert_alerts(1).await;
}

#[tokio::test]
async fn a_server_in_the_background_holds_no_result_back_for_ever() {
    let desk = Desk::away().await;
    desk.configure(json!({"stallAfter": "1s"}));
    let job = json!([{"id": "b1", "description": "Serve the site"}]);
    desk.play(CLAUDE, with(CLAUDE.turn_end("It is up."), json!({"background_tasks": job}))).await;
    assert_has(desk.phone.card("It is up.").await.text, "Serve the site");
}

#[tokio::test]
async fn compacting_is_no_news() {
    let desk = Desk::away().await;
    desk.play(CLAUDE, with(CLAUDE.subagent_end(1), json!({"agent_type": ""}))).await;
    desk.play(CLAUDE, CLAUDE.event("SessionStart", json!({"source": "compact"}))).await;
    desk.home.agent_in_state("bakery", "idle").await;
    desk.assert_alerts(0).await;
}

#[tokio::test]
async fn a_dialog_of_any_kind_is_told_with_its_question() {
    let desk = Desk::away().await;
    for kind in ["idle_prompt", "elicitation_url_dialog", "a_dialog_of_tomorrow"] {
        let session = CLAUDE.at(format!("/srv/{kind}"));
        let fields = json!({"notification_type": kind, "message": "Sign in to the mill?"});
        desk.play(session, session.event("Notification", fields)).await;
    }
    assert_has(desk.phone.nth_card(1, "Sign in to the mill?").await.heading(), "waiting at the desk");
    desk.assert_alerts(2).await;
}

#[tokio::test]
async fn the_machine_is_kept_awake_until_the_hub_has_gone() {
    let desk = Desk::away().await;
    desk.home.provide("cat");
    let (inhibitor, log) = (desk.home.bin().join("systemd-inhibit"), desk.home.file("vigil", ""));
    fs::write(&inhibitor, format!("#!/bin/sh\necho \"$1\" >>'{log}'; cat; echo released >>'{log}'")).unwrap();
    fs::set_permissions(inhibitor, fs::Permissions::from_mode(0o755)).unwrap();
    let shows = async |text: &str| {
        eventually(text, async || (fs::read_to_string(&log).unwrap() == text).then_some(())).await
    };
    work(&desk.home, CLAUDE, "cargo build").await;
    shows("--what=idle\n").await;
    desk.home.kill_hub().await;
    shows("--what=idle\nreleased\n").await;
}
