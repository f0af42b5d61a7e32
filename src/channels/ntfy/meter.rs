//! Keeps one budget for all the topics on a server, and corrects it by the server's own count.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Weak};
use std::time::Duration;

use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;

use super::api::Api;
use super::budget::{Budget, Overlap, Reading};
use crate::channels::Result;
use crate::domain::delivery::Purpose;
use crate::domain::ids::Digest;
use crate::domain::time::Time;
use crate::platform::clock;

/// Delays a reading, so that an answer reaches its agent first and a burst of messages needs only one.
const READING_DELAY: Duration = Duration::from_millis(50);
const FIRST_READING_WAIT: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Meter {
    state: Mutex<State>,
    /// Each publish in progress holds a clone, so the reference count says how many there are.
    publishes: Arc<()>,
    /// Fires once the first attempt at a reading is over.
    has_asked: CancellationToken,
}

#[derive(Default)]
struct State {
    budget: Budget,
    /// When the restored budget was saved, if one was restored.
    restored_from: Option<Time>,
    /// The messages that were confirmed since the server was last asked.
    confirmed: u64,
    asked_at: Option<Time>,
    is_asking: bool,
    wants_reading: bool,
}

/// A budget as it is stored, so that it holds across restarts.
#[derive(Clone, Serialize, Deserialize)]
pub struct Saved {
    at: Time,
    budget: Budget,
}

#[derive(Deserialize)]
struct Usage {
    limits: Limits,
    stats: Stats,
}

#[derive(Deserialize)]
struct Limits {
    basis: String,
    messages: u64,
}

#[derive(Deserialize)]
struct Stats {
    messages: u64,
}

impl Meter {
    /// Returns the one meter for a server and login. Accounts are rebuilt whenever settings are read, so the
    /// meters in use are kept in a static table.
    pub fn shared(key: Digest) -> Arc<Self> {
        static IN_USE: LazyLock<Mutex<HashMap<Digest, Weak<Meter>>>> = LazyLock::new(Mutex::default);
        let mut in_use = IN_USE.lock();
        in_use.retain(|_, meter| meter.strong_count() > 0);
        in_use.get(&key).and_then(Weak::upgrade).unwrap_or_else(|| {
            let meter = Arc::default();
            in_use.insert(key, Arc::downgrade(&meter));
            meter
        })
    }

    pub fn budget(&self) -> MappedMutexGuard<'_, Budget> {
        MutexGuard::map(self.state.lock(), |state| &mut state.budget)
    }

    pub fn save(&self) -> Saved {
        Saved { at: clock::now(), budget: self.budget().clone() }
    }

    /// Restores a stored budget. Each topic stores its own copy, and the newest wins. All are ignored once
    /// this process has asked the server.
    pub fn restore(&self, saved: Saved) {
        let mut state = self.state.lock();
        if state.asked_at.is_none() && state.restored_from < Some(saved.at) {
            (state.budget, state.restored_from) = (saved.budget, Some(saved.at));
        }
    }

    /// Counts the message if `publish` succeeds.
    pub async fn publish<T>(&self, purpose: Purpose, publish: impl Future<Output = Result<T>>) -> Result<T> {
        let _on_its_way = self.publishes.clone();
        let published = publish.await?;
        let mut state = self.state.lock();
        state.budget.count_message(purpose, clock::now());
        state.confirmed += 1;
        Ok(published)
    }
}

/// Asks the server for its count in the background, unless it was asked within `fresh`. The request counts
/// against neither limit.
pub fn refresh(api: &Arc<Api>, fresh: Duration) {
    let mut state = api.meter.state.lock();
    let now = clock::now();
    state.wants_reading |= state.asked_at.is_none_or(|at| now < at || now.since(at) >= fresh);
    if state.wants_reading && !std::mem::replace(&mut state.is_asking, true) {
        tokio::spawn(ask_while_wanted(api.clone()));
    }
}

/// Waits briefly for the first reading, so that the quota is known before the first message is sent.
pub async fn first_reading(api: &Arc<Api>) {
    if !api.meter.has_asked.is_cancelled() {
        refresh(api, Duration::MAX);
        clock::within(FIRST_READING_WAIT, api.meter.has_asked.cancelled()).await;
    }
}

async fn ask_while_wanted(api: Arc<Api>) {
    let meter = &api.meter;
    loop {
        if meter.has_asked.is_cancelled() {
            tokio::time::sleep(READING_DELAY).await;
        }
        let before = {
            let mut state = meter.state.lock();
            (state.wants_reading, state.asked_at) = (false, Some(clock::now()));
            std::mem::take(&mut state.confirmed)
        };
        let reading = read(&api).await;
        let mut state = meter.state.lock();
        let unconfirmed = Arc::strong_count(&meter.publishes) as u64 - 1;
        let overlap = Overlap { before, during: state.confirmed, unconfirmed };
        match reading {
            Ok(reading) => state.budget.correct(reading, overlap, clock::now()),
            Err(failure) => tracing::debug!("cannot read ntfy's quota: {:?}", failure.class),
        }
        meter.has_asked.cancel();
        state.is_asking = state.wants_reading;
        if !state.is_asking {
            return;
        }
    }
}

pub async fn read(api: &Api) -> Result<Reading> {
    let response = api.send_unmetered(api.get("v1/account")?).await?;
    let Usage { limits, stats } = api.http.parse(&api.http.body(response).await?)?;
    Ok(Reading { limit: limits.messages, used: stats.messages, is_tier: limits.basis == "tier" })
}
