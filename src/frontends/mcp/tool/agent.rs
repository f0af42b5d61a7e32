//! The state that the server keeps for one agent between calls.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use axum::http::Extensions;
use parking_lot::Mutex;
use tokio_util::task::TaskTracker;

use crate::client::Session;

pub struct AgentState {
    pub session: Arc<Session>,
    pub speech_jobs: AtomicU64,
    /// These tasks tell the hub which inbox items the agent has been given.
    pub acknowledging: TaskTracker,
    tool_state: Mutex<Extensions>,
}

impl AgentState {
    pub fn new(session: Session) -> Arc<Self> {
        let acknowledging = TaskTracker::new();
        acknowledging.close();
        Arc::new(Self {
            session: Arc::new(session),
            speech_jobs: AtomicU64::new(0),
            acknowledging,
            tool_state: Mutex::default(),
        })
    }

    /// Returns this agent's value of type `T`, in which a tool can keep state between calls.
    pub fn tool_state<T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
        self.tool_state.lock().get_or_insert_default::<Arc<T>>().clone()
    }

    /// Waits until the hub knows of every result written so far, so that none is read again.
    pub async fn wait_for_acknowledgements(&self) {
        self.acknowledging.wait().await;
    }
}
