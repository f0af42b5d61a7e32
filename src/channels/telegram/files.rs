//! Fetches a person's file, from Telegram or from a self-hosted Bot API server.
//!
//! A self-hosted server offers no downloads. It saves files in a folder named after the bot's token, and with
//! `--local` it gives their absolute paths.

use std::path::{Component, Path};

use reqwest::{Body, Response, StatusCode};
use serde::Deserialize;

use super::api::{Api, Method};
use super::{PUBLIC_API, errors};
use crate::channels::Result;
use crate::channels::chat::http::{get_file, retry_after};
use crate::domain::failure::Class;

const NOT_SERVED: &str = "The Bot API server at telegram.apiUrl keeps files on its own disk. Run it on \
    this machine with --local and let this user read its folder, or have a web server in front of it \
    serve that folder under /file/bot<token>/.";

#[derive(Deserialize)]
struct File {
    file_path: Option<String>,
}

pub async fn fetch(api: &Api, file_id: &str) -> Result<Response> {
    let File { file_path } = api.call(&Method::GetFile { file_id }).await?;
    let path = file_path.ok_or_else(|| Class::Permanent.because(errors::TOO_BIG))?;
    let within_folder = within_bot_folder(&path, api.token.expose());
    if within_folder.is_some()
        && api.is_on_this_machine
        && let Ok(bytes) = crate::platform::home::stream(Path::new(&path)).await
    {
        return Ok(hyper::Response::new(Body::wrap_stream(bytes)).into());
    }
    let relative = within_folder.unwrap_or(path);
    let address = format!("{}/file/bot{}/{relative}", api.base, api.token.expose());
    let response = get_file(&api.http, &address, |_| None).await?;
    match response.status() {
        status if status.is_success() => Ok(response),
        StatusCode::NOT_FOUND if api.base != PUBLIC_API => Err(Class::Permanent.because(NOT_SERVED)),
        status => Err(errors::classify(status, retry_after(&response), &[])),
    }
}

/// The part of an absolute path below the bot's folder. No other path is read from the disk, so
/// that a server cannot have farhail hand out any file that it likes.
fn within_bot_folder(path: &str, token: &str) -> Option<String> {
    // Where a file's name cannot hold a colon, the server writes a tilde.
    let folders = [token.to_owned(), token.replace(':', "~")];
    let path = Some(Path::new(path)).filter(|path| path.has_root())?;
    let mut components = path.components();
    components.find(|component| folders.iter().any(|folder| component.as_os_str() == folder.as_str()))?;
    let names = components.map(|component| match component {
        Component::Normal(name) => name.to_str(),
        _ => None,
    });
    Some(names.collect::<Option<Vec<_>>>()?.join("/"))
}
