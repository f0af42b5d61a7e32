//! One connection to the gateway, Discord's WebSocket: its handshake, heartbeat and events.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use reqwest::Method;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::Instant;

use super::api::{Api, TOKEN_FIX};
use super::events::Interaction;
use crate::channels::Result;
use crate::channels::chat::http::open_socket;
use crate::channels::pump::{Outlet, Pump};
use crate::domain::failure::Class;
use crate::platform::websocket::WebSocket;

const DISPATCH: u8 = 0;
const HEARTBEAT: u8 = 1;
const IDENTIFY: u8 = 2;
const RESUME: u8 = 6;
const RECONNECT: u8 = 7;
const INVALID_SESSION: u8 = 9;
const HEARTBEAT_ACK: u8 = 11;
/// The response type that acknowledges a press without showing anything.
const DEFERRED_UPDATE: u8 = 6;

#[derive(Deserialize)]
struct Frame {
    op: u8,
    #[serde(default)]
    d: Value,
    s: Option<i64>,
    t: Option<String>,
}

pub enum Greeting {
    Identify { intents: u64 },
    Resume { session: String, sequence: i64 },
}

pub enum Item {
    Dispatch {
        name: String,
        data: Value,
        sequence: i64,
    },
    /// The session cannot be resumed.
    Invalidated,
}

pub fn connect(api: Arc<Api>, url: String, greeting: Greeting) -> Pump<Item> {
    Pump::start(|outlet| async move {
        let mut socket = match open_socket(
            "Discord",
            &api.http,
            &format!("{}/?v=10&encoding=json", url.trim_end_matches('/')),
        )
        .await
        {
            Ok(socket) => socket,
            Err(failure) => return failure,
        };
        let Err(failure) = converse(&api, &mut socket, greeting, &outlet).await;
        // Drop the socket without a close frame: a normal close would end the session, preventing a resume.
        match socket.close_code {
            Some(4004) => Class::Permanent.because(format!("Discord refused the token. {TOKEN_FIX}")),
            Some(code @ 4010..=4014) => Class::Permanent.because(format!(
                "Discord closed the gateway with {code}. Check the bot's intents at discord.com/developers."
            )),
            Some(4003 | 4007 | 4009) => {
                outlet.send(Ok(Item::Invalidated)).map_or(failure.clone(), |()| failure)
            }
            _ => failure,
        }
    })
}

async fn converse(
    api: &Arc<Api>,
    socket: &mut WebSocket,
    greeting: Greeting,
    outlet: &Outlet<Item>,
) -> Result<Infallible> {
    let hello: Frame = socket.receive(api.http.timeout(0)).await?;
    let interval = Duration::from_millis(hello.d["heartbeat_interval"].as_u64().unwrap_or(41_250));
    let token = api.token.expose();
    let (greeting, mut sequence) = match greeting {
        Greeting::Resume { session, sequence } => (
            json!({ "op": RESUME, "d": { "token": token, "session_id": session, "seq": sequence } }),
            Some(sequence),
        ),
        Greeting::Identify { intents } => {
            let properties = json!({ "os": std::env::consts::OS, "browser": "farhail", "device": "farhail" });
            (
                json!({ "op": IDENTIFY, "d": { "token": token, "intents": intents, "properties": properties } }),
                None,
            )
        }
    };
    socket.send(&greeting).await?;
    let mut beats = tokio::time::interval_at(Instant::now() + interval.mul_f64(rand::random()), interval);
    beats.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
    let mut is_answered = true;
    // Discord answers heartbeats even if it has ignored our greeting, so the first event has a deadline.
    let mut welcome_due = Some(Instant::now() + api.http.timeout(0));
    loop {
        let frame: Frame = tokio::select! {
            biased;
            frame = socket.receive(interval * 2 + api.http.timeout(0)) => frame?,
            _ = beats.tick() => {
                if !std::mem::replace(&mut is_answered, false) || welcome_due.is_some_and(|due| due < Instant::now()) {
                    return Err(Class::Retry.because("Discord has stopped answering."));
                }
                Frame { op: HEARTBEAT, d: Value::Null, s: None, t: None }
            }
        };
        match frame {
            Frame { op: HEARTBEAT, .. } => socket.send(&json!({ "op": HEARTBEAT, "d": sequence })).await?,
            Frame { op: HEARTBEAT_ACK, .. } => is_answered = true,
            Frame { op: op @ (RECONNECT | INVALID_SESSION), d: can_resume, .. } => {
                if op == INVALID_SESSION && can_resume != true {
                    let _ = outlet.send(Ok(Item::Invalidated));
                }
                return Err(Class::Retry.because("Discord has asked for a new connection."));
            }
            Frame { op: DISPATCH, d: data, s: Some(number), t: Some(name) } => {
                (sequence, welcome_due) = (Some(number), None);
                if let Some(press) =
                    Interaction::deserialize(&data).ok().filter(|_| name == "INTERACTION_CREATE")
                {
                    acknowledge(api, &press);
                }
                let _ = outlet.send(Ok(Item::Dispatch { name, data, sequence: number }));
            }
            _ => {}
        }
    }
}

/// Acknowledges a press at once, since Discord allows only three seconds. The press counts even
/// if this fails.
fn acknowledge(api: &Arc<Api>, press: &Interaction) {
    let (api, path) = (api.clone(), format!("interactions/{}/{}/callback", press.id, press.token));
    tokio::spawn(async move {
        api.send(api.request(Method::POST, &path)?.json(&json!({ "type": DEFERRED_UPDATE })), 0)
            .await
            .map(drop)
    });
}
