//! Lets farhail stand in for four other MCP servers: simple-notify-mcp, mcp-server-ntfy, ping-a-human
//! and termux-notification-list-mcp. `docs/switching.md` lists what each must keep doing.
//!
//! Their tools, flags and variables are here, and only the command line imports this module. What the
//! hub also has to know, such as where their settings files are, is in `config::compat`.

mod android;
mod environment;
pub mod flags;
mod ntfy;
mod ping_a_human;
mod selection;
mod simple_notify;
mod timeouts;

pub use android::COMMAND_VARIABLE;
pub use environment::Environment;
pub use selection::{Selection, Set};
pub use simple_notify::TelegramSamples;

pub use crate::config::compat::is_token_variable;
