//! Tells the hub when its home folder or its settings may have changed.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use notify::event::ModifyKind;
use notify::{Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher as _};
use tokio::sync::Notify;

use crate::config::Source;
use crate::platform::home::Home;

/// How often to poll when the system cannot watch files, as when the user's inotify limit is reached.
const POLL: Duration = Duration::from_secs(1);

pub struct Watcher {
    system: Option<RecommendedWatcher>,
    home: PathBuf,
    settings: Vec<PathBuf>,
    folders: HashSet<PathBuf>,
    events: Arc<Notify>,
    /// When to look again without an event.
    recheck_after: Option<Duration>,
}

impl Watcher {
    pub fn start(home: &Home) -> Self {
        let events = Arc::new(Notify::new());
        let (sender, busy_files) = (events.clone(), [home.store(), home.log()]);
        let system = notify::recommended_watcher(move |event: notify::Result<Event>| {
            if !event.is_ok_and(|event| is_routine(&event, &busy_files)) {
                sender.notify_one();
            }
        });
        let mut watcher = Self {
            system: system.inspect_err(warn_of_polling).ok(),
            home: home.path().into(),
            settings: Source::of(home).paths().map(Into::into).collect(),
            folders: HashSet::new(),
            events,
            recheck_after: Some(Source::LONGEST_SAVE),
        };
        watcher.watch_folders();
        watcher
    }

    /// Waits for a change. It returns again `LONGEST_SAVE` after each one, because that is when an emptied
    /// settings file starts to count as deliberately empty.
    pub async fn changed(&mut self) {
        let limit = if self.system.is_some() { self.recheck_after } else { Some(POLL) };
        let event = tokio::time::timeout(limit.unwrap_or(Duration::MAX), self.events.notified()).await;
        self.recheck_after = event.is_ok().then_some(Source::LONGEST_SAVE + Duration::from_millis(100));
        self.watch_folders();
    }

    /// Watches the folders that really hold the files. A settings file may be a link, so these can change.
    fn watch_folders(&mut self) {
        let Some(system) = &mut self.system else { return };
        let files = self.settings.iter().filter_map(|file| file.canonicalize().ok());
        let folders = files.filter_map(|file| file.parent().map(Path::to_owned));
        for folder in folders.chain(self.home.canonicalize()) {
            if self.folders.insert(folder.clone())
                && let Err(error) = system.watch(&folder, RecursiveMode::NonRecursive)
            {
                warn_of_polling(&error);
                self.system = None;
                return;
            }
        }
    }
}

/// Whether a file was only read, or the hub wrote to its own store, journal or log.
fn is_routine(event: &Event, busy_files: &[PathBuf]) -> bool {
    let is_busy = |path: &PathBuf| busy_files.iter().any(|busy| busy.file_stem() == path.file_stem());
    match event.kind {
        EventKind::Access(_) => true,
        EventKind::Modify(ModifyKind::Name(_)) => false,
        EventKind::Modify(_) => event.paths.iter().all(is_busy),
        _ => false,
    }
}

fn warn_of_polling(error: &notify::Error) {
    tracing::warn!(%error, "cannot watch the home folder, so it is checked every second");
}
