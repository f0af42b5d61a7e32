//! simple-notify-mcp's Telegram tools.

mod read;
mod send;

use crate::frontends::mcp::context::Situation;

pub use read::{Cursors, ReadIncoming, ReadMedia};
pub use send::{Notify, SendPhoto};

const CHANNEL: &str = "telegram";

fn check(situation: &Situation) -> Result<(), String> {
    let is_ready =
        situation.is_connected || situation.settings().map_err(|error| error.message)?.has(CHANNEL);
    is_ready
        .then_some(())
        .ok_or_else(|| "The settings lack telegram.chatId or keys.telegram.botToken.".into())
}
