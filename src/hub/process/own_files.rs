//! Tracks the hub's lock, store and socket, to notice when one is deleted or replaced.

use std::path::PathBuf;
use std::{fs, io};

use crate::platform::home::{Home, Lock};
use crate::platform::os::{Inode, Listener, Socket};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loss {
    /// Clients cannot reach the hub, but it can make a new socket.
    Socket,
    /// What the hub stores would be lost, or a second hub could start. The hub has to exit.
    StoreOrLock,
}

pub struct OwnFiles {
    lock: Opened,
    store: Opened,
    /// SQLite's write-ahead log, which holds the store's latest changes.
    journal: Opened,
    socket: Socket,
    bound: Option<Inode>,
}

struct Opened {
    path: PathBuf,
    inode: Option<Inode>,
}

impl Opened {
    fn note(path: PathBuf) -> Self {
        Self { inode: Inode::at(&path), path }
    }

    fn is_in_place(&self) -> bool {
        Inode::at(&self.path) == self.inode
    }
}

impl OwnFiles {
    /// Records which files are in place now. The lock and the store must be open already.
    pub fn note(home: &Home) -> io::Result<Self> {
        Ok(Self {
            lock: Opened::note(home.lock_path(Lock::Hub)),
            store: Opened::note(home.store()),
            journal: Opened::note(home.store().with_extension("sqlite-wal")),
            socket: Socket::of(home.path())?,
            bound: None,
        })
    }

    pub fn listen(&mut self) -> io::Result<Listener> {
        let listener = self.socket.listen()?;
        self.bound = self.socket.inode();
        Ok(listener)
    }

    pub fn loss(&self) -> Option<Loss> {
        if [&self.lock, &self.store, &self.journal].into_iter().all(Opened::is_in_place) {
            (self.socket.inode() != self.bound).then_some(Loss::Socket)
        } else {
            Some(Loss::StoreOrLock)
        }
    }

    /// Removes our socket and any orphaned journal, but no file that belongs to the next hub.
    pub fn release(&self) {
        if !self.lock.is_in_place() {
            // Another hub may be starting, and it replaces the socket itself.
            return;
        }
        if self.socket.inode() == self.bound {
            self.socket.remove();
        }
        // SQLite would apply our store's journal to the store that replaced it, and ruin that.
        if !self.store.is_in_place() && self.store.path.exists() && self.journal.is_in_place() {
            let _ = fs::remove_file(&self.journal.path);
        }
    }
}
