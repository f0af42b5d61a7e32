//! Fetches a person's file from Slack.

use reqwest::{Response, header};
use serde::Deserialize;

use super::api::{Api, successful};
use crate::channels::chat::http::get_file;
use crate::channels::{RemoteFile, Result};
use crate::domain::failure::Class;
use crate::platform::net;

/// Slack's own domains. A download may redirect between them, and each needs the token.
const DOMAINS: [&str; 3] = ["slack.com", "slack-files.com", "slack-edge.com"];

#[derive(Deserialize)]
struct Info {
    file: Stored,
}

#[derive(Deserialize)]
struct Stored {
    name: Option<String>,
    url_private: Option<String>,
}

/// The file's handle is its address, or its id where the message gave no address.
pub async fn fetch(api: &Api, file: &RemoteFile) -> Result<Response> {
    let (address, name) = if file.handle.contains("://") {
        (file.handle.clone(), file.name.clone())
    } else {
        let Info { file } = api.call("files.info", &[("file", file.handle.clone())]).await?;
        (file.url_private.unwrap_or_default(), file.name.unwrap_or_default())
    };
    let is_slacks = |address: &str| net::is_on(address, &api.base, &DOMAINS);
    // A shared file can point to any host, and only Slack may get the token.
    if !is_slacks(&address) {
        return Err(Class::Permanent.because("It is not stored at Slack."));
    }
    let response = get_file(&api.http, &address, |url| is_slacks(url.as_str()).then_some(&api.bot_token));
    let response = successful(response.await?)?;
    // Without the right to read a file, Slack answers 200 with its sign-in page.
    let kind = response.headers().get(header::CONTENT_TYPE);
    let is_page = kind.is_some_and(|kind| kind.as_bytes().starts_with(b"text/html"));
    if is_page && !mime_guess::from_path(name).iter_raw().any(|kind| kind == "text/html") {
        return Err(Class::Permanent.because("Give the app the scope files:read, and install it again."));
    }
    Ok(response)
}
