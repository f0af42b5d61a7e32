//! Drives the set-up page as its script does.

use serde_json::{Value, json};
use tokio::task::JoinHandle;
use url::Url;

use crate::support::{Home, Invocation, Process, http, in_time};

pub struct Page {
    link: Url,
    _server: Process,
}

/// A call that may be waiting for a phone.
pub struct Call(JoinHandle<(bool, Value)>);

pub fn command(home: &Home) -> Invocation {
    home.farhail(&["setup", "--web", "--no-browser"])
}

impl Page {
    pub async fn served_by(process: Process) -> Self {
        Self { link: process.link().await, _server: process }
    }

    /// As the person opens it.
    pub async fn from_terminal(home: &Home) -> Self {
        Self::served_by(command(home).spawn_on_terminal()).await
    }

    /// As an agent's shell opens it.
    pub async fn from_script(home: &Home) -> Self {
        Self::served_by(command(home).spawn()).await
    }

    pub async fn from_tool(mcp: Invocation) -> Self {
        let agent = mcp.connect().await;
        let result = agent.start("simple_notify_setup_web_start", json!({})).await.text().await;
        let result: Value = serde_json::from_str(&result).unwrap();
        Self { link: result["setupWeb"]["url"].as_str().unwrap().parse().unwrap(), _server: agent.process }
    }

    pub fn start(&self, path: &str, body: Value) -> Call {
        let mut url = self.link.join(&format!("api/{path}")).unwrap();
        url.set_query(self.link.query());
        Call(tokio::spawn(async move {
            let response = http().post(url).json(&body).send().await.unwrap();
            (response.status().is_success(), response.json().await.unwrap_or_default())
        }))
    }

    pub fn save(&self, changes: Value) -> Call {
        self.start("save", json!({"changes": changes}))
    }

    pub fn pair(&self, service: &str, changes: Value) -> Call {
        self.start("pair", json!({"service": service, "changes": changes}))
    }

    pub fn paired(&self) -> Call {
        self.start("paired", json!({}))
    }

    pub async fn test(&self, what: &str) -> Value {
        self.start("test", json!({"what": what})).succeeds().await
    }

    /// Begins to pair Telegram, and returns the message that finishes it.
    pub async fn telegram_code(&self, changes: Value) -> String {
        let steps = self.pair("telegram", changes).succeeds().await;
        format!("/start {}", steps["links"][0]["url"].as_str().unwrap().split_once("start=").unwrap().1)
    }

    /// Begins to pair ntfy, and returns the new topic.
    pub async fn ntfy_topic(&self) -> String {
        let steps = self.pair("ntfy", json!({})).succeeds().await.to_string();
        let rest = &steps[steps.find("farhail-").unwrap()..];
        rest.chars().take_while(|it| it.is_ascii_alphanumeric() || *it == '-').collect()
    }
}

impl Call {
    async fn ends(self, is_success: bool) -> Value {
        let (succeeded, reply) = in_time("the page's reply", self.0).await.unwrap();
        assert_eq!(succeeded, is_success, "{reply}");
        reply
    }

    pub async fn succeeds(self) -> Value {
        self.ends(true).await
    }

    /// Returns the reason.
    pub async fn refusal(self) -> String {
        self.ends(false).await["message"].as_str().unwrap().to_owned()
    }
}
