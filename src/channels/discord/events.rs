//! Turns Discord's messages, reactions and interactions into inbound events.

use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;

use super::api::Api;
use super::content;
use crate::channels::{Event, Inbound, TapId};
use crate::domain::button::Press;
use crate::domain::ids::{ChatId, Code, EventId, Position, PostId, UserId};
use crate::domain::inbound::{Act, Command, Context, Person, Standing};
use crate::domain::time::Time;
use crate::platform::clock;

/// An id's upper bits count milliseconds from the start of 2015.
const EPOCH: i64 = 1_420_070_400_000;
const TIME_SHIFT: u32 = 22;
const ORDINARY_KINDS: [u8; 2] = [0, 19];
const FORWARD: u8 = 1;
/// Limits the lookup of a user's name, which holds up the events behind it.
const LOOKUP_TIMEOUT: Duration = Duration::from_secs(2);
const HIDDEN: &str =
    "Discord hid that text from the bot. Reply with the mention on, or turn on its Message Content intent.";

/// A message's author and place. `body` is parsed later, field by field, so that one unexpected field does
/// not lose the whole message.
#[derive(Deserialize)]
pub struct Message {
    pub id: String,
    channel_id: String,
    guild_id: Option<String>,
    author: User,
    #[serde(rename = "type", default)]
    kind: u8,
    edited_timestamp: Option<String>,
    #[serde(default)]
    message_reference: Value,
    #[serde(default)]
    referenced_message: Value,
    #[serde(flatten)]
    body: Value,
}

#[derive(Deserialize)]
pub struct User {
    pub id: String,
    #[serde(default)]
    username: String,
    global_name: Option<String>,
    #[serde(default)]
    bot: bool,
}

#[derive(Deserialize)]
pub struct Reaction {
    user_id: String,
    channel_id: String,
    message_id: String,
    message_author_id: Option<String>,
    guild_id: Option<String>,
    member: Option<Member>,
    emoji: Emoji,
}

#[derive(Deserialize)]
struct Emoji {
    /// Only a server's own emoji have one.
    id: Option<String>,
    name: Option<String>,
}

#[derive(Deserialize)]
pub struct Interaction {
    pub id: String,
    pub token: String,
    application_id: String,
    channel_id: String,
    /// Set only in a direct message. In a server, the user is under `member`.
    user: Option<User>,
    member: Option<Member>,
    data: Data,
}

#[derive(Deserialize)]
struct Member {
    user: User,
}

#[derive(Deserialize)]
struct Data {
    custom_id: String,
    #[serde(default)]
    values: Vec<String>,
}

pub fn position(id: &str) -> Position {
    Position(id.parse().unwrap_or_default())
}

pub fn time(id: &str) -> Time {
    Time((position(id).0 >> TIME_SHIFT) + EPOCH)
}

/// The lowest id that a message written at `time` can have.
pub fn id_at(time: Time) -> i64 {
    (time.0 - EPOCH).max(0) << TIME_SHIFT
}

impl User {
    fn person(self) -> Person {
        Person { name: self.global_name.unwrap_or(self.username), id: Some(UserId(self.id)) }
    }
}

impl Interaction {
    pub fn into_event(self) -> Option<Event> {
        let (user, standing) = match self.member {
            Some(member) => (member.user, Standing::Member),
            None => (self.user?, Standing::Owner),
        };
        let press = Press::parse_or_foreign(self.data.values.first().unwrap_or(&self.data.custom_id));
        Some(Event::Inbound(Box::new(Inbound {
            id: EventId(self.id),
            standing,
            tap: Some(TapId(format!("{}/{}", self.application_id, self.token))),
            ..Inbound::new(ChatId(self.channel_id), user.person(), Act::Tap(press))
        })))
    }
}

impl Reaction {
    /// `None` for a reaction to someone else's message.
    pub async fn into_event(self, api: &Api, bot: &str) -> Option<Event> {
        let Self { user_id, channel_id, message_id, message_author_id, guild_id, member, emoji } = self;
        if user_id == bot || message_author_id.is_some_and(|author| author != bot) {
            return None;
        }
        // In direct messages the event has only the user's id.
        let user = match member {
            Some(member) => Some(member.user),
            None => {
                clock::within(LOOKUP_TIMEOUT, api.get(&format!("users/{user_id}"))).await.and_then(Result::ok)
            }
        };
        let user =
            user.unwrap_or(User { id: user_id.clone(), username: user_id, global_name: None, bot: false });
        if user.bot {
            return None;
        }
        let text = match emoji {
            Emoji { id: None, name: Some(character) } => character,
            Emoji { name, .. } => format!(":{}:", name.as_deref().unwrap_or("emoji")),
        };
        let post = PostId(message_id);
        Some(Event::Inbound(Box::new(Inbound {
            id: EventId(format!("{post}:{}:{text}", user.id)),
            post: Some(post.clone()),
            standing: if guild_id.is_some() { Standing::Member } else { Standing::Owner },
            text,
            ..Inbound::new(ChatId(channel_id), user.person(), Act::React(post))
        })))
    }
}

/// How a message reached farhail.
#[derive(Clone, Copy)]
pub struct Arrival<'a> {
    pub bot: &'a str,
    pub age: Duration,
    pub is_edit: bool,
    /// Set from the channel for a fetched message, which has no `guild_id`.
    pub is_in_server: bool,
}

impl Message {
    /// `None` for what is not addressed to farhail.
    pub fn into_event(self, arrival: Arrival) -> Option<Event> {
        let is_shared = arrival.is_in_server || self.guild_id.is_some();
        if self.author.bot || !ORDINARY_KINDS.contains(&self.kind) {
            return None;
        }
        let mut content = content::read(&self.body, arrival.bot);
        let context = self.context(&content.text, arrival.bot, is_shared)?;
        let is_reply = matches!(context, Context::Quote { .. });
        // Adding a link preview also sends an update, but with no `edited_timestamp`.
        let edit = if arrival.is_edit { Some(self.edited_timestamp?) } else { None };
        let act = match Command::typed(&content.text) {
            _ if edit.is_some() => {
                // An edit cannot add a file.
                content.files.clear();
                Act::Edit
            }
            Some(command)
                if (content.files.is_empty() || command.takes_files()) && context != Context::Forwarded =>
            {
                command.act(&context)
            }
            _ if is_shared && content.is_empty() && !is_reply => return None,
            _ if is_shared && content.is_empty() && content.omitted.is_empty() => {
                Act::Unsupported(HIDDEN.into())
            }
            _ => content.act(position(&self.id), context),
        };
        Some(Event::Inbound(Box::new(content.fill(Inbound {
            id: EventId(format!("{}{}", self.id, edit.unwrap_or_default())),
            post: Some(PostId(self.id)),
            standing: if is_shared { Standing::Member } else { Standing::Owner },
            age: arrival.age,
            ..Inbound::new(ChatId(self.channel_id), self.author.person(), act)
        }))))
    }

    /// Works out what the message replies to. `None` if people are replying to each other.
    fn context(&self, text: &str, bot: &str, is_shared: bool) -> Option<Context> {
        Some(match Self::deserialize(&self.referenced_message).ok() {
            _ if self.message_reference["type"] == FORWARD => Context::Forwarded,
            Some(quoted) if quoted.author.id == bot => {
                let heading =
                    quoted.body["content"].as_str().unwrap_or_default().trim_start_matches(['*', '\\']);
                Context::Quote { code: Code::leading(heading).map(|(code, _)| code), post: PostId(quoted.id) }
            }
            Some(_) if is_shared && Code::leading(text).is_none() => return None,
            None if self.message_reference.is_null() => Context::Bare,
            _ => Context::Elsewhere,
        })
    }
}
