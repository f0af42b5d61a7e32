//! Reads Codex's transcript, which it calls a rollout. An error of the model's API shows only there.

use serde::Deserialize;
use serde_json::Value;

use crate::domain::activity::TurnEnd;
use crate::domain::time::Time;
use crate::hosts::hook::{Ending, Record};

#[derive(Deserialize)]
struct Line {
    payload: Entry,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Entry {
    TaskStarted,
    TaskComplete { error: Option<Error> },
    TurnAborted,
    TokenCount { rate_limits: RateLimits },
}

#[derive(Deserialize)]
struct Error {
    message: String,
    /// A name, or an object with details.
    #[serde(default)]
    codex_error_info: Value,
}

#[derive(Deserialize)]
struct RateLimits {
    primary: Option<Window>,
    secondary: Option<Window>,
}

#[derive(Deserialize)]
struct Window {
    used_percent: f64,
    resets_at: Option<i64>,
}

/// How the present turn has ended, unless that was in the normal way.
pub fn ending(record: &Record) -> Option<Ending> {
    let is_about_a_turn = |entry: &Entry| !matches!(entry, Entry::TokenCount { .. });
    match record.latest_in_transcript(|line: Line| Some(line.payload).filter(is_about_a_turn))? {
        Entry::TaskComplete { error: Some(Error { message, codex_error_info }) } => {
            let is_limit = codex_error_info == "usage_limit_exceeded";
            Some(Ending::new(if is_limit { TurnEnd::Limited } else { TurnEnd::Failed }, message))
        }
        Entry::TurnAborted => Some(Ending::new(TurnEnd::Aborted, "")),
        Entry::TaskStarted | Entry::TaskComplete { error: None } | Entry::TokenCount { .. } => None,
    }
}

/// When every limit that is used up has been reset.
pub fn limit_reset(record: &Record) -> Option<Time> {
    record.latest_in_transcript(|line: Line| {
        let Entry::TokenCount { rate_limits: RateLimits { primary, secondary } } = line.payload else {
            return None;
        };
        let used_up = primary.into_iter().chain(secondary).filter(|window| window.used_percent >= 100.0);
        used_up.filter_map(|window| window.resets_at).max().map(Time::from_seconds)
    })
}
