//! An estimate of the server's request bucket, which it never shows.
//!
//! It starts from ntfy's defaults. The daily quota hints at a faster refill, a request that succeeds
//! beyond the estimate proves a larger bucket, and a refusal proves an empty one.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Reading;
use super::bucket::{Bucket, Rate};
use crate::domain::delivery::{Postponement, Purpose};
use crate::domain::time::{Time, hours};

/// The defaults of `visitor-request-limit-burst` and `visitor-request-limit-replenish`.
const DEFAULT_SIZE: f64 = 60.0;
pub const DEFAULT_REFILL: Duration = Duration::from_secs(5);
/// How far below zero the estimate must be before it counts as wrong.
const TOLERANCE: f64 = 3.0;
/// The server's settings may change, so a refusal is not remembered for ever.
const REFUSAL_MEMORY: Duration = hours(1);
/// Long enough for the listener's next attempt, which comes after one refill.
const LISTENER_TURN: Duration = Duration::from_secs(6);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Requests {
    bucket: Bucket,
    size: f64,
    per_second: f64,
    /// What the bucket has proved to hold beyond `size`.
    extra: f64,
    refused_at: Option<Time>,
    #[serde(skip)]
    listener_refused_at: Option<Time>,
}

impl Default for Requests {
    fn default() -> Self {
        Self {
            bucket: Bucket::default(),
            size: DEFAULT_SIZE,
            per_second: DEFAULT_REFILL.as_secs_f64().recip(),
            extra: 0.0,
            refused_at: None,
            listener_refused_at: None,
        }
    }
}

/// The requests that a post must leave in the bucket.
fn reserve(purpose: Purpose) -> f64 {
    match purpose {
        // For the tap that answers it.
        Purpose::Question | Purpose::Remark => 1.0,
        Purpose::Urgent => 2.0,
        Purpose::Notice => 12.0,
        Purpose::Revision => 15.0,
        Purpose::Progress => 30.0,
    }
}

impl Requests {
    pub fn postponement(&self, purpose: Purpose, now: Time) -> Option<Postponement> {
        let listener_turn = self.listener_refused_at.filter(|at| *at <= now).map(|at| at + LISTENER_TURN);
        // A mere guess at the bucket's size is no reason to hold back what is pressing.
        let heeds_estimate = purpose > Purpose::Urgent || self.was_refused_lately(now);
        let wait = self.bucket.time_to(reserve(purpose) + 1.0, self.rate(), now).filter(|_| heeds_estimate);
        let until = wait.map(|wait| now + wait).max(listener_turn).filter(|until| *until > now)?;
        let reason = "ntfy limits how fast this address may send, and farhail is leaving room for questions \
            and their answers. It is sent shortly.";
        Some(Postponement { until, reason: reason.into() })
    }

    pub fn was_refused_lately(&self, now: Time) -> bool {
        self.refused_at.is_some_and(|at| at <= now && now < at + REFUSAL_MEMORY)
    }

    pub fn count(&mut self, now: Time) {
        self.bucket.take(1.0, self.rate(), now);
        if self.bucket.level(self.rate(), now) < -TOLERANCE {
            self.extra += self.rate().size;
        }
    }

    pub fn count_refusal(&mut self, now: Time) {
        (self.extra, self.refused_at) = (0.0, Some(now));
        self.bucket.empty(self.rate(), now);
    }

    pub fn wait_for_listener(&mut self, now: Time) {
        self.listener_refused_at = Some(now);
    }

    /// A server with no daily limit of its own reports a day's refill as the quota. It derives a
    /// plan's bucket from the plan's quota (`tierBasedVisitorLimits` in its `visitor.go`).
    pub fn correct(&mut self, reading: Reading, unseen: u64, now: Time) {
        self.bucket.take_unseen(unseen as f64, self.rate(), now);
        let limit = reading.limit as f64;
        let (size, per_day) = if reading.is_tier { (limit / 20.0, limit * 2.0) } else { (0.0, limit) };
        self.size = size.clamp(DEFAULT_SIZE, 1000.0);
        self.per_second = (per_day / hours(24).as_secs_f64()).max(Self::default().per_second);
        if unseen > 0 {
            // When those were sent is a guess, so they prove nothing about the size.
            self.bucket.forgive_debt(self.rate());
        }
    }

    fn rate(&self) -> Rate {
        Rate { size: self.size + self.extra, per_second: self.per_second }
    }
}
