//! Agent hosts: installing into them, and answering their hooks.

pub mod hooks;
mod install;
