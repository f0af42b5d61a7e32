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
/// Once requests succeed with the estimate this far below zero, the bucket must be larger.
const TOLERANCE: f64 = 3.0;
/// The server's settings may change, so a refusal is not remembered for ever.
const REFUSAL_MEMORY: Duration = hours(1);
/// How long posts wait for the listener, which tries again after one refill.
const LISTENER_TURN: Duration = Duration::from_secs(6);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Requests {
    bucket: Bucket,
    size: f64,
    per_second: f64,
    /// Capacity beyond `size`, learned from requests that succeeded.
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
        // This is kept for the tap that answers the post.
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
        // The estimate is a guess, so it delays questions, remarks and urgent posts only after a refusal.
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

    /// Derives the bucket's size and refill from the quota. A server with no daily limit reports a day's
    /// refill as the quota, and a plan's bucket follows from its quota (`tierBasedVisitorLimits` in ntfy's
    /// `visitor.go`).
    pub fn correct(&mut self, reading: Reading, unseen: u64, now: Time) {
        self.bucket.take_unseen(unseen as f64, self.rate(), now);
        let limit = reading.limit as f64;
        let (size, per_day) = if reading.is_tier { (limit / 20.0, limit * 2.0) } else { (0.0, limit) };
        self.size = size.clamp(DEFAULT_SIZE, 1000.0);
        self.per_second = (per_day / hours(24).as_secs_f64()).max(Self::default().per_second);
        if unseen > 0 {
            // We do not know when others sent their messages, so the debt does not prove a larger bucket.
            self.bucket.forgive_debt(self.rate());
        }
    }

    fn rate(&self) -> Rate {
        Rate { size: self.size + self.extra, per_second: self.per_second }
    }
}
