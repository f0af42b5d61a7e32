//! Other processes: who they are, and when they end.

#[cfg(any(target_os = "linux", target_os = "android"))]
#[path = "procfs.rs"]
mod table;
#[cfg(not(any(target_os = "linux", target_os = "android")))]
#[path = "portable.rs"]
mod table;

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// How often a process is looked for, where the system cannot say when it ends.
const POLL: Duration = Duration::from_secs(2);

/// One process. Its start time tells it from a later one that has the same id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Process {
    pub pid: u32,
    pub started: u64,
    /// The namespace in which `pid` has that meaning. A container has its own.
    namespace: u64,
}

/// Where a process runs, and with which variables.
#[derive(Default)]
pub struct Details {
    pub folder: Option<PathBuf>,
    /// Each as `NAME=value`.
    pub environment: Vec<String>,
}

impl Process {
    /// `None` if there is no such process, or it has ended and only waits for its parent.
    pub fn with_id(pid: u32) -> Option<Self> {
        table::look_up(pid).map(|(started, _)| Self { pid, started, namespace: table::namespace() })
    }

    pub fn own() -> Option<Self> {
        Self::with_id(std::process::id())
    }

    pub fn all() -> impl Iterator<Item = Self> {
        table::ids().into_iter().filter_map(Self::with_id)
    }

    /// This process's parent, its parent's parent, and so on.
    pub fn ancestors() -> impl Iterator<Item = Self> {
        // A parent that has ended may have left its id to a younger process.
        let parent = |child: &Self| {
            Self::with_id(table::look_up(child.pid)?.1)
                .filter(|it| it.started <= child.started && it != child)
        };
        std::iter::successors(Self::own(), parent).skip(1)
    }

    /// Whether this process can tell if that one runs.
    pub fn is_visible(&self) -> bool {
        self.namespace == table::namespace()
    }

    pub fn has_ended(&self) -> bool {
        self.is_visible() && Self::with_id(self.pid) != Some(*self)
    }

    pub fn arguments(&self) -> Vec<String> {
        table::arguments(self.pid)
    }

    pub fn details(&self) -> Details {
        table::details(self.pid)
    }

    /// Waits until it has ended, or for ever if it is not visible.
    pub async fn ended(self) {
        #[cfg(target_os = "linux")]
        if self.is_visible() {
            table::await_exit(self.pid, || self.has_ended()).await;
        }
        while !self.has_ended() {
            tokio::time::sleep(POLL).await;
        }
    }
}

/// Waits until `process` has ended, or for ever if there is none.
pub async fn end_of(process: Option<Process>) {
    match process {
        Some(process) => process.ended().await,
        None => std::future::pending().await,
    }
}
