//! HTTP: reading requests, scripted faults, and the way to the gateway and to files.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use axum::body::Bytes;
use axum::extract::{self, DefaultBodyLimit, FromRequest, Multipart, Path, Query, WebSocketUpgrade};
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{any, get};
use axum::{Json, Router};
use serde_json::{Value, json};

use super::gateway::{self, BrokenResume};
use super::rest::{self, Refusal, Request};
use super::state::State;
use crate::support::wait::Watched;

const REQUEST_LIMIT: usize = 25 << 20;

type Shared = extract::State<Watched<State>>;
type Parameters = Query<HashMap<String, String>>;

#[derive(Clone, Copy, Debug)]
pub enum Fault {
    /// A 429 with this `retry_after`. Coming back sooner is a mistake.
    RateLimited(f64),
    /// A 429 from Cloudflare: an HTML page, with this many seconds in `Retry-After`.
    Banned(u64),
    /// A 403 with this error code.
    Forbidden(u32),
    /// The request takes effect, but the answer is a proxy's error page.
    LostResponse,
}

pub fn router(state: Watched<State>) -> Router {
    let mut router = Router::new().route("/api/v10/{*path}", any(api)).route("/attachments/{id}", get(file));
    for path in ["/", "/resume", "/resume/"] {
        router = router.route(path, get(upgrade));
    }
    router.layer(DefaultBodyLimit::max(REQUEST_LIMIT)).with_state(state)
}

fn header(headers: &HeaderMap, name: &str) -> String {
    headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default().to_owned()
}

/// Records a call, and keeps it for as long as its route is held.
async fn arrive(state: &Watched<State>, route: &str) {
    state.update(|state| state.calls.push(route.to_owned()));
    state.when(|state| (state.held != Some(route)).then_some(())).await;
}

async fn upgrade(
    state: Shared,
    uri: Uri,
    query: Parameters,
    headers: HeaderMap,
    socket: WebSocketUpgrade,
) -> Response {
    let is_down = state.read(|state| matches!(state.gateway.broken_resume, Some(BrokenResume::Unavailable)));
    if is_down && uri.path().starts_with("/resume") {
        return StatusCode::SERVICE_UNAVAILABLE.into_response();
    }
    let is = |key, value| query.get(key).is_some_and(|it| it == value);
    let known = is("v", "10") && is("encoding", "json");
    socket.on_upgrade(move |socket| gateway::serve(socket, state.0, header(&headers, "host"), known))
}

async fn file(state: Shared, Path(id): Path<String>, query: Parameters, headers: HeaderMap) -> Response {
    arrive(&state, "GET attachments").await;
    if headers.contains_key("authorization") {
        state.update(|state| state.mistakes.push("the token was sent to the file server".into()));
    }
    // A link works only with its signature.
    let bytes = state.read(|state| state.files.get(&id).cloned()).filter(|_| query.contains_key("hm"));
    bytes.ok_or(StatusCode::NOT_FOUND).into_response()
}

async fn api(state: Shared, Path(path): Path<String>, query: Parameters, http: extract::Request) -> Response {
    let mut request = Request {
        method: http.method().to_string(),
        path,
        query: query.0,
        host: header(http.headers(), "host"),
        authorization: header(http.headers(), "authorization"),
        user_agent: header(http.headers(), "user-agent"),
        body: Value::Null,
        files: Vec::new(),
    };
    let route = request.route();
    let read = read_body(&mut request, http).await;
    arrive(&state, &route).await;
    state.update(|state| {
        if let Some(wait) =
            state.limited_until.get(&route).and_then(|it| it.checked_duration_since(Instant::now()))
        {
            state.mistakes.push(format!("{route} before retry_after had passed"));
            return rate_limited(wait.as_secs_f64());
        }
        let fault =
            state.faults.iter().position(|(its, _)| *its == route).map(|at| state.faults.remove(at).1);
        let result = match fault {
            Some(Fault::RateLimited(seconds)) => {
                state.limited_until.insert(route, Instant::now() + Duration::from_secs_f64(seconds));
                return rate_limited(seconds);
            }
            Some(Fault::Banned(seconds)) => {
                state.limited_until.insert(route, Instant::now() + Duration::from_secs(seconds));
                let page = Html("<title>Access denied</title>Error 1015: You are being rate limited");
                return (StatusCode::TOO_MANY_REQUESTS, [("retry-after", seconds.to_string())], page)
                    .into_response();
            }
            Some(Fault::Forbidden(code)) => Err(Refusal::new(403, code, "Forbidden")),
            _ => read.and_then(|()| rest::answer(state, &request)),
        };
        match result {
            Ok(_) if fault.is_some() => (StatusCode::BAD_GATEWAY, "<html>Bad gateway</html>").into_response(),
            Ok(Value::Null) => StatusCode::NO_CONTENT.into_response(),
            Ok(body) => Json(body).into_response(),
            Err(Refusal { status, code, message, is_mistake }) => {
                if is_mistake {
                    state.mistakes.push(format!("{route}: {message}: {:.500}", request.body.to_string()));
                }
                let body = Json(json!({"code": code, "message": message}));
                (StatusCode::from_u16(status).unwrap(), body).into_response()
            }
        }
    })
}

fn rate_limited(seconds: f64) -> Response {
    let body = json!({"message": "You are being rate limited.", "retry_after": seconds, "global": false});
    let headers = [("retry-after", seconds.ceil().to_string()), ("x-ratelimit-scope", "user".into())];
    (StatusCode::TOO_MANY_REQUESTS, headers, Json(body)).into_response()
}

async fn read_body(request: &mut Request, http: extract::Request) -> Result<(), Refusal> {
    let parse = |bytes: &[u8]| {
        serde_json::from_slice(bytes).map_err(|_| Refusal::mistake(400, 50109, "Invalid JSON"))
    };
    let kind = header(http.headers(), "content-type");
    if kind.starts_with("multipart/form-data") {
        let mut form =
            Multipart::from_request(http, &()).await.map_err(|_| Refusal::invalid("no boundary"))?;
        while let Some(field) = form.next_field().await.map_err(|_| Refusal::too_large())? {
            let name = field.name().unwrap_or_default().to_owned();
            let file_name = field.file_name().map(str::to_owned);
            let bytes = field.bytes().await.map_err(|_| Refusal::too_large())?;
            match file_name {
                Some(file) if name == format!("files[{}]", request.files.len()) => {
                    request.files.push((file, bytes))
                }
                None if name == "payload_json" => request.body = parse(&bytes)?,
                _ => return Err(Refusal::invalid(&format!("the part {name}"))),
            }
        }
    } else if kind.starts_with("application/json") {
        request.body = parse(&Bytes::from_request(http, &()).await.map_err(|_| Refusal::too_large())?)?;
    }
    Ok(())
}
