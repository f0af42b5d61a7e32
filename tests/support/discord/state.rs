//! All that the fake remembers, and the objects in which Discord describes it.

use std::collections::HashMap;
use std::fmt;
use std::time::Instant;

use serde_json::{Value, json};

use super::gateway::Gateway;
use super::person::{BOT, PEOPLE, User};
use super::server::Fault;
use super::{CHANNEL, GUILD};
use crate::support::phone::Card;

/// A snowflake counts milliseconds from the start of 2015, above 22 other bits.
const EPOCH_MS: i64 = 1_420_070_400_000;

#[derive(Default)]
pub struct State {
    pub url: String,
    pub gateway: Gateway,
    pub content_forbidden: bool,
    pub interactions_endpoint: Option<String>,
    /// Everybody's, oldest first.
    pub messages: Vec<Value>,
    /// The bot's, as they are shown.
    pub cards: Vec<Card>,
    /// Names by id.
    pub threads: HashMap<String, String>,
    /// Pairs of thread and user.
    pub thread_members: Vec<(String, String)>,
    pub files: HashMap<String, Vec<u8>>,
    /// By token.
    pub presses: HashMap<String, Interaction>,
    pub last_event: Option<(&'static str, Value)>,
    pub pings: Vec<String>,
    pub calls: Vec<String>,
    pub faults: Vec<(String, Fault)>,
    pub held: Option<&'static str>,
    pub limited_until: HashMap<String, Instant>,
    pub mistakes: Vec<String>,
    last_id: i64,
}

pub struct Interaction {
    pub id: String,
    pub chat: String,
    pub at: Instant,
    pub acknowledged: bool,
    /// What only the presser was shown.
    pub notes: Vec<String>,
}

impl State {
    pub fn new_id(&mut self) -> String {
        let now = (jiff::Timestamp::now().as_millisecond() - EPOCH_MS) << 22;
        self.last_id = now.max(self.last_id + 1);
        self.last_id.to_string()
    }

    pub fn channel(&self, id: &str) -> Option<Value> {
        let last = self.messages.iter().rfind(|it| it["channel_id"] == id).map(|it| &it["id"]);
        let mut channel = if let Some(user) = PEOPLE.iter().find(|user| user.dm == id) {
            json!({"type": 1, "recipients": [user.object()]})
        } else if id == CHANNEL {
            json!({"type": 0, "guild_id": GUILD, "name": "builds", "position": 0, "permission_overwrites": []})
        } else {
            json!({
                "type": 11, "guild_id": GUILD, "parent_id": CHANNEL, "owner_id": BOT.id,
                "name": self.threads.get(id)?,
                "thread_metadata": {
                    "archived": false, "locked": false, "auto_archive_duration": 1440,
                    "archive_timestamp": jiff::Timestamp::now(),
                },
            })
        };
        channel["id"] = json!(id);
        channel["last_message_id"] = json!(last);
        Some(channel)
    }

    pub fn delete_thread(&mut self, id: &str) {
        self.threads.remove(id).expect("a thread");
        self.messages.retain(|message| message["channel_id"] != id);
        let thread = json!({"id": id, "guild_id": GUILD, "parent_id": CHANNEL, "type": 11});
        self.gateway.dispatch("THREAD_DELETE", &thread);
    }

    pub fn message(&self, chat: &str, id: &str) -> Option<&Value> {
        self.messages.iter().find(|it| it["channel_id"] == chat && it["id"] == id)
    }

    /// A message that has not been posted yet.
    pub fn draft(&mut self, author: User, chat: &str, content: &str) -> Value {
        json!({
            "id": self.new_id(), "channel_id": chat, "author": author.object(), "content": content.trim(),
            "timestamp": jiff::Timestamp::now(), "edited_timestamp": null, "type": 0, "flags": 0,
            "tts": false, "pinned": false, "mention_everyone": false, "mentions": [], "mention_roles": [],
            "attachments": [], "embeds": [], "components": [],
        })
    }

    pub fn attach(&mut self, message: &mut Value, name: &str, bytes: &[u8]) {
        let id = self.new_id();
        let url = format!("{}/attachments/{id}?ex=1&is=2&hm=3", self.url);
        let kind = mime_guess::from_path(name).first_or_octet_stream();
        message["attachments"].as_array_mut().unwrap().push(json!({
            "id": id, "filename": name, "size": bytes.len(), "url": url, "proxy_url": url,
            "content_type": kind.as_ref(),
        }));
        self.files.insert(id, bytes.to_vec());
    }

    /// Stores a new or edited message and tells the gateway, which echoes the bot's own too.
    pub fn publish(&mut self, message: &Value) {
        let name = if let Some(old) = self.messages.iter_mut().find(|it| it["id"] == message["id"]) {
            *old = message.clone();
            "MESSAGE_UPDATE"
        } else {
            self.messages.push(message.clone());
            "MESSAGE_CREATE"
        };
        let mut event = message.clone();
        if !is_direct(message) {
            event["guild_id"] = json!(GUILD);
            event["member"] = member();
        }
        self.gateway.dispatch(name, &event);
        if message["author"]["id"] != BOT.id {
            self.last_event = Some((name, event));
        }
    }
}

pub fn is_direct(message: &Value) -> bool {
    PEOPLE.iter().any(|user| message["channel_id"] == user.dm)
}

pub fn member() -> Value {
    json!({"roles": [], "joined_at": "2024-01-01T00:00:00Z", "deaf": false, "mute": false, "flags": 0})
}

/// A message as a bot without the message content intent gets it.
pub fn without_content(mut message: Value) -> Value {
    let mentioned = list(&message["mentions"]).iter().any(|user| user["id"] == BOT.id);
    if !is_direct(&message) && !mentioned && message["author"]["id"] != BOT.id {
        message["content"] = json!("");
        message["attachments"] = json!([]);
        for field in ["poll", "message_snapshots"] {
            message.as_object_mut().unwrap().remove(field);
        }
    }
    message
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Gateway { identifies, resumes, .. } = self.gateway;
        writeln!(f, "--- Discord: {identifies} identifies, {resumes} resumes")?;
        for card in &self.cards {
            writeln!(f, "{} in {}: {:.300?} {:?}", card.id, card.chat, card.text, card.labels())?;
        }
        write!(f, "calls: {:?}\nrefused: {:#?}", self.calls, self.mistakes)
    }
}
