//! Calls that only this machine can make: pairing, checking, and a desktop button's press.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Call, ChannelStatus, Done, shorten};
use crate::domain::ids::ChatId;
use crate::domain::inbound::Person;

/// Stands in for the chat's id while that is being found out.
pub const UNPAIRED_CHAT: &str = "unpaired";
pub const RIVAL: &str = "Another program is listening to the same bot or topic, so replies can go \
    astray and plain text is not passed on. Stop that program; or, if it is farhail on \
    another machine, share its hub with `farhail connect`.";
/// How long to watch for another program that polls the same Telegram bot. One that we evicted is back by
/// then.
pub const RIVAL_WATCH: Duration = Duration::from_secs(5);

/// It goes through the hub because only one process can listen to an account.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Pair {
    pub channel: String,
    pub code: String,
    pub hold_ms: u64,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct PairingReport {
    pub paired: Option<Paired>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Paired {
    pub chat: ChatId,
    pub person: Person,
    pub is_shared: bool,
}

impl Call for Pair {
    const PATH: &str = "/v1/pair";
    const SUMMARY: &str = "Wait for a message that ends in the code, from any chat.";
    type Reply = PairingReport;

    fn hold(&self) -> Duration {
        Duration::from_millis(self.hold_ms)
    }

    fn after(self, elapsed: Duration) -> Self {
        Self { hold_ms: shorten(self.hold_ms, elapsed), ..self }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Probe {}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Probed {
    pub channels: Vec<ChannelStatus>,
}

impl Call for Probe {
    const PATH: &str = "/v1/probe";
    const SUMMARY: &str = "Listen to the caller's accounts long enough to tell what is wrong.";
    type Reply = Probed;

    fn hold(&self) -> Duration {
        RIVAL_WATCH
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Pressed {
    pub data: String,
}

impl Call for Pressed {
    const PATH: &str = "/v1/pressed";
    const SUMMARY: &str = "Pass on the press of a desktop notification's button.";
    type Reply = Done;
}
