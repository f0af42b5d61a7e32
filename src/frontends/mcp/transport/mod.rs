//! Carries MCP messages between a client and the server: over stdio, Streamable HTTP or HTTP+SSE.

mod http;
mod incoming;
mod lines;
mod sse;
mod stdio;

pub use http::{BODY_BYTES, router};
pub use stdio::serve_stdio;
