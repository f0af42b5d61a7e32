//! A settings file, which is read again at each call.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{fs, thread};

use super::{Error, Layer, compat};
use crate::platform::home::Home;

/// The files that were read, with their contents.
type Texts = Vec<(PathBuf, String)>;

/// It keeps returning the last good contents while an editor is saving the file, and after an edit breaks it.
#[derive(Clone)]
pub struct Source {
    main: PathBuf,
    /// These are read and merged while `main` does not exist. The last one wins.
    fallbacks: Vec<PathBuf>,
    texts: Option<Texts>,
    /// When a file was first found blank or missing. This is cleared after `LONGEST_SAVE`.
    saving_since: Option<Instant>,
    good: Option<Layer>,
    broken: Option<Error>,
}

impl Source {
    /// An editor may empty or remove a file for an instant as it saves. If the file stays that way for this
    /// long, we assume that it was deliberate.
    pub const LONGEST_SAVE: Duration = Duration::from_secs(2);

    /// Reads the hub's own file, or the fallback files if that does not exist.
    pub fn of(home: &Home) -> Self {
        Self::new(home.settings(), compat::fallback_files())
    }

    pub(super) fn new(main: PathBuf, fallbacks: Vec<PathBuf>) -> Self {
        Self { main, fallbacks, texts: None, saving_since: None, good: None, broken: None }
    }

    /// Returns whether the settings have changed.
    pub fn refresh(&mut self) -> bool {
        let mut texts = self.read_noting_saves();
        // A process that has only just started has no earlier contents to use, so it waits for the save to
        // end.
        while self.is_saving() && self.good.is_none() {
            thread::sleep(Duration::from_millis(10));
            texts = self.read_noting_saves();
        }
        if self.is_saving() {
            return false;
        }
        let parsed = texts.and_then(|texts| {
            if self.texts.as_ref() == Some(&texts) {
                return Ok(None);
            }
            let mut layer = Layer::default();
            for (path, text) in &texts {
                layer.merge(Layer::parse(text, path)?);
            }
            self.texts = Some(texts);
            Ok(Some(layer))
        });
        self.broken = parsed.as_ref().err().cloned();
        parsed.ok().flatten().map(|layer| self.good = Some(layer)).is_some()
    }

    /// Whether the last refresh found a file in the middle of a save.
    pub fn is_saving(&self) -> bool {
        self.saving_since.is_some()
    }

    fn read_noting_saves(&mut self) -> Result<Texts, Error> {
        let texts = self.read();
        let since = self.saving_since.unwrap_or_else(Instant::now);
        let is_saving = texts.as_ref().is_ok_and(|texts| self.was_just_emptied(texts));
        self.saving_since = (is_saving && since.elapsed() < Self::LONGEST_SAVE).then_some(since);
        texts
    }

    /// This uses the files' modification times, because a client may first look long after the person emptied
    /// one.
    fn was_just_emptied(&self, texts: &Texts) -> bool {
        let before = self.texts.as_deref().unwrap_or_default();
        let blanked = texts.iter().filter(|file| file.1.trim().is_empty() && !before.contains(file));
        // Fallback files are not read once the main file exists, so they do not count as removed then.
        let has_main = texts.iter().any(|(path, _)| *path == self.main);
        let removed = before.iter().filter(|(old, _)| !has_main && texts.iter().all(|(path, _)| path != old));
        blanked
            .chain(removed)
            .any(|(path, _)| age_of_change(path).is_some_and(|age| age < Self::LONGEST_SAVE))
    }

    fn read(&self) -> Result<Texts, Error> {
        let read = |path: &PathBuf| match fs::read_to_string(path) {
            Ok(text) => Some(Ok((path.clone(), text))),
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            Err(error) => Some(Err(Error::Unreadable { path: path.clone(), cause: error.to_string() })),
        };
        match read(&self.main) {
            Some(main) => Ok(vec![main?]),
            None => self.fallbacks.iter().filter_map(read).collect(),
        }
    }

    /// Fails only if the file has not been good since this process began.
    pub fn layer(&self) -> Result<&Layer, Error> {
        let unread =
            || Error::Unreadable { path: self.main.clone(), cause: "it has not been read yet".into() };
        self.good.as_ref().ok_or_else(|| self.broken.clone().unwrap_or_else(unread))
    }

    pub fn warning(&self) -> Option<String> {
        let kept = if self.good.is_some() { " The last good settings are still in use." } else { "" };
        self.broken.as_ref().map(|error| format!("{error}{kept}"))
    }

    /// Returns the file whose values win, or the one to create if there is none.
    pub fn path(&self) -> &Path {
        self.texts.iter().flatten().last().map_or(&self.main, |(path, _)| path)
    }

    /// This is the only file that is ever written.
    pub fn main(&self) -> &Path {
        &self.main
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        [&self.main].into_iter().chain(&self.fallbacks).map(PathBuf::as_path)
    }
}

/// Returns how long ago the file was written or, if it is missing, how long ago its folder changed.
fn age_of_change(path: &Path) -> Option<Duration> {
    let target = path.parent()?.join(fs::read_link(path).unwrap_or_else(|_| path.into()));
    let changed = fs::metadata(path).or_else(|_| fs::metadata(target.with_file_name("."))).ok()?;
    Some(changed.modified().ok()?.elapsed().unwrap_or_default())
}
