//! What Telegram, Slack and Discord have in common.

pub mod content;
pub mod http;

use super::Outgoing;
use crate::domain::delivery::Purpose;
use crate::domain::message::Priority;

/// Whether a new post should mention those who may answer it. Only the last post of a card has the
/// card's priority, and quiet hours lower it.
pub fn calls_for_mention(outgoing: &Outgoing<'_>) -> bool {
    outgoing.purpose == Purpose::Question
        && outgoing.post.priority != Priority::Low
        && !outgoing.post.is_closed
}
