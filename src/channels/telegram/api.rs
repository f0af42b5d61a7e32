//! The Bot API's request types, and the code that sends them.

use std::time::Duration;

use jiff::fmt::rfc2822::DateTimeParser;
use reqwest::multipart::{Form, Part};
use reqwest::{RequestBuilder, header};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{errors, render};
use crate::channels::Result;
use crate::channels::chat::http::retry_after;
use crate::domain::ids::ChatId;
use crate::domain::layout::Post;
use crate::domain::time::Time;
use crate::domain::values::Secret;
use crate::platform::clock;
use crate::platform::net::Http;

/// Buttons share a row only while their labels stay readable on a narrow phone.
const ROW_CHARS: usize = 24;

#[derive(Serialize, strum::IntoStaticStr)]
#[serde(untagged)]
#[strum(serialize_all = "camelCase")]
pub enum Method<'a> {
    GetMe {},
    CreateForumTopic {
        chat_id: &'a ChatId,
        name: &'a str,
    },
    GetWebhookInfo {},
    DeleteWebhook {},
    SendChatAction {
        chat_id: &'a ChatId,
        action: &'static str,
    },
    GetUpdates {
        #[serde(skip_serializing_if = "Option::is_none")]
        offset: Option<i64>,
        timeout: u32,
        /// Always sent, because Telegram remembers whatever another program last asked for.
        allowed_updates: &'a [&'a str],
    },
    SendMessage {
        #[serde(flatten)]
        markup: Markup,
        #[serde(flatten)]
        placement: Placement<'a>,
    },
    EditMessageText {
        chat_id: &'a ChatId,
        message_id: i64,
        #[serde(flatten)]
        markup: Markup,
    },
    AnswerCallbackQuery {
        callback_query_id: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        text: Option<String>,
    },
    GetChatMember {
        chat_id: &'a ChatId,
        user_id: i64,
    },
    GetFile {
        file_id: &'a str,
    },
    SetMyCommands {
        commands: Vec<BotCommand>,
        scope: CommandScope<'a>,
    },
}

#[derive(Serialize)]
pub struct BotCommand {
    pub command: &'static str,
    pub description: &'static str,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum CommandScope<'a> {
    Chat { chat_id: &'a ChatId },
}

#[derive(Serialize)]
pub struct Placement<'a> {
    pub chat_id: &'a ChatId,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message_thread_id: Option<i64>,
    pub disable_notification: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reply_parameters: Option<ReplyParameters>,
}

#[derive(Serialize)]
pub struct ReplyParameters {
    pub message_id: i64,
    pub allow_sending_without_reply: bool,
}

#[derive(Serialize)]
pub struct Caption<'a> {
    pub caption: String,
    pub parse_mode: &'static str,
    #[serde(flatten)]
    pub placement: Placement<'a>,
}

#[derive(Serialize)]
pub struct Markup {
    text: String,
    parse_mode: &'static str,
    link_preview_options: LinkPreview,
    #[serde(skip_serializing_if = "Option::is_none")]
    reply_markup: Option<Keyboard>,
}

#[derive(Serialize)]
struct LinkPreview {
    is_disabled: bool,
}

#[derive(Serialize)]
struct Keyboard {
    inline_keyboard: Vec<Vec<Key>>,
}

#[derive(Serialize)]
struct Key {
    text: String,
    callback_data: String,
}

impl Markup {
    /// Renders a post and its buttons. It avoids Telegram's `ForceReply`, with which the app would quote the
    /// newest question even if the person meant another.
    pub fn of(post: &Post) -> Self {
        let keys = post
            .buttons
            .iter()
            .map(|button| Key { text: button.label.clone(), callback_data: button.press.to_string() });
        let width: usize = post.buttons.iter().map(|button| button.label.chars().count()).sum();
        let inline_keyboard = match post.buttons.len() {
            ..=3 if width <= ROW_CHARS => vec![keys.collect()],
            _ => keys.map(|key| vec![key]).collect(),
        };
        Self {
            text: render::html(post),
            parse_mode: "HTML",
            // A preview makes Telegram open the link, which could trigger an action such as a deploy.
            link_preview_options: LinkPreview { is_disabled: true },
            reply_markup: (!post.buttons.is_empty()).then_some(Keyboard { inline_keyboard }),
        }
    }
}

#[derive(Deserialize)]
pub struct Message {
    pub message_id: i64,
}

#[derive(Deserialize)]
pub struct Topic {
    pub message_thread_id: i64,
}

#[derive(Deserialize)]
pub struct Bot {
    pub username: String,
}

#[derive(Deserialize)]
pub struct ChatMember {
    pub status: String,
}

#[derive(Deserialize)]
struct Success<T> {
    result: T,
}

pub struct Api {
    pub http: Http,
    pub base: String,
    pub is_on_this_machine: bool,
    pub token: Secret,
}

impl Api {
    pub async fn call<T: DeserializeOwned>(&self, method: &Method<'_>) -> Result<T> {
        Ok(self.call_within(method, Duration::ZERO).await?.0)
    }

    /// Like `call`, with the timeout extended by `hold` for a long poll. Also returns Telegram's time.
    pub async fn call_within<T: DeserializeOwned>(
        &self,
        method: &Method<'_>,
        hold: Duration,
    ) -> Result<(T, Time)> {
        self.exchange(self.post(method.into())?.json(method), self.http.timeout(0) + hold).await
    }

    pub async fn upload(
        &self,
        method: &str,
        caption: &Caption<'_>,
        field: &'static str,
        file: Part,
        size: u64,
    ) -> Result<Message> {
        let mut form = Form::new();
        for (name, value) in serde_json::json!(caption).as_object().into_iter().flatten() {
            form = form
                .text(name.clone(), value.as_str().map_or_else(|| Value::to_string(value), str::to_owned));
        }
        let request = self.post(method)?.multipart(form.part(field, file));
        Ok(self.exchange(request, self.http.timeout(size)).await?.0)
    }

    fn post(&self, method: &str) -> Result<RequestBuilder> {
        Ok(self.http.client()?.post(format!("{}/bot{}/{method}", self.base, self.token.expose())))
    }

    async fn exchange<T: DeserializeOwned>(
        &self,
        request: RequestBuilder,
        timeout: Duration,
    ) -> Result<(T, Time)> {
        let exchange = async {
            let response = request.send().await?;
            let date = response.headers().get(header::DATE);
            let time = date.and_then(|date| DateTimeParser::new().parse_timestamp(date.as_bytes()).ok());
            let time = time.map_or_else(clock::now, Time::from);
            Ok((response.status(), retry_after(&response), time, response.bytes().await?))
        };
        let (status, wait, time, body) = self.http.within(timeout, exchange).await?;
        if !status.is_success() {
            return Err(errors::classify(status, wait, &body));
        }
        self.http.parse(&body).map(|Success { result }| (result, time))
    }
}
