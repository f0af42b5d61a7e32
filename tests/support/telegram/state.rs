//! All that the fake remembers, and its messages as the API shows them.

use std::collections::HashMap;
use std::fmt;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::queue::Queue;
use super::topics::Topics;
use super::{CHANNEL, GROUP, OWNER, SUPERGROUP};
use crate::support::phone::Card;

#[derive(Default)]
pub struct State {
    pub url: String,
    pub queue: Queue,
    /// The bot's messages in all chats.
    pub cards: Vec<Card>,
    /// For each chat. The bot and the people draw from one sequence.
    pub last_message_ids: HashMap<i64, i64>,
    /// A file's id and its path are both its index here.
    pub files: Vec<Vec<u8>>,
    pub hosting: Hosting,
    pub downloads: usize,
    pub holds_downloads: bool,
    /// For each button press that can be answered, the bot's answer once it has come.
    pub toasts: HashMap<String, Option<String>>,
    pub taps: u64,
    pub topics: Topics,
    pub blocked: bool,
    pub upgraded: bool,
    pub faults: Vec<(String, Fault)>,
    pub calls: Vec<(String, Value)>,
    pub refusals: Vec<String>,
    /// The refusals that were the bot's own fault.
    pub mistakes: Vec<String>,
}

/// Whose Bot API server this is.
#[derive(Default)]
pub enum Hosting {
    #[default]
    Telegram,
    /// One's own, which serves no files.
    Own,
    /// One's own with `--local`, which saves files under this folder and gives their paths.
    Local(PathBuf),
}

#[derive(Clone, Copy, Debug)]
pub enum Fault {
    /// A 429 from the proxy in front of Telegram, which names the wait only in a header.
    ProxyRetryAfter(u32),
    /// A 429 that names a wait in seconds.
    RetryAfter(u32),
    /// This status with a body that is not JSON, as from the proxy in front of Telegram.
    Status(u16),
    /// Refuses the markup, whatever it is.
    BadMarkup,
    /// No effect and no response.
    HangBefore,
    /// The call takes effect, but the response never comes.
    HangAfter,
    /// A poll whose offset is not heeded, so that the last updates come again.
    Repeat,
}

impl State {
    pub fn group(&self) -> i64 {
        if self.upgraded { SUPERGROUP } else { GROUP }
    }

    pub fn upgrade_group(&mut self) {
        self.upgraded = true;
        let mut last = self.new_message(GROUP, OWNER.json());
        last["migrate_to_chat_id"] = json!(SUPERGROUP);
        self.queue.push("message", last);
        let mut first = self.new_message(SUPERGROUP, OWNER.json());
        first["migrate_from_chat_id"] = json!(GROUP);
        self.queue.push("message", first);
    }

    pub fn take_fault(&mut self, method: &str) -> Option<Fault> {
        let index = self.faults.iter().position(|(name, _)| name == method)?;
        Some(self.faults.remove(index).1)
    }

    pub fn next_message_id(&mut self, chat: i64) -> i64 {
        let last = self.last_message_ids.entry(chat).or_default();
        *last += 1;
        *last
    }

    /// A `Message` with no content yet.
    pub fn new_message(&mut self, chat: i64, from: Value) -> Value {
        message(chat, self.next_message_id(chat), from)
    }

    /// Keeps a file, and returns the fields that all of the API's file types share.
    pub fn store(&mut self, bytes: &[u8]) -> Value {
        self.files.push(bytes.to_vec());
        file(self.files.len() - 1, bytes)
    }

    /// The `Message` for a card as it stands now.
    pub fn message_of(&self, card: &Card) -> Value {
        let card = self.cards.iter().rfind(|now| now.is(card)).unwrap();
        let mut message = message(card.chat.parse().unwrap(), card.id.parse().unwrap(), bot());
        match card.attachment {
            Some(_) if card.text.is_empty() => {}
            Some(_) => message["caption"] = json!(card.text),
            None => message["text"] = json!(card.text),
        }
        self.topics.mark(&mut message);
        message
    }
}

pub fn bot() -> Value {
    json!({"id": 7_000_001, "is_bot": true, "first_name": "Farhail", "username": "farhail_test_bot"})
}

pub fn file(index: usize, bytes: &[u8]) -> Value {
    let id = index.to_string();
    json!({"file_id": id, "file_unique_id": format!("u{id}"), "file_size": bytes.len()})
}

pub fn message(chat: i64, id: i64, from: Value) -> Value {
    let chat = match chat {
        GROUP => json!({"id": chat, "type": "group", "title": "Team"}),
        SUPERGROUP => json!({"id": chat, "type": "supergroup", "title": "Team"}),
        CHANNEL => json!({"id": chat, "type": "channel", "title": "News"}),
        _ => json!({"id": chat, "type": "private"}),
    };
    let date = jiff::Timestamp::now().as_second();
    json!({"message_id": id, "date": date, "chat": chat, "from": from})
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "--- calls to Telegram")?;
        for (method, params) in &self.calls {
            writeln!(f, "{method} {:.400}", params.to_string())?;
        }
        writeln!(f, "--- refused\n{}", self.refusals.join("\n"))?;
        writeln!(f, "--- queue\n{:?}\n--- cards", self.queue)?;
        for card in &self.cards {
            let (chat, id, text) = (&card.chat, &card.id, &card.text);
            writeln!(f, "[{chat}/{id}] {text:.400} {:?}", card.labels())?;
        }
        Ok(())
    }
}
