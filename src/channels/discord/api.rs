//! Discord's REST API: calls, and what its errors mean.

use std::time::Duration;

use reqwest::{Method, RequestBuilder, Response, StatusCode, header};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::channels::Result;
use crate::channels::chat::http::retry_after;
use crate::domain::failure::{Class, Failure};
use crate::domain::ids::ChatId;
use crate::domain::values::Secret;
use crate::platform::net::Http;

const USER_AGENT: &str =
    concat!("DiscordBot (https://crates.io/crates/farhail, ", env!("CARGO_PKG_VERSION"), ")");
pub const TOKEN_FIX: &str = "Check discord.botToken against the bot's page at discord.com/developers.";
const CHANNEL_FIX: &str = "Check discord.chatId.";
const ACCESS_FIX: &str =
    "Invite the bot with the link that `farhail setup discord` shows, and let it into the channel.";
const DIRECT_CHANNEL: u8 = 1;
/// The flags for the Message Content intent: one for a bot in many servers, and one for a bot in few.
const CONTENT_FLAGS: u64 = 1 << 18 | 1 << 19;

pub struct Api {
    pub http: Http,
    pub base: String,
    pub token: Secret,
}

#[derive(Deserialize)]
pub struct Application {
    pub id: String,
    pub name: String,
    /// If this is set, Discord sends presses there and not to the gateway.
    pub interactions_endpoint_url: Option<String>,
    #[serde(default)]
    flags: u64,
}

impl Application {
    /// Whether the Message Content intent is on. Without it, the bot gets the text only of direct messages
    /// and of those that mention it.
    pub fn reads_all_text(&self) -> bool {
        self.flags & CONTENT_FLAGS != 0
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Refusal {
    code: u32,
    message: String,
    retry_after: Option<f64>,
}

impl Api {
    pub fn request(&self, method: Method, path: &str) -> Result<RequestBuilder> {
        let request = self.http.client()?.request(method, format!("{}/{path}", self.base));
        Ok(request
            .header(header::AUTHORIZATION, format!("Bot {}", self.token.expose()))
            .header(header::USER_AGENT, USER_AGENT))
    }

    pub async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.exchange(self.request(Method::GET, path)?, 0).await
    }

    pub async fn call<T: DeserializeOwned>(&self, method: Method, path: &str, body: &Value) -> Result<T> {
        self.exchange(self.request(method, path)?.json(body), 0).await
    }

    pub async fn application(&self) -> Result<Application> {
        self.get("applications/@me").await
    }

    /// Whether a chat is anything but direct messages.
    pub async fn is_shared(&self, chat: &ChatId) -> Result<bool> {
        Ok(self.get::<Value>(&format!("channels/{chat}")).await?["type"] != DIRECT_CHANNEL)
    }

    pub async fn exchange<T: DeserializeOwned>(&self, request: RequestBuilder, bytes: u64) -> Result<T> {
        self.http.parse(&self.http.body(self.send(request, bytes).await?).await?)
    }

    /// `bytes` is the size of the request's body.
    pub async fn send(&self, request: RequestBuilder, bytes: u64) -> Result<Response> {
        self.successful(self.http.within(self.http.timeout(bytes), request.send()).await?).await
    }

    pub async fn successful(&self, response: Response) -> Result<Response> {
        match (response.status(), retry_after(&response)) {
            (status, _) if status.is_success() => Ok(response),
            (status, wait) => Err(classify(status, wait, &self.http.body(response).await?)),
        }
    }
}

/// Turns an error response into a `Failure`. Discord's body gives a more exact wait than `wait`, the
/// `Retry-After` header, but errors from Cloudflare, its proxy, have only the header.
fn classify(status: StatusCode, wait: Option<Duration>, body: &[u8]) -> Failure {
    let Refusal { code, message, retry_after } = serde_json::from_slice(body).unwrap_or_default();
    let wait = retry_after.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).or(wait);
    let (class, fix) = match (status.as_u16(), code, wait) {
        (_, _, Some(wait)) => (Class::RetryAfter(wait), ""),
        (429 | 500.., ..) => (Class::Retry, ""),
        (401, ..) => (Class::Permanent, TOKEN_FIX),
        (_, 10008, _) => (Class::Gone, ""),
        // The channel is unknown, or the thread is locked.
        (_, 10003 | 160_005, _) => (Class::Permanent, CHANNEL_FIX),
        // An archived thread takes new messages but no edits.
        (_, 50083, _) => (Class::Gone, ""),
        (_, 50007 | 50278, _) => (
            Class::Permanent,
            "Unblock the bot, share a server with it, and allow direct messages from that server.",
        ),
        (_, 50001 | 50013, _) => (Class::Permanent, ACCESS_FIX),
        (413, ..) => (Class::Permanent, "Send a smaller file."),
        _ => (Class::Permanent, ""),
    };
    let answer =
        if message.is_empty() { status.to_string() } else { format!("{}: “{message}”", status.as_u16()) };
    class.because(format!("Discord answered {answer}. {fix}").trim_end())
}

pub fn is_unusable_channel(failure: &Failure) -> bool {
    [CHANNEL_FIX, ACCESS_FIX].iter().any(|fix| failure.reason.ends_with(fix))
}
