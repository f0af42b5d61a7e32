//! The gateway. A session outlives its connection and keeps its events, so that it can be resumed.

use std::time::{Duration, Instant};

use axum::extract::ws::{CloseFrame, Message, WebSocket};
use serde_json::{Value, json};

use super::person::BOT;
use super::state::{State, is_direct, member, without_content};
use super::{CHANNEL, Discord, GUILD};
use crate::support::phone::Phone;
use crate::support::wait::Watched;

pub const DAILY_IDENTIFIES: usize = 1000;
/// Discord's is about 41 s, which is too long to wait out.
const HEARTBEAT_MS: u64 = 2000;
const FRAME_LIMIT: usize = 4096;
const FRAMES_A_MINUTE: usize = 120;

const GUILDS: u64 = 1;
const GUILD_MESSAGES: u64 = 1 << 9;
const GUILD_MESSAGE_REACTIONS: u64 = 1 << 10;
const DIRECT_MESSAGES: u64 = 1 << 12;
const DIRECT_MESSAGE_REACTIONS: u64 = 1 << 13;
const MESSAGE_CONTENT: u64 = 1 << 15;

#[derive(Clone, Copy, Debug)]
pub enum Disruption {
    /// The connection ends with no close frame.
    Drop,
    /// Opcode 7.
    Reconnect,
    /// Opcode 9, with no resuming.
    InvalidSession,
    Close(u16),
}

/// How every attempt at resuming fails, while new sessions work.
#[derive(Clone, Copy, Debug)]
pub enum BrokenResume {
    /// The address for resuming answers 503.
    Unavailable,
    Close(u16),
    /// Heartbeats are answered, and nothing else comes.
    Ignored,
}

#[derive(Default)]
pub struct Gateway {
    pub broken_resume: Option<BrokenResume>,
    pub identifies: usize,
    pub resumes: usize,
    pub spent_elsewhere: usize,
    sessions: Vec<Session>,
    connections: usize,
    /// For the connection with this number.
    disruptions: Vec<(usize, Disruption)>,
}

struct Session {
    intents: u64,
    events: Vec<Value>,
    /// How many events its connection has been sent.
    sent: usize,
    connection: Option<usize>,
    expired: bool,
}

enum Step {
    Send(Vec<Value>),
    Close(u16),
    Drop,
}

impl Gateway {
    pub fn remaining(&self) -> usize {
        DAILY_IDENTIFIES.saturating_sub(self.spent_elsewhere + self.identifies)
    }

    pub fn has_session(&self) -> bool {
        self.sessions.iter().any(|it| !it.expired)
    }

    pub fn is_live(&self) -> bool {
        self.sessions.iter().any(|it| it.connection.is_some() && it.sent == it.events.len())
    }

    pub fn expire_sessions(&mut self) {
        self.disrupt(Disruption::Drop);
        self.sessions.iter_mut().for_each(|session| session.expired = true);
    }

    pub fn disrupt(&mut self, disruption: Disruption) {
        for session in &mut self.sessions {
            if let Some(connection) = session.connection.take() {
                self.disruptions.push((connection, disruption));
                session.expired |= !matches!(
                    disruption,
                    Disruption::Drop | Disruption::Reconnect | Disruption::Close(4000..=4002 | 4008)
                );
            }
        }
    }

    /// Gives an event to every session whose intents ask for it.
    pub fn dispatch(&mut self, name: &str, data: &Value) {
        let is_message = matches!(name, "MESSAGE_CREATE" | "MESSAGE_UPDATE");
        let needed = match name {
            "INTERACTION_CREATE" => 0,
            "MESSAGE_REACTION_ADD" if is_direct(data) => DIRECT_MESSAGE_REACTIONS,
            "MESSAGE_REACTION_ADD" => GUILD_MESSAGE_REACTIONS,
            _ if is_message && is_direct(data) => DIRECT_MESSAGES,
            _ if is_message => GUILD_MESSAGES,
            _ => GUILDS,
        };
        for session in self.sessions.iter_mut().filter(|it| !it.expired && it.intents & needed == needed) {
            let hidden = is_message && session.intents & MESSAGE_CONTENT == 0;
            session.push(name, if hidden { without_content(data.clone()) } else { data.clone() });
        }
    }

    fn session_of(&mut self, connection: usize) -> Option<&mut Session> {
        self.sessions.iter_mut().find(|it| it.connection == Some(connection))
    }

    fn has_news(&self, connection: usize) -> bool {
        self.disruptions.iter().any(|(its, _)| *its == connection)
            || self.sessions.iter().any(|it| it.connection == Some(connection) && it.sent < it.events.len())
    }

    fn news(&mut self, connection: usize) -> Step {
        if let Some(index) = self.disruptions.iter().position(|(its, _)| *its == connection) {
            return match self.disruptions.remove(index).1 {
                Disruption::Drop => Step::Drop,
                Disruption::Reconnect => Step::Send(vec![frame(7, Value::Null)]),
                Disruption::InvalidSession => Step::Send(vec![frame(9, json!(false))]),
                Disruption::Close(code) => Step::Close(code),
            };
        }
        let unsent = self.session_of(connection).map(|session| {
            let sent = std::mem::replace(&mut session.sent, session.events.len());
            session.events[sent..].to_vec()
        });
        Step::Send(unsent.unwrap_or_default())
    }

    fn resume(&mut self, connection: usize, data: &Value) -> Result<Step, u16> {
        match self.broken_resume {
            Some(BrokenResume::Close(code)) => return Ok(Step::Close(code)),
            Some(BrokenResume::Ignored) => return Ok(Step::Send(Vec::new())),
            Some(BrokenResume::Unavailable) | None => {}
        }
        let index = data["session_id"].as_str().and_then(|id| id.strip_prefix("session-")?.parse().ok());
        let session = index.and_then(|index: usize| self.sessions.get_mut(index)).filter(|it| !it.expired);
        let Some(session) = session else { return Ok(Step::Send(vec![frame(9, json!(false))])) };
        let seen = data["seq"].as_u64().map(|seq| seq as usize);
        session.sent = seen.filter(|seen| *seen <= session.events.len()).ok_or(4007_u16)?;
        if let Some(old) = session.connection.replace(connection) {
            self.disruptions.push((old, Disruption::Drop));
        }
        session.push("RESUMED", json!({}));
        self.resumes += 1;
        Ok(Step::Send(Vec::new()))
    }
}

impl Session {
    fn push(&mut self, name: &str, data: Value) {
        self.events.push(json!({"op": 0, "t": name, "s": self.events.len() + 1, "d": data}));
    }
}

fn frame(op: u8, data: Value) -> Value {
    json!({"op": op, "d": data, "s": null, "t": null})
}

/// `host` is how the client reached the fake, which may be through a relay.
pub async fn serve(mut socket: WebSocket, state: Watched<State>, host: String, version_known: bool) {
    let connection = state.update(|state| {
        state.gateway.connections += 1;
        state.gateway.connections
    });
    let hello = frame(10, json!({"heartbeat_interval": HEARTBEAT_MS}));
    let mut step = if version_known { Step::Send(vec![hello]) } else { Step::Close(4012) };
    let mut received: Vec<Instant> = Vec::new();
    let mut ends_session = false;
    loop {
        match step {
            Step::Send(frames) => {
                for frame in frames {
                    // A connection that has broken also fails the read below.
                    let _ = socket.send(Message::text(frame.to_string())).await;
                }
            }
            Step::Close(code) => {
                let _ = socket.send(Message::Close(Some(CloseFrame { code, reason: "".into() }))).await;
                // Leaving with input unread would reset the connection, and lose the code.
                while let Some(Ok(_)) = socket.recv().await {}
                break;
            }
            Step::Drop => break,
        }
        step = tokio::select! {
            () = state.when(|state| state.gateway.has_news(connection).then_some(())) => {
                state.update(|state| state.gateway.news(connection))
            }
            message = socket.recv() => match message {
                Some(Ok(Message::Text(text))) => {
                    received.retain(|at| at.elapsed() < Duration::from_secs(60));
                    received.push(Instant::now());
                    state.update(|state| {
                        let flooding = received.len() > FRAMES_A_MINUTE;
                        let step = if flooding { Err(4008) } else { receive(state, connection, &host, &text) };
                        step.unwrap_or_else(|code| {
                            state.mistakes.push(format!("a frame, with close code {code}: {text}"));
                            Step::Close(code)
                        })
                    })
                }
                Some(Ok(Message::Close(close))) => {
                    ends_session = close.is_some_and(|it| matches!(it.code, 1000 | 1001));
                    Step::Close(1000)
                }
                Some(Ok(_)) => Step::Send(Vec::new()),
                None | Some(Err(_)) => Step::Drop,
            },
        };
    }
    state.update(|state| {
        if let Some(session) = state.gateway.session_of(connection) {
            session.connection = None;
            session.expired |= ends_session;
        }
    });
}

/// An error is the close code for the client's mistake.
fn receive(state: &mut State, connection: usize, host: &str, text: &str) -> Result<Step, u16> {
    let payload = serde_json::from_str::<Value>(text).ok().filter(|_| text.len() <= FRAME_LIMIT);
    let payload = payload.ok_or(4002_u16)?;
    let data = payload.get("d").ok_or(4002_u16)?;
    let authenticated = state.gateway.session_of(connection).is_some();
    match payload["op"].as_u64() {
        Some(1) if data.is_null() || data.is_u64() => Ok(Step::Send(vec![frame(11, Value::Null)])),
        Some(2 | 6) if authenticated => Err(4005),
        Some(2 | 6) if data["token"] != Discord::SECRET => Ok(Step::Close(4004)),
        Some(2) => identify(state, connection, host, data),
        Some(6) => state.gateway.resume(connection, data),
        Some(3) if authenticated => Ok(Step::Send(Vec::new())),
        Some(3) => Err(4003),
        _ => Err(4001),
    }
}

fn identify(state: &mut State, connection: usize, host: &str, data: &Value) -> Result<Step, u16> {
    let intents = data["intents"].as_u64().filter(|intents| *intents < 1 << 26).ok_or(4013_u16)?;
    if !["os", "browser", "device"].iter().all(|key| data["properties"][key].is_string()) {
        return Err(4002);
    }
    if state.gateway.remaining() == 0 {
        // Discord resets the token.
        return Err(4004);
    }
    state.gateway.identifies += 1;
    if intents & MESSAGE_CONTENT != 0 && state.content_forbidden {
        return Ok(Step::Close(4014));
    }
    let mut session =
        Session { intents, events: Vec::new(), sent: 0, connection: Some(connection), expired: false };
    let ready = json!({
        "v": 10, "user": BOT.object(), "guilds": [{"id": GUILD, "unavailable": true}],
        "session_id": format!("session-{}", state.gateway.sessions.len()),
        "resume_gateway_url": format!("ws://{host}/resume"), "application": {"id": BOT.id, "flags": 0},
    });
    session.push("READY", ready);
    if intents & GUILDS != 0 {
        let mut me = member();
        me["user"] = BOT.object();
        let guild = json!({
            "id": GUILD, "name": "Orchard", "unavailable": false, "channels": [state.channel(CHANNEL)],
            "roles": [], "members": [me], "threads": [], "emojis": [], "stickers": [],
        });
        session.push("GUILD_CREATE", guild);
    }
    state.gateway.sessions.push(session);
    Ok(Step::Send(Vec::new()))
}
