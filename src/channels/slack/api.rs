//! Slack's Web API: calls, and what its errors mean.

use std::time::Duration;

use reqwest::{RequestBuilder, Response, StatusCode};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::channels::Result;
use crate::channels::chat::http::retry_after;
use crate::domain::failure::{Class, Failure};
use crate::domain::values::Secret;
use crate::platform::net::Http;

pub const TOO_MANY_SOCKETS: &str =
    "Other programs hold all of this app's sockets. Stop them, or give farhail an app of its own.";

pub type Form = Vec<(&'static str, String)>;

pub struct Api {
    pub http: Http,
    pub base: String,
    pub bot_token: Secret,
    pub app_token: Secret,
    pub silence: Duration,
}

#[derive(Deserialize)]
struct Verdict {
    ok: bool,
    #[serde(default)]
    error: String,
    needed: Option<String>,
}

#[derive(Clone, Deserialize)]
pub struct Bot {
    pub user_id: String,
    #[serde(default)]
    pub user: String,
    #[serde(default)]
    pub team: String,
}

impl Api {
    pub async fn call<T: DeserializeOwned>(&self, method: &str, form: &[(&str, String)]) -> Result<T> {
        self.call_with(&self.bot_token, "slack.botToken", method, form).await
    }

    pub async fn bot(&self) -> Result<Bot> {
        self.call("auth.test", &[]).await
    }

    /// Whether the bot token is known to lack a scope. Slack lists them in a header of its answers.
    pub async fn lacks_scope(&self, scope: &str) -> Result<bool> {
        let request = self.http.client()?.post(format!("{}/auth.test", self.base));
        let response = self.send(request.bearer_auth(self.bot_token.expose()), 0).await?;
        let granted = response.headers().get("x-oauth-scopes").and_then(|scopes| scopes.to_str().ok());
        Ok(granted.is_some_and(|granted| granted.split(',').all(|it| it.trim() != scope)))
    }

    /// Asks for a WebSocket address. Each one works for a single connection.
    pub async fn socket_url(&self) -> Result<String> {
        #[derive(Deserialize)]
        struct Opened {
            url: String,
        }

        Ok(self
            .call_with::<Opened>(&self.app_token, "slack.appToken", "apps.connections.open", &[])
            .await?
            .url)
    }

    async fn call_with<T: DeserializeOwned>(
        &self,
        token: &Secret,
        setting: &str,
        method: &str,
        form: &[(&str, String)],
    ) -> Result<T> {
        let request = self
            .http
            .client()?
            .post(format!("{}/{method}", self.base))
            .bearer_auth(token.expose())
            .form(form);
        let body = self.http.body(self.send(request, 0).await?).await?;
        match self.http.parse(&body)? {
            Verdict { ok: true, .. } => self.http.parse(&body),
            refusal => Err(classify(refusal, setting)),
        }
    }

    /// `bytes` is the size of the request's body.
    pub async fn send(&self, request: RequestBuilder, bytes: u64) -> Result<Response> {
        successful(self.http.within(self.http.timeout(bytes), request.send()).await?)
    }
}

pub fn successful(response: Response) -> Result<Response> {
    let class = match (response.status(), retry_after(&response)) {
        (status, _) if status.is_success() => return Ok(response),
        (_, Some(wait)) => Class::RetryAfter(wait),
        (status, _) if status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS => Class::Retry,
        _ => Class::Permanent,
    };
    Err(class.because(format!("Slack answered {}.", response.status())))
}

fn classify(Verdict { error, needed, .. }: Verdict, setting: &str) -> Failure {
    let (class, fix) = match error.as_str() {
        "ratelimited"
        | "rate_limited"
        | "internal_error"
        | "fatal_error"
        | "service_unavailable"
        | "request_timeout" => (Class::Retry, String::new()),
        "message_not_found" | "cant_update_message" | "edit_window_closed" => (Class::Gone, String::new()),
        "thread_not_found" | "cannot_reply_to_message" | "invalid_thread_ts" => {
            (Class::ThreadGone, String::new())
        }
        "too_many_websockets" => (Class::Rival, format!(" {TOO_MANY_SOCKETS}")),
        "invalid_auth"
        | "not_authed"
        | "token_revoked"
        | "token_expired"
        | "account_inactive"
        | "not_allowed_token_type" => {
            (Class::Permanent, format!(" Check {setting} against the app's page at api.slack.com/apps."))
        }
        "not_in_channel" | "channel_not_found" | "is_archived" => {
            (Class::Permanent, " Check slack.chatId, and /invite the app to that channel.".into())
        }
        "missing_scope" => (
            Class::Permanent,
            format!(" Give the app the scope {}, and install it again.", needed.unwrap_or_default()),
        ),
        _ => (Class::Permanent, String::new()),
    };
    class.because(format!("Slack said “{error}”.{fix}"))
}
