//! Reads a socket in a task of its own, so that presses are acknowledged and heartbeats sent in
//! time, however long the hub takes over the events before them.

use tokio::sync::mpsc;
use tokio_util::task::AbortOnDropHandle;

use super::Result;
use crate::domain::failure::{Class, Failure};

pub type Outlet<T> = mpsc::UnboundedSender<Result<T>>;

pub struct Pump<T> {
    items: mpsc::UnboundedReceiver<Result<T>>,
    _task: AbortOnDropHandle<()>,
}

impl<T: Send + 'static> Pump<T> {
    /// Spawns `run`, which sends items to the outlet until its connection fails.
    pub fn start<F: Future<Output = Failure> + Send + 'static>(run: impl FnOnce(Outlet<T>) -> F) -> Self {
        let (outlet, items) = mpsc::unbounded_channel();
        let running = run(outlet.clone());
        Self {
            items,
            _task: AbortOnDropHandle::new(tokio::spawn(async move { drop(outlet.send(Err(running.await))) })),
        }
    }

    /// Returns the next item. A failure comes only after every item that was read before it.
    pub async fn next(&mut self) -> Result<T> {
        self.items.recv().await.unwrap_or_else(|| Err(Class::Retry.because("The connection has closed.")))
    }
}
