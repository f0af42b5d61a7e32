//! simple-notify-mcp's Telegram tools.

mod read;
mod send;

use crate::frontends::mcp::tool::CallConfig;

pub use read::{Cursors, ReadIncoming, ReadMedia};
pub use send::{Notify, SendPhoto};

pub const CHANNEL: &str = "telegram";

fn check(config: &CallConfig) -> Result<(), String> {
    let is_ready = config.is_connected || config.settings().map_err(|error| error.message)?.has(CHANNEL);
    is_ready
        .then_some(())
        .ok_or_else(|| "The settings lack telegram.chatId or keys.telegram.botToken.".into())
}
