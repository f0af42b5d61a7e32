//! What is particular to Slack. The rest is in the contract suite.

mod content;
mod doctor;
mod faults;
mod mentions;
mod messages;
mod people;
mod sockets;
mod threads;

use serde_json::Value;

use crate::support::{Home, Phone, Slack};

/// A home whose `slack` section has these changes.
async fn paired_with(changes: Value) -> (Slack, Home) {
    let phone = Slack::start().await;
    let home = Home::with(&phone.settings_with(changes));
    (phone, home)
}
