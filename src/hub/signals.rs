//! Wakes only the tasks that wait on what has changed, however many others are waiting.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use parking_lot::Mutex;
use tokio::sync::Notify;

use crate::hub::engine::Topic;

#[derive(Default)]
pub struct Signals {
    bells: Mutex<HashMap<Topic, Vec<Arc<Notify>>>>,
    raised: AtomicU32,
}

/// A subscription to some topics. It catches every change made after it was created.
pub struct Watch<'a> {
    signals: &'a Signals,
    topics: Vec<Topic>,
    bell: Arc<Notify>,
}

impl Signals {
    pub fn watch(&self, topics: Vec<Topic>) -> Watch<'_> {
        let bell = Arc::new(Notify::new());
        for topic in &topics {
            self.bells.lock().entry(topic.clone()).or_default().push(bell.clone());
        }
        Watch { signals: self, topics, bell }
    }

    pub fn raise(&self, topics: &[Topic]) {
        if !topics.is_empty() {
            self.raised.fetch_add(1, Ordering::Relaxed);
            let bells = self.bells.lock();
            topics
                .iter()
                .chain([&Topic::Anything])
                .filter_map(|topic| bells.get(topic))
                .flatten()
                .for_each(|bell| bell.notify_one());
        }
    }

    /// A number that differs after any change, and from one hub process to the next.
    pub fn revision(&self) -> u32 {
        self.raised.load(Ordering::Relaxed).wrapping_add(std::process::id().reverse_bits())
    }
}

impl Watch<'_> {
    pub async fn changed(&mut self) {
        self.bell.notified().await;
    }
}

impl Drop for Watch<'_> {
    fn drop(&mut self) {
        let mut bells = self.signals.bells.lock();
        for topic in &self.topics {
            let mut others = bells.remove(topic).unwrap_or_default();
            others.retain(|bell| !Arc::ptr_eq(bell, &self.bell));
            bells.extend((!others.is_empty()).then(|| (topic.clone(), others)));
        }
    }
}
