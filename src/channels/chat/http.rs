//! HTTP helpers for the chat services: `Retry-After`, downloads with redirects, and opening WebSockets.

use std::time::Duration;

use jiff::fmt::rfc2822::DateTimeParser;
use reqwest::{Response, header};
use url::Url;

use crate::channels::Result;
use crate::domain::failure::Class;
use crate::domain::time::{Time, hours};
use crate::domain::values::Secret;
use crate::platform::clock;
use crate::platform::net::Http;
use crate::platform::websocket::{self, WebSocket};

const MOST_REDIRECTS: usize = 5;
const LONGEST_WAIT: Duration = hours(24);

/// Reads the `Retry-After` header, which is the only place where a proxy says how long to wait.
pub fn retry_after(response: &Response) -> Option<Duration> {
    let value = response.headers().get(header::RETRY_AFTER)?.to_str().ok()?.trim();
    let wait = match value.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok()?,
        Err(_) => Time::from(DateTimeParser::new().parse_timestamp(value).ok()?).since(clock::now()),
    };
    // A wait of zero is dropped, so that the usual backoff applies.
    Some(wait.min(LONGEST_WAIT)).filter(|wait| !wait.is_zero())
}

/// Gets a file, following redirects. `token_for` says which token, if any, may go to an address.
pub async fn get_file<'a>(
    http: &Http,
    address: &str,
    token_for: impl Fn(&Url) -> Option<&'a Secret>,
) -> Result<Response> {
    let invalid = || Class::Permanent.because("The service gave no usable address for it.");
    let mut url = Url::parse(address).map_err(|_| invalid())?;
    for _ in 0..=MOST_REDIRECTS {
        let mut request = http.client()?.get(url.clone());
        if let Some(token) = token_for(&url) {
            request = request.bearer_auth(token.expose());
        }
        let response = http.within(http.timeout(0), request.send()).await?;
        if !response.status().is_redirection() {
            return Ok(response);
        }
        let location = response.headers().get(header::LOCATION).and_then(|value| value.to_str().ok());
        let next = location.and_then(|location| url.join(location).ok());
        // Never follow a redirect from HTTPS to HTTP.
        url = next.filter(|next| ["https", url.scheme()].contains(&next.scheme())).ok_or_else(invalid)?;
    }
    Err(Class::Permanent.because(format!("Its address redirects more than {MOST_REDIRECTS} times.")))
}

/// `url` is a `ws` or `wss` address.
pub async fn open_socket(service: &'static str, http: &Http, url: &str) -> Result<WebSocket> {
    let opening = websocket::request(http.client()?.get(url.replacen("ws", "http", 1)));
    let response = http.within(http.timeout(0), opening.send()).await?;
    if let Some(wait) = retry_after(&response) {
        let reason = format!("{service} answered {} and opened no WebSocket.", response.status());
        return Err(Class::RetryAfter(wait).because(reason));
    }
    WebSocket::over(service, response).await
}
