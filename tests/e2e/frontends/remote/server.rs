//! The machine that holds the bot, and the ways for another to reach it.

use std::net::SocketAddr;

use reqwest::{Method, RequestBuilder, Response};
use serde_json::{Value, json};

use crate::support::{Home, Phone, Relay, Serve, Telegram, http, paired};

/// Fields are dropped in order, and the front must go before its hub.
pub struct Server {
    pub serve: Serve,
    pub home: Home,
    pub phone: Telegram,
}

/// A script that calls the hub API with one token, as one agent.
pub struct Api {
    url: String,
    token: String,
}

impl Server {
    pub async fn start() -> Self {
        let (phone, home) = paired::<Telegram>().await;
        Self { serve: Serve::start(&home, &[]).await, home, phone }
    }

    /// A caller with a new token, made by `token add` with these arguments.
    pub async fn api(&self, token_args: &[&str]) -> Api {
        self.api_with(&add_token(&self.home, token_args).await)
    }

    pub fn api_with(&self, token: &str) -> Api {
        Api::new(&self.serve.url, token)
    }

    /// Another machine, connected under a token called `name`.
    pub async fn machine(&self, name: &str) -> Home {
        self.machine_at(&self.serve.url, name).await
    }

    /// Like [`Self::machine`], over a link that can be broken. As in an SSH tunnel, the port that
    /// the machine dials is not the server's.
    pub async fn distant_machine(&self, name: &str) -> (Relay, Home) {
        let link = Relay::to(self.address());
        let home = self.machine_at(&format!("http://{}", link.address()), name).await;
        (link, home)
    }

    pub fn address(&self) -> SocketAddr {
        self.serve.url.trim_start_matches("http://").parse().unwrap()
    }

    /// Waits until the hub has stored a typed answer to the question with this text.
    pub async fn answer(&self, question: &str, answer: &str) {
        let card = self.phone.card(question).await;
        self.phone.say_to(&card, answer).await;
        self.phone.edited(&card, "Answered by").await;
    }

    async fn machine_at(&self, url: &str, name: &str) -> Home {
        let (home, token) = (Home::unconfigured(), add_token(&self.home, &[name]).await);
        home.farhail(&["connect", url]).env("FARHAIL_TOKEN", token).succeeds().await;
        home
    }
}

impl Api {
    pub fn new(url: &str, token: &str) -> Self {
        Self { url: url.into(), token: token.into() }
    }

    /// An empty token stands for none.
    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let request = http().request(method, format!("{}/v1/{path}", self.url));
        if self.token.is_empty() { request } else { request.bearer_auth(&self.token) }
    }

    /// Every `Api` claims to be the same agent, so only its token can tell it from another.
    pub fn prepare(&self, path: &str, mut body: Value) -> RequestBuilder {
        body["caller"]["agent"] = json!("nightly");
        body["caller"]["name"] = json!("script");
        self.request(Method::POST, path).json(&body)
    }

    pub async fn post(&self, path: &str, body: Value) -> Response {
        self.prepare(path, body).send().await.unwrap()
    }

    /// Makes a call that should succeed.
    pub async fn call(&self, path: &str, body: Value) -> Value {
        let response = self.post(path, body).await;
        let (status, text) = (response.status(), response.text().await.unwrap());
        assert_eq!(status, 200, "{path}: {text}");
        serde_json::from_str(&text).unwrap()
    }
}

pub async fn add_token(home: &Home, args: &[&str]) -> String {
    let added = home.farhail(&[&["token", "add"], args].concat()).succeeds().await;
    let token = added.stdout.trim_end();
    assert!(token.starts_with("fh_") && !token.contains(char::is_whitespace), "{added:#?}");
    token.to_owned()
}

/// The body of a notice or a question, with an id that follows from its text.
pub fn message(text: &str) -> Value {
    let id = format!("{:0<22}", text.replace(|c: char| !c.is_ascii_alphanumeric(), ""));
    json!({"id": id, "content": {"body": {"source": text, "format": "markdown"}}})
}
