//! The hub as a process: its lock, its socket, and its end.

mod admission;
mod own_files;
mod watcher;

use std::io::{self, Write};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;

use self::own_files::{Loss, OwnFiles};
use self::watcher::Watcher;
use super::Hub;
use super::handlers::routes;
use crate::hub::store::Store;
use crate::platform::home::{Home, Lock};
use crate::platform::os::server::Server;
use crate::platform::os::{self, Interrupts, Listener};

/// How long `rm -r` or `mv` gets to finish before the hub or its clients write to the home again.
const DELETION_PAUSE: Duration = Duration::from_millis(300);

/// A hub that has its lock, its store and its socket.
pub struct Ready {
    hub: Arc<Hub>,
    files: OwnFiles,
    listener: Listener,
    interrupts: Interrupts,
}

/// Takes the lock, and opens the store and the socket. Returns `None` if another hub is running.
pub fn start(home: Home) -> anyhow::Result<Option<Ready>> {
    os::allow_many_files();
    home.create()?;
    anyhow::ensure!(
        !home.connection().exists(),
        "this machine now uses another machine's hub. Restart this agent"
    );
    let Some(mut lock) = home.try_lock(Lock::Hub).context("cannot lock the hub's folder")? else {
        return Ok(None);
    };
    // Clients read the pid only to name a hub that hangs, so a full disk must not stop us here.
    let _ = lock.set_len(0).and_then(|()| writeln!(lock, "{}", std::process::id()));
    // This leaked handle holds the lock until the process exits, which `hub stop` waits for.
    std::mem::forget(lock.try_clone()?);
    let store =
        Store::open(&home.store()).with_context(|| format!("cannot open {}", home.store().display()))?;
    let hub = Hub::new(home, store, lock)?;
    let mut files = OwnFiles::note(&hub.home)?;
    let listener = files.listen().context("cannot open the hub's socket")?;
    Ok(Some(Ready { hub, files, listener, interrupts: Interrupts::catch()? }))
}

impl Ready {
    pub async fn serve(self) -> io::Result<()> {
        let Self { hub, mut files, listener, mut interrupts } = self;
        tracing::info!(pid = std::process::id(), version = crate::protocol::VERSION, "started");
        let served = tokio::select! {
            served = serve_while_at_home(&hub, &mut files, listener) => served,
            () = hub.work() => Ok(()),
            () = hub.stopping.cancelled() => Ok(()),
            _ = interrupts.next() => Ok(()),
        };
        hub.stopping.cancel();
        files.release();
        // A hub that has lost its files exits at once, or it would take replies meant for the next hub.
        if files.loss() != Some(Loss::StoreOrLock) {
            hub.finish_sending().await;
        }
        tracing::info!("stopped");
        served
    }
}

/// Answers calls and replaces a lost socket. Returns once the store or the lock has gone.
async fn serve_while_at_home(hub: &Arc<Hub>, files: &mut OwnFiles, mut listener: Listener) -> io::Result<()> {
    let server = Server::new(admission::limit(routes::router(hub.clone())));
    let mut watcher = Watcher::start(&hub.home);
    loop {
        let loss = tokio::select! {
            never = server.run(listener) => match never {},
            loss = follow_changes(hub, files, &mut watcher) => loss,
        };
        if loss == Loss::StoreOrLock {
            tracing::warn!("leaving, because the hub's store or lock was deleted or replaced");
            return Ok(());
        }
        tracing::warn!("the hub's socket was deleted or replaced, so it is made again");
        listener = files.listen()?;
    }
}

/// Applies each edit of the settings, until one of the hub's own files has gone.
async fn follow_changes(hub: &Arc<Hub>, files: &OwnFiles, watcher: &mut Watcher) -> Loss {
    loop {
        if files.loss().is_some() {
            // This blocks the whole hub on purpose, so that it takes no reply in the meantime.
            std::thread::sleep(DELETION_PAUSE);
            if let Some(loss) = files.loss() {
                return loss;
            }
        }
        if let Err(error) = hub.refresh() {
            tracing::error!(%error, "cannot apply the settings");
        }
        watcher.changed().await;
    }
}
