//! The MCP front: translates tool calls into hub calls, and keeps no state of its own.

mod agent;
mod arguments;
mod context;
mod front;
mod http;
mod incoming;
mod lines;
mod receipts;
mod server;
mod sets;
mod sse;
mod stdio;
mod tool;

use std::time::Duration;

pub use front::Front;
pub use http::{BODY_BYTES, router};
pub use sets::{Set, Sets};
pub use stdio::serve_stdio;

#[derive(Clone, Debug)]
pub struct Options {
    pub sets: Sets,
    pub name: Option<String>,
    pub max_wait: Option<Duration>,
    pub setup_page: crate::frontends::setup::PageOptions,
    pub setup_autostart: bool,
}
