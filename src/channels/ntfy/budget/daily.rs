//! Spreads the daily quota over the day. Amounts are shares of it; examples are for ntfy.sh's 250 messages.
//!
//! Questions are never slowed down, but they and their answers count towards the pace. So the more questions
//! there are, the longer notices and progress wait.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::bucket::{Bucket, Rate};
use super::{Overlap, Reading};
use crate::domain::delivery::{Postponement, Purpose};
use crate::domain::time::{Time, hours, millis, minutes};

/// For all messages: 40 at once and 25 an hour, which is 240 in a working day.
const PACE: Share = Share { at_once: 0.16, hourly: 0.1 };
/// For progress alone: 15 at once, and then one in eight minutes.
const PROGRESS_PACE: Share = Share { at_once: 0.06, hourly: 0.03 };
/// Pacing delays a notice until at most this long after the previous one.
const NOTICE_PATIENCE: Duration = minutes(20);
/// With this share left or less, the agents and the person are warned.
const LOW: f64 = 0.3;

struct Share {
    at_once: f64,
    hourly: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Daily {
    limit: u64,
    used: u64,
    /// When `used` was last updated.
    counted_at: Time,
    pace: Bucket,
    progress: Bucket,
    last_notice: Option<Time>,
}

/// What an edit to a card would tell the person.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Worth {
    /// The card has closed, and the person may not know how.
    News,
    /// Nothing new: the person's own tap closed the card, or it is still open.
    Courtesy,
}

/// The share of the quota that a post with this purpose must leave unused.
fn reserve(purpose: Purpose) -> f64 {
    match purpose {
        // This is kept for the answers to open cards.
        Purpose::Question | Purpose::Remark => 0.02,
        Purpose::Urgent => 0.05,
        Purpose::Revision | Purpose::Notice => 0.15,
        Purpose::Progress => 0.2,
    }
}

/// ntfy resets every quota at midnight, UTC.
fn next_reset(time: Time) -> Time {
    let day = millis(hours(24)).cast_signed();
    Time((time.0.div_euclid(day) + 1) * day)
}

impl Daily {
    pub fn new(reading: Reading, overlap: Overlap, now: Time) -> Self {
        Self {
            limit: reading.limit,
            used: reading.used + overlap.during,
            counted_at: now,
            pace: Bucket::default(),
            progress: Bucket::default(),
            last_notice: None,
        }
    }

    pub fn postponement(&self, purpose: Purpose, now: Time) -> Option<Postponement> {
        let limit = self.limit;
        let wait = match purpose {
            // An edit never waits for the quota: `affords_edit` allows or skips it at once.
            Purpose::Revision => None,
            _ if self.is_down_to_reserve(purpose, now) => {
                let kept_for = match purpose {
                    Purpose::Question => "answers",
                    _ => "questions and their answers",
                };
                let reason = format!(
                    "{} What is left is kept for {kept_for}, so this waits for the new quota.",
                    self.summary(now)
                );
                return Some(Postponement { until: next_reset(now), reason });
            }
            Purpose::Question | Purpose::Remark | Purpose::Urgent => None,
            Purpose::Notice => {
                let waited = self.last_notice.map_or(NOTICE_PATIENCE, |sent| now.since(sent));
                self.time_to_pace(0.0, now).min(NOTICE_PATIENCE.checked_sub(waited))
            }
            Purpose::Progress => {
                let own_wait = self.progress.time_to(1.0, self.rate(PROGRESS_PACE), now);
                own_wait.max(self.time_to_pace(1.0 / 3.0, now))
            }
        };
        wait.filter(|wait| !wait.is_zero()).map(|wait| Postponement {
            until: now + wait,
            reason: format!(
                "ntfy's daily quota is {limit} messages, so notices and progress are spaced out to keep \
                 enough for questions. This is sent in about {} min.",
                wait.as_secs().div_ceil(60)
            ),
        })
    }

    pub fn affords_edit(&self, worth: Worth, now: Time) -> bool {
        let kept = match worth {
            Worth::News => 0.0,
            Worth::Courtesy => 0.5,
        };
        !self.is_down_to_reserve(Purpose::Revision, now) && self.time_to_pace(kept, now).is_none()
    }

    pub fn shortage(&self, now: Time) -> Option<String> {
        (self.left(now) as f64 <= self.limit as f64 * LOW).then(|| {
            format!(
                "{} Progress and notices stop first, so that questions get through. For more, use a paid \
                 plan, a server of your own or another channel.",
                self.summary(now)
            )
        })
    }

    pub fn count(&mut self, purpose: Purpose, now: Time) {
        (self.used, self.counted_at) = (self.used_by(now) + 1, now);
        self.pace.take(1.0, self.rate(PACE), now);
        match purpose {
            Purpose::Notice => self.last_notice = Some(now),
            Purpose::Progress => self.progress.take(1.0, self.rate(PROGRESS_PACE), now),
            _ => {}
        }
    }

    /// Adopts the server's count, and returns how many messages others have sent since the last reading.
    pub fn correct(&mut self, reading: Reading, overlap: Overlap, now: Time) -> u64 {
        let counted = self.used_by(now);
        let unseen = reading.used.saturating_sub(counted + overlap.unconfirmed);
        // After the server restarts, its count is lower than ours.
        self.used = (counted + unseen).min(reading.used + overlap.during);
        (self.limit, self.counted_at) = (reading.limit, now);
        self.pace.take_unseen(unseen as f64, self.rate(PACE), now);
        unseen
    }

    fn summary(&self, now: Time) -> String {
        let (left, limit) = (self.left(now), self.limit);
        format!("ntfy's daily quota has {left} of {limit} messages left until midnight UTC.")
    }

    fn used_by(&self, now: Time) -> u64 {
        if now < next_reset(self.counted_at) { self.used } else { 0 }
    }

    fn left(&self, now: Time) -> u64 {
        self.limit.saturating_sub(self.used_by(now))
    }

    fn is_down_to_reserve(&self, purpose: Purpose, now: Time) -> bool {
        self.left(now) as f64 <= (self.limit as f64 * reserve(purpose)).ceil()
    }

    /// How long until a message can be sent and still leave the share `kept` in the `pace` bucket.
    fn time_to_pace(&self, kept: f64, now: Time) -> Option<Duration> {
        let rate = self.rate(PACE);
        self.pace.time_to(rate.size * kept + 1.0, rate, now)
    }

    fn rate(&self, share: Share) -> Rate {
        let limit = self.limit.max(1) as f64;
        Rate {
            size: (limit * share.at_once).max(2.0),
            per_second: limit * share.hourly / hours(1).as_secs_f64(),
        }
    }
}
