//! Applies the domain's rules to the store, one transaction for each thing that happens.
//!
//! It has no network and no clock, and all that must outlast the hub is in the store. A restart
//! therefore changes nothing, and a test can replay any order of events.

mod accounts;
mod agents;
mod asking;
mod chats;
mod failures;
mod files;
mod grants;
mod host_events;
mod inbound;
mod inbox;
mod intake;
mod notices;
mod outbox;
mod overview;
mod placing;
mod posts;
mod rivals;
mod speech;
mod threads;
mod timers;
mod typed_text;

use std::time::Duration;

use crate::domain::ids::{AccountId, AgentId, ClientId, MessageId};
use crate::domain::message::Destination;
use crate::domain::time::Time;
use crate::hub::store::{self, Store, Tx};
use crate::protocol::{self, ErrorCode};

pub use self::inbound::InboundEvent;
pub use agents::{KnownCaller, ResolvedCaller};
pub use intake::{Fetched, Gathered, Reception};
pub use outbox::{Job, Next};

pub type Result<T> = std::result::Result<T, protocol::Error>;

pub struct Engine {
    store: Store,
    /// The chats in the hub's own settings, in order of delay.
    /// The accounts that the hub's settings name, and the recipients that they name on them.
    accounts: Vec<AccountId>,
    destinations: Vec<Destination>,
    pub remind_after: Duration,
    last_time: Option<Time>,
    configured_at: Time,
    /// Clients that have ended while the store could not be written.
    departed: Vec<ClientId>,
}

/// If the clock goes back by more than this, it was set back, and stored times are moved back with it.
const STEP: Duration = Duration::from_secs(5);

/// Something that a task may be waiting on.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Topic {
    Message(MessageId),
    Inbox(AgentId),
    /// Text that any agent may claim.
    Unclaimed,
    Outbox(AccountId),
    /// The account's intake, which holds messages whose parts or files are still to come.
    Intake(AccountId),
    Timers,
    Speech,
    /// The person has come or gone, or a message is held until they do.
    Presence,
    /// A pairing code has come, or a listener has failed.
    Listening,
    /// Any change at all. It is signalled along with every other topic.
    Anything,
}

/// One store transaction, with a fixed value for the current time.
pub struct Transaction<'a> {
    store: Tx<'a>,
    now: Time,
    accounts: &'a [AccountId],
    destinations: &'a [Destination],
    remind_after: Duration,
    configured_at: Time,
    departed: &'a [ClientId],
    changed: Vec<Topic>,
}

impl Engine {
    pub fn new(store: Store) -> Self {
        Self {
            store,
            accounts: Vec::new(),
            destinations: Vec::new(),
            remind_after: Duration::ZERO,
            last_time: None,
            configured_at: Time(0),
            departed: Vec::new(),
        }
    }

    /// Runs `work` and commits it, or changes nothing if it fails. Also returns the topics that changed.
    pub fn transact<T>(
        &mut self,
        now: Time,
        work: impl FnOnce(&mut Transaction) -> Result<T>,
    ) -> Result<(T, Vec<Topic>)> {
        let (value, mut changed) = self.commit(now, work)?;
        changed.extend(self.record_departures(now));
        Ok((value, changed))
    }

    /// Records that a client has ended: now, or as soon as the store can be written again.
    pub fn depart(&mut self, client: ClientId, now: Time) -> Vec<Topic> {
        self.departed.push(client);
        [self.record_departures(now), vec![Topic::Timers]].concat()
    }

    fn record_departures(&mut self, now: Time) -> Vec<Topic> {
        if self.departed.is_empty() {
            return Vec::new();
        }
        let recorded = self.commit(now, |tx| tx.departed.iter().try_for_each(|client| tx.leave(client)));
        recorded.inspect(|_| self.departed.clear()).map(|((), changed)| changed).unwrap_or_default()
    }

    fn commit<T>(
        &mut self,
        now: Time,
        work: impl FnOnce(&mut Transaction) -> Result<T>,
    ) -> Result<(T, Vec<Topic>)> {
        let mut tx = Transaction {
            store: self.store.begin()?,
            now,
            accounts: &self.accounts,
            destinations: &self.destinations,
            remind_after: self.remind_after,
            configured_at: self.configured_at,
            departed: &self.departed,
            changed: Vec::new(),
        };
        let last_time = self.last_time.map_or_else(|| tx.store.latest_time(), |time| Ok(Some(time)))?;
        if let Some(was) = last_time.filter(|was| was.since(now) > STEP) {
            tx.store.follow_clock(was, now)?;
            tx.changed.push(Topic::Timers);
        }
        let value = work(&mut tx)?;
        tx.store.commit()?;
        self.last_time = Some(now);
        Ok((value, tx.changed))
    }

    /// Sets the hub's destinations, and moves outstanding messages over to them.
    pub fn configure(
        &mut self,
        accounts: Vec<AccountId>,
        destinations: Vec<Destination>,
        now: Time,
    ) -> Result<Vec<Topic>> {
        (self.accounts, self.destinations, self.configured_at) = (accounts, destinations, now);
        Ok(self.transact(now, |tx| tx.follow_settings())?.1)
    }
}

impl Transaction<'_> {
    pub fn now(&self) -> Time {
        self.now
    }
}

impl From<store::Error> for protocol::Error {
    fn from(error: store::Error) -> Self {
        let code = if error.is_general() { ErrorCode::Storage } else { ErrorCode::Internal };
        code.because(format!("farhail's store failed, and nothing was changed: {error}."))
    }
}
