//! farhail lets AI agents reach their person away from the desk and hear back.
//!
//! The library exists for the `farhail` binary and promises no stable interface. Each module
//! imports only from the groups below its own; `docs/architecture.md` has the map.

// Fronts
pub mod cli;
mod hook;
mod install;
mod mcp;
mod serve;
mod service;
mod setup;
mod views;
mod web;

// Either side of the hub API
mod client;
mod hub;
mod switchboard;

mod api;
mod settings;

mod android;
mod channels;
mod speech;
mod store;

// Shared ground
mod child;
mod clock;
mod home;
mod jsonc;
mod keyboard;
mod net;
mod os;
mod secrets;
mod surroundings;
mod tokens;
mod values;
mod websocket;

mod core;
mod shell;
mod text;
