//! The HTTP side: decoding requests, recording them, and scripted faults.

use std::future::pending;
use std::io::Write;

use axum::extract::{self, DefaultBodyLimit, FromRequest, Multipart, Path};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{any, get};
use axum::{Json, Router};
use serde_json::{Value, json};

use super::error::{Refusal, Result, ensure, mistake};
use super::requests::{GetUpdates, Request, Upload};
use super::state::{Fault, Hosting, State};
use super::{Telegram, queue};
use crate::support::phone::Phone;
use crate::support::wait::Watched;

pub fn router(state: Watched<State>) -> Router {
    Router::new()
        .route("/{bot}/{method}", any(call))
        .route("/file/{bot}/files/{index}", get(download))
        .layer(DefaultBodyLimit::disable())
        .with_state(state)
}

async fn call(
    extract::State(state): extract::State<Watched<State>>,
    Path((bot, method)): Path<(String, String)>,
    request: extract::Request,
) -> Response {
    let response = respond(&state, &bot, &method, request).await;
    response.unwrap_or_else(|refusal| {
        let record = format!("{method}: {refusal}");
        state.update(|state| {
            if matches!(refusal, Refusal::Mistake(_) | Refusal::UnknownMethod) {
                state.mistakes.push(record.clone());
            }
            state.refusals.push(record);
        });
        refusal.into_response()
    })
}

async fn respond(
    state: &Watched<State>,
    bot: &str,
    method: &str,
    request: extract::Request,
) -> Result<Response> {
    let (params, upload) = decode(request).await?;
    let call = json!({"method": method, "params": params});
    state.update(|state| state.calls.push((method.to_owned(), params)));
    authorize(bot)?;
    let request = parse(&call)?;
    log(&call);
    let fault = state.update(|state| state.take_fault(method));
    match fault {
        Some(Fault::RetryAfter(seconds)) => return Err(Refusal::RetryAfter(seconds)),
        Some(Fault::Status(code)) => {
            let status = StatusCode::from_u16(code).unwrap();
            return Ok((status, format!("<html>{status}</html>")).into_response());
        }
        Some(Fault::ProxyRetryAfter(seconds)) => {
            let wait = [(header::RETRY_AFTER, seconds.to_string())];
            return Ok((StatusCode::TOO_MANY_REQUESTS, wait, "<html>Slow down</html>").into_response());
        }
        Some(Fault::BadMarkup) => return Err(Refusal::BadMarkup),
        Some(Fault::HangBefore) => pending().await,
        Some(Fault::HangAfter | Fault::Repeat) | None => {}
    }
    let result = match request {
        Request::GetUpdates(request) if matches!(fault, Some(Fault::Repeat)) => {
            queue::get_updates(state, GetUpdates { offset: None, ..request }).await?
        }
        Request::GetUpdates(request) => queue::get_updates(state, request).await?,
        request => state.update(|state| state.perform(request, upload))?,
    };
    match fault {
        Some(Fault::HangAfter) => pending().await,
        _ => Ok(Json(json!({"ok": true, "result": result})).into_response()),
    }
}

async fn download(
    extract::State(state): extract::State<Watched<State>>,
    Path((bot, index)): Path<(String, usize)>,
) -> Result<Vec<u8>> {
    authorize(&bot)?;
    state.update(|state| state.downloads += 1);
    state.when(|state| (!state.holds_downloads).then_some(())).await;
    let bytes = state
        .read(|state| state.files.get(index).filter(|_| matches!(state.hosting, Hosting::Telegram)).cloned());
    bytes.ok_or(Refusal::UnknownMethod)
}

fn authorize(bot: &str) -> Result<()> {
    let known = bot.strip_prefix("bot") == Some(Telegram::SECRET);
    known.then_some(()).ok_or(Refusal::BadToken)
}

fn parse(call: &Value) -> Result<Request> {
    serde_path_to_error::deserialize(call).map_err(|error| match error.path().to_string().as_str() {
        "method" => Refusal::UnknownMethod,
        _ => mistake(error),
    })
}

async fn decode(request: extract::Request) -> Result<(Value, Option<Upload>)> {
    let in_url = request.uri().query().is_some();
    ensure(!in_url, "this fake reads no parameters from the URL")?;
    match request.headers().get(header::CONTENT_TYPE) {
        None => Ok((json!({}), None)),
        Some(kind) if kind.as_bytes().starts_with(b"multipart/") => {
            let form = Multipart::from_request(request, &()).await;
            decode_form(form.map_err(mistake)?).await
        }
        Some(_) => {
            let Json(params) = Json::from_request(request, &()).await.map_err(mistake)?;
            Ok((params, None))
        }
    }
}

/// Gives a form's fields the types that they would have in JSON.
async fn decode_form(mut form: Multipart) -> Result<(Value, Option<Upload>)> {
    let (mut params, mut upload) = (json!({}), None);
    while let Some(field) = form.next_field().await.map_err(mistake)? {
        let key = field.name().unwrap_or_default().to_owned();
        params[&key] = if let Some(name) = field.file_name().map(str::to_owned) {
            let bytes = field.bytes().await.map_err(mistake)?.into();
            upload = Some(Upload { name, bytes });
            json!(format!("attach://{key}"))
        } else {
            let text = field.text().await.map_err(mistake)?;
            match key.as_str() {
                "chat_id" | "caption" | "parse_mode" => json!(text),
                _ => serde_json::from_str(&text).map_err(mistake)?,
            }
        };
    }
    Ok((params, upload))
}

/// Keeps a call for checking against Telegram's published schema.
fn log(call: &Value) {
    if let Some(path) = std::env::var_os("FARHAIL_TEST_REQUEST_LOG") {
        let file = std::fs::File::options().create(true).append(true).open(path);
        // One write, so that lines from parallel tests do not mix.
        let line = format!("{call}\n");
        file.unwrap().write_all(line.as_bytes()).unwrap();
    }
}
