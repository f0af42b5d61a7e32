//! Answers MCP requests, whichever transport they arrive on.

mod caller;
mod handler;
mod receipts;
mod state;

pub use caller::{AgentLabel, HttpCaller};
pub use handler::Server;
pub use receipts::{AcknowledgingTransport, Receipts};
pub use state::{Options, ServerState};
