//! Applies the core's rules to the store, one transaction for each thing that happens.
//!
//! It has no network and no clock, and all that must outlast the hub is in the store. A restart
//! therefore changes nothing, and a test can replay any order of events.

mod agents;
mod asking;
mod chats;
mod desk;
mod failures;
mod hearing;
mod inbox;
mod intake;
mod notices;
mod outbox;
mod overview;
mod placing;
mod rivals;
#[cfg(test)]
mod tests;
mod threads;
mod timers;
mod writing;

use std::time::Duration;

use crate::api::{self, ErrorCode};
use crate::core::ids::{AccountId, AgentId, FrontId, MessageId};
use crate::core::message::Destination;
use crate::core::time::Time;
use crate::store::{self, Store, Tx};

pub use agents::{Sender, Speaker};
pub use hearing::{AWAY, BACK, Heard};
pub use intake::{Fetched, Gathered, Reception};
pub use outbox::{Job, Next};
pub use rivals::RIVAL;

pub type Result<T> = std::result::Result<T, api::Error>;

pub struct Switchboard {
    store: Store,
    /// Those of the hub's own settings, in order of delay.
    destinations: Vec<Destination>,
    pub remind_after: Duration,
    last_turn: Option<Time>,
    configured_at: Time,
    /// Fronts that have ended while the store could not be written.
    departed: Vec<FrontId>,
}

/// A clock that goes back by more than this has been set, and not just adjusted.
const STEP: Duration = Duration::from_secs(5);

/// Something that a task may be waiting on.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Topic {
    Message(MessageId),
    Inbox(AgentId),
    /// Text that any agent may claim.
    Unclaimed,
    Outbox(AccountId),
    /// What the person has sent on this account, and no agent has yet.
    Intake(AccountId),
    Timers,
    Speech,
    /// The person has come or gone, or a message is held until they do.
    Desk,
    /// A pairing code has come, or a listener has failed.
    Listening,
    /// Raised along with every other.
    Anything,
}

/// One transaction at one moment.
pub struct Turn<'a> {
    tx: Tx<'a>,
    now: Time,
    destinations: &'a [Destination],
    remind_after: Duration,
    configured_at: Time,
    departed: &'a [FrontId],
    changed: Vec<Topic>,
}

impl Switchboard {
    pub fn new(store: Store) -> Self {
        Self {
            store,
            destinations: Vec::new(),
            remind_after: Duration::ZERO,
            last_turn: None,
            configured_at: Time(0),
            departed: Vec::new(),
        }
    }

    /// Runs `work` and commits it, or changes nothing. Also returns what it changed.
    pub fn turn<T>(
        &mut self,
        now: Time,
        work: impl FnOnce(&mut Turn) -> Result<T>,
    ) -> Result<(T, Vec<Topic>)> {
        let (value, mut changed) = self.transact(now, work)?;
        changed.extend(self.record_departures(now));
        Ok((value, changed))
    }

    /// Records that a front has ended: now, or as soon as the store can be written again.
    pub fn depart(&mut self, front: FrontId, now: Time) -> Vec<Topic> {
        self.departed.push(front);
        [self.record_departures(now), vec![Topic::Timers]].concat()
    }

    fn record_departures(&mut self, now: Time) -> Vec<Topic> {
        if self.departed.is_empty() {
            return Vec::new();
        }
        let recorded =
            self.transact(now, |turn| turn.departed.iter().try_for_each(|front| turn.leave(front)));
        recorded.inspect(|_| self.departed.clear()).map(|((), changed)| changed).unwrap_or_default()
    }

    fn transact<T>(
        &mut self,
        now: Time,
        work: impl FnOnce(&mut Turn) -> Result<T>,
    ) -> Result<(T, Vec<Topic>)> {
        let mut turn = Turn {
            tx: self.store.begin()?,
            now,
            destinations: &self.destinations,
            remind_after: self.remind_after,
            configured_at: self.configured_at,
            departed: &self.departed,
            changed: Vec::new(),
        };
        let last_turn = self.last_turn.map_or_else(|| turn.tx.latest_time(), |time| Ok(Some(time)))?;
        if let Some(was) = last_turn.filter(|was| was.since(now) > STEP) {
            turn.tx.follow_clock(was, now)?;
            turn.changed.push(Topic::Timers);
        }
        let value = work(&mut turn)?;
        turn.tx.commit()?;
        self.last_turn = Some(now);
        Ok((value, turn.changed))
    }

    /// Takes the hub's channels as they now are, and moves what is outstanding over to them.
    pub fn configure(&mut self, destinations: Vec<Destination>, now: Time) -> Result<Vec<Topic>> {
        (self.destinations, self.configured_at) = (destinations, now);
        Ok(self.turn(now, |turn| turn.follow_settings())?.1)
    }
}

impl Turn<'_> {
    pub fn now(&self) -> Time {
        self.now
    }

    /// For plain reads and writes that no rule bears on.
    pub fn store(&self) -> &Tx<'_> {
        &self.tx
    }
}

impl From<store::Error> for api::Error {
    fn from(error: store::Error) -> Self {
        let code = if error.is_general() { ErrorCode::Storage } else { ErrorCode::Internal };
        code.because(format!("farhail's store failed, and nothing was changed: {error}."))
    }
}
