//! `farhail hook`, fed the payloads that agent hosts send, with the Telegram fake as the phone.

mod desk;
mod failures;
mod input;
mod permissions;
mod presence;
mod questions;
mod session;
mod settling;
mod showing;
mod turns;

pub use desk::{Desk, feed, run_to_end};
pub use session::Session;

use serde_json::{Value, json};

use crate::support::Output;

/// A duration that no test reaches.
const NEVER: &str = "1h";
const FINISHED: &str = "Finished";
const SETTLED: &str = "Settled at the desk";
const PLAN_CHOICES: [&str; 4] = ["Approve", "Approve in auto mode", "Approve, accept edits", "Keep planning"];
const ALLOW_SAME: &str = "Allow same in this conversation";

/// What a hook that succeeded printed. Nothing at all counts as an empty object.
#[track_caller]
pub fn printed(output: &Output) -> Value {
    assert_eq!(output.code, 0, "{output:#?}");
    if output.stdout.trim().is_empty() {
        return json!({});
    }
    serde_json::from_str(&output.stdout).unwrap_or_else(|_| panic!("not JSON: {output:#?}"))
}

/// The decision on a permission request.
#[track_caller]
pub fn decision(output: &Output) -> Value {
    let specific = &printed(output)["hookSpecificOutput"];
    assert_eq!(specific["hookEventName"], "PermissionRequest", "{output:#?}");
    specific["decision"].clone()
}

/// No more than that: other keys widen the grant in Claude Code, and void it in Codex.
#[track_caller]
pub fn assert_allows(output: &Output) {
    assert_eq!(decision(output), json!({"behavior": "allow"}));
}

#[track_caller]
pub fn assert_undecided(output: &Output) {
    assert_eq!(printed(output), json!({}), "{output:#?}");
}
