//! Which questions a call is waiting on at this moment.

use std::collections::HashMap;
use std::time::Duration;

use parking_lot::Mutex;

use crate::domain::ids::MessageId;
use crate::domain::time::Time;
use crate::platform::clock;

/// A client on another machine asks with one call and waits with the next, which comes within this time.
const NEXT_CALL: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Waiters {
    calls: Mutex<HashMap<MessageId, usize>>,
    expected: Mutex<HashMap<MessageId, Time>>,
}

/// One call that waits on a question. It counts as waiting until it is dropped.
pub struct Waiter<'a> {
    waiters: &'a Waiters,
    message: MessageId,
}

impl Waiters {
    pub fn enter(&self, message: MessageId) -> Waiter<'_> {
        self.expected.lock().remove(&message);
        *self.calls.lock().entry(message).or_default() += 1;
        Waiter { waiters: self, message }
    }

    /// Counts a call that is about to come as waiting already.
    pub fn expect(&self, message: MessageId) {
        let (mut expected, now) = (self.expected.lock(), clock::now());
        expected.retain(|_, until| *until > now);
        expected.insert(message, now + NEXT_CALL);
    }

    pub fn has(&self, message: MessageId) -> bool {
        self.calls.lock().contains_key(&message) || self.expected.lock().get(&message) > Some(&clock::now())
    }
}

impl Drop for Waiter<'_> {
    fn drop(&mut self) {
        let mut calls = self.waiters.calls.lock();
        if let Some(count) = calls.remove(&self.message).filter(|&count| count > 1) {
            calls.insert(self.message, count - 1);
        }
    }
}
