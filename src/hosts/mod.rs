//! The programs that run agents, such as Claude Code: wiring farhail into them, and answering their hooks.

pub mod hook;
pub mod install;
