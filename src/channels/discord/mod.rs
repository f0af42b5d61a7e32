//! Discord, through its REST API and the gateway.

mod api;
mod content;
mod events;
mod gateway;
mod history;
mod render;
mod session;
mod setup;

use std::sync::Arc;

use async_trait::async_trait;
use reqwest::Method;
use reqwest::header::CONTENT_LENGTH;
use reqwest::multipart::{Form, Part};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use self::api::Api;
use super::audience::chat_settings;
use super::chat::calls_for_mention;
use super::chat::http::get_file;
use super::guide::{Finding, Invitation};
use super::{
    Account, Batch, Channel, Download, Incomplete, Outgoing, Posted, Recipient, RemoteFile, Result, Resume,
    TapId,
};
use crate::domain::abilities::Abilities;
use crate::domain::failure::Class;
use crate::domain::ids::{AccountId, ChatId, Digest, PostId, ThreadId, UserId};
use crate::domain::message::Priority;
use crate::domain::text::Unit;
use crate::domain::values::{BaseUrl, Secret};
use crate::platform::net::{self, Http};

pub use setup::GUIDE;

/// From Discord's reference: 2,000 characters, less the markers around heading and footer.
const ABILITIES: Abilities = Abilities {
    unit: Unit::Escaped,
    text: 1950,
    caption: 1950,
    buttons: 25,
    label_chars: 34,
    file_bytes: Some(10 << 20),
    ..Abilities::CHAT
};
const NO_PREVIEWS: u32 = 1 << 2;
const ONLY_FOR_THEM: u32 = 1 << 6;
const SILENT: u32 = 1 << 12;
const PUBLIC_THREAD: u8 = 11;
/// A chat id of the form `user:ID` stands for the direct messages with that user.
const USER_PREFIX: &str = "user:";

chat_settings! {
    bot_token: Option<Secret>,
    api_url: Option<BaseUrl>,
}

impl Settings {
    pub fn accounts(&self, network: &net::Settings) -> Vec<std::result::Result<Account, Incomplete>> {
        Vec::from_iter((self.bot_token.is_some() || self.chat_id.is_some()).then(|| self.account(network)))
    }

    fn account(&self, network: &net::Settings) -> std::result::Result<Account, Incomplete> {
        let token = self.bot_token.clone().ok_or(Incomplete("discord.botToken"))?;
        let base = BaseUrl::or(self.api_url.as_ref(), "https://discord.com/api/v10");
        let recipients =
            self.recipients([Incomplete("discord.chatId"), Incomplete("discord.also[].chatId")])?;
        let allowed = |to: &Recipient| (to.chat.clone(), to.allowed_users.clone());
        let in_threads: Vec<_> = recipients.iter().filter(|to| to.threads).map(allowed).collect();
        Ok(Account {
            // The part before the first point is the bot's id, which outlasts a change of token.
            id: AccountId::new("discord", &(base, token.expose().split('.').next())),
            connection: Digest::of(&(token.expose(), network.digest(), in_threads)),
            secrets: vec![token.clone()],
            channel: Arc::new(Discord {
                api: Arc::new(Api {
                    http: Http::new("Discord", base, network),
                    base: base.to_owned(),
                    token,
                }),
                session: Default::default(),
                allowed: recipients.iter().map(allowed).collect(),
            }),
            recipients,
        })
    }
}

struct Discord {
    api: Arc<Api>,
    session: tokio::sync::Mutex<session::Session>,
    allowed: Vec<(ChatId, Vec<UserId>)>,
}

#[derive(Deserialize)]
struct Made {
    id: String,
}

#[derive(Deserialize)]
struct Sent {
    id: PostId,
    content: String,
}

impl Discord {
    fn allowed_in(&self, chat: &ChatId) -> &[UserId] {
        self.allowed.iter().find(|(its_chat, _)| its_chat == chat).map_or(&[], |(_, users)| users)
    }

    /// Mentions those who may answer in a reply to a card that has no room for them.
    async fn mention_below(&self, card: &PostId, outgoing: &Outgoing<'_>) {
        let mut reply = json!({ "content": "", "message_reference": { "message_id": card } });
        render::add_mentions(&mut reply, outgoing.answerers);
        // The card has arrived, and failing here would have it reported as undelivered.
        if let Err(failure) = self.api.call::<IgnoredAny>(Method::POST, &messages(outgoing), &reply).await {
            tracing::warn!("no one was mentioned under a Discord card: {}", failure.reason);
        }
    }

    async fn need_a_channel(&self, chat: &ChatId) -> Result<()> {
        let Some(user) = chat.0.strip_prefix(USER_PREFIX) else { return Ok(()) };
        let Made { id } =
            self.api.call(Method::POST, "users/@me/channels", &json!({ "recipient_id": user })).await?;
        Err(Class::Moved(ChatId(id)).because("The direct messages have an id of their own."))
    }
}

/// The API path to post to. To Discord, a thread is a channel of its own.
fn messages(outgoing: &Outgoing<'_>) -> String {
    format!("channels/{}/messages", outgoing.thread.map_or(&outgoing.chat.0, |thread| &thread.0))
}

fn in_thread(
    outgoing: &Outgoing<'_>,
    failure: crate::domain::failure::Failure,
) -> crate::domain::failure::Failure {
    if outgoing.thread.is_some() && api::is_unusable_channel(&failure) {
        Class::ThreadGone.because(failure.reason)
    } else {
        failure
    }
}

#[async_trait]
impl Channel for Discord {
    async fn abilities(&self) -> Result<Abilities> {
        Ok(ABILITIES)
    }

    async fn send(&self, outgoing: &Outgoing<'_>) -> Result<Posted> {
        self.need_a_channel(outgoing.chat).await?;
        let mut message = render::message(outgoing.post);
        // By default a server's channel notifies only those who are mentioned.
        let answerers = if calls_for_mention(outgoing) { outgoing.answerers } else { &[] };
        let has_mentions = render::add_mentions(&mut message, answerers);
        message["flags"] =
            (NO_PREVIEWS | if outgoing.post.priority == Priority::Low { SILENT } else { 0 }).into();
        // Given a nonce that it has seen, Discord returns the earlier message and posts no duplicate.
        (message["nonce"], message["enforce_nonce"]) = (outgoing.token.0.as_str().into(), true.into());
        if let Some(post) = outgoing.reply_to {
            message["message_reference"] = json!({ "message_id": post, "fail_if_not_exists": false });
        }
        let request = self.api.request(Method::POST, &messages(outgoing))?;
        let sent = match &outgoing.post.file {
            None => self.api.exchange(request.json(&message), 0).await,
            Some(file) => {
                message["attachments"] = json!([{ "id": 0, "filename": file.name() }]);
                let part = Part::stream_with_length(outgoing.body(file).await?, file.size())
                    .file_name(file.name().to_owned());
                self.api
                    .exchange(
                        request.multipart(
                            Form::new().text("payload_json", message.to_string()).part("files[0]", part),
                        ),
                        file.size(),
                    )
                    .await
            }
        };
        let Sent { id, content } = sent.map_err(|failure| in_thread(outgoing, failure))?;
        // If Discord returned an earlier message for this nonce, the card may have changed since.
        if outgoing.post.file.is_none() && message["content"].as_str().map(str::trim) != Some(content.trim())
        {
            self.edit(&id, outgoing).await?;
        }
        if !has_mentions {
            self.mention_below(&id, outgoing).await;
        }
        Ok(Posted { position: Some(events::position(&id.0)), id })
    }

    async fn edit(&self, id: &PostId, outgoing: &Outgoing<'_>) -> Result<()> {
        let edited = self
            .api
            .call::<IgnoredAny>(
                Method::PATCH,
                &format!("{}/{id}", messages(outgoing)),
                &render::message(outgoing.post),
            )
            .await;
        edited.map(drop).map_err(|failure| in_thread(outgoing, failure))
    }

    async fn open_thread(&self, chat: &ChatId, name: &str) -> Result<ThreadId> {
        self.need_a_channel(chat).await?;
        let thread = json!({ "name": name, "type": PUBLIC_THREAD });
        let Made { id } = self.api.call(Method::POST, &format!("channels/{chat}/threads"), &thread).await?;
        // Discord notifies only a thread's members.
        for user in self.allowed_in(chat) {
            let request = self.api.request(Method::PUT, &format!("channels/{id}/thread-members/{user}"))?;
            // Failing here would leave this thread empty and open another.
            if let Err(failure) = self.api.send(request.header(CONTENT_LENGTH, 0), 0).await {
                tracing::warn!("Discord user {user} was not added to a thread: {}", failure.reason);
            }
        }
        Ok(ThreadId(id))
    }

    async fn receive(&self, resume: &Resume<'_>) -> Result<Batch> {
        self.session.lock().await.next(&self.api, resume).await
    }

    async fn download(&self, file: &RemoteFile) -> Result<Download<'_>> {
        if !net::is_on(&file.handle, &self.api.base, &["discordapp.com", "discordapp.net"]) {
            return Err(Class::Permanent.because("It is not stored at Discord."));
        }
        let response = get_file(&self.api.http, &file.handle, |_| None).await?;
        Ok(super::download_of(&self.api.http, self.api.successful(response).await?))
    }

    /// Only shows the note. The press itself was acknowledged as it arrived.
    async fn acknowledge(&self, tap: &TapId, note: Option<&str>) -> Result<()> {
        let Some(note) = note else { return Ok(()) };
        let message = json!({ "content": render::escape(note), "flags": ONLY_FOR_THEM, "allowed_mentions": { "parse": [] } });
        self.api
            .send(self.api.request(Method::POST, &format!("webhooks/{}", tap.0))?.json(&message), 0)
            .await
            .map(drop)
    }

    async fn examine(&self, recipient: &Recipient) -> Vec<Finding> {
        setup::examine(&self.api, &recipient.chat, &recipient.allowed_users).await
    }

    async fn invite(&self, code: &str) -> Result<Invitation> {
        setup::invite(&self.api, code).await
    }
}
