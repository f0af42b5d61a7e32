//! The little that hooks remember of a conversation. It is kept in files, so that a hook with
//! nothing to tell needs no hub. If a write fails, the person only gets one message more or less.

use std::fs::{self, DirEntry, File};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

use crate::domain::ids::{Digest, unguessable};
use crate::domain::limits;
use crate::platform::home::Home;

const TURN: &str = "turn";
const FROM_PHONE: &str = "from-phone";
const LAST_MESSAGE: &str = "last-message";
const INBOX_LOCK: &str = "inbox.lock";
const OUTAGE: &str = "outage";
const GRANT_SECRET: &str = "grant-secret";
const SPILLED: &str = "messages-";

pub struct Conversation {
    home: Home,
    folder: PathBuf,
    inbox_lock: OnceLock<File>,
}

impl Conversation {
    pub fn open(home: &Home, id: &str) -> Self {
        Self {
            folder: home.path().join("conversations").join(Digest::of(&id).0),
            home: home.clone(),
            inbox_lock: OnceLock::new(),
        }
    }

    fn write(&self, name: &str, text: &str) {
        let _ = self.create().and_then(|()| fs::write(self.folder.join(name), text));
    }

    fn create(&self) -> std::io::Result<()> {
        if self.folder.exists() {
            return Ok(());
        }
        // Not every host says when a conversation ends, so old folders are cleared here.
        for other in self.folder.parent().into_iter().flat_map(expired_in) {
            let _ = fs::remove_dir_all(other.path());
        }
        self.home.create().and_then(|()| fs::create_dir_all(&self.folder))
    }

    pub fn begin_turn(&self) {
        self.write(TURN, "\n");
        let _ = fs::remove_file(self.folder.join(LAST_MESSAGE));
    }

    /// Notes that the person wrote from their phone, and so expects to hear back there.
    pub fn owe_answer(&self) {
        self.write(FROM_PHONE, "");
    }

    /// Tells whether [`Self::owe_answer`] was called, and clears that note.
    pub fn take_debt(&self) -> bool {
        fs::remove_file(self.folder.join(FROM_PHONE)).is_ok()
    }

    /// Locks the inbox until this hook ends. Returns false if another hook holds the lock.
    pub fn claim_inbox(&self) -> bool {
        self.write(INBOX_LOCK, "");
        let Ok(file) = File::open(self.folder.join(INBOX_LOCK)) else { return true };
        crate::platform::os::try_lock(self.inbox_lock.get_or_init(|| file)).unwrap_or(true)
    }

    pub fn note_outage(&self) {
        self.write(OUTAGE, "\n");
    }

    pub fn forget_outage(&self) {
        let _ = fs::remove_file(self.folder.join(OUTAGE));
    }

    /// Returns the time since a hook last failed to reach the hub.
    pub fn outage_age(&self) -> Option<Duration> {
        age(&self.folder.join(OUTAGE))
    }

    pub fn turn_length(&self) -> Option<Duration> {
        age(&self.folder.join(TURN))
    }

    pub fn keep_last_message(&self, text: &str) {
        self.write(LAST_MESSAGE, text);
    }

    pub fn last_message(&self) -> Option<String> {
        fs::read_to_string(self.folder.join(LAST_MESSAGE)).ok()
    }

    /// A random value that goes into the key of each grant. It is deleted when the conversation ends, so
    /// the grants end then even if no hub hears of it. It also keeps a password from being guessed by its key.
    pub fn grant_secret(&self) -> String {
        let path = self.folder.join(GRANT_SECRET);
        let create = || {
            self.create()?;
            let draft = tempfile::NamedTempFile::new_in(&self.folder)?;
            fs::write(&draft, unguessable())?;
            // If a parallel hook was first, its value stands.
            let _ = draft.persist_noclobber(&path);
            fs::read_to_string(&path)
        };
        fs::read_to_string(&path).or_else(|_| create()).unwrap_or_else(|_| unguessable())
    }

    /// Saves text that is too long for a hook's output. The file is deleted with the conversation.
    pub fn spill(&self, text: &str) -> std::io::Result<PathBuf> {
        let path = self.folder.join(format!("{SPILLED}{}.txt", unguessable()));
        self.create()?;
        // A conversation can go on for months, so its old files are cleared here too.
        let is_spilled = |file: &DirEntry| file.file_name().to_string_lossy().starts_with(SPILLED);
        for file in expired_in(&self.folder).filter(is_spilled) {
            let _ = fs::remove_file(file.path());
        }
        fs::write(&path, text).map(|()| path)
    }

    pub fn forget(&self) {
        let _ = fs::remove_dir_all(&self.folder);
    }
}

fn expired_in(folder: &Path) -> impl Iterator<Item = DirEntry> {
    fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .filter(|entry| age(&entry.path()) > Some(limits::KEPT_FOR))
}

fn age(path: &Path) -> Option<Duration> {
    Some(path.metadata().ok()?.modified().ok()?.elapsed().unwrap_or_default())
}
