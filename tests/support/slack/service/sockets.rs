//! Socket Mode.

use std::time::Duration;

use axum::extract::ws::{Message, WebSocket};
use serde_json::{Value, json};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

use super::{APP, State, Watched};

const MOST_SOCKETS: usize = 10;
const PING_INTERVAL: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Sockets {
    /// Oldest first. Dropping a sender cuts its connection.
    open: Vec<(usize, UnboundedSender<Value>)>,
    /// How many have ever been opened.
    pub opened: usize,
    /// The reason with which every new socket is turned away.
    pub refusal: Option<&'static str>,
    /// Each is good for one connection.
    pub(super) tickets: Vec<String>,
    pub sent: Vec<Value>,
    acknowledged: Vec<Value>,
}

impl Sockets {
    pub fn count(&self) -> usize {
        self.open.len()
    }

    /// Sends to one connection only, and returns the envelope's id. Slack picks any, so this picks
    /// the oldest, which is the one that a careless client has stopped reading.
    pub(super) fn deliver(&mut self, kind: &str, payload: Value, attempt: u32) -> Option<Value> {
        let (_, socket) = self.open.first()?;
        let id = json!(format!("envelope-{}", self.sent.len()));
        let mut envelope =
            json!({"envelope_id": id, "type": kind, "payload": payload, "accepts_response_payload": false});
        if kind == "events_api" {
            envelope["retry_attempt"] = json!(attempt);
            envelope["retry_reason"] = json!(if attempt == 0 { "" } else { "timeout" });
        }
        let _ = socket.send(envelope.clone());
        self.sent.push(envelope);
        Some(id)
    }

    /// Sends every event so far again, as if no acknowledgement had arrived.
    pub fn repeat_events(&mut self) {
        for mut envelope in self.sent.clone().into_iter().filter(|it| it["type"] == "events_api") {
            self.deliver("events_api", envelope["payload"].take(), 1);
        }
    }

    pub fn is_acknowledged(&self, id: &Value) -> bool {
        self.acknowledged.contains(id)
    }

    /// Asks the client to leave the oldest connection, which stays open and in use.
    pub fn ask_to_leave(&self, reason: &str) {
        self.open[0].1.send(json!({"type": "disconnect", "reason": reason, "debug_info": {}})).unwrap();
    }

    pub fn ask_newest_to_leave(&self) {
        let (_, socket) = self.open.last().unwrap();
        socket.send(json!({"type": "disconnect", "reason": "refresh_requested"})).unwrap();
    }

    /// Ends every connection, with no closing handshake.
    pub fn cut(&mut self) {
        self.open.clear();
    }
}

pub async fn serve(mut socket: WebSocket, state: Watched<State>) {
    let (sender, mut frames) = unbounded_channel();
    let id = state.update(|State { sockets, .. }| {
        sockets.opened += 1;
        let count = sockets.count() + 1;
        if let Some(reason) = sockets.refusal.or((count > MOST_SOCKETS).then_some("too_many_websockets")) {
            sender.send(json!({"type": "disconnect", "reason": reason})).unwrap();
            drop(sender);
        } else {
            let hello =
                json!({"type": "hello", "num_connections": count, "connection_info": {"app_id": APP}});
            sender.send(hello).unwrap();
            sockets.open.push((sockets.opened, sender));
        }
        sockets.opened
    });
    let mut pings = tokio::time::interval_at(tokio::time::Instant::now() + PING_INTERVAL, PING_INTERVAL);
    loop {
        let outgoing = tokio::select! {
            frame = frames.recv() => match frame {
                Some(frame) => Message::text(frame.to_string()),
                None => break,
            },
            _ = pings.tick() => Message::Ping("Ping from applink".into()),
            incoming = socket.recv() => {
                match incoming {
                    Some(Ok(Message::Text(text))) => state.update(|state| acknowledge(state, &text)),
                    Some(Ok(_)) => {}
                    _ => break,
                }
                continue;
            }
        };
        if socket.send(outgoing).await.is_err() {
            break;
        }
    }
    state.update(|state| state.sockets.open.retain(|(its_id, _)| *its_id != id));
}

fn acknowledge(state: &mut State, frame: &str) {
    let id = serde_json::from_str::<Value>(frame).unwrap_or_default()["envelope_id"].clone();
    if state.sockets.sent.iter().any(|it| it["envelope_id"] == id) {
        state.sockets.acknowledged.push(id);
    } else {
        state.mistakes.push(format!("a frame that acknowledges nothing: {frame}"));
    }
}
