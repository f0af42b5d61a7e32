//! The hub API: every call that a client can make, and its reply.
//!
//! Each is a JSON `POST`. It only grows: an older client must keep working with a newer hub, so a
//! new field needs a default and no field changes its meaning.

mod agent;
mod error;
mod hooks;
mod person;
mod setup;
mod speech;

use std::time::Duration;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::domain::ids::RequestId;

pub use self::hooks::*;
pub use agent::*;
pub use error::{Error, ErrorCode};
pub use person::*;
pub use setup::*;
pub use speech::*;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
/// Carries the client's version, so that an older hub can ask to be replaced.
pub const VERSION_HEADER: &str = "farhail-version";
/// Marks the calls of a client that is attached, for which the hub has kept room.
pub const ATTACHED_HEADER: &str = "farhail-attached";
/// Set for a hub whose starter has variables that name other servers than the file may.
pub const REDIRECTED: &str = "FARHAIL_STARTER_REDIRECTS";
/// `PUT {FILES}/{id}?name=` takes the bytes of a file, and `GET` returns them.
pub const FILES: &str = "/v1/files";
/// Takes a `Caller`. The response stays open for as long as the client counts as running.
pub const ATTACH: &str = "/v1/attach";

/// Repeating a call is always safe.
pub trait Call: Clone + Serialize + DeserializeOwned + JsonSchema + Send + Sync + 'static {
    const PATH: &str;
    const SUMMARY: &str;
    type Reply: Serialize + DeserializeOwned + JsonSchema + Send;

    /// The id under which it makes something new.
    fn id(&self) -> Option<&RequestId> {
        None
    }

    /// The call as made by the person whose token has this name.
    fn signed(self, _name: &str) -> Self {
        self
    }

    /// The call as it is to be repeated once `elapsed` of its wait has passed.
    fn after(self, _elapsed: Duration) -> Self {
        self
    }

    /// How long the hub may keep the caller waiting on purpose.
    fn hold(&self) -> Duration {
        Duration::ZERO
    }
}

#[derive(Serialize, Deserialize)]
pub struct Named {
    pub name: String,
}

/// The token for which `farhail serve` moves a file. It may use only its own.
#[derive(Default, Serialize, Deserialize)]
pub struct Holder {
    pub token: Option<String>,
}

/// Something that is done for each call, such as adding its route.
pub trait Visitor: Sized {
    fn agent<C: Call>(self) -> Self;
    fn person<C: Call>(self) -> Self;
}

/// The calls that `farhail serve` passes on, and who may make each.
pub fn visit_public_calls<V: Visitor>(visitor: V) -> V {
    let visitor = visitor.agent::<Notify>().agent::<Ask>().agent::<Wait>().agent::<Withdraw>();
    let visitor = visitor.agent::<ReadInbox>().agent::<Acknowledge>().agent::<Say>().agent::<SpeechStatus>();
    let visitor = visitor.agent::<Renew>().agent::<Leave>().agent::<Locate>().agent::<Settle>();
    visitor
        .agent::<UseGrant>()
        .person::<List>()
        .person::<Respond>()
        .person::<History>()
        .person::<Status>()
        .person::<Survey>()
        .person::<Tell>()
}

fn shorten(milliseconds: u64, elapsed: Duration) -> u64 {
    milliseconds.saturating_sub(crate::domain::time::millis(elapsed))
}

/// Keeps a random default out of the schema.
fn always<T>(_: &T) -> bool {
    true
}
