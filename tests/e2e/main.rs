//! Black-box tests: the built binary, between real clients and services on loopback.

#![cfg(unix)]
#![allow(clippy::unwrap_used, reason = "a panic is how a test's helper fails")]

#[path = "../support/mod.rs"]
mod support;

mod android;
mod commands;
mod contract;
mod crashes;
#[cfg(target_os = "linux")]
mod desktop;
mod discord;
mod doctor;
mod fake_telegram;
mod faults;
mod files;
mod formatting;
mod hooks;
mod http;
mod hub;
mod install;
mod intake;
mod mcp;
mod ntfy;
mod outbox;
mod pages;
mod remote;
mod routing;
mod secrets;
mod sets;
mod settings;
mod setup;
mod shipping;
mod slack;
#[cfg(target_os = "linux")]
mod soak;
mod speech;
mod teams;
mod telegram;
mod telegram_faults;
