//! Schedules the retry of a failed history fetch. The socket stays open meanwhile, so presses still arrive.

use super::{Event, Result};
use crate::domain::time::Time;
use crate::platform::clock;

#[derive(Clone, Copy, Default)]
pub struct Gap {
    failures: u32,
    retry_at: Option<Time>,
}

impl Gap {
    pub fn opening_now() -> Self {
        Self { failures: 0, retry_at: Some(clock::now()) }
    }

    pub fn is_open(self) -> bool {
        self.retry_at.is_some()
    }

    /// Waits until the retry is due. If the gap is closed, it waits for ever.
    pub async fn due(self) {
        clock::sleep_until(self.retry_at).await;
    }

    /// Returns the events of a history fetch and closes the gap. If the fetch failed, it schedules a retry.
    pub fn close_with(&mut self, attempt: Result<Vec<Event>>) -> Vec<Event> {
        let failures = std::mem::take(self).failures + 1;
        attempt.unwrap_or_else(|failure| {
            tracing::debug!("cannot catch up yet: {failure}");
            *self = Self { failures, retry_at: Some(clock::now() + failure.wait(failures)) };
            Vec::new()
        })
    }
}

/// Turns a permanent failure into `None`, so that one deleted thread or missing scope does not stop the rest
/// of the history from being read.
pub fn unless_refused<T>(read: Result<T>) -> Result<Option<T>> {
    match read {
        Err(failure) if !failure.is_transient() => {
            tracing::debug!("cannot catch up: {failure}");
            Ok(None)
        }
        read => read.map(Some),
    }
}
