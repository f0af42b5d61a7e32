//! What a host with hooks has to provide: how to read its events, what it can do, and how to answer it.

use std::time::Duration;

use async_trait::async_trait;
use serde_json::Value;

use super::event::{Ending, Event, Origin};
use super::payload::Payload;
use super::record::Record;
use super::{Hook, Result};
use crate::domain::activity::Stopping;
use crate::domain::time::Time;
use crate::hosts::convention;
use crate::platform::process::Process;
use crate::protocol::Acknowledge;

/// One host's side of `farhail hook`. The default methods follow [`convention`].
#[async_trait(?Send)]
pub trait Hooks: Sync {
    /// Translates the host's event. After an error the hook prints nothing.
    fn event(&self, payload: &Payload) -> serde_json::Result<Event>;

    /// Says how the person's reply can reach the agent after its turn has ended.
    fn resume(&self, payload: &Payload) -> Resume;

    /// Builds the output that makes the agent carry on from the end of its turn, with `text`.
    fn continuation(&self, text: String) -> Output {
        convention::continuation(&text)
    }

    /// Starts a turn with `text` from outside, for a host that resumes by [`Resume::FromOutside`].
    async fn start_turn(&self, _record: &Record, _text: &str) -> anyhow::Result<()> {
        anyhow::bail!("this host takes no message from outside")
    }

    /// Tells whether the model is warned that text from a hook is not the user's.
    fn disowns_hook_text(&self) -> bool {
        false
    }

    /// Tells whether this host sent the payload, whichever host the command line names. Only a host
    /// that runs another host's hooks needs this.
    fn recognises(&self, _payload: &Payload) -> bool {
        false
    }

    /// Tells whether to act on another host's hook that this host has run, as [`Self::recognises`] finds.
    fn heeds_borrowed_hooks(&self) -> bool {
        true
    }

    /// Tells whether the host runs one conversation at a time, and does not name it to its MCP servers.
    fn is_known_by_process(&self) -> bool {
        false
    }

    /// The longest that the host lets a hook wait for the person.
    fn longest_wait(&self) -> Duration {
        Duration::MAX
    }

    fn origin(&self, payload: &Payload) -> Origin {
        convention::origin(payload)
    }

    /// Says when the host shows its own dialog for a prompt that the hook relays.
    fn dialog(&self, _payload: &Payload) -> Dialog {
        Dialog::Alongside
    }

    /// Builds the output that answers a prompt.
    fn decision(&self, decision: Decision) -> Output {
        convention::decision(decision)
    }

    /// Tells whether [`Self::context`] would reach the model at this event.
    fn takes_context(&self, _payload: &Payload) -> bool {
        true
    }

    /// Builds the output that gives `text` to the model during a turn.
    fn context(&self, payload: &Payload, text: &str) -> Output {
        convention::context(payload, text)
    }

    /// Says what an order to stop can do to a turn in this host process.
    fn stopping(&self, _host: Option<Process>) -> Stopping {
        Stopping::EndsTurn
    }

    /// Builds the output that enforces a stop before or after a tool call, if this event allows that.
    fn halt(&self, payload: &Payload) -> Option<Output> {
        convention::halt(payload)
    }

    /// Tells whether [`Self::halt`] and [`Decision::Stop`] end the turn, with no further event to say so.
    fn halts_at_once(&self) -> bool {
        true
    }

    /// Ends a turn from outside, where hooks cannot. Returns whether it did.
    async fn interrupt(&self, _record: &Record) -> bool {
        false
    }

    /// Finds an end of the present turn that the host has told no hook of.
    fn unreported_ending(&self, _record: &Record) -> Option<Ending> {
        None
    }

    /// Finds when the usage limit that ended the latest turn is reset.
    fn limit_reset(&self, _record: &Record) -> Option<Time> {
        None
    }

    /// Finds the process that shows this session at the desk, where that is not the one that runs hooks.
    fn terminal(&self, _record: &Record) -> Option<Process> {
        None
    }

    /// Tells whether this end of a session is known to be the person's own doing.
    fn is_deliberate(&self, _payload: &Payload) -> bool {
        false
    }

    /// Tells whether a hook runs when the host exits normally. If so, an exit without one is a death.
    fn announces_exit(&self) -> bool {
        true
    }
}

/// A kind of prompt that only one host has. It reaches the person through [`Hook::ask`].
#[async_trait(?Send)]
pub trait Prompt {
    /// Returns `None` to leave the prompt to the host's own dialog.
    async fn relay(&self, hook: &Hook) -> Result<Option<Decision>>;
}

/// When a host shows its own dialog for a prompt.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialog {
    /// The dialog is open while the hook runs, and the first answer wins.
    Alongside,
    /// The dialog opens only after the hook has ended, so the hook may wait only while no one is at
    /// the desk.
    AfterHook,
    /// The host runs without an interface. With `ask_at_once`, the prompt goes to the phone even if
    /// the person is at the desk.
    Absent { ask_at_once: bool },
    /// The person has started the host from their phone, so it has no desk at all.
    OnlyThePhone,
}

/// How the person's reply reaches an agent whose turn has ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Resume {
    /// The host ignores what the hook prints at the end of a turn.
    Never,
    /// The hook hands over messages that have already arrived, and does not wait for more.
    WithoutWaiting,
    /// The host stays usable while the hook waits.
    InBackground,
    /// The host is frozen while the hook waits, so the hook waits only while no one is at the desk.
    WhileAway,
    /// The hook ends at once and leaves a process behind to wait, which calls [`Hooks::start_turn`].
    FromOutside,
}

pub enum Decision {
    /// The call may run. If there is an `input`, the host uses it in place of the call's own. `permissions`
    /// changes the host's rules or mode for the session, in the host's own format.
    Allow {
        input: Option<Value>,
        permissions: Option<Value>,
    },
    Deny {
        reason: String,
    },
    /// The whole answer to a prompt that only one host has, in that host's own format.
    Answer(Value),
    /// The call is refused, and the turn ends.
    Stop,
}

/// What the hook's process gives back to the host. The default leaves the host to go on unchanged.
#[derive(Default)]
pub struct Output {
    pub stdout: Option<Value>,
    pub stderr: Option<String>,
    /// This is the exit status, if it is not 0.
    pub status: Option<u8>,
    /// These inbox items are in the output, and are marked as read once it has been written.
    pub handed: Acknowledge,
}

impl From<Value> for Output {
    fn from(value: Value) -> Self {
        Self { stdout: Some(value), ..Self::default() }
    }
}
