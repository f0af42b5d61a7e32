//! The HTTP+SSE transport of 2024-11-05, which rmcp does not offer.

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{Query, State};
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Extension, Json, Router};
use futures_channel::mpsc;
use futures_util::{SinkExt, StreamExt, stream};
use parking_lot::Mutex;
use rmcp::ServiceExt;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::sink_stream::SinkStreamTransport;
use serde::Deserialize;
use serde_json::json;

use super::incoming;
use crate::domain::access::Access;
use crate::domain::ids::unguessable;
use crate::frontends::mcp::server::{AcknowledgingTransport, AgentLabel, HttpCaller, Server, ServerState};

type Session = (HttpCaller, mpsc::Sender<ClientJsonRpcMessage>);

#[derive(Clone)]
struct Sessions {
    state: Arc<ServerState>,
    open: Arc<Mutex<HashMap<String, Session>>>,
}

/// Ends the session when its stream is dropped.
struct SessionGuard(Sessions, String);

impl Drop for SessionGuard {
    fn drop(&mut self) {
        self.0.open.lock().remove(&self.1);
    }
}

pub fn router(state: Arc<ServerState>) -> Router {
    Router::new()
        .route("/sse", get(open))
        .route("/messages", post(accept))
        .with_state(Sessions { state, open: Arc::default() })
}

async fn open(
    State(sessions): State<Sessions>,
    Extension(access): Extension<Access>,
    Query(label): Query<AgentLabel>,
) -> Response {
    let id = unguessable();
    let ((to_server, from_client), (to_client, from_server)) =
        (mpsc::channel(16), mpsc::channel::<ServerJsonRpcMessage>(0));
    sessions.open.lock().insert(id.clone(), (HttpCaller { access, label }, to_server));
    let server = Server::new(sessions.state.clone());
    let inner = SinkStreamTransport::new(to_client, from_client);
    let transport =
        AcknowledgingTransport { inner, receipts: server.receipts.clone(), ended: server.closing.clone() };
    tokio::spawn(async move { server.serve(transport).await.ok()?.waiting().await.ok() });

    let endpoint = Event::default().event("endpoint").data(format!("/messages?sessionId={id}"));
    let state = sessions.state.clone();
    let closing = SessionGuard(sessions, id.clone());
    let events = from_server.flat_map(move |message| {
        let (_held, message) = (&closing, json!(message));
        let mut events = vec![Event::default().event("message").data(message.to_string())];
        let extra = state.options.sets.extra_sse_events(&message);
        events.extend(extra.map(|extra| Event::default().event(extra.name).data(extra.data)));
        stream::iter(events)
    });
    let events = stream::iter([endpoint]).chain(events).map(Ok::<_, Infallible>);
    ([("mcp-session-id", id)], Sse::new(events).keep_alive(KeepAlive::default())).into_response()
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Address {
    #[serde(default)]
    session_id: String,
}

async fn accept(
    State(sessions): State<Sessions>,
    Extension(access): Extension<Access>,
    Query(address): Query<Address>,
    mut parts: Parts,
    body: Bytes,
) -> Response {
    let refuse = |error: String| (StatusCode::BAD_REQUEST, Json(json!({ "error": error }))).into_response();
    let session = sessions
        .open
        .lock()
        .get(&address.session_id)
        .filter(|(caller, _)| caller.access.name == access.name)
        .cloned();
    let Some((caller, mut to_server)) = session else { return refuse("There is no such session.".into()) };
    let mut message = match incoming::parse(&body) {
        Ok(incoming) => incoming.message,
        Err(rejection) => return rejection.into_response(),
    };
    parts.extensions.insert(caller);
    message.insert_extension(parts);
    to_server.send(message).await.map_or_else(
        |_| refuse("The session has ended.".into()),
        |()| (StatusCode::ACCEPTED, "Accepted").into_response(),
    )
}
