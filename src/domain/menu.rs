//! Buttons that do what a typed command would, such as showing an agent's log.

use serde::{Deserialize, Serialize};

use super::ids::{AgentId, Digest, MessageId, RequestId};
use super::task::Choices;
use super::time::Time;

/// The buttons under one message.
#[derive(Clone, Debug, Default)]
pub struct Menu {
    /// The agent that the message is about. A reply to the message goes to it.
    pub agent: Option<AgentId>,
    pub entries: Vec<MenuEntry>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MenuEntry {
    pub label: String,
    pub wish: Wish,
}

/// Something that the person wants of farhail.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Wish {
    Agents,
    Pending,
    Grants,
    Show(AgentId),
    Log(AgentId),
    Diff(AgentId),
    Stop(AgentId),
    StopAll,
    Revoke(AgentId, Digest),
    ShowQuestion(MessageId),
    /// Goes on towards starting this task, with these choices.
    Start(RequestId, Choices),
    Resume(AgentId),
    /// Has the agent try the turn that failed again, now or at a later time.
    Retry {
        agent: AgentId,
        turn: Time,
        at: Option<Time>,
    },
}

impl Wish {
    /// Whether it sees or steers agents, which only a main chat may do. Any chat may see its own questions.
    pub fn steers(&self) -> bool {
        !matches!(self, Self::Pending | Self::ShowQuestion(_))
    }

    /// The agent that it picks from a list.
    pub fn agent(&self) -> Option<&AgentId> {
        match self {
            Self::Show(agent) | Self::Log(agent) | Self::Diff(agent) | Self::Stop(agent) => Some(agent),
            _ => None,
        }
    }

    pub fn starts_a_task(&self) -> bool {
        matches!(self, Self::Start(..) | Self::Resume(_))
    }

    pub fn labelled(self, label: impl Into<String>) -> MenuEntry {
        MenuEntry { label: label.into(), wish: self }
    }
}

impl Menu {
    pub fn of(entries: impl IntoIterator<Item = MenuEntry>) -> Self {
        Self { agent: None, entries: entries.into_iter().collect() }
    }

    pub fn about(agent: &AgentId, entries: impl IntoIterator<Item = MenuEntry>) -> Self {
        Self { agent: Some(agent.clone()), ..Self::of(entries) }
    }
}
