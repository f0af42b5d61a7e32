//! Black-box tests: the built binary, between real clients and services on loopback.

#![cfg(unix)]
#![allow(clippy::unwrap_used, reason = "a panic is how a test's helper fails")]

#[path = "../support/mod.rs"]
mod support;

mod channels;
mod compat;
mod frontends;
mod hosts;
mod hub;
mod settings;
mod shipping;
#[cfg(target_os = "linux")]
mod soak;
mod speech;
