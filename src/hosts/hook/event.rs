//! The events that farhail acts on. Each host translates its own events into these.

use std::path::PathBuf;

use super::contract::Prompt;
use super::request::{Outline, Permission};
use crate::domain::activity::TurnEnd;
use crate::domain::time::Time;

/// Where an event comes from.
#[derive(Default)]
pub struct Origin {
    /// This is the host's id for the conversation.
    pub conversation: String,
    /// This is the host's id for the subagent. It is empty for the main agent.
    pub subagent: String,
    /// The agent works in this folder.
    pub folder: PathBuf,
    pub transcript: Option<PathBuf>,
}

pub enum Event {
    SessionBegan,
    /// A turn has begun with this prompt.
    Prompted(String),
    /// The host has begun a turn by itself, as when a job in the background ends.
    Woken,
    /// A tool call is about to run, or to ask for permission. With `question`, it puts that to the person in
    /// a dialog that no hook can answer.
    ToolBegan {
        call: Outline,
        question: Option<String>,
    },
    /// A tool call is about to put questions to the person, and the hook can answer in its place.
    ToolAsks {
        call: Outline,
        prompt: Box<dyn Prompt>,
    },
    /// The host has refused a tool call by its own judgement, without asking anyone.
    ToolRefused {
        call: Outline,
        reason: String,
    },
    /// The host asks whether a tool call may run, and the hook can answer.
    Permission(Box<Permission>),
    /// The host shows some other prompt that the hook can answer.
    Prompt(Box<dyn Prompt>),
    /// The host shows a prompt that no hook can answer. The text describes it.
    Waiting(String),
    /// A tool call has finished. If the tool asked questions, `answers` has the answers that it got.
    ToolRan {
        call: Outline,
        has_failed: bool,
        answers: Vec<String>,
    },
    /// The host reports the turn's last message separately, before the turn ends.
    Said(String),
    TurnEnded(Ending),
    /// The host was idle at this time, so an earlier turn that has had no end was interrupted.
    Idle(Time),
    /// A subagent that its parent was waiting for has ended, with this message.
    SubagentEnded(String),
    /// The host's process goes on with another conversation, as after `/clear`.
    ConversationEnded,
    SessionEnded,
    /// The host lets this hook wait in the background, to wake the agent when the person writes.
    Listen,
    Other,
}

pub struct Ending {
    pub end: TurnEnd,
    /// The agent's last message, or the error.
    pub message: String,
    /// The message starts with those of the turns that it continues.
    pub is_cumulative: bool,
    /// What still runs in the background.
    pub jobs: Vec<Job>,
}

pub struct Job {
    pub id: String,
    pub description: String,
}

impl Ending {
    pub fn new(end: TurnEnd, message: impl Into<String>) -> Self {
        Self { end, message: message.into(), is_cumulative: false, jobs: Vec::new() }
    }
}
