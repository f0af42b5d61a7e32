//! The hub as a process: its lock, its socket, and its end.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;

use super::{Hub, routes};
use crate::clock;
use crate::home::{Home, Lock};
use crate::os::{Interrupts, Listener, Socket};
use crate::store::Store;

/// A hub that has its lock, its store and its socket.
pub struct Ready {
    hub: Arc<Hub>,
    socket: Socket,
    listener: Listener,
    interrupts: Interrupts,
}

/// `None` if another hub is running.
pub fn start(home: Home) -> anyhow::Result<Option<Ready>> {
    home.create()?;
    anyhow::ensure!(
        !home.connection().exists(),
        "this machine now uses another machine's hub. Restart this agent"
    );
    let Some(lock) = home.try_lock(Lock::Hub).context("cannot lock the hub's folder")? else {
        return Ok(None);
    };
    let store =
        Store::open(&home.store()).with_context(|| format!("cannot open {}", home.store().display()))?;
    let hub = Hub::new(home, store, lock)?;
    let socket = Socket::of(hub.home.path())?;
    let listener = socket.listen().context("cannot open the hub's socket")?;
    Ok(Some(Ready { hub, socket, listener, interrupts: Interrupts::catch()? }))
}

impl Ready {
    pub async fn serve(mut self) -> io::Result<()> {
        let hub = &self.hub;
        tracing::info!(pid = std::process::id(), version = crate::api::VERSION, "started");
        tokio::select! {
            served = axum::serve(self.listener, routes::router(hub.clone())) => served?,
            () = hub.work() => {}
            () = until_gone(&self.socket) => {}
            () = hub.stopping.cancelled() => {}
            _ = self.interrupts.next() => {}
        }
        hub.stopping.cancel();
        self.socket.remove();
        hub.finish_sending().await;
        tracing::info!("stopped");
        Ok(())
    }
}

/// Without its socket, as when the home folder was deleted, no front can reach this hub.
async fn until_gone(socket: &Socket) {
    while socket.exists() {
        clock::sleep(Duration::from_secs(1)).await;
    }
}
