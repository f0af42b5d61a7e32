//! A workspace with one app, installed from the manifest that farhail ships: the app has that
//! manifest's scopes and gets only the events that it subscribes to.
//!
//! Where Slack may lose something, this does: what happens while no socket is open is never sent.

mod blocks;
mod methods;
mod person;
mod server;
mod sockets;
mod typing;

use std::collections::HashMap;
use std::net::{Ipv4Addr, SocketAddr};
use std::time::{SystemTime, UNIX_EPOCH};

use serde_json::{Value, json};
use tokio::net::TcpListener;

use super::Watched;
pub use blocks::{items, unescape};
pub use person::Person;
use sockets::Sockets;

pub const BOT_TOKEN: &str = "xoxb-1001-2002-OnlyForTestsOnlyForTests";
pub const APP_TOKEN: &str = "xapp-1-A0FARHAIL-3003-onlyfortestsonlyfortests";
const TEAM: &str = "T0ORCHARD";
const APP: &str = "A0FARHAIL";
const BOT_ID: &str = "B0FARHAIL";

pub const BOT: User = User { id: "U0FARHAIL", name: "farhail", dm: "" };
pub const OWNER: User = User { id: "U00000ADA", name: "Ada", dm: "D00000ADA" };
pub const TEAMMATE: User = User { id: "U000GRACE", name: "Grace", dm: "D000GRACE" };
pub const GUEST: User = User { id: "U000LINUS", name: "Linus", dm: "D000LINUS" };
const PEOPLE: [User; 3] = [OWNER, TEAMMATE, GUEST];

pub const CHANNEL: &str = "C00DEPLOY";
pub const PRIVATE_CHANNEL: &str = "C00SECRET";
/// A public channel that nobody has invited the app to.
pub const UNJOINED: &str = "C00RANDOM";

#[derive(Clone, Copy)]
pub struct User {
    pub id: &'static str,
    pub name: &'static str,
    /// The conversation between this user and the app.
    pub dm: &'static str,
}

#[derive(Clone, Copy)]
pub enum Fault {
    /// A 429, with this many seconds to wait.
    RetryAfter(u32),
    Status(u16),
    /// A 200 that is not `ok`.
    Error(&'static str),
    Hang,
}

pub type Params = HashMap<String, String>;

#[derive(Default)]
pub struct State {
    url: String,
    pub scopes: Vec<String>,
    subscriptions: Vec<String>,
    /// Everybody's, oldest first.
    pub messages: Vec<Value>,
    /// The name of each message as it is posted, changed or deleted.
    pub touched: Vec<Value>,
    /// The parameters of each message that only one user sees.
    pub ephemeral: Vec<Params>,
    /// The users whom new messages have mentioned in their blocks, in order.
    pub mentioned: Vec<String>,
    /// The messages whose text would have notified somebody else.
    pub pings: Vec<String>,
    /// The host outside Slack that holds files, to which downloads are redirected.
    pub file_host: Option<String>,
    files: HashMap<String, File>,
    pub downloads: usize,
    pub holds_downloads: bool,
    pub sockets: Sockets,
    pub calls: Vec<(String, Params)>,
    pub faults: Vec<(String, Fault)>,
    /// Requests refused through the app's own fault.
    pub mistakes: Vec<String>,
    last_micros: u128,
}

struct File {
    name: String,
    length: usize,
    bytes: Option<Vec<u8>>,
    shared: bool,
}

pub async fn start() -> (SocketAddr, Watched<State>) {
    let manifest = concat!(env!("CARGO_MANIFEST_DIR"), "/src/channels/slack/manifest.json");
    let manifest: Value = serde_json::from_slice(&std::fs::read(manifest).unwrap()).unwrap();
    let list = |path| serde_json::from_value(manifest.pointer(path).unwrap().clone()).unwrap();
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.unwrap();
    let address = listener.local_addr().unwrap();
    let state = Watched::<State>::default();
    state.update(|state| {
        state.url = format!("http://{address}");
        state.scopes = list("/oauth_config/scopes/bot");
        state.subscriptions = list("/settings/event_subscriptions/bot_events");
    });
    tokio::spawn(axum::serve(listener, server::router(state.clone())).into_future());
    (address, state)
}

/// Makes each download take two redirects: one within Slack, and one to another host.
pub async fn redirect_downloads(state: &Watched<State>) {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.unwrap();
    state.update(|state| state.file_host = Some(format!("http://{}", listener.local_addr().unwrap())));
    tokio::spawn(axum::serve(listener, server::file_host(state.clone())).into_future());
}

/// A conversation's `channel_type`, and the word that its scopes and events are named with.
fn kind(channel: &str) -> Option<(&'static str, &'static str)> {
    match channel {
        CHANNEL | UNJOINED => Some(("channel", "channels")),
        PRIVATE_CHANNEL => Some(("group", "groups")),
        _ => PEOPLE.iter().any(|user| user.dm == channel).then_some(("im", "im")),
    }
}

impl State {
    /// The time, which is also how messages are named, so it never repeats.
    fn next_ts(&mut self) -> String {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_micros();
        self.last_micros = now.max(self.last_micros + 1);
        format!("{}.{:06}", self.last_micros / 1_000_000, self.last_micros % 1_000_000)
    }

    fn find(&self, channel: &str, ts: &str) -> Option<usize> {
        self.messages.iter().rposition(|it| it["ts"] == ts && it["channel"] == channel)
    }

    /// Adds a message, and tells the app, even of its own. Slack does not refuse a reply to a
    /// message that is gone: it puts it in the conversation, with no `thread_ts`.
    fn post(&mut self, channel: &str, thread: Option<&str>, mut message: Value) -> Value {
        message["type"] = json!("message");
        message["channel"] = json!(channel);
        message["ts"] = json!(self.next_ts());
        if let Some(parent) = thread.and_then(|ts| self.find(channel, ts)) {
            let root = self.messages[parent]["thread_ts"].as_str().and_then(|ts| self.find(channel, ts));
            let root = &mut self.messages[root.unwrap_or(parent)];
            root["thread_ts"] = root["ts"].clone();
            root["reply_count"] = json!(root["reply_count"].as_u64().unwrap_or(0) + 1);
            root["latest_reply"] = message["ts"].clone();
            message["thread_ts"] = root["ts"].clone();
            message["parent_user_id"] = root["user"].clone();
        }
        self.messages.push(message.clone());
        self.touched.push(message["ts"].clone());
        self.announce(message.clone());
        message
    }

    fn change(&mut self, index: usize, edit: impl FnOnce(&mut Value)) {
        let (previous, ts) = (self.messages[index].clone(), self.next_ts());
        edit(&mut self.messages[index]);
        self.touched.push(previous["ts"].clone());
        if self.messages[index]["text"] != previous["text"] {
            self.messages[index]["edited"] = json!({"user": previous["user"], "ts": ts});
        }
        self.announce(json!({
            "type": "message", "subtype": "message_changed", "hidden": true, "ts": ts,
            "channel": previous["channel"], "message": self.messages[index], "previous_message": previous,
        }));
    }

    /// Deletes a message and all replies to it.
    pub fn delete_thread(&mut self, channel: &str, root: &str) {
        let previous = self.messages[self.find(channel, root).unwrap()].clone();
        let deleted = self.messages.extract_if(.., |it| it["ts"] == root || it["thread_ts"] == root);
        self.touched.extend(deleted.map(|it| it["ts"].clone()));
        let ts = self.next_ts();
        self.announce(json!({
            "type": "message", "subtype": "message_deleted", "hidden": true, "ts": ts,
            "channel": channel, "deleted_ts": root, "previous_message": previous,
        }));
    }

    fn announce(&mut self, mut event: Value) {
        let (channel_type, family) = kind(event["channel"].as_str().unwrap()).unwrap();
        if !self.subscriptions.contains(&format!("message.{family}")) {
            return;
        }
        event["channel_type"] = json!(channel_type);
        event["event_ts"] = event["ts"].clone();
        self.deliver(&event);
    }

    fn deliver(&mut self, event: &Value) {
        let payload = json!({
            "type": "event_callback", "team_id": TEAM, "api_app_id": APP, "event": event,
            "event_id": format!("Ev{}", self.last_micros), "event_time": self.last_micros / 1_000_000,
        });
        self.sockets.deliver("events_api", payload, 0);
    }

    fn add_file(&mut self, file: File) -> String {
        let id = format!("F{:08}", self.files.len());
        self.files.insert(id.clone(), file);
        id
    }

    fn describe_file(&self, id: &str) -> Value {
        let File { name, length, .. } = &self.files[id];
        let url = format!("{}/files-pri/{id}", self.url);
        json!({
            "id": id, "name": name, "title": name, "size": length, "mode": "hosted",
            "mimetype": mime_guess::from_path(name).first_or_octet_stream().as_ref(),
            "url_private": url, "url_private_download": url,
            "permalink": format!("{}/signed-in/{id}", self.url),
        })
    }
}
