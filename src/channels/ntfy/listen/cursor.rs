//! Where listening left off.

use serde::{Deserialize, Serialize};

use super::line::Line;
use crate::channels::ntfy::api::Api;
use crate::domain::time::Time;
use crate::platform::clock;

/// Times, and not a message id: given an id that it has forgotten, the server replays its whole
/// cache. The last second is heard again, which is harmless.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cursor {
    /// By the server's clock, in seconds.
    pub time: i64,
    /// Present while older taps than that may still be unheard.
    pub tap_time: Option<i64>,
    /// Messages have no order but that in which they are heard, so they are counted.
    pub position: i64,
}

impl Cursor {
    /// For a topic that was never read. The server's clock may differ from ours.
    pub fn first(first_used: Time, server_now: i64) -> Self {
        Self {
            time: server_now.saturating_sub_unsigned(seconds_since(first_used)),
            tap_time: None,
            position: 0,
        }
    }

    /// From when both topics must be read.
    pub fn since(self) -> i64 {
        self.tap_time.unwrap_or(self.time)
    }

    pub fn has_passed(self, line: &Line, api: &Api) -> bool {
        line.time < if line.is_tap(api) { self.since() } else { self.time }
    }
}

/// Rounded up.
pub fn seconds_since(time: Time) -> u64 {
    clock::now().since(time).as_secs() + 1
}
