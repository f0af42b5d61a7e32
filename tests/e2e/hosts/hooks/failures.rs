//! A hook that has nothing to do, fails or runs out of time decides nothing and breaks nothing.

use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};
use tokio::process::Command;

use super::desk::{Desk, feed};
use super::{Session, assert_allows, assert_undecided, printed, run_to_end};
use crate::support::{Home, Phone, Relay, Telegram, binary};

const CLAUDE: Session = Session::CLAUDE;
const SESSIONS: [Session; 4] = [CLAUDE, Session::CODEX, Session::GEMINI, Session::CURSOR];

async fn assert_no_hub(home: &Home) {
    home.farhail(&["hub", "status"]).exits(3).await;
}

#[tokio::test]
async fn with_no_phone_a_hook_does_nothing() {
    let home = Home::unconfigured();
    for session in SESSIONS {
        for event in [session.turn_start(), session.request_to_run("ls"), session.turn_end("Done")] {
            assert_undecided(&feed(home.farhail(&["hook", session.host]), event).await.finish().await);
        }
    }
    assert_no_hub(&home).await;
}

#[tokio::test]
async fn a_short_turn_at_the_desk_sends_nothing() {
    let desk = Desk::occupied(json!({})).await;
    for session in SESSIONS {
        desk.tell(session, session.event("SessionStart", json!({"source": "startup"}))).await;
        desk.tell(session, session.event("AnEventOfTomorrow", json!({}))).await;
        desk.tell(session, session.ran("ls")).await;
        desk.tell(session, session.subagent_end(1)).await;
        desk.unheeding_turn(session, "Done").await;
        desk.tell(session, session.end()).await;
    }
    desk.assert_alerts(0).await;
}

#[tokio::test]
async fn an_unanswered_prompt_times_out_undecided() {
    let desk = Desk::away().await;
    desk.configure(json!({"promptTimeout": "300ms"}));
    let question =
        json!({"questions": [{"question": "Which?", "options": [{"label": "A"}, {"label": "B"}]}]});
    desk.tell(Session::CODEX, Session::CODEX.request_to_run("touch one")).await;
    desk.tell(CLAUDE, CLAUDE.request_to_run("touch one")).await;
    desk.tell(CLAUDE, CLAUDE.request("AskUserQuestion", &question)).await;
    desk.tell(CLAUDE, CLAUDE.request("ExitPlanMode", &json!({}))).await;
    assert!(desk.home.questions().await.is_empty());
}

#[tokio::test]
async fn a_prompt_outlives_the_hub() {
    let desk = Desk::away().await;
    let (hook, card) = desk.prompt(CLAUDE, "touch one").await;
    desk.alerts().await;
    desk.home.kill_hub().await;
    desk.phone.tap(&card, "Allow").await;
    assert_allows(&hook.finish().await);
}

#[tokio::test]
async fn codex_gets_its_dialog_when_the_phone_cannot_be_reached() {
    let desk = Desk::away().await;
    desk.phone.set_blocked(true);
    desk.tell(Session::CODEX, Session::CODEX.request_to_run("touch one")).await;
}

#[tokio::test]
async fn broken_settings_and_an_unusable_home_break_no_host() {
    let home = Home::unconfigured();
    home.configure("{\"telegram\": ");
    let not_a_folder = home.file("plain-file", "");
    for folder in [home.path.to_str().unwrap(), &not_a_folder] {
        for event in [CLAUDE.turn_start(), CLAUDE.request_to_run("ls"), CLAUDE.turn_end("Done")] {
            let hook = home.farhail(&["hook", "claude-code"]).env("FARHAIL_HOME", folder);
            assert_undecided(&feed(hook, event).await.finish().await);
        }
    }
}

/// Hosts take 2, the status for wrong usage, as an order to block. Settings that a newer farhail
/// wrote can outlive it.
#[tokio::test]
async fn wrong_usage_does_not_block_the_host() {
    let home = Home::unconfigured();
    for args in [&["hook"][..], &["hook", "a-host-of-tomorrow"], &["hook", "codex", "--a-flag-of-tomorrow"]] {
        let hook = home.farhail(args).spawn();
        hook.close_stdin().await;
        let output = hook.finish().await;
        assert!(output.code != 2 && output.stdout.is_empty(), "{args:?}: {output:#?}");
    }
}

/// Replaces or removes one value, at any depth.
fn mutate(value: &mut Value, random: &mut StdRng) {
    let oddities = [
        json!(null),
        json!(true),
        json!(-1e300),
        json!(""),
        json!("\0\u{202e}é🥖\n```"),
        json!("../../outside"),
        json!("é".repeat(40_000)),
        json!([]),
        json!([[{}], 7]),
        json!({"behavior": "allow"}),
    ];
    match value {
        Value::Object(fields) if !fields.is_empty() && random.random_ratio(19, 20) => {
            // The last fields are the event's own, and have the most structure.
            let index = random.random_range(0..fields.len()).max(random.random_range(0..fields.len()));
            let key = fields.keys().nth(index).unwrap().clone();
            if random.random_ratio(1, 5) {
                fields.remove(&key);
            } else {
                mutate(&mut fields[&key], random);
            }
        }
        Value::Array(items) if !items.is_empty() && random.random() => mutate(&mut items[0], random),
        _ => *value = oddities.choose(random).unwrap().clone(),
    }
}

fn damaged_event(session: Session, random: &mut StdRng) -> Vec<u8> {
    let option = json!({"label": "Rye", "description": "Dark"});
    let questions = json!({"questions": [{"question": "Which?", "options": [option], "multiSelect": true}]});
    let events = [
        session.turn_start(),
        session.turn_end("Done"),
        session.request_to_run("ls"),
        session.request("Edit", &json!({"file_path": "/a", "old_string": "b", "new_string": "c"})),
        session.request("AskUserQuestion", &questions),
        session.request("ExitPlanMode", &json!({"plan": "Bake"})),
        session.ran("ls"),
        session.event("Notification", json!({"notification_type": "ToolPermission", "message": "Run?"})),
    ];
    let mut event = events.choose(random).unwrap().clone();
    for _ in 0..random.random_range(1..=3) {
        mutate(&mut event, random);
    }
    let mut bytes = event.to_string().into_bytes();
    let place = random.random_range(0..bytes.len());
    match random.random_range(0..10) {
        0 => bytes.truncate(place),
        1 => bytes[place] = random.random(),
        _ => {}
    }
    bytes
}

#[tokio::test]
async fn no_input_gives_a_decision_or_a_failure() {
    // Away, so that whatever still makes sense goes all the way to the phone.
    let desk = Desk::away().await;
    desk.configure(json!({"promptTimeout": "20ms", "replyWindow": "20ms"}));
    let mut random = StdRng::seed_from_u64(6);
    let extremes = [vec![], vec![0xff, 0xfe, 0], b"{}{}".to_vec(), vec![b'['; 100_000], vec![b' '; 4 << 20]];
    let mut inputs = extremes.map(|input| (CLAUDE, input)).to_vec();
    for _ in 0..200 {
        let session = *SESSIONS.choose(&mut random).unwrap();
        inputs.push((session, damaged_event(session, &mut random)));
    }
    for (session, input) in inputs {
        let mut hook = Command::new(binary());
        let output = run_to_end(&desk.home, hook.args(["hook", session.host]), &input).await;
        let is_harmless =
            output.code == 0 && printed(&output) == json!({}) && !output.stderr.contains("panicked");
        assert!(is_harmless, "{} on {:.1000}: {output:#?}", session.host, String::from_utf8_lossy(&input));
    }
    assert!(!desk.phone.cards().await.is_empty(), "no input got as far as the phone");
}

#[tokio::test]
async fn a_hub_that_is_out_of_reach_holds_up_no_tool_call() {
    let (phone, home) = (Telegram::start().await, Home::unconfigured());
    let mut link = Relay::to(phone.address());
    link.refuse().await;
    let url = format!("http://{}", link.address());
    let complains = async |event| {
        let hook = home.farhail(&["hook", CLAUDE.host]).env("FARHAIL_HUB", &url).env("FARHAIL_TOKEN", "any");
        let output = feed(hook, event).await.finish().await;
        assert_undecided(&output);
        output.stderr.contains("cannot be reached")
    };
    for event in [CLAUDE.turn_start(), CLAUDE.about_to_run("ls"), CLAUDE.ran("ls")] {
        assert!(!complains(event).await);
    }
}
