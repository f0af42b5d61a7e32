//! Runs the agents that the person starts from their phone.
//!
//! Each task is a process of farhail's own, which outlives the hub. It runs the host without an interface, and
//! stands in for its hooks. A host's [`Dialect`] translates the lines that the two exchange.

mod acp;
mod catalog;
pub(super) mod dialect;
mod opencode;
mod runner;
mod wire;

pub use catalog::Startable;
pub use runner::{Brief, run, try_out};

/// Is set for a task's host, so that the hooks which are installed in it stand aside.
pub const VARIABLE: &str = "FARHAIL_TASK";
