//! MCP over Streamable HTTP. Whoever reaches these routes has shown a token.

use std::collections::HashMap;
use std::sync::Arc;

use axum::body::{Body, Bytes};
use axum::extract::{FromRequest, Query, Request, State};
use axum::http::{HeaderValue, Method, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::any;
use axum::{Extension, Json, Router};
use futures_util::{StreamExt, stream};
use parking_lot::Mutex;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use serde::Deserialize;

use super::front::Front;
use super::incoming::{self, Rejection};
use super::receipts::Receipts;
use super::server::Server;
use super::sse;
use crate::client::Identity;
use crate::domain::access::Access;
use crate::domain::ids::{AgentId, Digest};
use crate::platform::clock;

pub const BODY_BYTES: usize = 10 << 20;

const SESSION_HEADER: &str = "mcp-session-id";

/// The name of the token that opened each session.
type Owners = Mutex<HashMap<HeaderValue, String>>;
type Service = StreamableHttpService<Server, LocalSessionManager>;

/// Who makes an HTTP request.
#[derive(Clone)]
pub struct Visitor {
    pub access: Access,
    pub label: Label,
}

/// `?agent=NAME` tells apart clients that share a token and have no session.
#[derive(Clone, Deserialize)]
pub struct Label {
    agent: Option<String>,
}

impl Visitor {
    pub(super) fn identity(
        &self,
        conversation: Option<String>,
        connection: Option<&str>,
        name: Option<&str>,
        host: &str,
    ) -> Identity {
        let label = self.label.agent.as_deref();
        let is_shared = conversation.is_none() && connection.is_none() && label.is_none();
        let own = conversation.map_or_else(
            || format!("http:{}", Digest::of(&(connection, label, host))),
            |id| format!("conversation:{id}"),
        );
        let (agent, name) = self.access.brand(&AgentId(own), label.or(name).unwrap_or(host), None);
        Identity { agent, name, is_shared, reads_paths: false, since: clock::now() }
    }
}

pub fn router(front: Arc<Front>) -> Router {
    let config = StreamableHttpServerConfig::default()
        .disable_allowed_hosts()
        .disable_allowed_origins()
        .with_max_request_body_bytes(BODY_BYTES);
    let (shared, sessions) = (front.clone(), Arc::new(LocalSessionManager::default()));
    let service = Service::new(move || Ok(Server::new(shared.clone())), sessions.clone(), config);
    Router::new()
        .route("/mcp", any(exchange))
        .with_state((service, sessions, Arc::default()))
        .merge(sse::router(front))
}

async fn exchange(
    State((service, sessions, owners)): State<(Service, Arc<LocalSessionManager>, Arc<Owners>)>,
    Extension(access): Extension<Access>,
    Query(label): Query<Label>,
    mut request: Request,
) -> Response {
    let (receipts, owner) = (Receipts::default(), access.name.clone());
    let session = request.headers().get(SESSION_HEADER);
    if session.is_some_and(|session| owners.lock().get(session).is_some_and(|known| *known != owner)) {
        return (StatusCode::NOT_FOUND, "Not Found: Session not found").into_response();
    }
    if request.method() == Method::POST {
        request = match mend(request).await {
            Ok(request) => request,
            Err(refusal) => return refusal,
        };
    }
    request.extensions_mut().insert(Visitor { access, label });
    request.extensions_mut().insert(receipts.clone());
    // The body reaches its end only if the client was still there to be sent the result.
    let written = stream::once(async move { receipts.redeem_all() }).filter_map(|()| async { None });
    let response = service.handle(request).await;
    if let Some(session) = response.headers().get(SESSION_HEADER) {
        let live = sessions.sessions.read().await;
        let mut owners = owners.lock();
        owners.retain(|session, _| session.to_str().is_ok_and(|session| live.contains_key(session)));
        owners.entry(session.clone()).or_insert(owner);
    }
    response.map(|body| Body::from_stream(Body::new(body).into_data_stream().chain(written)))
}

/// The request with a body that rmcp can parse.
async fn mend(request: Request) -> Result<Request, Response> {
    let (parts, body) = request.into_parts();
    let body = Bytes::from_request(Request::from_parts(parts.clone(), body), &()).await;
    let incoming = incoming::parse(&body.map_err(IntoResponse::into_response)?);
    Ok(Request::from_parts(parts, incoming.map_err(IntoResponse::into_response)?.json.to_string().into()))
}

impl IntoResponse for Rejection {
    fn into_response(self) -> Response {
        (StatusCode::BAD_REQUEST, Json(self.response)).into_response()
    }
}
