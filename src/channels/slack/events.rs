//! Turns Slack's messages, reactions and presses into inbound events.

use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;

use super::api::Api;
use super::directory::Directory;
use super::{content, markup};
use crate::channels::{Event, Inbound, TapId};
use crate::domain::button::Press;
use crate::domain::ids::{ChatId, Code, EventId, Position, PostId, ThreadId};
use crate::domain::inbound::{Act, Command, Context, Standing};
use crate::domain::time::Time;

/// The events that the manifest subscribes to.
#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Subscribed {
    Message(Box<Message>),
    ReactionAdded(Reaction),
}

/// A message's author and place. `body` is parsed later, field by field, so that one unexpected field does
/// not lose the whole message.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Message {
    subtype: Option<String>,
    channel: String,
    user: Option<String>,
    bot_id: Option<String>,
    pub ts: String,
    thread_ts: Option<String>,
    parent_user_id: Option<String>,
    /// On an edit, the message as it now is.
    message: Option<Box<Message>>,
    edited: Option<Edited>,
    #[serde(flatten)]
    body: Value,
}

#[derive(Clone, Deserialize)]
struct Edited {
    ts: String,
}

#[derive(Deserialize)]
pub struct Reaction {
    user: String,
    reaction: String,
    item: ReactedTo,
    item_user: Option<String>,
    pub event_ts: String,
}

#[derive(Deserialize)]
struct ReactedTo {
    channel: String,
    ts: String,
}

#[derive(Deserialize)]
pub struct Interaction {
    user: Id,
    channel: Id,
    container: Container,
    actions: Vec<Action>,
}

#[derive(Deserialize)]
struct Id {
    id: String,
}

#[derive(Deserialize)]
struct Container {
    message_ts: String,
    #[serde(default)]
    thread_ts: String,
}

#[derive(Deserialize)]
struct Action {
    #[serde(default)]
    value: String,
    action_ts: String,
}

/// Parses a message's `ts`, such as `1700000000.000100`, as a time in microseconds.
pub fn position(ts: &str) -> Position {
    Position(ts.replace('.', "").parse().unwrap_or_default())
}

pub fn time(ts: &str) -> Time {
    Time(position(ts).0 / 1000)
}

pub fn is_direct(channel: &str) -> bool {
    channel.starts_with('D')
}

fn standing(channel: &str) -> Standing {
    if is_direct(channel) { Standing::Owner } else { Standing::Member }
}

impl Interaction {
    pub async fn into_event(self, api: &Api, directory: &Directory) -> Option<Event> {
        let (action, channel) = (self.actions.into_iter().next()?, self.channel.id);
        Some(Event::Inbound(Box::new(Inbound {
            id: EventId(format!("{channel}:{}:{}", self.user.id, action.action_ts)),
            post: Some(PostId(self.container.message_ts)),
            standing: standing(&channel),
            tap: Some(TapId(format!("{channel} {} {}", self.user.id, self.container.thread_ts))),
            ..Inbound::new(
                ChatId(channel),
                directory.person(api, self.user.id).await,
                Act::Tap(Press::parse_or_foreign(&action.value)),
            )
        })))
    }
}

impl Reaction {
    /// `None` for a reaction to someone else's message.
    pub async fn into_event(
        self,
        api: &Api,
        directory: &Directory,
        bot: &str,
        age: Duration,
    ) -> Option<Event> {
        let Self { user, reaction, item: ReactedTo { channel, ts }, item_user, event_ts } = self;
        if user == bot || item_user.is_some_and(|author| author != bot) {
            return None;
        }
        Some(Event::Inbound(Box::new(Inbound {
            id: EventId(format!("{channel}:{user}:{event_ts}")),
            post: Some(PostId(ts.clone())),
            standing: standing(&channel),
            age,
            text: markup::emoji(&reaction).unwrap_or(format!(":{reaction}:")),
            ..Inbound::new(ChatId(channel), directory.person(api, user).await, Act::React(PostId(ts)))
        })))
    }
}

impl Message {
    /// Sets the channel, which a message fetched from the history lacks.
    pub fn in_channel(self, chat: &ChatId) -> Self {
        Self { channel: chat.0.clone(), ..self }
    }

    /// `None` for what is not addressed to farhail.
    pub async fn into_event(
        self,
        api: &Api,
        directory: &Directory,
        bot: &str,
        age: Duration,
    ) -> Option<Event> {
        let channel = self.channel.clone();
        let (message, edit) = match self.subtype.as_deref() {
            Some("message_changed") => {
                let message = *self.message?;
                // Adding a link preview also changes a message, but does not set `edited`.
                let edited_at = message.edited.clone()?.ts;
                (message, Some(edited_at))
            }
            None | Some("file_share" | "thread_broadcast" | "me_message") => (self, None),
            _ => return None,
        };
        let user = message.user.filter(|user| user != bot && message.bot_id.is_none())?;
        let mut content = content::read(&message.body, bot);
        let thread = message.thread_ts.filter(|thread| *thread != message.ts);
        let context = match &thread {
            _ if content::is_bare_forward(&message.body) => Context::Forwarded,
            None => Context::Bare,
            Some(thread) if message.parent_user_id.is_none_or(|parent| parent == bot) => {
                Context::Quote { post: PostId(thread.clone()), code: None }
            }
            Some(_) if !is_direct(&channel) && Code::leading(&content.text).is_none() => return None,
            Some(_) => Context::Elsewhere,
        };
        let is_for_us = is_direct(&channel) || matches!(context, Context::Quote { .. });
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
            _ if content.is_empty() && !is_for_us => return None,
            _ => content.act(position(&message.ts), context),
        };
        Some(Event::Inbound(Box::new(content.fill(Inbound {
            id: EventId(format!("{channel}:{}{}", message.ts, edit.unwrap_or_default())),
            post: Some(PostId(message.ts)),
            thread: thread.map(ThreadId),
            standing: standing(&channel),
            age,
            ..Inbound::new(ChatId(channel), directory.person(api, user).await, act)
        }))))
    }
}
