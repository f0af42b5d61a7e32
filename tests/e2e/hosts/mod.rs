//! Agent hosts: installing into them, answering their hooks, and steering their agents.

pub mod hooks;
mod install;
mod steering;
mod tasks;
