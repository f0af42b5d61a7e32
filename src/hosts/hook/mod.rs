//! `farhail hook HOST`: keeps the record of what an agent is doing, relays its host's prompts, enforces an
//! order to stop, and hands it the person's messages.
//!
//! Whatever goes wrong here, the hook prints no decision, and the host goes on as it would have.

mod asking;
mod calls;
mod contract;
mod conversation;
mod event;
mod grants;
mod lineage;
mod listener;
mod messages;
mod payload;
mod permission;
mod record;
mod records;
pub(super) mod request;
mod task;
mod transcript;
mod turns;

use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use futures_util::future::LocalBoxFuture;
use parking_lot::Mutex;

use self::conversation::Conversation;
use super::{HOSTS, Host};
use crate::client::{self, Client, Connection, Identity, MonitorFolder, Presence, Session};
use crate::config::{HookSettings, Local};
use crate::domain::activity::{Activity, Alert, Stop};
use crate::domain::ids::{AgentId, RequestId};
use crate::domain::secrets::{self, Own, Purpose};
use crate::domain::text::reveal;
use crate::domain::time::{hours, minutes};
use crate::platform::clock;
use crate::platform::home::Home;
use crate::platform::process::Process;
use crate::protocol::{self, ErrorCode, Renew, Settle};

pub(super) use asking::{Field, Verdict};
pub(super) use contract::{Decision, Dialog, Prompt, Resume};
pub use contract::{Hooks, Output};
pub use event::Ending;
pub(super) use event::{Event, Job, Origin};
pub(super) use lineage::host_process;
pub(super) use payload::Payload;
pub(super) use permission::decide;
pub use record::Record;
pub use records::RecordFile;
pub(super) use task::{TaskAgent, UserMessage};
pub(super) use transcript::latest_in;

pub(super) type Result<T> = std::result::Result<T, protocol::Error>;

/// A prompt on its way to the person. It is boxed, because each copy of it would take up much of the stack.
type Asking<'a> = LocalBoxFuture<'a, Result<Option<Decision>>>;

/// After the hub was unreachable, only prompts try it for this long. Each failed attempt takes seconds,
/// which would otherwise be added to every tool call.
const REST: Duration = minutes(1);
const ALERT_BYTES: usize = 3000;

/// What a hook is run for. A host that can run two at once keeps them apart, so that its events stay in order.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Duty {
    /// It handles the event, and at the end of a turn waits for a reply.
    Both,
    Event,
    /// It waits for a reply, and the event only says for whom.
    Listening,
}

/// One event of one conversation.
pub struct Hook {
    pub(super) home: Home,
    host: String,
    hooks: &'static dyn Hooks,
    payload: Payload,
    origin: Origin,
    conversation: Conversation,
    folder: MonitorFolder,
    agent: AgentId,
    record: RecordFile,
    local: Arc<Mutex<Local>>,
}

/// Handles one event. `write` gives the output to the
/// host, and inbox items are marked as read only after it has succeeded.
pub async fn run(
    host: &str,
    input: &[u8],
    duty: Duty,
    write: impl FnOnce(&Output) -> std::io::Result<()>,
) -> anyhow::Result<Output> {
    let named = with_hooks(host)?;
    let payload: Payload = serde_json::from_str(&crate::domain::text::json::mend(input))?;
    let (host, hooks) = all_with_hooks().find(|(_, hooks)| hooks.recognises(&payload)).unwrap_or(named);
    if host.name != named.0.name && !hooks.heeds_borrowed_hooks() {
        return Ok(Output::default());
    }
    let event = if duty == Duty::Listening { Event::Listen } else { hooks.event(&payload)? };
    let is_idle = match &event {
        Event::Listen => hooks.resume(&payload) != Resume::InBackground,
        Event::Permission(permission) => permission.fingerprint.tool.is_empty(),
        event => matches!(event, Event::Other),
    };
    // A task's own process hears of every event from its host.
    if is_idle || super::task::runs_this_process() {
        return Ok(Output::default());
    }
    let hook = Hook::new(host.name, hooks, hooks.origin(&payload), payload)?;
    // A full disk must not keep a prompt from the person, or a stop from being enforced.
    let noted = hook.note(&event);
    let output = match hook.handle(event, duty).await {
        // Another hook is handling the same event, as happens when a hook is installed twice.
        Err(error) if error.code == ErrorCode::Closed => Output::default(),
        handled => handled?,
    };
    write(&output)?;
    if !output.handed.entries.is_empty() {
        hook.session(Presence::Passing)?.acknowledge(output.handed.clone()).await;
    }
    if output.stdout.is_none() && output.status.is_none() {
        noted.context("what the agent is doing cannot be recorded")?;
        hook.ensure_monitor().await?;
    }
    Ok(output)
}

/// Listens for the person's messages to this conversation, for a host that resumes from outside.
pub async fn listen_for(host: &str, conversation: &str) -> anyhow::Result<()> {
    let (host, hooks) = with_hooks(host)?;
    crate::platform::os::become_daemon();
    let origin = Origin { conversation: conversation.into(), ..Origin::default() };
    Hook::new(host.name, hooks, origin, Payload::default())?.listen_from_outside().await
}

pub fn hooks_of(record: &Record) -> Option<&'static dyn Hooks> {
    if record.is_task { Some(&task::TaskHooks) } else { Host::named(&record.activity.host)?.hooks }
}

fn all_with_hooks() -> impl Iterator<Item = (&'static Host, &'static dyn Hooks)> {
    HOSTS.iter().filter_map(|&host| Some((host, host.hooks?)))
}

fn with_hooks(name: &str) -> anyhow::Result<(&'static Host, &'static dyn Hooks)> {
    all_with_hooks()
        .find(|(host, _)| host.name == name)
        .context("that host is not one whose hooks farhail knows")
}

impl Hook {
    fn new(host: &str, hooks: &'static dyn Hooks, origin: Origin, payload: Payload) -> anyhow::Result<Self> {
        let home = Home::locate()?;
        anyhow::ensure!(!origin.conversation.is_empty(), "the event names no conversation");
        let local = Arc::new(Mutex::new(Local::of(&home)));
        let conversation = Conversation::open(&home, &origin.conversation);
        let folder = MonitorFolder::of(&home, Connection::find(&home)?.as_ref());
        let agent = lineage::agent_of(&origin.conversation, &conversation, &folder);
        let record = RecordFile::of(&folder, &agent);
        Ok(Self {
            home,
            host: host.into(),
            hooks,
            payload,
            origin,
            conversation,
            folder,
            agent,
            record,
            local,
        })
    }

    /// Makes sure that the agent has a record, and notes the sign of life in it.
    fn note(&self, event: &Event) -> std::io::Result<()> {
        let mut locked =
            self.record.lock(true).or_else(|_| self.folder.create().and_then(|()| self.record.lock(true)))?;
        let is_beginning = matches!(event, Event::SessionBegan | Event::Prompted(_) | Event::Listen);
        let is_over = |record: &mut Record| {
            record.activity.phase.has_ended()
                || is_beginning && record.host.is_some_and(|host| host.has_ended())
        };
        // Hooks that run after the end of a session, such as a second one for that event, do not revive it.
        if !matches!(
            event,
            Event::SessionEnded | Event::TurnEnded(_) | Event::Idle(_) | Event::SubagentEnded(_)
        ) {
            locked.record.take_if(is_over);
        }
        let (now, is_new) = (clock::now(), locked.record.is_none());
        let activity = || Activity::new(&self.host, self.hooks.stopping(lineage::host_process()), now);
        let record = locked
            .record
            .get_or_insert_with(|| Record::new(self.agent.clone(), &self.origin.conversation, activity()));
        if record.is_between_conversations && !matches!(event, Event::ConversationEnded) {
            (record.conversation, record.is_between_conversations) =
                (self.origin.conversation.clone(), false);
        }
        if is_new || is_beginning {
            record.pass_to(
                if self.is_task() { Process::own() } else { lineage::host_process() },
                self.is_task(),
            );
            if let Some(host) = record.host.filter(|_| self.hooks.is_known_by_process()) {
                let alias = client::Alias { host, agent: self.agent.clone() };
                Conversation::open(&self.home, &client::Alias::name_of(host)).set_alias(&alias);
            }
        }
        if is_new || is_beginning || matches!(event, Event::TurnEnded(_)) {
            record.move_to(&self.origin.folder);
        } else if matches!(event, Event::Permission(_)) {
            record.move_within_repository(&self.origin.folder);
        }
        if self.scope().is_empty() && self.origin.transcript.is_some() {
            record.transcript.clone_from(&self.origin.transcript);
        }
        record.activity.conversation.clone_from(&record.conversation);
        record.last_sign_of_life = now;
        locked.save()
    }

    async fn handle(&self, event: Event, duty: Duty) -> Result<Output> {
        match event {
            Event::Prompted(prompt) => return self.begin_turn(Some(&prompt)).await,
            Event::Woken => return self.begin_turn(None).await,
            Event::ToolBegan { call, question } => {
                let output = self.before_call(&call);
                question.filter(|_| output.stdout.is_none()).inspect(|question| self.alert(question));
                return Ok(output);
            }
            Event::ToolAsks { call, prompt } => {
                let output = self.before_call(&call);
                return if output.stdout.is_some() {
                    Ok(output)
                } else {
                    self.relay(prompt.relay(self)).await
                };
            }
            Event::ToolRefused { call, reason } => self.tell_of_refusal(&call, &reason).await?,
            Event::ToolRan { call, has_failed, answers } => {
                return self.after_call(&call, has_failed, answers).await;
            }
            Event::Permission(permission) => return self.relay(Box::pin(self.permission(&permission))).await,
            Event::Prompt(prompt) => return self.relay(prompt.relay(self)).await,
            Event::Waiting(words) => self.alert(&words),
            Event::Said(text) => drop(self.record.update(|it| it.work.said = record::masked_message(&text))),
            Event::TurnEnded(ending) => return self.end_turn(&ending, duty).await,
            Event::Idle(at) => self.note_idleness(at),
            Event::SubagentEnded(message) => self.end_subagent(&message).await?,
            Event::ConversationEnded => self.end_conversation(true).await?,
            Event::SessionEnded => self.end_conversation(false).await?,
            Event::Listen
                if self.is_heard() && self.record.update(|it| self.claim_listening(it)) == Some(true) =>
            {
                return self.listen(Resume::InBackground).await;
            }
            Event::SessionBegan | Event::Listen | Event::Other => {}
        }
        Ok(Output::default())
    }

    /// Gives the host the decision on a prompt. Without one the hook prints nothing, which leaves the prompt
    /// to the host.
    async fn relay(&self, asking: Asking<'_>) -> Result<Output> {
        Ok(self.decide(asking).await?.map(|decision| self.hooks.decision(decision)).unwrap_or_default())
    }

    async fn decide(&self, asking: Asking<'_>) -> Result<Option<Decision>> {
        let is_stopped = self.record.update(|record| {
            record.carry_on(&self.scope(), clock::now());
            record.activity.is_stopped()
        });
        let decision = match is_stopped {
            Some(true) => Some(Decision::Stop),
            // With no one to ask, waiting would only stall a host that has no dialog.
            _ if !self.reaches_someone() => None,
            _ => {
                self.start_remote_monitor();
                asking.await?
            }
        };
        let Some(decision) = decision else { return Ok(None) };
        self.record.update(|record| {
            record.activity.alert.take_if(|alert| alert.scope == self.scope());
            // The wait for the person was no stall.
            record.last_sign_of_life = clock::now();
            if matches!(decision, Decision::Stop) {
                // The hub's order follows, and the model must not get a call in before it.
                record.activity.stop.take_if(|stop| !stop.is_in_force);
                record
                    .activity
                    .stop
                    .get_or_insert_with(|| Stop { id: RequestId::fresh(), is_in_force: true });
                self.note_halt(record);
            }
        });
        Ok(Some(decision))
    }

    /// Records that the host waits at the desk, unless that is known.
    fn alert(&self, words: &str) {
        let text =
            secrets::clip(&reveal(&secrets::mask(words, Purpose::Approval, &Own::default())), ALERT_BYTES);
        self.record.update(|record| {
            record.activity.alert.get_or_insert(Alert { text, scope: self.scope(), at: clock::now() });
        });
    }

    /// Starts the monitor if none runs, so that the phone's commands are heard for as long as the agent runs.
    async fn ensure_monitor(&self) -> Result<()> {
        if self.folder.has_monitor()
            || !self.reaches_someone()
            || self.start_remote_monitor()
            || self.is_resting()
        {
            return Ok(());
        }
        self.rest_after(self.session(Presence::Passing)?.call(Renew { hold_ms: 0 }).await).map(drop)
    }

    /// Returns false on the hub's own machine, where the monitor is part of the hub.
    fn start_remote_monitor(&self) -> bool {
        let is_connected = client::is_connected(&self.home);
        let _ = is_connected.then(|| self.folder.start_monitor());
        is_connected
    }

    async fn settle(&self, settle: Settle) -> Result<()> {
        if self.is_resting() {
            return Ok(());
        }
        self.rest_after(self.session(Presence::Leased)?.call(settle).await).map(drop)
    }

    fn is_resting(&self) -> bool {
        conversation::age(&self.folder.outage_mark()).is_some_and(|age| age < REST)
    }

    fn rest_after<T>(&self, result: Result<T>) -> Result<T> {
        if result.as_ref().is_err_and(|error| error.code == ErrorCode::Unreachable) {
            let _ = std::fs::write(self.folder.outage_mark(), "\n");
        }
        result
    }

    /// Tells whether anyone could be asked or told.
    fn reaches_someone(&self) -> bool {
        let has_phone = || self.local.lock().settings().is_ok_and(|settings| settings.has_phone());
        client::is_connected(&self.home) || self.home.is_away() || has_phone()
    }

    /// Tells whether a hub follows this agent, or soon will.
    fn is_heard(&self) -> bool {
        self.folder.has_monitor() || self.reaches_someone()
    }

    /// The longest that one call waits at the hub. Over a network, only its end shows that the link is dead.
    fn longest_hold(&self) -> Duration {
        if client::is_connected(&self.home) { Duration::from_secs(20) } else { hours(1) }
    }

    fn settings(&self) -> HookSettings {
        self.local.lock().settings().unwrap_or_default().hooks
    }

    pub(super) fn is_task(&self) -> bool {
        self.hooks.dialog(&self.payload) == Dialog::OnlyThePhone
    }

    fn scope(&self) -> String {
        self.origin.subagent.clone()
    }

    fn session(&self, presence: Presence) -> Result<Session> {
        let name = self.record.read().map_or_else(|| self.host.clone(), |record| record.name);
        let identity = Identity::known(self.agent.clone(), name);
        Ok(Session::new(Arc::new(Client::new(self.home.clone())?), self.local.clone(), identity, presence))
    }
}
