//! The REST routes.

use std::collections::HashMap;
use std::time::Duration;

use axum::body::Bytes;
use serde_json::{Value, json};

use super::gateway::DAILY_IDENTIFIES;
use super::person::{BOT, OWNER, PEOPLE};
use super::state::{State, text, without_content};
use super::{CHANNEL, Discord, markdown, messages};
use crate::support::phone::Phone;

const ACK_WITHIN: Duration = Duration::from_secs(3);
const EPHEMERAL: u64 = 1 << 6;
/// The flag of a bot in fewer than 100 servers that has the intent switched on.
const MESSAGE_CONTENT_LIMITED: u64 = 1 << 19;

pub struct Request {
    pub method: String,
    pub path: String,
    pub query: HashMap<String, String>,
    pub host: String,
    pub authorization: String,
    pub user_agent: String,
    pub body: Value,
    pub files: Vec<(String, Bytes)>,
}

pub struct Refusal {
    pub status: u16,
    pub code: u32,
    pub message: String,
    /// Whether the bot could have known better.
    pub is_mistake: bool,
}

impl Request {
    /// The method and the path, without ids and tokens.
    pub fn route(&self) -> String {
        let words: Vec<_> = self.path.split('/').filter(|it| !it.contains(char::is_numeric)).collect();
        format!("{} {}", self.method, words.join("/"))
    }
}

impl Refusal {
    pub fn new(status: u16, code: u32, message: &str) -> Self {
        Self { status, code, message: message.into(), is_mistake: false }
    }

    pub fn mistake(status: u16, code: u32, message: &str) -> Self {
        Self { is_mistake: true, ..Self::new(status, code, message) }
    }

    pub fn invalid(what: &str) -> Self {
        Self::mistake(400, 50035, &format!("Invalid Form Body: {what}"))
    }

    pub fn too_large() -> Self {
        Self::mistake(413, 40005, "Request entity too large")
    }
}

/// Null stands for 204.
pub fn answer(state: &mut State, request: &Request) -> Result<Value, Refusal> {
    if !request.user_agent.starts_with("DiscordBot (") {
        return Err(Refusal::mistake(403, 40333, "internal network error"));
    }
    let path: Vec<_> = request.path.split('/').collect();
    // An interaction's token is its own credential.
    let needs_token = !matches!(path[0], "interactions" | "webhooks");
    if needs_token && request.authorization != format!("Bot {}", Discord::SECRET) {
        return Err(Refusal::new(401, 0, "401: Unauthorized"));
    }
    if let ["channels", id, ..] = path[..] {
        snowflake(id)?;
        state.channel(id).ok_or(Refusal::new(404, 10003, "Unknown Channel"))?;
    }
    let body = &request.body;
    match (request.method.as_str(), &path[..]) {
        ("GET", ["gateway", "bot"]) => Ok(json!({
            "url": format!("ws://{}", request.host), "shards": 1,
            "session_start_limit": {
                "total": DAILY_IDENTIFIES, "remaining": state.gateway.remaining(),
                "reset_after": 14_400_000, "max_concurrency": 1,
            },
        })),
        ("GET", ["users", "@me"]) => Ok(BOT.object()),
        ("GET", ["users", id]) => {
            let user = PEOPLE.iter().find(|user| user.id == *id);
            Ok(user.ok_or(Refusal::new(404, 10013, "Unknown User"))?.object())
        }
        ("GET", ["applications", "@me"] | ["oauth2", "applications", "@me"]) => Ok(json!({
            "id": BOT.id, "name": BOT.name, "icon": null, "description": "", "bot": BOT.object(),
            "owner": OWNER.object(), "bot_public": false, "bot_require_code_grant": false,
            "interactions_endpoint_url": state.interactions_endpoint,
            "flags": if state.content_forbidden { 0 } else { MESSAGE_CONTENT_LIMITED },
        })),
        ("POST", ["users", "@me", "channels"]) => {
            messages::only(body, &["recipient_id"])?;
            let user = PEOPLE.iter().find(|user| body["recipient_id"] == user.id);
            user.and_then(|user| state.channel(user.dm)).ok_or(Refusal::new(
                400,
                50033,
                "Invalid Recipient(s)",
            ))
        }
        ("GET", ["channels", id]) => Ok(json!(state.channel(id))),
        ("GET", ["channels", id, "messages"]) => history(state, id, &request.query),
        ("POST", ["channels", id, "messages"]) => messages::create(state, id, request),
        ("PATCH", ["channels", id, "messages", message]) => messages::edit(state, id, message, body),
        ("POST", ["channels", id, "threads"]) => start_thread(state, id, body),
        ("PUT", ["channels", id, "thread-members", user]) if state.threads.contains_key(*id) => {
            PEOPLE.iter().find(|it| it.id == *user).ok_or(Refusal::new(404, 10007, "Unknown Member"))?;
            state.thread_members.push((id.to_string(), user.to_string()));
            Ok(Value::Null)
        }
        ("POST", ["interactions", id, token, "callback"]) => acknowledge(state, id, token, body),
        ("POST", ["webhooks", application, token]) if *application == BOT.id => follow_up(state, token, body),
        _ => Err(Refusal::mistake(404, 0, "404: Not Found")),
    }
}

fn snowflake(id: &str) -> Result<u64, Refusal> {
    id.parse().map_err(|_| Refusal::invalid(&format!("{id:?} is not a snowflake")))
}

/// Newest first, also with `after`, which picks the oldest page that follows it.
fn history(state: &State, chat: &str, query: &HashMap<String, String>) -> Result<Value, Refusal> {
    let limit = query.get("limit").map_or(Some(50), |it| it.parse().ok());
    let limit = limit.filter(|it| (1..=100).contains(it)).ok_or(Refusal::invalid("limit"))?;
    let all = state.messages.iter().filter(|it| it["channel_id"] == chat).cloned();
    let mut page: Vec<_> = match query.get("after").map(|id| snowflake(id)).transpose()? {
        Some(after) => {
            all.filter(|it| text(&it["id"]).parse().is_ok_and(|id: u64| id > after)).take(limit).collect()
        }
        None => all.rev().take(limit).collect(),
    };
    page.sort_by(|a, b| text(&b["id"]).cmp(text(&a["id"])));
    Ok(page.into_iter().map(|it| if state.content_forbidden { without_content(it) } else { it }).collect())
}

fn start_thread(state: &mut State, chat: &str, body: &Value) -> Result<Value, Refusal> {
    messages::only(body, &["name", "type", "auto_archive_duration"])?;
    messages::sized(&body["name"], 100, "name")?;
    let duration = body.get("auto_archive_duration").map_or(Some(1440), Value::as_u64);
    // The default type is a private thread, which nobody would see.
    if body["type"] != 11 || !matches!(duration, Some(60 | 1440 | 4320 | 10080)) {
        return Err(Refusal::invalid("type or auto_archive_duration"));
    }
    if chat != CHANNEL {
        return Err(Refusal::new(400, 50024, "Cannot execute action on this channel type"));
    }
    // The channel gets a system message by the bot, with the thread's id and name.
    let mut notice = state.draft(BOT, chat, text(&body["name"]));
    notice["type"] = json!(18);
    let id = text(&notice["id"]).to_owned();
    state.threads.insert(id.clone(), text(&body["name"]).into());
    let thread = json!(state.channel(&id));
    state.gateway.dispatch("THREAD_CREATE", &thread);
    state.publish(&notice);
    Ok(thread)
}

fn acknowledge(state: &mut State, id: &str, token: &str, body: &Value) -> Result<Value, Refusal> {
    messages::only(body, &["type"])?;
    if body["type"] != 6 {
        return Err(Refusal::invalid("the fake knows only the silent acknowledgement"));
    }
    let press = state.presses.get_mut(token).filter(|it| it.id == id && it.at.elapsed() <= ACK_WITHIN);
    let press = press.ok_or(Refusal::new(404, 10062, "Unknown interaction"))?;
    if std::mem::replace(&mut press.acknowledged, true) {
        return Err(Refusal::new(400, 40060, "Interaction has already been acknowledged."));
    }
    Ok(Value::Null)
}

fn follow_up(state: &mut State, token: &str, body: &Value) -> Result<Value, Refusal> {
    messages::only(body, &["content", "flags", "allowed_mentions", "tts", "enforce_nonce"])?;
    messages::sized(&body["content"], messages::CONTENT_LIMIT, "content")?;
    let flags = body["flags"].as_u64().filter(|flags| flags & EPHEMERAL != 0);
    let flags = flags.ok_or(Refusal::invalid("the fake knows only private follow-ups"))?;
    let press = state.presses.get_mut(token).filter(|it| it.acknowledged);
    let press = press.ok_or(Refusal::new(404, 10015, "Unknown Webhook"))?;
    press.notes.push(markdown::show(text(&body["content"])).text);
    let chat = press.chat.clone();
    let mut note = state.draft(BOT, &chat, text(&body["content"]));
    note["flags"] = json!(flags);
    Ok(note)
}
