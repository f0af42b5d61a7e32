//! What is particular to Discord.

mod content;
mod doctor;
mod faults;
mod gateway;
mod messages;
mod server;

use serde_json::Value;

use crate::support::{Discord, Home, Phone};

const SEND: &str = "POST channels/messages";
const EDIT: &str = "PATCH channels/messages";

/// A home that uses the server's channel.
async fn in_channel() -> (Discord, Home) {
    let phone = Discord::start().await;
    let home = Home::with(&phone.channel_settings());
    (phone, home)
}

fn with_setting(mut settings: Value, key: &str, value: impl Into<Value>) -> Home {
    settings["discord"][key] = value.into();
    Home::with(&settings)
}
