//! The events that farhail acts on. Each host translates its own events into these.

use std::path::PathBuf;

use super::contract::Prompt;
use super::request::{Fingerprint, Permission};

/// Where an event comes from.
#[derive(Default)]
pub struct Origin {
    /// This is the host's id for the conversation.
    pub conversation: String,
    /// This is the host's id for the subagent. It is empty for the main agent.
    pub subagent: String,
    /// The agent works in this folder.
    pub folder: PathBuf,
}

pub enum Event {
    TurnBegan,
    /// The host asks whether a tool call may run, and the hook can answer.
    Permission(Box<Permission>),
    /// The host shows some other prompt that the hook can answer.
    Prompt(Box<dyn Prompt>),
    /// The host shows a prompt that no hook can answer. The text describes it.
    Waiting(String),
    /// A tool call has finished. If the tool asked questions, `answers` has the answers that it got.
    ToolRan {
        call: Fingerprint,
        answers: Vec<String>,
    },
    /// The host reports the turn's last message separately, before the turn ends.
    Said(String),
    TurnEnded(Ending),
    SessionEnded,
    Other,
}

pub struct Ending {
    pub last_message: String,
    pub kind: EndingKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EndingKind {
    Finished,
    Failed,
    /// The person stopped the turn themselves, so they need not be told.
    Aborted,
    Subagent,
}
