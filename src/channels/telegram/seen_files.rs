//! Remembers which files the latest messages held.
//!
//! Telegram sends an edit as the whole message, and also sends edits that change nothing. Only a
//! comparison shows whether the person has replaced a photo.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use crate::domain::ids::Digest;

const MOST_MESSAGES: usize = 200;

/// It is stored in the account's cursor, which this channel does not otherwise need.
#[derive(Default, Serialize, Deserialize)]
pub struct SeenFiles {
    /// Oldest first.
    messages: VecDeque<Entry>,
    #[serde(skip)]
    has_changed: bool,
}

#[derive(PartialEq, Serialize, Deserialize)]
struct Entry {
    chat: i64,
    message: i64,
    files: Digest,
}

impl SeenFiles {
    pub fn load(cursor: Option<&str>) -> Self {
        cursor.and_then(|cursor| serde_json::from_str(cursor).ok()).unwrap_or_default()
    }

    /// Records a message's files, and returns whether they differ from those that it had.
    pub fn record(&mut self, chat: i64, message: i64, file_ids: &[&str]) -> bool {
        let entry = Entry { chat, message, files: Digest::of(&file_ids) };
        if self.messages.contains(&entry) {
            return false;
        }
        self.messages.retain(|old| (old.chat, old.message) != (chat, message));
        self.messages.push_back(entry);
        self.messages.drain(..self.messages.len().saturating_sub(MOST_MESSAGES));
        self.has_changed = true;
        true
    }

    /// `None` if there is nothing new to store.
    pub fn cursor(&self) -> Option<String> {
        self.has_changed.then(|| serde_json::to_string(self).ok())?
    }
}
