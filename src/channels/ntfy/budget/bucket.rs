//! A token bucket whose size and refill are passed in, since farhail learns them as it goes.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::domain::time::Time;

#[derive(Clone, Copy, Debug)]
pub struct Rate {
    pub size: f64,
    pub per_second: f64,
}

/// A new bucket is full.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Bucket {
    /// The tokens that it lacks to be full. This exceeds the size when the bucket is in debt.
    missing: f64,
    /// The refill that was lost because the bucket was full, since the last `take_unseen`.
    spilled: f64,
    at: Option<Time>,
}

impl Bucket {
    pub fn level(mut self, rate: Rate, now: Time) -> f64 {
        self.refill(rate, now);
        rate.size - self.missing
    }

    /// How long it takes to reach `level`. `None` if it is there already.
    pub fn time_to(self, level: f64, rate: Rate, now: Time) -> Option<Duration> {
        let lacking = level.min(rate.size) - self.level(rate, now);
        (lacking > 0.0).then(|| Duration::from_millis((lacking / rate.per_second * 1000.0).ceil() as u64))
    }

    /// Takes tokens. Debt is capped at half the size, so that one burst does not block sending all day.
    pub fn take(&mut self, count: f64, rate: Rate, now: Time) {
        self.refill(rate, now);
        self.missing = (self.missing + count).min(rate.size * 1.5);
    }

    /// Takes tokens that others used at unknown times since the last call. Spilled refill pays
    /// for them first.
    pub fn take_unseen(&mut self, count: f64, rate: Rate, now: Time) {
        self.refill(rate, now);
        let unpaid = (count - std::mem::take(&mut self.spilled)).max(0.0);
        self.take(unpaid, rate, now);
    }

    pub fn empty(&mut self, rate: Rate, now: Time) {
        *self = Self { missing: rate.size, spilled: 0.0, at: Some(now) };
    }

    pub fn forgive_debt(&mut self, rate: Rate) {
        self.missing = self.missing.min(rate.size);
    }

    fn refill(&mut self, rate: Rate, now: Time) {
        let gained = self.at.map_or(0.0, |at| now.since(at).as_secs_f64() * rate.per_second);
        self.spilled += (gained - self.missing).max(0.0);
        self.missing = (self.missing - gained).max(0.0);
        self.at = Some(now);
    }
}
