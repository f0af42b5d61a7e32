//! `farhail hook HOST`: relays a host's own prompts and the ends of its turns.
//!
//! Whatever goes wrong here, the hook prints no decision, and the host goes on as it would have.

mod asking;
mod contract;
mod conversation;
mod event;
mod payload;
mod permission;
pub(super) mod request;
mod turns;

use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use parking_lot::Mutex;

use self::conversation::Conversation;
use super::{HOSTS, Host};
use crate::client::{self, Client, Identity, Notice, Presence, Session};
use crate::config::{HookSettings, Local};
use crate::domain::ids::Digest;
use crate::domain::message::Content;
use crate::domain::presence::{HostEvent, HostEventKind};
use crate::domain::text::Text;
use crate::platform::home::Home;
use crate::protocol::{self, ErrorCode, Locate, Settle, Whereabouts};

pub(super) use asking::Field;
pub use contract::Output;
pub(super) use contract::{Decision, Dialog, Hooks, Prompt, Resume};
pub(super) use event::{Ending, EndingKind, Event, Origin};
pub(super) use payload::Payload;
pub(super) use permission::decide;
pub use turns::run_waiter;

pub(super) type Result<T> = std::result::Result<T, protocol::Error>;

/// After the hub was unreachable, hooks of tool calls leave it alone for this long. Each failed
/// attempt takes seconds, which would otherwise be added to every call.
const OUTAGE_PAUSE: Duration = Duration::from_secs(60);

/// One event of one conversation.
pub(super) struct Hook {
    pub(super) home: Home,
    host: &'static Host,
    hooks: &'static dyn Hooks,
    payload: Payload,
    origin: Origin,
    conversation: Conversation,
    local: Arc<Mutex<Local>>,
}

/// Handles one event. `write` gives the output to the host, and inbox items are marked as read only
/// after it has succeeded.
pub async fn run(
    host: &str,
    input: &[u8],
    write: impl FnOnce(&Output) -> std::io::Result<()>,
) -> anyhow::Result<Output> {
    let named = with_hooks(host)?;
    let payload: Payload = serde_json::from_str(&crate::domain::text::json::mend(input))?;
    let (host, hooks) = all_with_hooks().find(|(_, hooks)| hooks.recognises(&payload)).unwrap_or(named);
    let (event, origin) = (hooks.event(&payload)?, hooks.origin(&payload));
    let hook = Hook::new(host, hooks, payload, origin)?;
    let output = match hook.handle(event).await {
        // Another hook is handling the same event, as happens when a hook is installed twice.
        Err(error) if error.code == ErrorCode::Closed => Output::default(),
        handled => handled?,
    };
    write(&output)?;
    if !output.handed.entries.is_empty() {
        hook.session(Presence::Passing)?.acknowledge(output.handed.clone()).await;
    }
    Ok(output)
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
    fn new(
        host: &'static Host,
        hooks: &'static dyn Hooks,
        payload: Payload,
        origin: Origin,
    ) -> anyhow::Result<Self> {
        let home = Home::locate()?;
        anyhow::ensure!(!origin.conversation.is_empty(), "the event names no conversation");
        let local = Arc::new(Mutex::new(Local::of(&home)));
        let conversation = Conversation::open(&home, &origin.conversation);
        Ok(Self { home, host, hooks, payload, origin, conversation, local })
    }

    async fn handle(&self, event: Event) -> Result<Output> {
        // Other events may send or settle a card, so they try the hub even after an outage.
        if !matches!(event, Event::ToolRan { .. }) {
            self.conversation.forget_outage();
        }
        match event {
            Event::TurnBegan => {
                self.conversation.begin_turn();
                self.move_on(Settle::Turn { scope: self.scope() }, true).await
            }
            Event::ToolRan { call, answers } => {
                let settle = Settle::Ran { scope: self.scope(), key: call.key(&self.scope()), answers };
                // The results of farhail's own tools already mention unread messages.
                self.move_on(settle, !call.tool.contains("farhail")).await
            }
            Event::Permission(request) if self.reaches_someone() => self.relay(&request).await,
            Event::Prompt(prompt) if self.reaches_someone() => Ok(self.answer(prompt.relay(self).await?)),
            Event::Waiting(words) if self.reaches_someone() => {
                self.alert(&words).await.map(|()| Output::default())
            }
            Event::Said(text) => {
                self.conversation.keep_last_message(&text);
                Ok(Output::default())
            }
            Event::TurnEnded(ending) => self.end_turn(ending).await,
            Event::SessionEnded => {
                self.conversation.forget();
                if self.has_hub() {
                    let session = self.session(Presence::Leased)?;
                    session.call(Settle::End).await?;
                    session.call(protocol::Leave {}).await?;
                }
                Ok(Output::default())
            }
            Event::Permission(_) | Event::Prompt(_) | Event::Waiting(_) | Event::Other => {
                Ok(Output::default())
            }
        }
    }

    /// Tells a running hub that the host has moved on. With `hand_over`, the output also carries the
    /// person's unread messages.
    async fn move_on(&self, settle: Settle, hand_over: bool) -> Result<Output> {
        if !self.has_hub() || self.conversation.outage_age().is_some_and(|age| age < OUTAGE_PAUSE) {
            return Ok(Output::default());
        }
        let session = self.session(Presence::Leased)?;
        let settled = session.call(settle).await;
        if settled.as_ref().is_err_and(|error| error.code == ErrorCode::Unreachable) {
            self.conversation.note_outage();
        }
        let unread = settled?.advice.unread;
        // The messages are for the main agent, which would never see them if a subagent took them.
        let takes_messages = hand_over && self.scope().is_empty() && self.hooks.takes_context(&self.payload);
        // Without the claim, hooks of parallel tool calls would each hand over the same messages.
        if unread == 0 || !takes_messages || !self.conversation.claim_inbox() {
            return Ok(Output::default());
        }
        let Some((text, handed)) = self.messages(&session, None).await? else { return Ok(Output::default()) };
        Ok(Output { handed, ..self.hooks.context(&self.payload, &text) })
    }

    async fn alert(&self, words: &str) -> Result<()> {
        let watch = self.watch(HostEventKind::Alert, Digest::of(&words).0);
        let content =
            Content { title: Some("waiting at the desk".into()), ..Content::new(Text::markdown(words)) };
        self.session(Presence::Leased)?
            .notify(Notice { watch: Some(watch), ..content.into() })
            .await
            .map(drop)
    }

    /// If no hub exists there is nothing to settle or read, so callers check this before starting one.
    fn has_hub(&self) -> bool {
        client::is_connected(&self.home) || self.home.has_hub()
    }

    /// Tells whether anyone could be asked. If not, waiting would only stall a host that has no dialog.
    fn reaches_someone(&self) -> bool {
        let has_phone = || {
            self.local
                .lock()
                .settings()
                .is_ok_and(|settings| settings.accounts().any(|account| account.is_ok()))
        };
        client::is_connected(&self.home) || self.home.is_away() || has_phone()
    }

    async fn whereabouts(&self) -> Result<Whereabouts> {
        Ok(self.session(Presence::Passing)?.call(Locate::default()).await?.reply)
    }

    fn settings(&self) -> HookSettings {
        self.local.lock().settings().unwrap_or_default().hooks
    }

    fn scope(&self) -> String {
        self.origin.subagent.clone()
    }

    fn watch(&self, kind: HostEventKind, key: String) -> HostEvent {
        HostEvent { kind, scope: self.scope(), key, at_once: false }
    }

    fn session(&self, presence: Presence) -> Result<Session> {
        let host = self.host.name;
        let project =
            self.origin.folder.file_name().map(|name| format!("{} · {host}", name.to_string_lossy()));
        let identity = Identity::new(Some(self.origin.conversation.clone()), &(), project, host);
        Ok(Session::new(Arc::new(Client::new(self.home.clone())?), self.local.clone(), identity, presence))
    }
}
