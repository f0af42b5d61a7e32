//! Classifies ntfy's errors, and adds advice on fixing them.

use std::time::Duration;

use reqwest::StatusCode;
use serde::Deserialize;

use super::budget::DEFAULT_REFILL;
use crate::domain::failure::{Class, Failure};
use crate::domain::time::minutes;

pub const NO_ATTACHMENTS: &str = "The ntfy server has attachments turned off.";
/// The wait after other limits, such as on subscriptions or failed logins. ntfy never says how long to wait.
const OTHER_LIMIT: Duration = Duration::from_secs(30);

#[derive(Deserialize)]
struct Refusal {
    code: u32,
    error: String,
}

pub fn classify(status: StatusCode, body: &[u8]) -> Failure {
    let refusal = serde_json::from_slice::<Refusal>(body).ok();
    let (class, fix) = match (status.as_u16(), refusal.as_ref().map(|refusal| refusal.code)) {
        (_, Some(40014)) => return Class::Permanent.because(NO_ATTACHMENTS),
        (_, Some(42908)) => (Class::RetryAfter(minutes(1)), " The daily quota starts again at midnight UTC."),
        (429, None | Some(42901)) => (Class::RetryAfter(DEFAULT_REFILL), ""),
        (429, _) => (Class::RetryAfter(OTHER_LIMIT), ""),
        (408 | 500.., _) => (Class::Retry, ""),
        (401, _) => (Class::Permanent, " Check ntfy.token, or ntfy.user and ntfy.password."),
        (403, _) => (
            Class::Permanent,
            " Set ntfy.token, or ntfy.user and ntfy.password, to a login that may read and write the topic.",
        ),
        (413, None) => (
            Class::Permanent,
            " Send a smaller file, or raise the limit of the proxy before the server (client_max_body_size in nginx).",
        ),
        (413, _) => (Class::Permanent, " Send a smaller file, or raise the server's attachment limits."),
        (300..=399 | 404 | 405, _) => (Class::Permanent, " Check ntfy.serverUrl and ntfy.topic."),
        _ => (Class::Permanent, ""),
    };
    match refusal {
        Some(Refusal { error, .. }) => {
            class.because(format!("ntfy answered {}: “{error}”.{fix}", status.as_u16()))
        }
        None => class.because(format!("ntfy answered {status}.{fix}")),
    }
}

/// Whether the server refused a request because this address has made too many.
pub fn is_empty_bucket(failure: &Failure) -> bool {
    failure.class == Class::RetryAfter(DEFAULT_REFILL)
}

pub fn is_not_found(failure: &Failure) -> bool {
    failure.reason.starts_with("ntfy answered 404")
}
