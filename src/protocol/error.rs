//! The one error type that crosses from the hub to every client.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::domain::limits::Invalid;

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
    /// The hub is older than the client, which should replace it.
    Outdated,
    Unreachable,
    Forbidden,
    /// Nothing can be stored at present, as on a full disk.
    Storage,
    /// Another program is listening to the same bot or topic.
    Rival,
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
