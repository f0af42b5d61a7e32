//! Serves MCP over Streamable HTTP. The caller's token has been checked before these routes run.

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

use super::incoming::{self, Rejection};
use super::sse;
use crate::domain::access::Access;
use crate::frontends::mcp::server::{AgentLabel, HttpCaller, Receipts, Server, ServerState};

pub const BODY_BYTES: usize = 10 << 20;

const SESSION_HEADER: &str = "mcp-session-id";

/// The name of the token that opened each session.
type Owners = Mutex<HashMap<HeaderValue, String>>;
type Service = StreamableHttpService<Server, LocalSessionManager>;

pub fn router(state: Arc<ServerState>) -> Router {
    let config = StreamableHttpServerConfig::default()
        .disable_allowed_hosts()
        .disable_allowed_origins()
        .with_max_request_body_bytes(BODY_BYTES);
    let (shared, sessions) = (state.clone(), Arc::new(LocalSessionManager::default()));
    let service = Service::new(move || Ok(Server::new(shared.clone())), sessions.clone(), config);
    Router::new()
        .route("/mcp", any(exchange))
        .with_state((service, sessions, Arc::default()))
        .merge(sse::router(state))
}

async fn exchange(
    State((service, sessions, owners)): State<(Service, Arc<LocalSessionManager>, Arc<Owners>)>,
    Extension(access): Extension<Access>,
    Query(label): Query<AgentLabel>,
    mut request: Request,
) -> Response {
    let (receipts, owner) = (Receipts::default(), access.name.clone());
    let session = request.headers().get(SESSION_HEADER);
    if session.is_some_and(|session| owners.lock().get(session).is_some_and(|known| *known != owner)) {
        return (StatusCode::NOT_FOUND, "Not Found: Session not found").into_response();
    }
    if request.method() == Method::POST {
        request = match repair_body(request).await {
            Ok(request) => request,
            Err(refusal) => return refusal,
        };
    }
    request.extensions_mut().insert(HttpCaller { access, label });
    request.extensions_mut().insert(receipts.clone());
    // Acknowledge at the end of the body, which is reached only if the client stayed to receive the result.
    let written = stream::once(async move { receipts.acknowledge_all() }).filter_map(|()| async { None });
    let response = service.handle(request).await;
    if let Some(session) = response.headers().get(SESSION_HEADER) {
        let live = sessions.sessions.read().await;
        let mut owners = owners.lock();
        owners.retain(|session, _| session.to_str().is_ok_and(|session| live.contains_key(session)));
        owners.entry(session.clone()).or_insert(owner);
    }
    response.map(|body| Body::from_stream(Body::new(body).into_data_stream().chain(written)))
}

/// Rewrites the body into a form that rmcp can parse, or returns the error response.
async fn repair_body(request: Request) -> Result<Request, Response> {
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
