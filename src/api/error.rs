//! The one error type that crosses from the hub to every front.

use axum::Json;
use axum::extract::rejection::JsonRejection;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::core::limits::Invalid;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error, JsonSchema)]
#[error("{message}")]
pub struct Error {
    pub code: ErrorCode,
    /// Names the cause and, where there is one, the fix.
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ErrorCode {
    Invalid,
    TooLarge,
    NotFound,
    /// The question is no longer open.
    Closed,
    Settings,
    /// Every channel refused the message for good.
    Refused,
    /// The hub is older than the front, which should replace it.
    Outdated,
    Unreachable,
    Forbidden,
    /// Nothing can be stored at present, as on a full disk.
    Storage,
    #[serde(other)]
    Internal,
}

impl ErrorCode {
    pub fn because(self, message: impl ToString) -> Error {
        Error { code: self, message: message.to_string() }
    }
}

impl From<Invalid> for Error {
    fn from(invalid: Invalid) -> Self {
        ErrorCode::Invalid.because(invalid)
    }
}

impl From<crate::settings::Error> for Error {
    fn from(error: crate::settings::Error) -> Self {
        ErrorCode::Settings.because(error)
    }
}

impl From<JsonRejection> for Error {
    fn from(rejection: JsonRejection) -> Self {
        let code = if rejection.status() == StatusCode::PAYLOAD_TOO_LARGE {
            ErrorCode::TooLarge
        } else {
            ErrorCode::Invalid
        };
        code.because(rejection.body_text())
    }
}

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        let status = match self.code {
            ErrorCode::Invalid => StatusCode::BAD_REQUEST,
            ErrorCode::Forbidden => StatusCode::FORBIDDEN,
            ErrorCode::NotFound => StatusCode::NOT_FOUND,
            ErrorCode::Closed | ErrorCode::Outdated => StatusCode::CONFLICT,
            ErrorCode::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            ErrorCode::Refused => StatusCode::BAD_GATEWAY,
            ErrorCode::Settings | ErrorCode::Unreachable | ErrorCode::Storage | ErrorCode::Internal => {
                StatusCode::INTERNAL_SERVER_ERROR
            }
        };
        (status, Json(self)).into_response()
    }
}
