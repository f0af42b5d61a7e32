//! Stands in for termux-notification-list-mcp, which reads an Android phone's notifications through
//! Termux:API.
//!
//! Anyone who can message the phone can write these notifications, so they never enter an inbox and
//! never answer a question.

mod notification;
mod poller;
mod source;
mod tools;
mod watch;

pub use source::COMMAND_VARIABLE;
pub use tools::SET;
