//! Receives events through Socket Mode, Slack's WebSocket.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::mpsc;

use super::api::{Api, TOO_MANY_SOCKETS};
use super::directory::Directory;
use super::events::{self, Interaction, Subscribed};
use super::history;
use crate::channels::chat::http::open_socket;
use crate::channels::gap::Gap;
use crate::channels::pump::{Outlet, Pump};
use crate::channels::{Batch, Result, Resume};
use crate::domain::delivery::backoff;
use crate::domain::failure::Class;
use crate::domain::time::Time;
use crate::platform::clock;
use crate::platform::websocket::WebSocket;

/// How long a socket that is being replaced is still read.
const DRAIN: Duration = Duration::from_secs(15);
/// A socket that is replaced sooner than this is suspect, since a healthy one lasts for hours.
const SHORT_LIFE: Duration = Duration::from_secs(60);

type Acks = mpsc::UnboundedSender<String>;

#[derive(Deserialize)]
struct Envelope {
    #[serde(rename = "type")]
    kind: String,
    envelope_id: Option<String>,
    #[serde(default)]
    payload: Value,
    #[serde(default)]
    retry_attempt: u32,
    reason: Option<String>,
}

enum Item {
    Connected,
    Press(Interaction),
    Event { event: Subscribed, is_retry: bool, ack: (Acks, String) },
}

pub struct Listening {
    pump: Pump<Item>,
    /// The last batch's envelope. It is acknowledged on the next call, once the hub has stored the batch.
    unacknowledged: Option<(Acks, String)>,
    gap: Gap,
}

impl Listening {
    pub fn start(api: Arc<Api>) -> Self {
        let pump = Pump::start(|outlet| async move {
            let Err(failure) = connect_for_ever(&api, &outlet).await;
            failure
        });
        Self { pump, unacknowledged: None, gap: Gap::default() }
    }

    pub async fn next(&mut self, api: &Api, directory: &Directory, resume: &Resume<'_>) -> Result<Batch> {
        if let Some((acks, envelope)) = self.unacknowledged.take() {
            let _ = acks.send(envelope);
        }
        let bot = directory.bot(api).await?;
        let last = resume.cursor.as_deref().and_then(|cursor| cursor.parse().ok()).map(Time);
        let item = tokio::select! {
            item = self.pump.next() => item?,
            () = self.gap.due() => Item::Connected,
        };
        Ok(match item {
            Item::Connected => {
                let events = self.gap.close_with(history::catch_up(api, directory, resume, last).await);
                Batch { events, ..Batch::default() }
            }
            Item::Press(press) => {
                Batch { events: Vec::from_iter(press.into_event(api, directory).await), ..Batch::default() }
            }
            Item::Event { event: Subscribed::ReactionAdded(reaction), is_retry, ack } => {
                self.unacknowledged = Some(ack);
                let age = age(events::time(&reaction.event_ts), is_retry);
                let event = reaction.into_event(api, directory, bot, age).await;
                Batch { events: Vec::from_iter(event), ..Batch::default() }
            }
            Item::Event { event: Subscribed::Message(message), is_retry, ack } => {
                self.unacknowledged = Some(ack);
                let at = events::time(&message.ts);
                let event = message.into_event(api, directory, bot, age(at, is_retry)).await;
                // Hold the cursor while a history fetch is pending, or the fetch would skip messages.
                let advances = event.is_some() && !self.gap.is_open();
                Batch {
                    cursor: advances.then(|| last.unwrap_or(at).max(at).0.to_string()),
                    events: Vec::from_iter(event),
                    ..Batch::default()
                }
            }
        })
    }
}

/// An event's age. A first delivery counts as new, so that a wrong local clock cannot make it look old.
fn age(at: Time, is_retry: bool) -> Duration {
    if is_retry { clock::now().since(at) } else { Duration::ZERO }
}

/// Keeps a socket open. When Slack warns that it will close one, this opens the next while still reading the
/// old, since a press is lost if no socket is open.
async fn connect_for_ever(api: &Arc<Api>, outlet: &Outlet<Item>) -> Result<Infallible> {
    let mut draining = tokio::task::JoinSet::new();
    let mut short_lives = 0;
    loop {
        let mut socket = Socket::open(api, outlet.clone()).await?;
        let opened_at = clock::now();
        socket.read_until_warned().await?;
        while draining.try_join_next().is_some() {}
        draining
            .spawn(clock::within(DRAIN, async move { while socket.read_until_warned().await.is_ok() {} }));
        // Back off if Slack keeps replacing new sockets, to avoid a tight loop.
        short_lives = if clock::now().since(opened_at) < SHORT_LIFE { short_lives + 1 } else { 0 };
        if short_lives > 1 {
            clock::sleep(backoff(short_lives, rand::random())).await;
        }
    }
}

struct Socket {
    socket: WebSocket,
    silence: Duration,
    was_greeted: bool,
    outlet: Outlet<Item>,
    acks: (Acks, mpsc::UnboundedReceiver<String>),
}

impl Socket {
    async fn open(api: &Api, outlet: Outlet<Item>) -> Result<Self> {
        let socket = open_socket("Slack", &api.http, &api.socket_url().await?).await?;
        Ok(Self {
            socket,
            silence: api.silence + api.http.timeout(0),
            was_greeted: false,
            outlet,
            acks: mpsc::unbounded_channel(),
        })
    }

    async fn read_until_warned(&mut self) -> Result<()> {
        loop {
            let envelope: Envelope = tokio::select! {
                envelope = self.socket.receive(self.silence) => envelope?,
                Some(id) = self.acks.1.recv() => {
                    self.socket.send(&json!({ "envelope_id": id })).await?;
                    continue;
                }
            };
            let (acks, id) = (self.acks.0.clone(), envelope.envelope_id);
            let event = Subscribed::deserialize(&envelope.payload["event"]).ok();
            let item = match (envelope.kind.as_str(), event, id) {
                ("hello", ..) => {
                    self.was_greeted = true;
                    Some(Item::Connected)
                }
                ("disconnect", ..) => {
                    return self.disconnected(envelope.reason.as_deref().unwrap_or_default());
                }
                ("events_api", Some(event), Some(id)) => {
                    Some(Item::Event { event, is_retry: envelope.retry_attempt > 0, ack: (acks, id) })
                }
                // Acknowledge the rest at once. Slack never resends a press, so storing it
                // first gains nothing.
                (_, _, id) => {
                    id.into_iter().for_each(|id| drop(acks.send(id)));
                    Interaction::deserialize(&envelope.payload).ok().map(Item::Press)
                }
            };
            item.into_iter().for_each(|item| drop(self.outlet.send(Ok(item))));
        }
    }

    /// `Ok` if Slack only wants this socket replaced.
    fn disconnected(&self, reason: &str) -> Result<()> {
        Err(match reason {
            "link_disabled" => Class::Permanent
                .because("Slack has closed the socket. Turn Socket Mode on again on the app's page."),
            "too_many_websockets" => Class::Rival.because(TOO_MANY_SOCKETS),
            _ if self.was_greeted => return Ok(()),
            _ => Class::Retry.because(format!("Slack turned the socket away, saying “{reason}”.")),
        })
    }
}
