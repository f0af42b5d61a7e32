//! The HTTP server under the hub, `farhail serve` and the pages.
//!
//! It limits how long a peer may stay silent, and never how long an answer may take. It also keeps
//! its connections within the process's limit of open files, so that it can always tell a caller
//! that it is full.

mod bodies;
mod connections;

use std::convert::Infallible;
use std::future::ready;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::extract::Request;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use axum::serve::Listener;
use axum::{Json, Router};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use serde_json::json;
use tokio::io::{AsyncRead, AsyncWrite};

use self::bodies::{RequestBody, ResponseBody};
use self::connections::{Connection, Connections};

/// How long a peer gets for its handshake, and for the headers of its first or next request.
const HEADER_TIMEOUT: Duration = Duration::from_secs(10);

pub struct Server {
    app: Router,
    connections: Arc<Connections>,
    files_per_connection: usize,
}

impl Server {
    pub fn new(app: Router) -> Self {
        Self { app, connections: Arc::default(), files_per_connection: 1 }
    }

    /// Sets how many file descriptors a connection costs, for a server that opens others to answer it.
    pub fn with_files_per_connection(self, files_per_connection: usize) -> Self {
        Self { files_per_connection, ..self }
    }

    /// Dropping the future closes the listener, and leaves the open connections to finish.
    pub async fn run(&self, listener: impl Listener) -> Infallible {
        self.run_with(listener, |stream| ready(Ok(stream))).await
    }

    /// As `run`, with a handshake such as TLS's on each new connection.
    pub async fn run_with<L: Listener, S, H>(
        &self,
        mut listener: L,
        handshake: impl Fn(L::Io) -> H,
    ) -> Infallible
    where
        S: AsyncRead + AsyncWrite + Unpin + Send + 'static,
        H: Future<Output = io::Result<S>> + Send + 'static,
    {
        loop {
            let (stream, _) = listener.accept().await;
            let connection = self.connections.admit(connection_limit() / self.files_per_connection).await;
            let app = if connection.is_surplus { Router::new().fallback(refuse) } else { self.app.clone() };
            let evicted = connection.evicted.clone();
            tokio::spawn(evicted.run_until_cancelled_owned(serve(handshake(stream), connection, app)));
        }
    }
}

/// How many sockets a server may use. The other descriptors are kept for the store, log and channels.
pub fn connection_limit() -> usize {
    let files = super::open_file_limit();
    files.saturating_sub((files / 4).clamp(32, 256))
}

/// The error message for a caller that is refused because the server is full.
pub fn out_of_files() -> String {
    format!(
        "farhail has no room for this call: it may have only {} open files. End some agents, or raise \
         the hard limit (`ulimit -Hn`, or LimitNOFILE for a service) and restart them and the hub.",
        super::open_file_limit()
    )
}

/// Answers 503, with a body in the form of the hub API's errors.
async fn refuse() -> impl IntoResponse {
    let error = json!({ "code": "internal", "message": out_of_files() });
    (StatusCode::SERVICE_UNAVAILABLE, [(header::CONNECTION, "close")], Json(error))
}

async fn serve<S>(handshake: impl Future<Output = io::Result<S>>, connection: Connection, app: Router)
where
    S: AsyncRead + AsyncWrite + Unpin + Send + 'static,
{
    let Ok(Ok(stream)) = tokio::time::timeout(HEADER_TIMEOUT, handshake).await else { return };
    // Yield so that the runtime notices a peer that has already left, and hyper drops its request. Otherwise
    // a hub that was suspended would, on resuming, carry out calls that were abandoned.
    tokio::task::yield_now().await;
    let (app, silence) = (TowerToHyperService::new(app), connection.silence.clone());
    let service = service_fn(move |request: Request<Incoming>| {
        silence.end();
        let responding = app.call(request.map(|body| Body::new(RequestBody::new(body, silence.clone()))));
        let silence = silence.clone();
        async move { responding.await.map(|response| response.map(|body| ResponseBody { body, silence })) }
    });
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(HEADER_TIMEOUT);
    // An error here means that the peer left or stayed silent, so there is no one to tell.
    let _ = http.serve_connection(TokioIo::new(stream), service).await;
}
