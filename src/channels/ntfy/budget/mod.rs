//! Tracks what an ntfy server still allows this IP address, and decides which posts must wait.
//!
//! The server has two limits, and the phone may share both: a token bucket of requests, and a
//! daily quota of messages. Each kind of post leaves a reserve for more urgent kinds. Nothing
//! here does I/O or reads the clock.

mod bucket;
mod daily;
mod requests;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

use self::daily::Daily;
use self::requests::Requests;
use crate::domain::delivery::{Postponement, Purpose};
use crate::domain::time::Time;

pub use daily::Worth;
pub use requests::DEFAULT_REFILL;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Budget {
    requests: Requests,
    /// Absent until the server has told its quota.
    daily: Option<Daily>,
    /// The server's settings free this address from both limits.
    is_exempt: bool,
}

/// The daily quota, as the server reports it.
#[derive(Clone, Copy, Debug)]
pub struct Reading {
    pub limit: u64,
    pub used: u64,
    /// The limits are those of a user's plan, and not of the address.
    pub is_tier: bool,
}

/// Counts the messages that farhail sent around the time of a reading, which may or may not include them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Overlap {
    /// Messages that were confirmed between the previous reading's request and this one's.
    pub before: u64,
    /// Messages that were confirmed while the server was being asked.
    pub during: u64,
    /// Messages that are still on their way.
    pub unconfirmed: u64,
}

impl Budget {
    pub fn postponement(&self, purpose: Purpose, now: Time) -> Option<Postponement> {
        let daily = self.daily.as_ref().and_then(|daily| daily.postponement(purpose, now));
        daily.or_else(|| self.requests.postponement(purpose, now)).filter(|_| !self.is_exempt)
    }

    /// Whether optional requests can be made without using the reserve for urgent ones.
    pub fn has_spare_requests(&self, now: Time) -> bool {
        self.is_exempt || self.requests.postponement(Purpose::Notice, now).is_none()
    }

    /// Whether to make an edit to a card. One that is not made now is never made.
    pub fn affords_edit(&self, worth: Worth, now: Time) -> bool {
        self.is_exempt || self.daily.as_ref().is_none_or(|daily| daily.affords_edit(worth, now))
    }

    pub fn shortage(&self, now: Time) -> Option<String> {
        self.daily.as_ref().and_then(|daily| daily.shortage(now))
    }

    /// Records that the server let a request through.
    pub fn count_request(&mut self, now: Time) {
        if !self.is_exempt {
            self.requests.count(now);
        }
    }

    /// Records that the server accepted a message. Its request is counted separately.
    pub fn count_message(&mut self, purpose: Purpose, now: Time) {
        if let Some(daily) = self.daily.as_mut().filter(|_| !self.is_exempt) {
            daily.count(purpose, now);
        }
    }

    /// Records that the server refused a request because the bucket is empty.
    pub fn count_refusal(&mut self, now: Time) {
        self.is_exempt = false;
        self.requests.count_refusal(now);
    }

    /// Holds back posts briefly, so that the listener gets the next request.
    pub fn wait_for_listener(&mut self, now: Time) {
        self.requests.wait_for_listener(now);
    }

    /// Applies a reading, and charges both limits with what the phone and other programs have sent.
    pub fn correct(&mut self, reading: Reading, overlap: Overlap, now: Time) {
        // A count of zero after farhail has sent messages means that this address is exempt.
        let is_uncounted = self.is_exempt || overlap.before > 0 && !self.requests.was_refused_lately(now);
        self.is_exempt = reading.used == 0 && is_uncounted;
        let unseen = match &mut self.daily {
            Some(daily) => daily.correct(reading, overlap, now),
            None => {
                self.daily = Some(Daily::new(reading, overlap, now));
                0
            }
        };
        self.requests.correct(reading, unseen, now);
    }
}
