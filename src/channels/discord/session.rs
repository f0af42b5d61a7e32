//! Keeps the gateway session alive across connections and hub restarts.
//!
//! Starting a new session is called identifying, and Discord resets a token that does so 1,000 times in a
//! day. So farhail resumes a session whenever it can, and records each identify before making it.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::api::Api;
use super::events::{self, Arrival, Interaction, Message, Reaction};
use super::gateway::{self, Greeting, Item};
use super::history::fetch_missed;
use crate::channels::gap::Gap;
use crate::channels::pump::Pump;
use crate::channels::{Batch, Event, Result, Resume};
use crate::domain::failure::{Class, Failure};
use crate::domain::time::{Time, hours};
use crate::platform::clock;

const IDENTIFIES_AN_HOUR: usize = 10;
/// This many of the day's identifies are left for other programs that use the token.
const IDENTIFIES_IN_RESERVE: u32 = 100;
const SERVER_MESSAGES: u64 = 1 << 9;
const DIRECT_MESSAGES: u64 = 1 << 12;
const MESSAGE_CONTENT: u64 = 1 << 15;
/// The intents for reactions in servers and in direct messages.
const REACTIONS: u64 = 1 << 10 | 1 << 13;
/// After this many resumes in a row have failed, the session is given up for a new one.
const RESUME_ATTEMPTS: u32 = 3;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Cursor {
    resumable: Option<Resumable>,
    identified_at: Vec<Time>,
    /// The kinds of event that the session asked for. Resuming cannot change them.
    intents: u64,
    bot: String,
    /// When the latest message that the gateway delivered was written.
    heard_until: Option<Time>,
    /// Messages written after this time still have to be fetched.
    missed_after: Option<Time>,
}

#[derive(Serialize, Deserialize)]
struct Resumable {
    session_id: String,
    resume_gateway_url: String,
    #[serde(default)]
    sequence: i64,
    #[serde(default)]
    failed_resumes: u32,
}

#[derive(Default)]
pub enum Session {
    #[default]
    Closed,
    /// The hub is storing the cursor that records this identify. The next call connects.
    AboutToIdentify {
        url: String,
        intents: u64,
    },
    Open {
        pump: Pump<Item>,
        is_replaying: bool,
        gap: Gap,
    },
    /// The hub is storing the cursor that counts this failed resume. The next call returns the failure.
    ResumeFailed(Failure),
}

#[derive(Deserialize)]
struct Gateway {
    url: String,
    session_start_limit: StartLimit,
}

#[derive(Deserialize)]
struct StartLimit {
    remaining: u32,
    reset_after: u64,
}

impl Session {
    pub async fn next(&mut self, api: &Arc<Api>, resume: &Resume<'_>) -> Result<Batch> {
        let mut cursor: Cursor =
            resume.cursor.as_deref().and_then(|cursor| serde_json::from_str(cursor).ok()).unwrap_or_default();
        let mut gap = match self {
            Self::Open { gap, .. } => *gap,
            _ => cursor.missed_after.map(|_| Gap::opening_now()).unwrap_or_default(),
        };
        let (mut pump, mut is_replaying) = match (std::mem::take(self), &cursor.resumable) {
            (Self::Open { pump, is_replaying, .. }, _) => (pump, is_replaying),
            (Self::ResumeFailed(failure), _) => return Err(failure),
            (Self::AboutToIdentify { url, intents }, _) => {
                (gateway::connect(api.clone(), url, Greeting::Identify { intents }), false)
            }
            (Self::Closed, Some(old)) => {
                let greeting = Greeting::Resume { session: old.session_id.clone(), sequence: old.sequence };
                (gateway::connect(api.clone(), old.resume_gateway_url.clone(), greeting), true)
            }
            (Self::Closed, None) => {
                *self = plan_identify(api, &mut cursor).await?;
                return Ok(preliminary(Vec::new(), &cursor));
            }
        };
        let item = tokio::select! {
            biased;
            () = gap.due() => {
                let events = catch_up(api, resume, &mut cursor, &mut gap).await;
                *self = Self::Open { pump, is_replaying, gap };
                return Ok(preliminary(events, &cursor));
            }
            item = pump.next() => item,
        };
        let item = match item {
            // Count a failed resume only if Discord's API is reachable. During an outage the session may
            // still be valid, and it holds the presses made meanwhile.
            Err(failure) if is_replaying && failure.is_transient() && api.application().await.is_ok() => {
                cursor.resumable.iter_mut().for_each(|session| session.failed_resumes += 1);
                cursor.resumable.take_if(|session| session.failed_resumes >= RESUME_ATTEMPTS);
                *self = Self::ResumeFailed(failure);
                return Ok(preliminary(Vec::new(), &cursor));
            }
            item => item?,
        };
        let Item::Dispatch { name, data, sequence } = item else {
            cursor.resumable = None;
            return Ok(preliminary(Vec::new(), &cursor));
        };
        let events = match name.as_str() {
            "READY" => {
                cursor.bot = data["user"]["id"].as_str().unwrap_or_default().into();
                cursor.resumable = Resumable::deserialize(&data).ok();
                cursor.missed_after.get_or_insert(cursor.heard_until.unwrap_or(resume.first_used));
                catch_up(api, resume, &mut cursor, &mut gap).await
            }
            "INTERACTION_CREATE" => {
                Vec::from_iter(Interaction::deserialize(data).ok().and_then(Interaction::into_event))
            }
            "MESSAGE_CREATE" | "MESSAGE_UPDATE" => {
                Vec::from_iter(message(data, name == "MESSAGE_UPDATE", is_replaying, &mut cursor))
            }
            "MESSAGE_REACTION_ADD" => match Reaction::deserialize(data) {
                Ok(reaction) => Vec::from_iter(reaction.into_event(api, &cursor.bot).await),
                Err(_) => Vec::new(),
            },
            // A session started by an older farhail gets no reactions. Its replay is over, so replace it.
            "RESUMED" if cursor.intents & REACTIONS != REACTIONS => {
                cursor.resumable = None;
                return Ok(preliminary(Vec::new(), &cursor));
            }
            "RESUMED" => {
                is_replaying = false;
                cursor.resumable.iter_mut().for_each(|session| session.failed_resumes = 0);
                Vec::new()
            }
            _ => Vec::new(),
        };
        cursor.resumable.iter_mut().for_each(|session| session.sequence = sequence);
        *self = Self::Open { pump, is_replaying, gap };
        Ok(batch(events, &cursor))
    }
}

fn batch(events: Vec<Event>, cursor: &Cursor) -> Batch {
    Batch { events, cursor: serde_json::to_string(cursor).ok(), ..Batch::default() }
}

/// A batch that does not mean that farhail is listening.
fn preliminary(events: Vec<Event>, cursor: &Cursor) -> Batch {
    Batch { is_preliminary: true, ..batch(events, cursor) }
}

async fn plan_identify(api: &Api, cursor: &mut Cursor) -> Result<Session> {
    let now = clock::now();
    let wait = |span| {
        Err(Class::RetryAfter(span).because("farhail is holding back from connecting to Discord, which resets a token that connects too often."))
    };
    cursor.identified_at.retain(|&at| now.since(at).max(at.since(now)) < hours(1));
    if let Some(&oldest) =
        cursor.identified_at.first().filter(|_| cursor.identified_at.len() >= IDENTIFIES_AN_HOUR)
    {
        return wait((oldest + hours(1)).since(now));
    }
    let (Gateway { url, session_start_limit: limit }, application) =
        tokio::try_join!(api.get("gateway/bot"), api.application())?;
    if limit.remaining < IDENTIFIES_IN_RESERVE {
        return wait(Duration::from_millis(limit.reset_after));
    }
    cursor.identified_at.push(now);
    // Discord closes the connection if the bot asks for an intent that is turned off.
    let content = if application.reads_all_text() { MESSAGE_CONTENT } else { 0 };
    cursor.intents = SERVER_MESSAGES | DIRECT_MESSAGES | REACTIONS | content;
    Ok(Session::AboutToIdentify { url, intents: cursor.intents })
}

fn message(data: Value, is_edit: bool, is_replayed: bool, cursor: &mut Cursor) -> Option<Event> {
    let message = Message::deserialize(data).ok()?;
    let written = events::time(&message.id);
    cursor.heard_until = cursor.heard_until.max(Some(written));
    let age = if is_replayed && !is_edit { clock::now().since(written) } else { Duration::ZERO };
    message.into_event(Arrival { bot: &cursor.bot, age, is_edit, is_in_server: false })
}

/// Fetches missed messages, since a new session replays nothing. Missed presses cannot be fetched.
async fn catch_up(api: &Api, resume: &Resume<'_>, cursor: &mut Cursor, gap: &mut Gap) -> Vec<Event> {
    let events = gap.close_with(fetch_missed(api, (resume.spots)(), &cursor.bot, cursor.missed_after).await);
    cursor.missed_after.take_if(|_| !gap.is_open());
    events
}
