//! Turns Telegram's updates into inbound events.

use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::chats::{Chat, User};
use super::detail::{self, Detail, Kind, Photo};
use super::seen_files::SeenFiles;
use super::{content, media};
use crate::channels::chat::content::Content;
use crate::channels::{Event, Inbound, TapId};
use crate::domain::button::Press;
use crate::domain::ids::{ChatId, Code, EventId, Position, PostId, ThreadId};
use crate::domain::inbound::{Act, Command, Context, Part};
use crate::domain::time::Time;

pub const KINDS: &[&str] = &[
    "message",
    "edited_message",
    "channel_post",
    "edited_channel_post",
    "callback_query",
    "message_reaction",
];

/// The context that is needed to turn an update into an event.
pub struct Reader<'a> {
    pub bot_id: i64,
    /// Set whenever [`Update::names_a_bot`] is true of an update in the batch.
    pub bot_username: Option<&'a str>,
    /// By Telegram's clock.
    pub now: Time,
    pub seen_files: SeenFiles,
}

#[derive(Deserialize)]
pub struct Update {
    pub update_id: i64,
    #[serde(default, alias = "channel_post", deserialize_with = "lenient")]
    message: Option<Message>,
    #[serde(default, alias = "edited_channel_post", deserialize_with = "lenient")]
    edited_message: Option<Message>,
    #[serde(default, deserialize_with = "lenient")]
    callback_query: Option<Callback>,
    #[serde(default, deserialize_with = "lenient")]
    message_reaction: Option<Reaction>,
}

/// Parses a malformed field as `None`, so that one bad update does not block the queue behind it.
fn lenient<'de, D: Deserializer<'de>, T: DeserializeOwned>(deserializer: D) -> Result<Option<T>, D::Error> {
    let parsed = T::deserialize(Value::deserialize(deserializer)?);
    Ok(parsed.inspect_err(|_| tracing::warn!("skipped a Telegram update of an unknown shape")).ok())
}

#[derive(Deserialize)]
struct Callback {
    id: String,
    from: User,
    message: Message,
    #[serde(default)]
    data: String,
}

#[derive(Deserialize)]
struct Reaction {
    chat: Chat,
    message_id: i64,
    date: i64,
    user: Option<User>,
    actor_chat: Option<Chat>,
    old_reaction: Vec<Value>,
    new_reaction: Vec<Value>,
}

/// A message's author and place. `body` is parsed later, field by field, so that the person can be told what
/// could not be read.
#[derive(Deserialize)]
struct Message {
    message_id: i64,
    chat: Chat,
    #[serde(default)]
    date: i64,
    edit_date: Option<i64>,
    from: Option<User>,
    sender_chat: Option<Chat>,
    #[serde(default)]
    reply_to_message: Value,
    external_reply: Option<IgnoredAny>,
    forward_origin: Option<IgnoredAny>,
    #[serde(default)]
    is_topic_message: bool,
    message_thread_id: Option<i64>,
    migrate_to_chat_id: Option<i64>,
    #[serde(flatten)]
    body: Value,
}

impl Update {
    /// Whether it is a command of the form `/word@bot`.
    pub fn names_a_bot(&self) -> bool {
        self.message.as_ref().and_then(Message::command).is_some_and(|(_, bot)| bot.is_some())
    }

    pub fn into_event(self, reader: &mut Reader<'_>) -> Option<Event> {
        let Self { update_id, message, edited_message, callback_query, message_reaction } = self;
        if let Some(Message { chat, migrate_to_chat_id: Some(new), .. }) = &message {
            return Some(Event::Moved { from: chat.id(), to: ChatId(new.to_string()) });
        }
        let inbound = match (callback_query, message_reaction) {
            (Some(callback), _) => callback.into_inbound(update_id),
            (_, Some(reaction)) => reaction.into_inbound(update_id, reader.now)?,
            (None, None) => {
                let is_edit = edited_message.is_some();
                message.or(edited_message)?.into_inbound(update_id, is_edit, reader)?
            }
        };
        Some(Event::Inbound(Box::new(inbound)))
    }
}

impl Callback {
    fn into_inbound(self, update_id: i64) -> Inbound {
        let Self { id, from, message, data } = self;
        Inbound {
            id: EventId(format!("{update_id}:{id}")),
            thread: message.thread(),
            post: Some(message.id()),
            tap: Some(TapId(id)),
            ..message.chat.inbound(Some(&from), None, Act::Tap(Press::parse_or_foreign(&data)))
        }
    }
}

impl Reaction {
    /// `None` if a reaction was only taken back.
    fn into_inbound(self, update_id: i64, now: Time) -> Option<Inbound> {
        let added = self.new_reaction.iter().filter(|it| !self.old_reaction.contains(it));
        let text: String = added.map(|it| it["emoji"].as_str().unwrap_or("(a custom emoji)")).collect();
        let post = PostId(self.message_id.to_string());
        (!text.is_empty()).then(|| Inbound {
            id: EventId(format!("{update_id}:{post}")),
            post: Some(post.clone()),
            age: now.since(Time::from_seconds(self.date)),
            text,
            ..self.chat.inbound(self.user.as_ref(), self.actor_chat.as_ref(), Act::React(post))
        })
    }
}

impl Message {
    fn into_inbound(self, update_id: i64, is_edit: bool, reader: &mut Reader<'_>) -> Option<Inbound> {
        // Skip edits of a location: a live one is edited whenever the person moves.
        if content::is_service_message(&self.body) || is_edit && !self.body["location"].is_null() {
            return None;
        }
        let mut content = content::read(&self.body);
        let has_new_files = !content.files.is_empty()
            && reader.seen_files.record(self.chat.id, self.message_id, &media::unique_ids(&self.body));
        let act = match is_edit {
            true if content.is_empty() => return None,
            true => Act::Edit,
            false => self.act(&content, reader)?,
        };
        if is_edit && !has_new_files {
            content.files.clear();
        }
        Some(content.fill(Inbound {
            id: EventId(format!("{update_id}:{}", self.message_id)),
            thread: self.thread(),
            post: Some(self.id()),
            age: reader.now.since(Time::from_seconds(self.edit_date.unwrap_or(self.date))),
            detail: serde_json::to_value(self.detail(update_id, is_edit)).ok(),
            ..self.chat.inbound(self.from.as_ref(), self.sender_chat.as_ref(), act)
        }))
    }

    fn id(&self) -> PostId {
        PostId(self.message_id.to_string())
    }

    /// The forum topic, if any. Outside a forum, `message_thread_id` only identifies a chain of replies.
    fn thread(&self) -> Option<ThreadId> {
        self.message_thread_id.filter(|_| self.is_topic_message).map(|id| ThreadId(id.to_string()))
    }

    /// Parses a leading `/word` or `/word@bot`. Neither `/var/log` nor a forwarded message is a command.
    fn command(&self) -> Option<(Command, Option<&str>)> {
        let text = self.body["text"].as_str().or(self.body["caption"].as_str());
        let word = text
            .filter(|_| self.forward_origin.is_none())?
            .strip_prefix('/')?
            .split(char::is_whitespace)
            .next()?;
        let (name, bot) = word.split_once('@').map_or((word, None), |(name, bot)| (name, Some(bot)));
        let is_command =
            !name.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "_@".contains(c));
        is_command.then(|| (name.parse().unwrap_or(Command::Unknown), bot))
    }

    /// `None` for what is not addressed to farhail, such as people talking among themselves.
    fn act(&self, content: &Content, reader: &Reader<'_>) -> Option<Act> {
        let is_private = self.chat.is_private();
        // A part of a long paste may happen to start like a command. Only a task can be long or have files.
        let is_bare = content.part == Part::Whole && self.body["text"].is_string();
        if let Some((command, bot)) = self.command().filter(|(command, _)| is_bare || command.takes_files()) {
            let is_for_us = match bot {
                Some(bot) => reader.bot_username.is_some_and(|own| own.eq_ignore_ascii_case(bot)),
                None => is_private || command != Command::Unknown,
            };
            let context = self.context(&content.text, reader.bot_id).unwrap_or(Context::Bare);
            return is_for_us.then(|| command.act(&context));
        }
        let context = self.context(&content.text, reader.bot_id)?;
        let is_for_us = !content.is_empty() || is_private || matches!(context, Context::Quote { .. });
        is_for_us.then(|| content.act(Position(self.message_id), context))
    }

    fn context(&self, text: &str, bot: i64) -> Option<Context> {
        let is_private = self.chat.is_private();
        // In a forum, Telegram marks a plain message as a reply to the topic's first message.
        let reply = &self.reply_to_message;
        let is_reply = !reply.is_null() && reply["forum_topic_created"].is_null();
        // Posts in a Telegram channel have no author, so any of them may be the bot's.
        let is_ours = |quoted: &Self| {
            quoted.from.as_ref().is_none_or(|from| from.id == bot || is_private && from.is_bot)
        };
        Some(match Self::deserialize(reply).ok().filter(|quoted| is_reply && is_ours(quoted)) {
            _ if self.forward_origin.is_some() => Context::Forwarded,
            Some(quoted) => {
                let words = quoted.body["text"].as_str().or(quoted.body["caption"].as_str());
                Context::Quote {
                    post: quoted.id(),
                    code: words.and_then(Code::leading).map(|(code, _)| code),
                }
            }
            None if is_reply && !is_private && Code::leading(text).is_none() => return None,
            None if is_reply || self.external_reply.is_some() => Context::Elsewhere,
            None => Context::Bare,
        })
    }

    fn detail(&self, update_id: i64, is_edit: bool) -> Detail {
        let kind = match (self.chat.is_channel(), is_edit) {
            (false, false) => Kind::Message,
            (false, true) => Kind::EditedMessage,
            (true, false) => Kind::ChannelPost,
            (true, true) => Kind::EditedChannelPost,
        };
        let photo = Vec::deserialize(&self.body["photo"]).ok().and_then(media::largest).map(|size| Photo {
            file_id: size.file_id,
            width: size.width,
            height: size.height,
            file_size: size.file_size,
        });
        Detail {
            update: detail::Update {
                update_id,
                kind,
                chat_id: self.chat.id.to_string(),
                message_id: self.message_id,
                date: self.date,
                from: self.from.as_ref().map(User::handle),
            },
            photo,
        }
    }
}
