//! Turns Telegram's updates into inbound events.

use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Deserializer};

use super::detail::{self, Detail, Kind, Photo};
use crate::channels::{Event, FileKind, Inbound, RemoteFile, TapId};
use crate::core::button::Press;
use crate::core::ids::{ChatId, Code, EventId, Position, PostId, ThreadId, UserId};
use crate::core::inbound::{Act, Command, Context, Person, Standing};
use crate::core::time::Time;

pub const KINDS: &[&str] =
    &["message", "edited_message", "channel_post", "edited_channel_post", "callback_query"];

#[derive(Deserialize)]
pub struct Update {
    pub update_id: i64,
    #[serde(default, alias = "channel_post", deserialize_with = "lenient")]
    message: Option<Message>,
    #[serde(default, alias = "edited_channel_post", deserialize_with = "lenient")]
    edited_message: Option<Message>,
    #[serde(default, deserialize_with = "lenient")]
    callback_query: Option<Callback>,
}

/// One update of an unforeseen shape must not block the queue behind it.
fn lenient<'de, D: Deserializer<'de>, T: DeserializeOwned>(deserializer: D) -> Result<Option<T>, D::Error> {
    let parsed = T::deserialize(serde_json::Value::deserialize(deserializer)?);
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
struct Message {
    message_id: i64,
    chat: Chat,
    #[serde(default)]
    date: i64,
    edit_date: Option<i64>,
    from: Option<User>,
    sender_chat: Option<Chat>,
    #[serde(default, alias = "caption")]
    text: String,
    reply_to_message: Option<Box<Message>>,
    external_reply: Option<IgnoredAny>,
    forward_origin: Option<IgnoredAny>,
    #[serde(default)]
    is_topic_message: bool,
    message_thread_id: Option<i64>,
    forum_topic_created: Option<IgnoredAny>,
    migrate_to_chat_id: Option<i64>,
    #[serde(default)]
    photo: Vec<File>,
    document: Option<File>,
    voice: Option<File>,
    audio: Option<File>,
    video: Option<File>,
    video_note: Option<File>,
    sticker: Option<IgnoredAny>,
    location: Option<IgnoredAny>,
    contact: Option<IgnoredAny>,
    poll: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Chat {
    id: i64,
    #[serde(rename = "type")]
    kind: String,
    title: Option<String>,
    username: Option<String>,
}

#[derive(Deserialize)]
struct User {
    id: i64,
    #[serde(default)]
    is_bot: bool,
    first_name: Option<String>,
    last_name: Option<String>,
    username: Option<String>,
}

#[derive(Deserialize)]
struct File {
    file_id: String,
    file_name: Option<String>,
    file_size: Option<u64>,
    width: Option<u64>,
    height: Option<u64>,
}

impl Update {
    pub fn into_event(self, bot: i64, now: Time) -> Option<Event> {
        if let Some(Callback { id, from, message, data }) = self.callback_query {
            let press = Press::parse_or_foreign(&data);
            return Some(Event::Inbound(Box::new(Inbound {
                id: EventId(format!("{}:{id}", self.update_id)),
                chat: message.chat.id(),
                alias: message.chat.alias(),
                thread: message.thread(),
                post: Some(message.id()),
                standing: from.standing(&message.chat),
                from: from.person(),
                age: Default::default(),
                act: Act::Tap(press),
                text: String::new(),
                files: Vec::new(),
                part: Default::default(),
                omitted: Vec::new(),
                tap: Some(TapId(id)),
                detail: None,
            })));
        }
        let is_edit = self.edited_message.is_some();
        let message = self.message.or(self.edited_message)?;
        if let Some(new) = message.migrate_to_chat_id {
            return Some(Event::Moved { from: message.chat.id(), to: ChatId(new.to_string()) });
        }
        let files = Vec::from_iter(message.file().filter(|_| !is_edit));
        let act = if is_edit {
            Some(Act::Edit).filter(|_| !message.text.is_empty())
        } else {
            message.act(bot, !files.is_empty())
        };
        let (from, standing) = message.sender();
        Some(Event::Inbound(Box::new(Inbound {
            id: EventId(format!("{}:{}", self.update_id, message.message_id)),
            chat: message.chat.id(),
            alias: message.chat.alias(),
            thread: message.thread(),
            post: Some(message.id()),
            from,
            standing,
            age: now.since(Time::from_seconds(message.edit_date.unwrap_or(message.date))),
            act: act?,
            detail: serde_json::to_value(message.detail(self.update_id, is_edit)).ok(),
            text: message.text,
            files,
            part: Default::default(),
            omitted: Vec::new(),
            tap: None,
        })))
    }
}

impl Message {
    fn id(&self) -> PostId {
        PostId(self.message_id.to_string())
    }

    /// Outside a forum, the field only says which chain of replies a message is in.
    fn thread(&self) -> Option<ThreadId> {
        self.message_thread_id.filter(|_| self.is_topic_message).map(|id| ThreadId(id.to_string()))
    }

    fn sender(&self) -> (Person, Standing) {
        match (&self.sender_chat, &self.from) {
            (None, Some(user)) => (user.person(), user.standing(&self.chat)),
            (sender, _) => {
                let sender = sender.as_ref().unwrap_or(&self.chat);
                let standing =
                    if sender.id == self.chat.id { Standing::Administrator } else { Standing::Automaton };
                (Person { id: None, name: sender.title.clone().unwrap_or_default() }, standing)
            }
        }
    }

    /// `None` for what is not addressed to farhail, such as people talking among themselves.
    fn act(&self, bot: i64, has_file: bool) -> Option<Act> {
        let is_private = self.chat.is_private();
        if let Some(command) = command(&self.text) {
            return Some(Act::Command(command)).filter(|_| is_private || command != Command::Unknown);
        }
        // In a forum, every message that quotes nothing quotes its topic's first one.
        let quoted = self.reply_to_message.as_deref().filter(|quoted| quoted.forum_topic_created.is_none());
        let context = match quoted {
            _ if self.forward_origin.is_some() => Context::Forwarded,
            // A channel's posts have no author, the bot's included.
            Some(quoted)
                if quoted.from.as_ref().is_none_or(|from| from.id == bot || is_private && from.is_bot) =>
            {
                Context::Quote { post: quoted.id(), code: Code::leading(&quoted.text).map(|(code, _)| code) }
            }
            Some(_) if !is_private && Code::leading(&self.text).is_none() => return None,
            Some(_) => Context::Elsewhere,
            None if self.external_reply.is_some() => Context::Elsewhere,
            None => Context::Bare,
        };
        if has_file || !self.text.is_empty() {
            return Some(Act::Write { position: Position(self.message_id), context });
        }
        let is_content = [self.sticker, self.location, self.contact, self.poll].iter().any(Option::is_some);
        let is_for_us = is_private || matches!(context, Context::Quote { .. });
        (is_content && is_for_us).then(|| Act::Unsupported("Agents can be sent only text and files.".into()))
    }

    fn largest_photo(&self) -> Option<&File> {
        self.photo.iter().max_by_key(|size| {
            (size.file_size, size.width.zip(size.height).map(|(width, height)| width * height))
        })
    }

    fn file(&self) -> Option<RemoteFile> {
        let kinds = [
            (self.largest_photo(), "photo.jpg", FileKind::Photo),
            (self.document.as_ref(), "file", FileKind::Other),
            (self.voice.as_ref(), "voice.ogg", FileKind::VoiceNote),
            (self.audio.as_ref(), "audio.mp3", FileKind::Other),
            (self.video.as_ref().or(self.video_note.as_ref()), "video.mp4", FileKind::Other),
        ];
        let (file, fallback, kind) =
            kinds.into_iter().find_map(|(file, name, kind)| Some((file?, name, kind)))?;
        Some(RemoteFile {
            handle: file.file_id.clone(),
            name: file.file_name.clone().unwrap_or(fallback.into()),
            kind,
        })
    }

    fn detail(&self, update_id: i64, is_edit: bool) -> Detail {
        let kind = match (self.chat.kind == "channel", is_edit) {
            (false, false) => Kind::Message,
            (false, true) => Kind::EditedMessage,
            (true, false) => Kind::ChannelPost,
            (true, true) => Kind::EditedChannelPost,
        };
        let from = self.from.as_ref().map(|user| match &user.username {
            Some(name) => format!("@{name}"),
            None => user.first_name.iter().chain(&user.last_name).cloned().collect::<Vec<_>>().join(" "),
        });
        let photo = self.largest_photo().map(|size| Photo {
            file_id: size.file_id.clone(),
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
                from,
            },
            photo,
        }
    }
}

/// `/word` or `/word@bot`, then a space or the end. A path such as `/var/log` is none.
fn command(text: &str) -> Option<Command> {
    let word = text.strip_prefix('/')?.split(char::is_whitespace).next()?;
    let name = word.split('@').next().filter(|name| !name.is_empty())?;
    let is_command = word.chars().all(|c| c.is_ascii_alphanumeric() || "_@".contains(c));
    is_command.then(|| name.parse().unwrap_or(Command::Unknown))
}

impl Chat {
    fn id(&self) -> ChatId {
        ChatId(self.id.to_string())
    }

    fn alias(&self) -> Option<ChatId> {
        let name = self.username.as_ref().filter(|_| !self.is_private())?;
        Some(ChatId(format!("@{}", name.to_lowercase())))
    }

    fn is_private(&self) -> bool {
        self.kind == "private"
    }
}

impl User {
    fn person(&self) -> Person {
        let name = self.first_name.clone().or_else(|| self.username.clone());
        Person { id: Some(UserId(self.id.to_string())), name: name.unwrap_or_else(|| self.id.to_string()) }
    }

    fn standing(&self, chat: &Chat) -> Standing {
        match (self.is_bot, chat.is_private()) {
            (false, true) if self.id == chat.id => Standing::Owner,
            (false, false) => Standing::Member,
            _ => Standing::Automaton,
        }
    }
}
