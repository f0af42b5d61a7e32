//! The MCP server, which translates tool calls into calls to the hub.
//!
//! The modules are listed from the top down, and each imports only from those below it.

mod transport;

mod server;

pub mod sets;

pub mod tool;

pub use server::{Options, ServerState};
pub use transport::{BODY_BYTES, router, serve_stdio};
