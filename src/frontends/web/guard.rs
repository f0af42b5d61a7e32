//! Checks each request's Host, Origin and token before its body is read.

use std::net::IpAddr;
use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Query, Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderName, HeaderValue, StatusCode, header};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::StreamExt;
use serde::Deserialize;
use serde_json::json;
use tower_http::cors::{AllowHeaders, AllowMethods, AllowOrigin, CorsLayer};

use crate::config::tokens::{self, Token};
use crate::domain::access::{Access, Role};
use crate::platform::home::Home;
use crate::protocol::ErrorCode;

const HARDENING: [(HeaderName, &str); 5] = [
    (header::CONTENT_SECURITY_POLICY, "default-src 'none'; frame-ancestors 'none'"),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::REFERRER_POLICY, "no-referrer"),
    (header::X_FRAME_OPTIONS, "DENY"),
    (header::CACHE_CONTROL, "no-store"),
];

const BAD_TOKEN: &str = "Unauthorized: the token is missing, wrong or revoked. `farhail token add` on the hub's machine makes one.";
const OLD_LINK: &str = "This link is out of date or incomplete. farhail makes a new one each time that it opens \
    a page, so use the latest that it, or your agent, gave you.";

/// The names that a server answers to, and the other sites that may call it.
#[derive(Clone, Debug, Default)]
pub struct Site {
    /// The host names to accept besides the loopback names.
    pub hosts: Vec<String>,
    /// Whether to accept any IP address as the Host. That is safe from DNS rebinding, which needs a name.
    pub any_address: bool,
    pub origins: Vec<String>,
}

impl Site {
    /// Refuses the requests that another site's page could send from the person's browser.
    pub fn protect(self, router: Router) -> Router {
        let site = Arc::new(self);
        let allowed = site.clone();
        let cors = CorsLayer::new()
            .allow_origin(AllowOrigin::predicate(move |origin, _| allowed.lists(origin)))
            .allow_credentials(true)
            .allow_methods(AllowMethods::mirror_request())
            .allow_headers(AllowHeaders::mirror_request())
            .expose_headers([HeaderName::from_static("mcp-session-id"), header::WWW_AUTHENTICATE]);
        router.layer(cors).layer(from_fn_with_state(site, check_site))
    }

    fn lists(&self, origin: &HeaderValue) -> bool {
        self.origins
            .iter()
            .any(|listed| listed.trim_end_matches('/').as_bytes().eq_ignore_ascii_case(origin.as_bytes()))
    }

    fn refusal(&self, headers: &HeaderMap) -> Option<&'static str> {
        let host = headers.get(header::HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
        let Some(host) = host.filter(|host| self.answers_to(host.host())) else {
            return Some("Forbidden: this server does not go by that Host. See --allow-host.");
        };
        let is_own = |origin: &HeaderValue| {
            origin.to_str().is_ok_and(|origin| origin.split_once("://").is_some_and(|(_, at)| host == at))
        };
        let foreign = headers.get(header::ORIGIN).filter(|origin| !is_own(origin) && !self.lists(origin));
        foreign.map(|_| "Forbidden: that Origin is not allowed. See --allow-origin.")
    }

    fn answers_to(&self, host: &str) -> bool {
        let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
        address.is_ok_and(|address| self.any_address || address.is_loopback())
            || self
                .hosts
                .iter()
                .map(String::as_str)
                .chain(["localhost"])
                .any(|known| known.eq_ignore_ascii_case(host))
    }
}

async fn check_site(State(site): State<Arc<Site>>, request: Request, next: Next) -> Response {
    let mut response = match site.refusal(request.headers()) {
        Some(reason) => refuse(StatusCode::FORBIDDEN, reason, is_browsing(request.headers())),
        None => next.run(request).await,
    };
    for (name, value) in HARDENING {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

pub struct Guard {
    pub site: Site,
    /// The home whose stored tokens are accepted, if any are.
    pub home: Option<Home>,
    pub tokens: Vec<Token>,
}

impl Guard {
    /// Guards a page on loopback with a single token that opens nothing else.
    pub fn for_page(token: &str) -> Self {
        let access = Access { name: "local page".into(), role: Role::Person };
        Self { site: Site::default(), home: None, tokens: vec![Token::new(access, token)] }
    }

    pub fn protect(self, guarded: Router, open: Router) -> Router {
        self.site
            .clone()
            .protect(guarded.route_layer(from_fn_with_state(Arc::new(self), check_token)).merge(open))
    }

    fn unauthorized(&self, is_browsing: bool) -> Response {
        let refusal = |words| refuse(StatusCode::UNAUTHORIZED, words, is_browsing);
        // Send no challenge for a page. The browser would ask for a password, and there is none.
        if self.home.is_none() {
            return refusal(OLD_LINK);
        }
        ([(header::WWW_AUTHENTICATE, "Basic realm=\"MCP Server\", Bearer")], refusal(BAD_TOKEN))
            .into_response()
    }

    /// The file is read each time, so that revoking needs no restart.
    fn access(&self, secret: &str) -> Option<Access> {
        let stored = self.home.as_ref().and_then(|home| tokens::list(home).ok()).unwrap_or_default();
        stored
            .iter()
            .chain(&self.tokens)
            .find(|token| token.opens_with(secret))
            .map(|token| token.access.clone())
    }
}

async fn check_token(State(guard): State<Arc<Guard>>, mut request: Request, next: Next) -> Response {
    let secret = secret_of(&request);
    let is_browsing = is_browsing(request.headers());
    let unauthorized = || guard.unauthorized(is_browsing);
    let Some((access, secret)) = secret.as_deref().and_then(|secret| guard.access(secret)).zip(secret) else {
        return unauthorized();
    };
    request.extensions_mut().insert(access);
    let response = next.run(request).await;
    // Check again, because the token may have been revoked during a long wait. A stream is checked at each
    // event.
    if guard.access(&secret).is_none() {
        return unauthorized();
    }
    let is_stream = response
        .headers()
        .get(header::CONTENT_TYPE)
        .is_some_and(|kind| kind.as_bytes().starts_with(b"text/event-stream"));
    let is_valid = move |_: &_| std::future::ready(guard.access(&secret).is_some());
    if is_stream {
        response.map(|body| Body::from_stream(body.into_data_stream().take_while(is_valid)))
    } else {
        response
    }
}

/// Takes the token from the query if there is one there, and otherwise from the Authorization header.
fn secret_of(request: &Request) -> Option<String> {
    #[derive(Deserialize)]
    struct Carrier {
        token: String,
    }

    if let Ok(Query(Carrier { token })) = Query::try_from_uri(request.uri()) {
        return Some(token);
    }
    let (scheme, value) = request.headers().get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    match scheme.to_ascii_lowercase().as_str() {
        "bearer" => Some(value.trim().to_owned()),
        "basic" => String::from_utf8(BASE64_STANDARD.decode(value.trim()).ok()?).ok(),
        _ => None,
    }
}

/// Returns whether a person opened the address in a browser, which would show them raw JSON.
fn is_browsing(headers: &HeaderMap) -> bool {
    headers.get(header::ACCEPT).is_some_and(|accept| accept.as_bytes().starts_with(b"text/html"))
}

/// The JSON has the hub API's `code` and `message`, and also the `error` that MCP clients read.
fn refuse(status: StatusCode, message: &str, is_browsing: bool) -> Response {
    if is_browsing {
        return (status, super::notice(message)).into_response();
    }
    let code = ErrorCode::Forbidden;
    (status, Json(json!({ "error": message, "code": code, "message": message }))).into_response()
}
