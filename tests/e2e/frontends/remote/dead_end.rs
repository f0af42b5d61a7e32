//! A proxy that leads nowhere, so that a wrong default can never reach a real host.

use axum::Router;
use axum::extract::Request;
use axum::http::StatusCode;
use tokio::net::TcpListener;

use crate::support::{Invocation, Watched};

pub struct DeadEnd {
    url: String,
    asked_for: Watched<Vec<String>>,
}

impl DeadEnd {
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let this =
            Self { url: format!("http://{}", listener.local_addr().unwrap()), asked_for: Watched::default() };
        let asked_for = this.asked_for.clone();
        let refuse = async move |request: Request| {
            asked_for.update(|hosts| hosts.extend(request.uri().host().map(Into::into)));
            StatusCode::FORBIDDEN
        };
        tokio::spawn(axum::serve(listener, Router::new().fallback(refuse)).into_future());
        this
    }

    /// The command, and any hub that it starts, come here for every host but loopback.
    pub fn confine(&self, command: Invocation) -> Invocation {
        command.env("ALL_PROXY", &self.url).env("NO_PROXY", "127.0.0.1")
    }

    pub fn hosts(&self) -> Vec<String> {
        self.asked_for.read(Clone::clone)
    }
}
