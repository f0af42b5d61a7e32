//! ntfy: notifications on one topic, with button presses coming back on a second.
//!
//! A topic has no senders and no quotes. So all that farhail publishes carries a tag, and only an
//! untagged, untitled message is the person's. A button carries a nonce and never a credential,
//! because every subscriber can read it.

mod api;
mod errors;
mod publish;
mod setup;
mod stream;
mod topic;

use std::num::NonZeroU32;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;

use self::api::{Api, Login};
use self::stream::Stream;
use self::topic::Topic;
use super::guide::{Finding, Invitation};
use super::{
    Account, Batch, Channel, Download, Incomplete, Outgoing, Posted, Recipient, RemoteFile, Result, Resume,
};
use crate::core::failure::Class;
use crate::core::ids::{AccountId, ChatId, Digest, PostId};
use crate::core::layout::{Abilities, Manner, Post};
use crate::core::limits;
use crate::net::{self, Http};
use crate::text::Unit;
use crate::values::{BaseUrl, Id, Secret, Span};

pub use setup::GUIDE;

pub const DEFAULT_SERVER: &str = "https://ntfy.sh";
const TAG: &str = "farhail";
/// The topic is a secret and the account has only one, so the store knows it by this name.
const CHAT: &str = "topic";

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Settings {
    pub server_url: Option<BaseUrl>,
    pub topic: Option<Topic>,
    pub token: Option<Secret>,
    pub user: Option<Id>,
    pub password: Option<Secret>,
    pub after: Span,
    pub also: Vec<Further>,
    /// The server's `keepalive-interval`.
    pub keepalive_seconds: Option<NonZeroU32>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Further {
    topic: Option<Topic>,
    after: Span,
}

impl Settings {
    /// Each topic is a connection of its own.
    pub fn accounts(&self, network: &net::Settings) -> Vec<std::result::Result<Account, Incomplete>> {
        let first = self.topic.is_some().then_some((&self.topic, self.after, "ntfy.topic"));
        let further = self.also.iter().map(|further| (&further.topic, further.after, "ntfy.also[].topic"));
        let account = |(topic, after, key): (&Option<Topic>, _, _)| {
            self.account(topic.as_ref().ok_or(Incomplete(key))?, after, network)
        };
        first.into_iter().chain(further).map(account).collect()
    }

    fn account(
        &self,
        topic: &Topic,
        after: Span,
        network: &net::Settings,
    ) -> std::result::Result<Account, Incomplete> {
        let login = match (&self.token, &self.user, &self.password) {
            (Some(token), ..) => Login::Token(token.clone()),
            (None, Some(user), Some(password)) => Login::Password(user.0.clone(), password.clone()),
            (None, Some(_), None) => return Err(Incomplete("ntfy.password")),
            (None, None, Some(_)) => return Err(Incomplete("ntfy.user")),
            (None, None, None) => Login::Anonymous,
        };
        let base = BaseUrl::or(self.server_url.as_ref(), DEFAULT_SERVER);
        let secrets: Vec<_> =
            self.token.iter().chain(&self.password).cloned().chain(topic.secrets()).collect();
        let exposed: Vec<_> = secrets.iter().map(Secret::expose).collect();
        let keepalive = Duration::from_secs(self.keepalive_seconds.map_or(45, NonZeroU32::get).into());
        Ok(Account {
            id: AccountId::new("ntfy", &(base, topic.name())),
            connection: Digest::of(&(
                exposed,
                self.user.as_ref().map(|user| &user.0),
                keepalive,
                network.digest(),
            )),
            recipients: vec![Recipient::sole(ChatId(CHAT.into()), after.0)],
            secrets,
            channel: Arc::new(Ntfy {
                api: Api::new(Http::new("ntfy", base, network), base.to_owned(), topic.clone(), login),
                keepalive,
                takes_files: AtomicBool::new(true),
                stream: Default::default(),
            }),
        })
    }
}

struct Ntfy {
    api: Api,
    keepalive: Duration,
    /// A server says that it has no attachments only by refusing one.
    takes_files: AtomicBool,
    stream: tokio::sync::Mutex<Option<Stream>>,
}

#[async_trait]
impl Channel for Ntfy {
    async fn abilities(&self) -> Result<Abilities> {
        Ok(Abilities {
            unit: Unit::Bytes,
            // The server takes 4,095 bytes, but a push through Firebase is cut to 4,000 in all.
            text: 3400,
            caption: 0,
            buttons: if self.api.buttons_work().await? { 3 } else { 0 },
            button_room: 0,
            label_chars: 24,
            manner: Manner::Feed,
            // Each server has a limit of its own, and tells it only by refusing.
            file_bytes: self.takes_files.load(Ordering::Relaxed).then_some(limits::FILE_BYTES),
        })
    }

    async fn send(&self, outgoing: &Outgoing<'_>) -> Result<Posted> {
        match publish::publish(&self.api, outgoing, false).await {
            Err(failure) if failure.reason == errors::NO_ATTACHMENTS => {
                // The next attempt sends long text in more parts, or refuses a file.
                self.takes_files.store(false, Ordering::Relaxed);
                Err(Class::RetryAfter(Duration::ZERO).because(failure.reason))
            }
            published => Ok(Posted { id: published?, position: None }),
        }
    }

    async fn edit(&self, _: &PostId, outgoing: &Outgoing<'_>) -> Result<()> {
        publish::publish(&self.api, outgoing, true).await.map(drop)
    }

    fn digest(&self, post: &Post) -> Digest {
        publish::digest(&post.heading, &publish::text(post))
    }

    async fn receive(&self, resume: &Resume<'_>) -> Result<Batch> {
        let mut slot = self.stream.lock().await;
        let listening = async {
            let mut stream = match slot.take() {
                Some(stream) => stream,
                None => Stream::open(&self.api, resume).await?,
            };
            let batch = stream.next(&self.api, self.keepalive).await?;
            *slot = Some(stream);
            Ok(batch)
        };
        listening.await.inspect_err(|_| {
            // The server may have restarted with other settings.
            self.api.forget_access();
            self.takes_files.store(true, Ordering::Relaxed);
        })
    }

    async fn examine(&self, _: &Recipient) -> Vec<Finding> {
        setup::examine(&self.api).await
    }

    async fn invite(&self, _: &str) -> Result<Invitation> {
        setup::invite(&self.api).await
    }

    async fn download(&self, file: &RemoteFile) -> Result<Download<'_>> {
        let response = self.api.send(self.api.get(&format!("file/{}", file.handle))?, 0).await?;
        Ok(Download { http: &self.api.http, response })
    }
}
