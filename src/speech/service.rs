//! Requests to a speech provider.

use std::time::Duration;

use futures_util::{StreamExt, stream};
use reqwest::{Method, RequestBuilder, Response, StatusCode};
use serde::de::DeserializeOwned;

use super::Problem;
use super::audio::{Chunks, MOST_BYTES, OVERSIZED};
use crate::domain::text::excerpt;
use crate::domain::values::{Secret, mask};
use crate::platform::net::{self, Http};

pub struct Service {
    pub name: &'static str,
    pub http: Http,
    base: String,
    scheme: &'static str,
    key: Option<Secret>,
}

pub struct Refusal {
    pub status: Option<StatusCode>,
    pub problem: Problem,
}

impl From<Refusal> for Problem {
    fn from(refusal: Refusal) -> Self {
        refusal.problem
    }
}

impl Service {
    pub fn new(
        name: &'static str,
        base: &str,
        scheme: &'static str,
        key: Option<Secret>,
        network: &net::Settings,
    ) -> Self {
        Self { name, http: Http::new(name, base, network), base: base.to_owned(), scheme, key }
    }

    /// Whether this is OpenAI itself, and not a compatible server.
    pub fn is_openai(&self) -> bool {
        url::Url::parse(&self.base).is_ok_and(|url| url.host_str() == Some("api.openai.com"))
    }

    pub fn masked(&self, problem: &str) -> Problem {
        mask(problem, &self.key)
    }

    /// How long to wait for the provider. A model takes longer to answer than a chat service.
    pub fn patience(&self) -> Duration {
        self.http.timeout(0) * 2
    }

    pub fn request(&self, method: Method, path: &str) -> Result<RequestBuilder, Problem> {
        let request = self.http.client()?.request(method, format!("{}/{path}", self.base));
        Ok(match &self.key {
            Some(key) => request.header("authorization", format!("{} {}", self.scheme, key.expose())),
            None => request,
        })
    }

    pub async fn send(&self, request: RequestBuilder) -> Result<Response, Refusal> {
        let sent = self.http.within(self.patience(), request.send()).await;
        let response = sent.map_err(|failure| Refusal { status: None, problem: failure.reason })?;
        let status = response.status();
        if status.is_success() || status == StatusCode::SWITCHING_PROTOCOLS {
            return Ok(response);
        }
        let detail = match status {
            // The provider's own message would repeat part of the key.
            StatusCode::UNAUTHORIZED => "Check the API key.".into(),
            _ => {
                let body: serde_json::Value = self.json(response).await.unwrap_or_default();
                let said = [&body["error"]["message"], &body["detail"], &body["detail"][0]["msg"]];
                excerpt(
                    &self.masked(said.into_iter().find_map(|said| said.as_str()).unwrap_or_default()),
                    200,
                )
            }
        };
        Err(Refusal {
            status: Some(status),
            problem: format!("{} answered {status}. {detail}", self.name).trim_end().into(),
        })
    }

    pub fn chunks(&self, response: Response) -> Chunks<'_> {
        if response.content_length() > Some(MOST_BYTES as u64) {
            return stream::iter([Err(OVERSIZED.into())]).boxed();
        }
        let next = async |mut response: Response| {
            Ok(self.http.within(self.patience(), response.chunk()).await?.map(|chunk| (chunk, response)))
        };
        stream::try_unfold(response, next).boxed()
    }

    pub async fn json<T: DeserializeOwned>(&self, response: Response) -> Result<T, Problem> {
        let (mut chunks, mut body) = (self.chunks(response), Vec::new());
        while let Some(chunk) = chunks.next().await {
            body.extend(chunk?);
            if body.len() > MOST_BYTES {
                return Err(OVERSIZED.into());
            }
        }
        serde_json::from_slice(&body)
            .map_err(|_| format!("{}'s reply is not what its API describes.", self.name))
    }
}

impl From<crate::domain::failure::Failure> for Problem {
    fn from(failure: crate::domain::failure::Failure) -> Self {
        failure.reason
    }
}
