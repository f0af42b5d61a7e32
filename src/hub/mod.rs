//! The hub: the one process for each user that owns the store, the timers and the connections.

mod calls;
mod desk;
mod fetching;
mod files;
mod intake;
mod lines;
mod listener;
mod person;
mod process;
mod profile;
mod routes;
mod screening;
mod sender;
mod setup;
mod signals;
mod speaker;
mod upkeep;
mod waiters;

use std::ops::ControlFlow;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use self::lines::Lines;
use self::signals::Signals;
use crate::clock;
use crate::core::time::Time;
use crate::home::Home;
use crate::store::Store;
use crate::switchboard::{Result, Switchboard, Topic, Turn};

pub use process::start;

pub struct Hub {
    home: Home,
    switchboard: Mutex<Switchboard>,
    signals: Signals,
    lines: Mutex<Lines>,
    voices: speaker::Voices,
    pairings: setup::Pairings,
    waiters: waiters::Waiters,
    keyboard: Mutex<crate::surroundings::Surroundings>,
    started_at: Time,
    last_call: Mutex<Time>,
    stopping: CancellationToken,
    /// Last, so that the store is closed before another hub can start.
    _lock: std::fs::File,
}

impl Hub {
    fn new(home: Home, store: Store, lock: std::fs::File) -> Result<Arc<Self>> {
        let hub = Arc::new(Self {
            switchboard: Mutex::new(Switchboard::new(store)),
            signals: Signals::default(),
            lines: Mutex::new(Lines::new(&home)),
            voices: Default::default(),
            pairings: Default::default(),
            waiters: Default::default(),
            keyboard: Mutex::default(),
            started_at: clock::now(),
            last_call: Mutex::new(clock::now()),
            stopping: CancellationToken::new(),
            home,
            _lock: lock,
        });
        hub.turn(|turn| turn.start())?;
        files::sweep(&hub);
        hub.refresh()?;
        Ok(hub)
    }

    /// All that the hub does of its own accord. It ends when there has been nothing to do for a while.
    async fn work(self: &Arc<Self>) {
        tokio::select! {
            () = upkeep::run_timers(self) => {}
            () = desk::run(self) => {}
            () = speaker::run(self) => {}
            () = upkeep::until_idle(self) => {}
        }
    }

    /// One transaction, after which whoever waits on what it changed is woken.
    fn turn<T>(&self, work: impl FnOnce(&mut Turn) -> Result<T>) -> Result<T> {
        let (value, changed) = self.switchboard.lock().turn(clock::now(), work)?;
        self.signals.raise(&changed);
        Ok(value)
    }

    /// Runs `check` now, after each change to `topics`, and at any time that it asks for, until it
    /// has a result. Its second argument says that `deadline` has come, so that it must give one.
    async fn watch<T>(
        &self,
        topics: Vec<Topic>,
        deadline: Option<Time>,
        mut check: impl FnMut(&mut Turn, bool) -> Result<ControlFlow<T, Option<Time>>>,
    ) -> Result<T> {
        let mut watch = self.signals.watch(topics);
        let mut expiry = std::pin::pin!(clock::sleep_until(deadline));
        let mut is_last = deadline.is_some_and(|deadline| deadline <= clock::now());
        loop {
            let again_at = match self.turn(|turn| check(turn, is_last))? {
                ControlFlow::Break(value) => return Ok(value),
                ControlFlow::Continue(time) => time,
            };
            tokio::select! {
                () = watch.changed() => {}
                () = clock::sleep_until(again_at) => {}
                () = &mut expiry, if !is_last => is_last = true,
            }
        }
    }
}
