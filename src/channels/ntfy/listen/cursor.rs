//! Where listening left off.

use serde::{Deserialize, Serialize};

use super::line::Line;
use crate::channels::ntfy::api::Api;
use crate::domain::time::Time;
use crate::platform::clock;

/// The cursor holds times, because the server replays its whole cache for a message id that it has forgotten.
/// The last second is read again, which is harmless.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cursor {
    /// By the server's clock, in seconds.
    pub time: i64,
    /// An earlier time to read taps from, set while some from before `time` may still be missing.
    pub tap_time: Option<i64>,
    /// A count of the messages received. It gives them an order, which ntfy's ids do not.
    pub position: i64,
}

impl Cursor {
    /// The cursor for a topic that was never read: `first_used`, converted to the server's clock.
    pub fn first(first_used: Time, server_now: i64) -> Self {
        Self {
            time: server_now.saturating_sub_unsigned(seconds_since(first_used)),
            tap_time: None,
            position: 0,
        }
    }

    /// The time from which to read both topics.
    pub fn since(self) -> i64 {
        self.tap_time.unwrap_or(self.time)
    }

    pub fn has_passed(self, line: &Line, api: &Api) -> bool {
        line.time < if line.is_tap(api) { self.since() } else { self.time }
    }
}

/// The seconds since `time`, rounded up.
pub fn seconds_since(time: Time) -> u64 {
    clock::now().since(time).as_secs() + 1
}
