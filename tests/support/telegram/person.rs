//! What people do in the Telegram app.

use std::time::Duration;

use serde_json::{Value, json};

use super::state::State;
use super::{SUPERGROUP, typing};
use crate::support::phone::Card;
use crate::support::wait::Watched;

/// Owns the private chat, and made the group.
pub const OWNER: User = User::new(1001, "Ada");
/// An administrator of the group.
pub const ADMIN: User = User::new(1002, "Grace");
/// An ordinary member of the group.
pub const GUEST: User = User::new(1003, "Linus");

/// The time between the parts of a paste or an album.
const PART_GAP: Duration = Duration::from_millis(300);

#[derive(Clone, Copy)]
pub struct User {
    pub id: i64,
    pub name: &'static str,
}

/// A user in one chat.
pub struct Person<'a> {
    state: &'a Watched<State>,
    user: User,
    chat: i64,
    topic: Option<i64>,
}

/// A button press.
pub struct Tap<'a> {
    state: &'a Watched<State>,
    id: String,
}

/// A message that a person has sent.
pub struct Sent(Value);

impl User {
    const fn new(id: i64, name: &'static str) -> Self {
        Self { id, name }
    }

    pub(super) fn json(self) -> Value {
        json!({"id": self.id, "is_bot": false, "first_name": self.name})
    }
}

impl<'a> Person<'a> {
    pub(super) fn new(state: &'a Watched<State>, user: User, chat: i64) -> Self {
        Self { state, user, chat, topic: None }
    }

    pub fn in_topic(self, topic: i64) -> Self {
        Self { topic: Some(topic), ..self }
    }

    pub fn rename_topic(&self, name: &str) {
        self.send(|_, message| message["forum_topic_edited"] = json!({"name": name}));
    }

    pub fn say(&self, text: &str) -> Sent {
        self.send(|_, message| write(message, text))
    }

    /// Writes with more in the profile than a first name, such as `username` or `last_name`.
    pub fn say_with_profile(&self, text: &str, profile: &[(&str, &str)]) -> Sent {
        self.send(|_, message| {
            write(message, text);
            for (key, value) in profile {
                message["from"][key] = json!(value);
            }
        })
    }

    pub fn forward(&self, author: User, text: &str) -> Sent {
        self.send(|_, message| {
            write(message, text);
            message["forward_origin"] =
                json!({"type": "user", "date": message["date"], "sender_user": author.json()});
        })
    }

    pub fn quote(&self, card: &Card, text: &str) -> Sent {
        self.send(|state, message| {
            write(message, text);
            message["reply_to_message"] = state.message_of(card);
            // Replies form threads in any supergroup, and those are not topics.
            if self.chat == SUPERGROUP {
                message["message_thread_id"] = message["reply_to_message"]["message_id"].clone();
            }
        })
    }

    /// Replies to the words `part`, which the person has selected in the card.
    pub fn quote_part(&self, card: &Card, part: &str, text: &str) -> Sent {
        let position = card.text[..card.text.find(part).unwrap()].encode_utf16().count();
        self.send(|state, message| {
            write(message, text);
            message["reply_to_message"] = state.message_of(card);
            message["quote"] = json!({"text": part, "position": position, "is_manual": true});
        })
    }

    /// Sends a message whose content is these fields of the API's `Message`.
    pub fn send_fields(&self, fields: Value) -> Sent {
        self.send(|_, message| message.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone()))
    }

    pub fn send_sticker(&self, emoji: &str) -> Sent {
        let mut sticker = self.state.update(|state| state.store(b"RIFF"));
        let details = json!({
            "type": "regular", "width": 512, "height": 512, "is_animated": false, "is_video": false, "emoji": emoji,
        });
        sticker.as_object_mut().unwrap().extend(details.as_object().unwrap().clone());
        self.send_fields(json!({"sticker": sticker}))
    }

    /// Sends a text of any length, in as many messages as the app makes of it.
    pub async fn paste(&self, text: &str) {
        self.paste_after(text, |head| self.say(head)).await;
    }

    /// Only the first part quotes the card.
    pub async fn paste_quoting(&self, card: &Card, text: &str) {
        self.paste_after(text, |head| self.quote(card, head)).await;
    }

    async fn paste_after(&self, text: &str, send_head: impl FnOnce(&str) -> Sent) {
        let parts = typing::split(text);
        send_head(parts[0]);
        for part in &parts[1..] {
            tokio::time::sleep(PART_GAP).await;
            self.say(part);
        }
    }

    /// Each photo is a message of its own, and the first carries the caption.
    pub async fn send_album(&self, photos: &[&[u8]], caption: &str) {
        let album = format!("1370000{}", self.state.read(|state| state.files.len()));
        for (index, bytes) in photos.iter().enumerate() {
            if index > 0 {
                tokio::time::sleep(PART_GAP).await;
            }
            self.send(|state, message| {
                add_photo(state, message, bytes, if index == 0 { caption } else { "" });
                message["media_group_id"] = json!(album);
            });
        }
    }

    /// Telegram tells only a bot that has asked for reactions, so this waits for its first poll.
    pub async fn react(&self, card: &Card, emoji: &str) {
        self.state.expect("a poll", |state| state.queue.was_polled().then_some(())).await;
        self.state.update(|state| {
            let message = state.message_of(card);
            let reaction = json!({
                "chat": message["chat"], "message_id": message["message_id"], "date": message["date"],
                "user": self.user.json(),
                "old_reaction": [], "new_reaction": [{"type": "emoji", "emoji": emoji}],
            });
            state.queue.push("message_reaction", reaction);
        });
    }

    pub fn react_to_own(&self, Sent(message): &Sent, emoji: &str) {
        self.state.update(|state| {
            let reaction = json!({
                "chat": message["chat"], "message_id": message["message_id"], "date": message["date"],
                "user": self.user.json(),
                "old_reaction": [], "new_reaction": [{"type": "emoji", "emoji": emoji}],
            });
            state.queue.push("message_reaction", reaction);
        });
    }

    pub fn edit(&self, sent: &Sent, text: &str) {
        self.change(sent, |_, message| write(message, text));
    }

    pub fn replace_photo(&self, sent: &Sent, bytes: &[u8]) {
        self.change(sent, |state, message| add_photo(state, message, bytes, ""));
    }

    /// An edit that changes nothing, which Telegram sends when a message gets a reaction.
    pub fn touch(&self, sent: &Sent) {
        self.change(sent, |_, _| {});
    }

    fn change(&self, Sent(message): &Sent, change: impl FnOnce(&mut State, &mut Value)) {
        self.state.update(|state| {
            let mut message = message.clone();
            change(state, &mut message);
            message["edit_date"] = message["date"].clone();
            state.queue.push("edited_message", message);
        });
    }

    /// Presses a button as it was on `card`, even if an edit has since removed it.
    pub fn tap(&self, card: &Card, label: &str) -> Tap<'a> {
        let data = &card.button(label).action;
        let id = self.state.update(|state| {
            state.taps += 1;
            let id = format!("9000{}", state.taps);
            let query = json!({
                "id": id,
                "from": self.user.json(),
                "message": state.message_of(card),
                "chat_instance": card.chat,
                "data": data,
            });
            state.queue.push("callback_query", query);
            state.toasts.insert(id.clone(), None);
            id
        });
        let state = self.state;
        Tap { state, id }
    }

    pub fn send_photo(&self, bytes: &[u8], caption: &str) -> Sent {
        self.send(|state, message| add_photo(state, message, bytes, caption))
    }

    pub fn send_document(&self, name: &str, bytes: &[u8]) -> Sent {
        self.send(|state, message| {
            let kind = mime_guess::from_path(name).first_or_octet_stream();
            message["document"] = state.store(bytes);
            message["document"]["file_name"] = json!(name);
            message["document"]["mime_type"] = json!(kind.essence_str());
        })
    }

    pub fn send_voice(&self, bytes: &[u8]) -> Sent {
        self.send(|state, message| {
            message["voice"] = state.store(bytes);
            message["voice"]["duration"] = json!(2);
            message["voice"]["mime_type"] = json!("audio/ogg");
        })
    }

    fn send(&self, fill: impl FnOnce(&mut State, &mut Value)) -> Sent {
        self.state.update(|state| {
            let mut message = state.new_message(self.chat, self.user.json());
            fill(state, &mut message);
            state.topics.file(self.chat, message["message_id"].as_i64().unwrap(), self.topic);
            state.topics.mark(&mut message);
            state.queue.push("message", message.clone());
            Sent(message)
        })
    }
}

impl Sent {
    /// The `Message` as the bot gets it.
    pub fn message(&self) -> &Value {
        &self.0
    }
}

impl Tap<'_> {
    /// Makes it too late to acknowledge this press, though it can still be fetched.
    pub fn grow_old(&self) {
        self.state.update(|state| state.toasts.remove(&self.id));
    }

    /// Waits for the bot to stop the button's spinner, and returns the text that it shows.
    pub async fn toast(&self) -> String {
        let find = |state: &State| state.toasts.get(&self.id)?.clone();
        self.state.expect("a tap to be answered", find).await
    }
}

/// Telegram lists a photo's sizes from the smallest up, and `bytes` is the largest.
fn add_photo(state: &mut State, message: &mut Value, bytes: &[u8], caption: &str) {
    let sizes = [(b"thumbnail".as_slice(), 90), (bytes, 1280)].map(|(bytes, side)| {
        let mut size = state.store(bytes);
        size["width"] = json!(side);
        size["height"] = json!(side);
        size
    });
    message["photo"] = json!(sizes);
    if !caption.is_empty() {
        write(message, caption);
    }
}

/// Sets the text, or the caption of a message with a file.
fn write(message: &mut Value, typed: &str) {
    let has_file = ["photo", "document", "voice"].iter().any(|field| message.get(field).is_some());
    let [text_field, entities_field] =
        if has_file { ["caption", "caption_entities"] } else { ["text", "entities"] };
    let (text, mut entities) = typing::format(typed);
    if text.starts_with('/') {
        let length = text.find(' ').unwrap_or(text.len());
        entities.insert(0, json!({"type": "bot_command", "offset": 0, "length": length}));
    }
    message[text_field] = json!(text);
    message[entities_field] = json!(entities);
    if entities.is_empty() {
        message.as_object_mut().unwrap().remove(entities_field);
    }
}
