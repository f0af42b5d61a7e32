//! What a server supports and permits. It does not announce this, so each fact is found by trying, and is
//! cached because trying costs a request.

use parking_lot::Mutex;
use reqwest::{RequestBuilder, StatusCode};

use super::api::Api;
use crate::channels::Result;

#[derive(Default)]
pub struct Features {
    /// Buttons need this, because they send no login.
    pub anyone_writes_replies: Fact,
    pub reads_replies: Fact,
    pub attachments: Fact,
    /// Servers before 2.16 cannot replace a message.
    pub edits: Fact,
    probing: tokio::sync::Mutex<()>,
}

#[derive(Default)]
pub struct Fact(Mutex<Option<bool>>);

impl Fact {
    pub fn get(&self) -> Option<bool> {
        *self.0.lock()
    }

    pub fn set(&self, holds: bool) {
        *self.0.lock() = Some(holds);
    }

    /// True unless the server has shown otherwise.
    pub fn is_likely(&self) -> bool {
        self.get() != Some(false)
    }

    async fn probe(&self, api: &Api, request: RequestBuilder, expected: StatusCode) -> Result<bool> {
        if let Some(holds) = self.get() {
            return Ok(holds);
        }
        let holds = api.attempt(request, 0).await?.status() == expected;
        self.set(holds);
        Ok(holds)
    }
}

impl Features {
    /// Clears every fact, since the server may have restarted with other settings.
    pub fn forget(&self) {
        for fact in [&self.anyone_writes_replies, &self.reads_replies, &self.attachments, &self.edits] {
            *fact.0.lock() = None;
        }
    }
}

/// Whether anyone may write to the reply topic, and farhail may read it.
pub async fn buttons_work(api: &Api) -> Result<bool> {
    let features = &api.features;
    let _alone = features.probing.lock().await;
    // The priority is invalid, so nothing is published. Access is checked first, so 400 means "allowed".
    let write = api.http.client()?.post(format!("{}?priority=none", api.reply_url()));
    let read = api.get(&format!("{}/auth", api.topic.reply_name()))?;
    Ok(features.anyone_writes_replies.probe(api, write, StatusCode::BAD_REQUEST).await?
        && features.reads_replies.probe(api, read, StatusCode::OK).await?)
}

/// Whether the server refuses the topic to those who have not logged in. Reading counts too, because a card
/// holds all that is needed to press its buttons.
pub async fn needs_login(api: &Api) -> Result<bool> {
    if api.is_anonymous() {
        return Ok(false);
    }
    let (http, topic) = (api.http.client()?, api.web_url());
    for request in [http.post(format!("{topic}?priority=none")), http.get(format!("{topic}/auth"))] {
        if ![StatusCode::UNAUTHORIZED, StatusCode::FORBIDDEN]
            .contains(&api.attempt(request, 0).await?.status())
        {
            return Ok(false);
        }
    }
    Ok(true)
}
