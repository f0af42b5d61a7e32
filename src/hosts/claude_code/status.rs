//! What Claude Code tells no hook, and only writes to its own files.

use std::fs;
use std::path::Path;
use std::time::Duration;

use serde::Deserialize;

use crate::domain::time::Time;
use crate::hosts::hook::Record;
use crate::platform::clock;
use crate::platform::process::Process;

/// A turn that ends normally has run its hook within this time.
const HOOK_DELAY: Duration = Duration::from_secs(2);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SessionFile {
    status: Status,
    status_updated_at: i64,
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Status {
    /// `shell` means idle, with a command in the background.
    #[serde(alias = "shell")]
    Idle,
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct LimitLine {
    quota_limits: Quota,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Quota {
    resets_at: i64,
}

/// Whether the present turn has been ended at the desk, as by Esc.
pub fn was_interrupted(record: &Record) -> bool {
    session_file(record).is_some_and(|SessionFile { status, status_updated_at }| {
        let since = Time(status_updated_at);
        status == Status::Idle && since > record.activity.turn && clock::now().since(since) > HOOK_DELAY
    })
}

fn session_file(record: &Record) -> Option<SessionFile> {
    // A transcript is `projects/PROJECT/ID.jsonl` within the folder of settings.
    let settings = record.transcript.as_ref()?.ancestors().nth(3)?;
    let path = settings.join("sessions").join(format!("{}.json", record.host?.pid));
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}

pub fn limit_reset(record: &Record) -> Option<Time> {
    record.latest_in_transcript(|line: LimitLine| Some(Time::from_seconds(line.quota_limits.resets_at)))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Owner {
    pid: u32,
    session_id: String,
}

/// Claude Code itself would resume a session that another of its processes has open.
pub fn has_open(settings: &Path, conversation: &str) -> bool {
    let files = fs::read_dir(settings.join("sessions")).into_iter().flatten().flatten();
    let mut owners =
        files.filter_map(|file| serde_json::from_slice::<Owner>(&fs::read(file.path()).ok()?).ok());
    owners.any(|owner| owner.session_id == conversation && Process::with_id(owner.pid).is_some())
}

/// Whether the person has told Claude Code to trust this folder, or one that it is in.
pub fn trusts(state_file: &Path, folder: &Path) -> bool {
    let state: serde_json::Value =
        fs::read(state_file).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default();
    folder
        .ancestors()
        .filter_map(Path::to_str)
        .any(|folder| state["projects"][folder]["hasTrustDialogAccepted"] == true)
}
