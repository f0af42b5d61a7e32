//! Telegram, through the Bot API and one long poll.

mod api;
mod chats;
mod content;
pub mod detail;
mod entities;
mod errors;
mod files;
mod media;
mod render;
mod rich;
mod seen_files;
mod setup;
mod updates;

use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use parking_lot::Mutex;
use reqwest::multipart::Part;
use serde::de::IgnoredAny;
use tokio::sync::OnceCell;

use self::api::{Api, Markup, Method, Placement};
use self::seen_files::SeenFiles;
use self::updates::{Reader, Update};
use super::audience::chat_settings;
use super::guide::{Finding, Invitation};
use super::{
    Account, Batch, Channel, Download, Incomplete, Outgoing, Posted, Recipient, RemoteFile, Result, Resume,
    TapId,
};
use crate::domain::abilities::Abilities;
use crate::domain::failure::Class;
use crate::domain::ids::{AccountId, ChatId, Digest, Position, PostId, ThreadId, UserId};
use crate::domain::inbound::Command;
use crate::domain::layout::{Post, Upload};
use crate::domain::message::Priority;
use crate::domain::text::{Format, Text, Unit};
use crate::domain::values::{BaseUrl, Id, Secret};
use crate::platform::net::{self, Http};

pub use setup::GUIDE;

/// Limits from the Bot API's reference. It counts characters; counting UTF-16 units errs on the safe side.
const ABILITIES: Abilities = Abilities {
    unit: Unit::Utf16,
    text: 4096,
    caption: 1024,
    buttons: 100,
    label_chars: 36,
    file_bytes: Some(50 << 20),
    ..Abilities::CHAT
};
const PUBLIC_API: &str = "https://api.telegram.org";
const PHOTO_BYTES: u64 = 10 << 20;
const TOAST_CHARS: usize = 200;
const LONGEST_POLL: u32 = 50;

chat_settings! {
    bot_token: Option<Secret>,
    api_url: Option<BaseUrl>,
    poll_seconds: Option<NonZeroU32>,
}

impl Settings {
    pub fn accounts(&self, network: &net::Settings) -> Vec<std::result::Result<Account, Incomplete>> {
        Vec::from_iter((self.bot_token.is_some() || self.chat_id.is_some()).then(|| self.account(network)))
    }

    fn account(&self, network: &net::Settings) -> std::result::Result<Account, Incomplete> {
        let token = self.bot_token.as_ref().ok_or(Incomplete("telegram.botToken"))?;
        let base = BaseUrl::or(self.api_url.as_ref(), PUBLIC_API);
        // The part before the colon is the bot's id, which outlasts a change of token.
        let bot = token.expose().split(':').next().unwrap_or_default();
        let poll_seconds = self.poll_seconds.map_or(LONGEST_POLL, NonZeroU32::get).min(LONGEST_POLL);
        Ok(Account {
            id: AccountId::new("telegram", &(base, bot)),
            connection: Digest::of(&(token.expose(), poll_seconds, network.digest())),
            recipients: self
                .recipients([Incomplete("telegram.chatId"), Incomplete("telegram.also[].chatId")])?,
            // The part after the colon is masked by itself too, since the bot's id before it is public.
            secrets: [token.clone()]
                .into_iter()
                .chain(token.expose().split(':').skip(1).map(|key| Id(key.into()).into()))
                .collect(),
            channel: Arc::new(Telegram {
                api: Api {
                    http: Http::new("Telegram", base, network),
                    base: base.to_owned(),
                    is_on_this_machine: self.api_url.as_ref().is_some_and(BaseUrl::is_loopback),
                    token: token.clone(),
                },
                bot: bot.parse().unwrap_or_default(),
                username: OnceCell::new(),
                poll_seconds,
                poll: Mutex::default(),
            }),
        })
    }
}

struct Telegram {
    api: Api,
    bot: i64,
    /// The bot's username, fetched the first time that a command names a bot, as `/away@my_bot` does.
    username: OnceCell<String>,
    poll_seconds: u32,
    poll: Mutex<Poll>,
}

/// The state of the long poll. It is never stored: without an offset Telegram repeats the unconfirmed
/// updates, and repeats are harmless.
#[derive(Clone, Copy, Default)]
struct Poll {
    offset: Option<i64>,
    is_healthy: bool,
}

impl Telegram {
    async fn username(&self) -> Result<&str> {
        let ask = async || Ok(self.api.call::<api::Bot>(&Method::GetMe {}).await?.username);
        self.username.get_or_try_init(ask).await.map(String::as_str)
    }

    async fn send_once(&self, outgoing: &Outgoing<'_>) -> Result<Posted> {
        let message = match &outgoing.post.file {
            None => {
                self.api
                    .call(&Method::SendMessage {
                        markup: Markup::of(outgoing.post),
                        placement: placement(outgoing),
                    })
                    .await?
            }
            Some(upload) => {
                let is_photo =
                    matches!(upload.mime_type(), "image/png" | "image/jpeg" | "image/webp" | "image/bmp");
                let as_photo = is_photo && upload.size() <= PHOTO_BYTES;
                match self.send_file(outgoing, upload, as_photo).await {
                    // Telegram refuses photos of some shapes, so try again as a document.
                    Err(failure)
                        if as_photo
                            && failure.class == Class::Permanent
                            && !errors::is_about_markup(&failure) =>
                    {
                        self.send_file(outgoing, upload, false).await?
                    }
                    sent => sent?,
                }
            }
        };
        Ok(Posted {
            id: PostId(message.message_id.to_string()),
            position: Some(Position(message.message_id)),
        })
    }

    async fn edit_once(&self, id: &PostId, outgoing: &Outgoing<'_>) -> Result<()> {
        let message_id = id.0.parse().map_err(|_| Class::Gone.because("The message has no Telegram id."))?;
        let edit =
            Method::EditMessageText { chat_id: outgoing.chat, message_id, markup: Markup::of(outgoing.post) };
        match self.api.call::<IgnoredAny>(&edit).await {
            Err(failure) if !failure.reason.contains(errors::NOT_MODIFIED) => Err(failure),
            _ => Ok(()),
        }
    }

    async fn send_file(
        &self,
        outgoing: &Outgoing<'_>,
        upload: &Upload,
        as_photo: bool,
    ) -> Result<api::Message> {
        let (method, field) = if as_photo { ("sendPhoto", "photo") } else { ("sendDocument", "document") };
        let part = Part::stream_with_length(outgoing.body(upload).await?, upload.size())
            .file_name(upload.name().to_owned());
        let caption = api::Caption {
            caption: render::html(outgoing.post),
            parse_mode: "HTML",
            placement: placement(outgoing),
        };
        self.api.upload(method, &caption, field, part, upload.size()).await
    }
}

/// The post with its Markdown as plain source, if Telegram refused the formatting.
fn without_markup<T>(result: &Result<T>, post: &Post) -> Option<Post> {
    result.as_ref().err().filter(|failure| errors::is_about_markup(failure))?;
    let plain = |text: &Text| (text.format != Format::Html).then(|| Text::plain(&*text.source));
    Some(Post { body: post.body.iter().map(plain).collect::<Option<_>>()?, ..post.clone() })
}

fn placement<'a>(outgoing: &Outgoing<'a>) -> Placement<'a> {
    let reply_to = outgoing.reply_to.and_then(|id| id.0.parse().ok());
    Placement {
        chat_id: outgoing.chat,
        message_thread_id: outgoing.thread.and_then(|thread| thread.0.parse().ok()),
        disable_notification: outgoing.post.priority == Priority::Low,
        reply_parameters: reply_to
            .map(|message_id| api::ReplyParameters { message_id, allow_sending_without_reply: true }),
    }
}

#[async_trait]
impl Channel for Telegram {
    async fn abilities(&self) -> Result<Abilities> {
        Ok(ABILITIES)
    }

    async fn send(&self, outgoing: &Outgoing<'_>) -> Result<Posted> {
        let sent = self.send_once(outgoing).await;
        match without_markup(&sent, outgoing.post) {
            Some(post) => self.send_once(&Outgoing { post: &post, ..*outgoing }).await,
            None => sent,
        }
    }

    async fn edit(&self, id: &PostId, outgoing: &Outgoing<'_>) -> Result<()> {
        let edited = self.edit_once(id, outgoing).await;
        match without_markup(&edited, outgoing.post) {
            Some(post) => self.edit_once(id, &Outgoing { post: &post, ..*outgoing }).await,
            None => edited,
        }
    }

    async fn receive(&self, resume: &Resume<'_>) -> Result<Batch> {
        let Poll { offset, is_healthy } = *self.poll.lock();
        // At first and after a failure, a poll that returns at once shows that all is well.
        let timeout = if is_healthy { self.poll_seconds } else { 0 };
        let request = Method::GetUpdates { offset, timeout, allowed_updates: updates::KINDS };
        let result = self.api.call_within::<Vec<Update>>(&request, Duration::from_secs(timeout.into())).await;
        self.poll.lock().is_healthy = result.is_ok();
        let (updates, server_time) = result?;
        let names_a_bot = updates.iter().any(Update::names_a_bot);
        let mut reader = Reader {
            bot_id: self.bot,
            bot_username: if names_a_bot { Some(self.username().await?) } else { None },
            now: server_time,
            seen_files: SeenFiles::load(resume.cursor.as_deref()),
        };
        // Use the last id, not the highest so far: Telegram restarts its ids after a quiet week.
        self.poll.lock().offset = updates.last().map(|update| update.update_id + 1);
        let events = updates.into_iter().filter_map(|update| update.into_event(&mut reader)).collect();
        Ok(Batch {
            events,
            cursor: reader.seen_files.cursor(),
            was_waiting: timeout == 0,
            ..Batch::default()
        })
    }

    async fn download(&self, file: &RemoteFile) -> Result<Download<'_>> {
        Ok(super::download_of(&self.api.http, files::fetch(&self.api, &file.handle).await?))
    }

    async fn acknowledge(&self, tap: &TapId, note: Option<&str>) -> Result<()> {
        let text = note.map(|note| Unit::Utf16.clip(note, TOAST_CHARS));
        self.api
            .call::<IgnoredAny>(&Method::AnswerCallbackQuery { callback_query_id: &tap.0, text })
            .await
            .map(drop)
    }

    /// The menu is set for this chat alone, because the bot's other chats may have other uses for it.
    async fn offer_commands(&self, chat: &ChatId) -> Result<()> {
        let commands = Command::LISTED.map(|(command, description)| api::BotCommand { command, description });
        let scope = api::CommandScope::Chat { chat_id: chat };
        self.api
            .call::<IgnoredAny>(&Method::SetMyCommands { commands: commands.into(), scope })
            .await
            .map(drop)
    }

    async fn open_thread(&self, chat: &ChatId, name: &str) -> Result<ThreadId> {
        let topic: api::Topic = self.api.call(&Method::CreateForumTopic { chat_id: chat, name }).await?;
        Ok(ThreadId(topic.message_thread_id.to_string()))
    }

    async fn examine(&self, recipient: &Recipient) -> Vec<Finding> {
        setup::examine(&self.api, &recipient.chat).await
    }

    async fn invite(&self, code: &str) -> Result<Invitation> {
        setup::invite(&self.api, code).await
    }

    async fn clear_obstacle(&self) -> Result<()> {
        self.api.call::<IgnoredAny>(&Method::DeleteWebhook {}).await.map(drop)
    }

    fn has_administrators(&self) -> bool {
        true
    }

    async fn is_administrator(&self, chat: &ChatId, user: &UserId) -> Result<bool> {
        let Ok(user_id) = user.0.parse() else { return Ok(false) };
        let member: api::ChatMember =
            self.api.call(&Method::GetChatMember { chat_id: chat, user_id }).await?;
        Ok(matches!(member.status.as_str(), "creator" | "administrator"))
    }
}
