//! Requests to one ntfy server, and what it lets buttons do.

use std::sync::Arc;

use parking_lot::Mutex;
use reqwest::{Method, RequestBuilder, Response, StatusCode};
use tokio::sync::OnceCell;

use super::errors;
use super::topic::Topic;
use crate::channels::Result;
use crate::net::Http;
use crate::values::Secret;

pub enum Login {
    Anonymous,
    Token(Secret),
    Password(String, Secret),
}

pub struct Api {
    pub http: Http,
    pub base: String,
    pub topic: Topic,
    login: Login,
    buttons_work: Mutex<Arc<OnceCell<bool>>>,
}

impl Api {
    pub fn new(http: Http, base: String, topic: Topic, login: Login) -> Self {
        Self { http, base, topic, login, buttons_work: Mutex::default() }
    }

    pub fn topic(&self) -> &str {
        self.topic.name()
    }

    pub fn is_anonymous(&self) -> bool {
        matches!(self.login, Login::Anonymous)
    }

    pub fn reply_topic(&self) -> String {
        self.topic.reply_name()
    }

    pub fn get(&self, path: &str) -> Result<RequestBuilder> {
        self.request(Method::GET, path)
    }

    pub fn request(&self, method: Method, path: &str) -> Result<RequestBuilder> {
        let request = self.http.client()?.request(method, format!("{}/{path}", self.base));
        Ok(match &self.login {
            Login::Anonymous => request,
            Login::Token(token) => request.bearer_auth(token.expose()),
            Login::Password(user, password) => request.basic_auth(user, Some(password.expose())),
        })
    }

    /// `bytes` is the size of the request's body.
    pub async fn send(&self, request: RequestBuilder, bytes: u64) -> Result<Response> {
        let response = self.http.within(self.http.timeout(bytes), request.send()).await?;
        match response.status() {
            status if status.is_success() => Ok(response),
            status => Err(errors::classify(status, &self.http.body(response).await?)),
        }
    }

    /// Whether anyone may write to the reply topic, and farhail may read it.
    pub async fn buttons_work(&self) -> Result<bool> {
        let known = self.buttons_work.lock().clone();
        known.get_or_try_init(|| self.probe()).await.copied()
    }

    pub fn forget_access(&self) {
        *self.buttons_work.lock() = Arc::default();
    }

    async fn probe(&self) -> Result<bool> {
        let reply = self.reply_topic();
        // Access is checked before the priority, so this learns the answer and publishes nothing.
        let write = self.http.client()?.post(format!("{}/{reply}?priority=none", self.base));
        let read = self.get(&format!("{reply}/auth"))?;
        let statuses = async { Ok(tokio::try_join!(write.send(), read.send())?) };
        let (write, read) = self.http.within(self.http.timeout(0), statuses).await?;
        for status in [write.status(), read.status()] {
            if status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS {
                return Err(errors::classify(status, &[]));
            }
        }
        Ok(write.status() == StatusCode::BAD_REQUEST && read.status().is_success())
    }
}
