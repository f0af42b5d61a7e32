//! HTTP: tokens, encodings, scripted faults, and the URLs that the API hands out.

use axum::body::Bytes;
use axum::extract::{
    DefaultBodyLimit, FromRequest, Multipart, Path, Query, Request, State as Shared, WebSocketUpgrade,
};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde_json::{Value, json};

use super::methods::{self, Refusal};
use super::{APP_TOKEN, BOT_TOKEN, Fault, Params, State, Watched, sockets};

type Service = Shared<Watched<State>>;

pub fn router(state: Watched<State>) -> Router {
    Router::new()
        .route("/api/{method}", post(call))
        .route("/link/", get(link))
        .route("/upload/v1/{id}", post(upload))
        .route("/files-pri/{id}", get(download))
        .route("/files-origin/{id}", get(download_from_origin))
        .route("/signed-in/{id}", get(open_in_app))
        .layer(DefaultBodyLimit::disable())
        .with_state(state)
}

pub fn file_host(state: Watched<State>) -> Router {
    let serve = async |service: Service, id: Path<String>, headers: HeaderMap| {
        if headers.contains_key(header::AUTHORIZATION) {
            service.update(|state| state.mistakes.push("the token was sent outside Slack".into()));
        }
        open_in_app(service, id).await
    };
    Router::new().route("/{id}", get(serve)).with_state(state)
}

fn value(headers: &HeaderMap, name: header::HeaderName) -> &str {
    headers.get(name).map_or("", |it| it.to_str().unwrap())
}

fn bearer(headers: &HeaderMap) -> Option<&str> {
    value(headers, header::AUTHORIZATION).strip_prefix("Bearer ")
}

async fn call(
    Shared(state): Service,
    Path(method): Path<String>,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let mut params: Params = url::form_urlencoded::parse(&body).into_owned().collect();
    let in_body = params.remove("token");
    let fault = state.update(|state| {
        state.calls.push((method.clone(), params.clone()));
        let index = state.faults.iter().position(|(name, _)| *name == method)?;
        Some(state.faults.remove(index).1)
    });
    let failure = |error: &str| Json(json!({"ok": false, "error": error}));
    match fault {
        Some(Fault::RetryAfter(seconds)) => {
            let wait = [(header::RETRY_AFTER, seconds.to_string())];
            return (StatusCode::TOO_MANY_REQUESTS, wait, failure("ratelimited")).into_response();
        }
        Some(Fault::Status(code)) => {
            return (StatusCode::from_u16(code).unwrap(), Html("<h1>Server Error</h1>")).into_response();
        }
        Some(Fault::Error(error)) => return failure(error).into_response(),
        Some(Fault::Hang) => std::future::pending().await,
        None => {}
    }

    let is_form = value(&headers, header::CONTENT_TYPE).starts_with("application/x-www-form-urlencoded");
    let for_app = method == "apps.connections.open";
    state.update(|state| {
        let result = match bearer(&headers).or(in_body.as_deref().filter(|_| !for_app)) {
            _ if !is_form && !body.is_empty() => Err(Refusal::mistake("invalid_form_data", "not a form")),
            None => Err(Refusal::new("not_authed")),
            Some(APP_TOKEN) if for_app => Ok(issue_ticket(state, value(&headers, header::HOST))),
            Some(BOT_TOKEN) if !for_app => methods::call(state, &method, &params),
            Some(APP_TOKEN | BOT_TOKEN) => Err(Refusal::new("not_allowed_token_type")),
            Some(_) => Err(Refusal::new("invalid_auth")),
        };
        let body = match result {
            Ok(mut body) => {
                body["ok"] = json!(true);
                body
            }
            Err(Refusal { body, mistake }) => {
                state.mistakes.extend(mistake.map(|why| format!("{method}: {}: {why}", body["error"])));
                body
            }
        };
        ([("x-oauth-scopes", state.scopes.join(","))], Json(body)).into_response()
    })
}

/// The URL is on the host that the client used, so that a relay carries the socket too.
fn issue_ticket(state: &mut State, host: &str) -> Value {
    let ticket = state.next_ts();
    state.sockets.tickets.push(ticket.clone());
    json!({"url": format!("ws://{host}/link/?ticket={ticket}&app_id={}", super::APP)})
}

async fn link(Shared(state): Service, Query(query): Query<Params>, upgrade: WebSocketUpgrade) -> Response {
    let valid = state.update(|State { sockets, .. }| {
        let index = sockets.tickets.iter().position(|it| Some(it) == query.get("ticket"));
        index.map(|index| sockets.tickets.remove(index))
    });
    match valid {
        Some(_) => upgrade.on_upgrade(|socket| sockets::serve(socket, state)),
        None => StatusCode::UNAUTHORIZED.into_response(),
    }
}

/// Takes the bytes as the body, or as the one part of a form.
async fn upload(Shared(state): Service, Path(id): Path<String>, request: Request) -> Response {
    let bytes = if value(request.headers(), header::CONTENT_TYPE).starts_with("multipart/form-data") {
        let mut form = Multipart::from_request(request, &()).await.unwrap();
        form.next_field().await.unwrap().unwrap().bytes().await.unwrap()
    } else {
        Bytes::from_request(request, &()).await.unwrap()
    };
    state.update(|state| match state.files.get_mut(&id) {
        Some(file) if file.length == bytes.len() => {
            file.bytes = Some(bytes.into());
            format!("OK - {}", file.length).into_response()
        }
        _ => {
            state.mistakes.push(format!("an upload of {} bytes that was not announced", bytes.len()));
            StatusCode::BAD_REQUEST.into_response()
        }
    })
}

async fn download(service: Service, Path(id): Path<String>, headers: HeaderMap) -> Response {
    service.update(|state| state.downloads += 1);
    service.when(|state| (!state.holds_downloads).then_some(())).await;
    if service.read(|state| state.file_host.is_some()) {
        return Redirect::to(&format!("/files-origin/{id}")).into_response();
    }
    download_from_origin(service, Path(id), headers).await
}

/// Without the right to read a file, a client gets the sign-in page, and a 200.
async fn download_from_origin(service: Service, id: Path<String>, headers: HeaderMap) -> Response {
    let may_read = service.read(|state| state.scopes.iter().any(|it| it == "files:read"));
    if !may_read || bearer(&headers) != Some(BOT_TOKEN) {
        return Html("<!DOCTYPE html><title>Sign in | Slack</title>").into_response();
    }
    match service.read(|state| state.file_host.clone()) {
        Some(host) => Redirect::to(&format!("{host}/{}", id.0)).into_response(),
        None => open_in_app(service, id).await,
    }
}

async fn open_in_app(Shared(state): Service, Path(id): Path<String>) -> Response {
    state.read(|state| {
        let file = &state.files[&id];
        let mime = mime_guess::from_path(&file.name).first_or_octet_stream().to_string();
        ([(header::CONTENT_TYPE, mime)], file.bytes.clone().unwrap()).into_response()
    })
}
