//! The ways into farhail. Each translates what a person or an agent asks for into calls to the hub.

pub mod cli;
mod compat;
mod gateway;
mod mcp;
mod setup;
mod web;
