//! Slack, through its Web API and Socket Mode, which needs no public address.

mod api;
mod content;
mod directory;
mod events;
mod files;
mod history;
mod markup;
mod render;
mod setup;
mod socket;

use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use serde::Deserialize;
use serde::de::IgnoredAny;

use self::api::Api;
use self::directory::Directory;
use super::audience::chat_settings;
use super::chat::calls_for_mention;
use super::guide::{Finding, Invitation};
use super::{
    Account, Batch, Channel, Download, Incomplete, Outgoing, Posted, Recipient, RemoteFile, Result, Resume,
    TapId,
};
use crate::domain::abilities::Abilities;
use crate::domain::failure::Class;
use crate::domain::ids::{AccountId, ChatId, Digest, PostId, ThreadId, UserId};
use crate::domain::layout::{Post, Upload};
use crate::domain::limits;
use crate::domain::text::Unit;
use crate::domain::values::{BaseUrl, Secret};
use crate::platform::net::{self, Http};

pub use setup::GUIDE;

/// From Block Kit's reference. The app folds a longer message behind "Show more".
const ABILITIES: Abilities = Abilities {
    unit: Unit::Utf16,
    text: 3900,
    caption: 0,
    buttons: 25,
    label_chars: 30,
    file_bytes: Some(limits::FILE_BYTES),
    ..Abilities::CHAT
};

chat_settings! {
    bot_token: Option<Secret>,
    app_token: Option<Secret>,
    api_url: Option<BaseUrl>,
    /// The longest that the server is silent on a healthy socket.
    ping_seconds: Option<NonZeroU32>,
}

impl Settings {
    pub fn accounts(&self, network: &net::Settings) -> Vec<std::result::Result<Account, Incomplete>> {
        let is_wanted = self.bot_token.is_some() || self.app_token.is_some() || self.chat_id.is_some();
        Vec::from_iter(is_wanted.then(|| self.account(network)))
    }

    fn account(&self, network: &net::Settings) -> std::result::Result<Account, Incomplete> {
        let bot_token = self.bot_token.clone().ok_or(Incomplete("slack.botToken"))?;
        let app_token = self.app_token.clone().ok_or(Incomplete("slack.appToken"))?;
        let base = BaseUrl::or(self.api_url.as_ref(), "https://slack.com/api");
        let silence = Duration::from_secs(self.ping_seconds.map_or(30, NonZeroU32::get).into());
        // An app token is xapp-1-APP-…, and the app's id outlasts a change of token.
        let app = app_token.expose().split('-').nth(2).unwrap_or(app_token.expose());
        Ok(Account {
            id: AccountId::new("slack", &(base, app)),
            connection: Digest::of(&(bot_token.expose(), app_token.expose(), silence, network.digest())),
            recipients: self.recipients([Incomplete("slack.chatId"), Incomplete("slack.also[].chatId")])?,
            secrets: vec![bot_token.clone(), app_token.clone()],
            channel: Arc::new(Slack {
                api: Arc::new(Api {
                    http: Http::new("Slack", base, network),
                    base: base.to_owned(),
                    bot_token,
                    app_token,
                    silence,
                }),
                directory: Directory::default(),
                listening: Default::default(),
            }),
        })
    }
}

struct Slack {
    api: Arc<Api>,
    directory: Directory,
    listening: tokio::sync::Mutex<Option<socket::Listening>>,
}

#[derive(Deserialize)]
struct Sent {
    ts: String,
    message: Option<Placed>,
}

#[derive(Deserialize)]
struct Placed {
    thread_ts: Option<String>,
}

impl Slack {
    /// If `chat` is a user's id, opens the direct messages with them and fails with `Moved` to give their id.
    async fn need_a_channel(&self, chat: &ChatId) -> Result<()> {
        #[derive(Deserialize)]
        struct Opened {
            channel: Named,
        }
        #[derive(Deserialize)]
        struct Named {
            id: ChatId,
        }

        if !chat.0.starts_with(['U', 'W']) {
            return Ok(());
        }
        let Opened { channel } = self.api.call("conversations.open", &[("users", chat.0.clone())]).await?;
        Err(Class::Moved(channel.id).because("The direct messages have an id of their own."))
    }

    /// The users to mention. By default Slack notifies people in a channel or a thread only when mentioned.
    async fn mentions(&self, outgoing: &Outgoing<'_>) -> Vec<UserId> {
        match (calls_for_mention(outgoing), events::is_direct(&outgoing.chat.0), outgoing.thread) {
            (false, ..) | (true, true, None) => Vec::new(),
            (true, true, Some(_)) => Vec::from_iter(self.directory.partner(&self.api, outgoing.chat).await),
            (true, false, _) => outgoing.answerers.to_vec(),
        }
    }

    async fn post(
        &self,
        chat: &ChatId,
        thread: Option<&ThreadId>,
        post: &Post,
        mentions: &[UserId],
    ) -> Result<String> {
        let mut form = render::form(chat, post, mentions);
        form.extend([
            ("unfurl_links", "false".into()),
            ("unfurl_media", "false".into()),
            ("mrkdwn", "false".into()),
        ]);
        form.extend(thread.map(|thread| ("thread_ts", thread.0.clone())));
        let Sent { ts, message } = self.api.call("chat.postMessage", &form).await?;
        // Slack does not refuse a reply in a deleted thread, but puts it in the chat. Delete it, so that it
        // is sent again with the reason. If deleting fails, the post stays.
        if thread.is_some() && message.is_some_and(|message| message.thread_ts.is_none()) {
            let stray = [("channel", chat.0.clone()), ("ts", ts.clone())];
            if self.api.call::<IgnoredAny>("chat.delete", &stray).await.is_ok() {
                return Err(Class::ThreadGone.because("The thread has been deleted."));
            }
        }
        Ok(ts)
    }

    async fn upload(&self, outgoing: &Outgoing<'_>, file: &Upload) -> Result<String> {
        #[derive(Deserialize)]
        struct Slot {
            upload_url: String,
            file_id: String,
        }

        let slot: Slot = self
            .api
            .call(
                "files.getUploadURLExternal",
                &[("filename", file.name().into()), ("length", file.size().to_string())],
            )
            .await?;
        let request = self
            .api
            .http
            .client()?
            .post(slot.upload_url)
            .header("content-length", file.size())
            .body(outgoing.body(file).await?);
        self.api.send(request, file.size()).await?;
        let files = serde_json::json!([{ "id": slot.file_id, "title": file.name() }]).to_string();
        let mut form = vec![
            ("files", files),
            ("channel_id", outgoing.chat.0.clone()),
            ("initial_comment", render::escape(&outgoing.post.heading)),
        ];
        form.extend(outgoing.thread.map(|thread| ("thread_ts", thread.0.clone())));
        self.api.call::<IgnoredAny>("files.completeUploadExternal", &form).await.map(|_| slot.file_id)
    }
}

#[async_trait]
impl Channel for Slack {
    async fn abilities(&self) -> Result<Abilities> {
        Ok(ABILITIES)
    }

    async fn send(&self, outgoing: &Outgoing<'_>) -> Result<Posted> {
        self.need_a_channel(outgoing.chat).await?;
        if let Some(file) = &outgoing.post.file {
            return Ok(Posted { id: PostId(self.upload(outgoing, file).await?), position: None });
        }
        let mentions = self.mentions(outgoing).await;
        let ts = self.post(outgoing.chat, outgoing.thread, outgoing.post, &mentions).await?;
        Ok(Posted { position: Some(events::position(&ts)), id: PostId(ts) })
    }

    async fn edit(&self, id: &PostId, outgoing: &Outgoing<'_>) -> Result<()> {
        let mut form = render::form(outgoing.chat, outgoing.post, &[]);
        form.push(("ts", id.0.clone()));
        self.api.call::<IgnoredAny>("chat.update", &form).await.map(drop)
    }

    async fn open_thread(&self, chat: &ChatId, name: &str) -> Result<ThreadId> {
        self.need_a_channel(chat).await?;
        self.post(chat, None, &Post::quiet(name.into(), Vec::new()), &[]).await.map(ThreadId)
    }

    async fn receive(&self, resume: &Resume<'_>) -> Result<Batch> {
        let mut slot = self.listening.lock().await;
        let mut listening = slot.take().unwrap_or_else(|| socket::Listening::start(self.api.clone()));
        let batch = listening.next(&self.api, &self.directory, resume).await?;
        *slot = Some(listening);
        Ok(batch)
    }

    async fn download(&self, file: &RemoteFile) -> Result<Download<'_>> {
        Ok(super::download_of(&self.api.http, files::fetch(&self.api, file).await?))
    }

    /// Only shows the note. The press itself was acknowledged as it arrived.
    async fn acknowledge(&self, tap: &TapId, note: Option<&str>) -> Result<()> {
        let (Some(note), [channel, user, thread]) = (note, &tap.0.split(' ').collect::<Vec<_>>()[..]) else {
            return Ok(());
        };
        let mut form =
            vec![("channel", (*channel).into()), ("user", (*user).into()), ("text", render::escape(note))];
        form.extend((!thread.is_empty()).then(|| ("thread_ts", (*thread).into())));
        self.api.call::<IgnoredAny>("chat.postEphemeral", &form).await.map(drop)
    }

    async fn examine(&self, recipient: &Recipient) -> Vec<Finding> {
        setup::examine(&self.api, recipient).await
    }

    async fn invite(&self, code: &str) -> Result<Invitation> {
        setup::invite(&self.api, code).await
    }
}
