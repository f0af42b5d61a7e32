//! `farhail hook HOST`: relays a host's own prompts and the ends of its turns.
//!
//! Whatever goes wrong here, the hook prints no decision, and the host goes on as it would have.

mod card;
mod conversation;
mod event;
mod permission;
mod prompts;
mod request;
mod turns;
mod wire;

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use self::conversation::Conversation;
use self::event::{Event, Payload};
use crate::client::{self, Client, Identity, Notice, Presence, Session};
use crate::config::{Heritage, HookSettings, Layer, Local};
use crate::domain::ids::Digest;
use crate::domain::message::Content;
use crate::domain::presence::{HostEvent, HostEventKind};
use crate::domain::text::Text;
use crate::platform::home::Home;
use crate::protocol::{self, ErrorCode, Locate, Settle, Whereabouts};

pub use turns::await_reply_for_codex;
pub use wire::{Dialect, Output};

type Result<T> = std::result::Result<T, protocol::Error>;

/// Finding the hub out of reach takes seconds, which must not be added to every tool call.
const OUTAGE_PAUSE: Duration = Duration::from_secs(60);

/// One event of one conversation.
struct Hook {
    home: Home,
    dialect: Dialect,
    payload: Payload,
    conversation: Conversation,
    local: Arc<Mutex<Local>>,
}

/// `write` puts the hook's words before the host. Inbox messages count as read only after it has.
pub async fn run(
    named: Dialect,
    input: &[u8],
    write: impl FnOnce(&Output) -> std::io::Result<()>,
) -> anyhow::Result<Output> {
    let payload: Payload = serde_json::from_str(&crate::domain::text::json::mend(input))?;
    let hook = Hook::new(payload.dialect(named), payload)?;
    let output = match hook.handle().await {
        // Another hook has it.
        Err(error) if error.code == ErrorCode::Closed => Output::default(),
        handled => handled?,
    };
    write(&output)?;
    if !output.handed.entries.is_empty() {
        hook.session(Presence::Passing)?.acknowledge(output.handed.clone()).await;
    }
    Ok(output)
}

impl Hook {
    fn new(dialect: Dialect, payload: Payload) -> anyhow::Result<Self> {
        let home = Home::locate()?;
        anyhow::ensure!(!payload.conversation().is_empty(), "the event names no conversation");
        let local = Arc::new(Mutex::new(Local::new(&home, None, Layer::default(), Heritage::None)));
        Ok(Self {
            conversation: Conversation::open(&home, payload.conversation()),
            home,
            dialect,
            payload,
            local,
        })
    }

    async fn handle(&self) -> Result<Output> {
        let event = self.payload.event(self.dialect);
        // Any other event may put something before the person, or settle it.
        if !matches!(event, Event::ToolRan(_)) {
            self.conversation.forget_outage();
        }
        match event {
            Event::TurnBegan => {
                self.conversation.begin_turn();
                self.move_on(Settle::Turn { scope: self.scope() }).await
            }
            Event::ToolRan(tool) => {
                self.move_on(Settle::Ran {
                    scope: self.scope(),
                    key: tool.key(&self.scope()),
                    answers: tool.answers(),
                })
                .await
            }
            Event::Permission(tool) if self.reaches_someone() => self.relay(tool).await,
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
            Event::Permission(_) | Event::Waiting(_) | Event::Other => Ok(Output::default()),
        }
    }

    /// Tells a hub that is running that the host has moved on, and takes the person's messages.
    async fn move_on(&self, settle: Settle) -> Result<Output> {
        if !self.has_hub() || self.conversation.outage_age().is_some_and(|age| age < OUTAGE_PAUSE) {
            return Ok(Output::default());
        }
        let session = self.session(Presence::Leased)?;
        let settled = session.call(settle).await;
        if settled.as_ref().is_err_and(|error| error.code == ErrorCode::Unreachable) {
            self.conversation.note_outage();
        }
        let unread = settled?.advice.unread;
        // A subagent would take them from the main one, and farhail's own tools tell of them anyway.
        let takes_messages = self.scope().is_empty()
            && !self.payload.tool_name.contains("farhail")
            && self.dialect.takes_context(&self.payload.hook_event_name);
        // Hooks of parallel tool calls would each hand over the same messages.
        if unread == 0 || !takes_messages || !self.conversation.claim_inbox() {
            return Ok(Output::default());
        }
        let Some((text, handed)) = self.messages(&session, None).await? else { return Ok(Output::default()) };
        Ok(Output { handed, ..self.dialect.context(&self.payload.hook_event_name, &text) })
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

    /// With no hub there is nothing to settle and nothing to read, so none is started to ask.
    fn has_hub(&self) -> bool {
        client::is_connected(&self.home) || self.home.has_hub()
    }

    /// With no one to ask, waiting would only stall a host that has no dialog.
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
        self.payload.agent_id.clone()
    }

    fn watch(&self, kind: HostEventKind, key: String) -> HostEvent {
        HostEvent { kind, scope: self.scope(), key, at_once: false }
    }

    fn session(&self, presence: Presence) -> Result<Session> {
        let project = self
            .payload
            .folder()
            .file_name()
            .map(|name| format!("{} · {}", name.to_string_lossy(), self.dialect));
        let identity =
            Identity::new(Some(self.payload.conversation().into()), &(), project, &self.dialect.to_string());
        Ok(Session::new(Arc::new(Client::new(self.home.clone())?), self.local.clone(), identity, presence))
    }
}
