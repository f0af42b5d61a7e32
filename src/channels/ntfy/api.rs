//! Requests to one ntfy server, each of which is charged to the budget.

use std::sync::Arc;

use reqwest::{Method, RequestBuilder, Response, StatusCode};

use super::errors;
use super::features::Features;
use super::meter::Meter;
use super::topic::Topic;
use crate::channels::Result;
use crate::domain::ids::Digest;
use crate::domain::values::Secret;
use crate::platform::clock;
use crate::platform::net::Http;

pub enum Login {
    Anonymous,
    Token(Secret),
    Password(String, Secret),
}

pub struct Api {
    pub http: Http,
    pub base: String,
    pub topic: Topic,
    pub meter: Arc<Meter>,
    pub features: Features,
    login: Login,
}

impl Api {
    pub fn new(http: Http, base: String, topic: Topic, login: Login) -> Self {
        // A user with a plan has their own limits, so each login gets its own meter.
        let user = match &login {
            Login::Anonymous => "",
            Login::Token(token) => token.expose(),
            Login::Password(user, _) => user,
        };
        let meter = Meter::shared(Digest::of(&(&base, user)));
        Self { http, base, topic, meter, features: Features::default(), login }
    }

    pub fn is_anonymous(&self) -> bool {
        matches!(self.login, Login::Anonymous)
    }

    /// The topic's page in the web app, where the person can type an answer on any phone.
    pub fn web_url(&self) -> String {
        format!("{}/{}", self.base, self.topic.name())
    }

    /// Where buttons post.
    pub fn reply_url(&self) -> String {
        format!("{}/{}", self.base, self.topic.reply_name())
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
        self.successful(self.attempt(request, bytes).await?).await
    }

    /// Sends a request that the server does not count against its limits.
    pub async fn send_unmetered(&self, request: RequestBuilder) -> Result<Response> {
        self.successful(self.http.within(self.http.timeout(0), request.send()).await?).await
    }

    /// Like `send`, but only 429 and 5xx are failures. The caller judges any other status.
    pub async fn attempt(&self, request: RequestBuilder, bytes: u64) -> Result<Response> {
        let response = self.http.within(self.http.timeout(bytes), request.send()).await?;
        let status = response.status();
        if status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS {
            let failure = errors::classify(status, &self.http.body(response).await?);
            if errors::is_empty_bucket(&failure) {
                self.meter.budget().count_refusal(clock::now());
            }
            return Err(failure);
        }
        self.meter.budget().count_request(clock::now());
        Ok(response)
    }

    pub async fn successful(&self, response: Response) -> Result<Response> {
        match response.status() {
            status if status.is_success() => Ok(response),
            status => Err(errors::classify(status, &self.http.body(response).await?)),
        }
    }

    /// Subscribes to, or polls, the topic and its reply topic. If reading the reply topic is forbidden, it
    /// reads only the main one.
    pub async fn read_topics(&self, query: &str) -> Result<Response> {
        let (topic, reads_replies) = (self.topic.name(), &self.features.reads_replies);
        if reads_replies.get() != Some(false) {
            let both = self.get(&format!("{topic},{}/json?{query}", self.topic.reply_name()))?;
            let response = self.attempt(both, 0).await?;
            if response.status() != StatusCode::FORBIDDEN {
                return self.successful(response).await.inspect(|_| reads_replies.set(true));
            }
            reads_replies.set(false);
        }
        self.send(self.get(&format!("{topic}/json?{query}"))?, 0).await
    }
}
