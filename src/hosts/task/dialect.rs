//! What a host has to provide to be run as a task. A dialect does no input or output of its own.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Serialize;
use serde_json::{Value, json};

use crate::hosts::hook::request::{Fingerprint, Outline};
use crate::hosts::hook::{Decision, Ending, Event, UserMessage};

/// Models' APIs refuse a larger image. The host can still open it by its path.
const LARGEST_IMAGE: u64 = 3_500_000;
const NO_ANSWER: &str = "This needs the user's approval, and none came.";

/// The session that a host's process is to open.
pub struct Opening {
    pub folder: PathBuf,
    /// Absent for a new one.
    pub conversation: Option<String>,
    /// The environment that the host will have.
    pub variables: BTreeMap<String, String>,
}

pub trait Dialect {
    /// What follows the command's own words. The error says why the host must not be started.
    fn arguments(&self) -> anyhow::Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// The first message. The exchange that it begins leads to [`Step::Opened`].
    fn greeting(&mut self) -> Value;

    fn prompt(&mut self, message: &UserMessage) -> Value;

    fn interrupt(&mut self) -> Value;

    /// Translates a message from the host. The error says why the host cannot be used.
    fn hear(&mut self, message: Value) -> anyhow::Result<Vec<Step>>;
}

pub enum Step {
    Send(Value),
    Opened {
        conversation: String,
        keeping: Keeping,
    },
    Tell(Event),
    /// The host waits for the message that `answer` makes of the decision.
    Ask {
        event: Event,
        answer: Box<dyn FnOnce(Decision) -> Value>,
    },
    Ended(Ending),
}

/// How long the host's process is kept after a turn.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Keeping {
    /// It resumes a session quickly, and would keep the desk from opening it.
    NotAtAll,
    ForAWhile,
    /// It cannot resume a session.
    Always,
}

/// Numbers the requests of a JSON-RPC client, and remembers what each was for.
pub struct Requests<T>(Vec<Option<T>>);

impl<T> Default for Requests<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Requests<T> {
    pub fn make(&mut self, purpose: T, method: &str, params: impl Serialize) -> Value {
        self.0.push(Some(purpose));
        json!({ "jsonrpc": "2.0", "id": self.0.len() - 1, "method": method, "params": params })
    }

    /// What the request was for, if `message` is the response to one. The host numbers its own requests too.
    pub fn answered_by(&mut self, message: &Value) -> Option<T> {
        let id = message["id"].as_u64().filter(|_| message["method"].is_null())?;
        self.0.get_mut(usize::try_from(id).ok()?)?.take()
    }
}

pub fn response(id: &Value, result: impl Serialize) -> Value {
    json!({ "jsonrpc": "2.0", "id": id, "result": result })
}

/// The step that keeps a host from waiting for ever on a request that farhail does not know.
pub fn refuse_unknown(message: &Value) -> Vec<Step> {
    let error = json!({ "code": -32601, "message": "farhail does not offer this." });
    let is_request = message["method"].is_string() && !message["id"].is_null();
    Vec::from_iter(
        is_request.then(|| Step::Send(json!({ "jsonrpc": "2.0", "id": message["id"], "error": error }))),
    )
}

/// The step that tells the person of a request for them that farhail has refused, since no card could show it.
pub fn unrelayed(kind: &str, request: &Value) -> Step {
    let fingerprint = Fingerprint { tool: kind.into(), stable_input: request.clone() };
    let call = Outline {
        fingerprint,
        command: None,
        subject: request["message"].as_str().unwrap_or_default().into(),
    };
    Step::Tell(Event::ToolRefused {
        call,
        reason: "A task cannot answer this. It can be done at the desk.".into(),
    })
}

pub fn no_answer() -> Decision {
    Decision::Deny { reason: NO_ANSWER.into() }
}

/// Hosts run a prompt that starts with one of these signs as a command of their own, such as `/allow-all`.
pub fn inert(text: &str) -> String {
    if text.trim_start().starts_with(['/', '!', '$']) { format!("Task: {text}") } else { text.into() }
}

/// The media type of a file that a model can be shown.
pub fn image_type(path: &Path) -> Option<&'static str> {
    let is_shown = |kind: &&str| ["image/png", "image/jpeg", "image/gif", "image/webp"].contains(kind);
    mime_guess::from_path(path)
        .first_raw()
        .filter(is_shown)
        .filter(|_| path.metadata().is_ok_and(|it| it.len() <= LARGEST_IMAGE))
}

/// The media type and the Base64 of each image in the message.
pub fn images(message: &UserMessage) -> impl Iterator<Item = (&'static str, String)> {
    message
        .files
        .iter()
        .filter_map(|path| Some((image_type(path)?, BASE64_STANDARD.encode(std::fs::read(path).ok()?))))
}
