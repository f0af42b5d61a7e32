//! JSON over a WebSocket. It is opened through the HTTP client, and so shares its TLS and proxies.

use std::time::Duration;

use futures_util::{SinkExt, StreamExt};
use reqwest::{RequestBuilder, Response, Upgraded};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::handshake::client::generate_key;
use tokio_tungstenite::tungstenite::protocol::{Role, WebSocketConfig};

use crate::domain::failure::{Class, Failure};
use crate::platform::clock;

const SEND_TIMEOUT: Duration = Duration::from_secs(15);

pub struct WebSocket {
    service: &'static str,
    stream: WebSocketStream<Upgraded>,
    /// The code with which the other side closed it.
    pub close_code: Option<u16>,
}

/// Adds the headers that ask to upgrade a `GET` request to a WebSocket.
pub fn request(get: RequestBuilder) -> RequestBuilder {
    get.header("connection", "upgrade")
        .header("upgrade", "websocket")
        .header("sec-websocket-version", "13")
        .header("sec-websocket-key", generate_key())
}

impl WebSocket {
    pub async fn over(service: &'static str, response: Response) -> Result<Self, Failure> {
        let status = response.status();
        let refused =
            |_| Class::Retry.because(format!("{service} answered {status} and opened no WebSocket."));
        let config = WebSocketConfig::default().read_buffer_size(16 << 10);
        let stream = WebSocketStream::from_raw_socket(
            response.upgrade().await.map_err(refused)?,
            Role::Client,
            Some(config),
        )
        .await;
        Ok(Self { service, stream, close_code: None })
    }

    pub async fn send(&mut self, value: &impl Serialize) -> Result<(), Failure> {
        let message = Message::text(serde_json::json!(value).to_string());
        clock::within(SEND_TIMEOUT, self.stream.send(message))
            .await
            .and_then(Result::ok)
            .ok_or_else(|| self.broken())
    }

    /// The next message that is a `T`. Fails if nothing at all, not even a ping, comes for
    /// `silence`. Cancelling it loses nothing.
    pub async fn receive<T: DeserializeOwned>(&mut self, silence: Duration) -> Result<T, Failure> {
        loop {
            let silent = || {
                Class::Retry.because(format!(
                    "{} did not answer within {} s.",
                    self.service,
                    silence.as_secs()
                ))
            };
            match clock::within(silence, self.stream.next()).await.ok_or_else(silent)? {
                Some(Ok(Message::Text(text))) => match serde_json::from_str(&text) {
                    Ok(value) => return Ok(value),
                    Err(_) => tracing::debug!("skipped a message of an unknown shape from {}", self.service),
                },
                Some(Ok(Message::Close(frame))) => {
                    self.close_code = frame.map(|frame| frame.code.into());
                    return Err(self.broken());
                }
                Some(Ok(_)) => {}
                Some(Err(_)) | None => return Err(self.broken()),
            }
        }
    }

    fn broken(&self) -> Failure {
        Class::Retry.because(format!("The connection to {} closed.", self.service))
    }
}
