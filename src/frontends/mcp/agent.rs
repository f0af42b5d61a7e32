//! What a front keeps for one agent from one call to the next.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use parking_lot::Mutex;
use tokio_util::task::TaskTracker;

use super::sets::Cursors;
use crate::client::Session;
use crate::platform::termux::Watch;

pub struct Agent {
    pub session: Arc<Session>,
    pub speech_jobs: AtomicU64,
    pub cursors: Mutex<Cursors>,
    pub watch: Watch,
    pub(super) acknowledging: TaskTracker,
}

impl Agent {
    pub fn new(session: Session) -> Arc<Self> {
        let acknowledging = TaskTracker::new();
        acknowledging.close();
        Arc::new(Self {
            session: Arc::new(session),
            speech_jobs: AtomicU64::new(0),
            cursors: Mutex::default(),
            watch: Watch::default(),
            acknowledging,
        })
    }

    /// Waits until the hub knows of every result written so far, so that none is read again.
    pub async fn settled(&self) {
        self.acknowledging.wait().await;
    }
}
