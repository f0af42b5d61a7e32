//! Catching up that has failed, and is owed. The socket is kept meanwhile, and with it the presses.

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

    /// Never, unless it is open.
    pub async fn due(self) {
        clock::sleep_until(self.retry_at).await;
    }

    /// Takes the result of an attempt, and returns what it found.
    pub fn close_with(&mut self, attempt: Result<Vec<Event>>) -> Vec<Event> {
        let failures = std::mem::take(self).failures + 1;
        attempt.unwrap_or_else(|failure| {
            tracing::debug!("cannot catch up yet: {failure}");
            *self = Self { failures, retry_at: Some(clock::now() + failure.wait(failures)) };
            Vec::new()
        })
    }
}

/// One deleted thread or missing scope must not hide the rest, so only a passing failure counts.
pub fn unless_refused<T>(read: Result<T>) -> Result<Option<T>> {
    match read {
        Err(failure) if !failure.is_transient() => {
            tracing::debug!("cannot catch up: {failure}");
            Ok(None)
        }
        read => read.map(Some),
    }
}
