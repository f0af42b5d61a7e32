//! What `/new` may start on this machine.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Deserialize;

use super::Local;
use crate::platform::home::{self, Home};
use crate::platform::project::resolve;

/// More folders than this could not be chosen from.
const MOST_FOLDERS: usize = 500;

#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct TaskSettings {
    /// Each may start with `~`, and may end with `*`.
    pub folders: Vec<String>,
    /// Further agents that speak the Agent Client Protocol, each with its command as a list of words.
    pub hosts: BTreeMap<String, Vec<String>>,
    pub host: Option<String>,
}

impl TaskSettings {
    /// They count only in the home's own file, so that no flag or variable of an agent's can turn tasks on.
    pub fn source(home: &Home) -> Local {
        Local::of(home).hub_file_alone()
    }

    pub fn of(home: &Home) -> Self {
        Self::source(home).settings().unwrap_or_default().tasks
    }

    /// The real paths of the listed folders that exist.
    pub fn listed_folders(&self) -> Vec<PathBuf> {
        let mut folders: Vec<_> = self.folders.iter().flat_map(|entry| Self::folders_of(entry)).collect();
        folders.sort();
        folders.dedup();
        folders.truncate(MOST_FOLDERS);
        folders
    }

    /// The number of folders that an entry lists, or why it lists none.
    pub fn check_entry(entry: &str) -> Result<usize, String> {
        match Self::folders_of(entry).len() {
            0 if !home::expand(Path::new(entry)).is_absolute() => {
                Err(format!("“{entry}” has to start with / or ~"))
            }
            0 if entry.strip_suffix('*').unwrap_or(entry).contains('*') => {
                Err(format!("“{entry}” can have one *, at its end"))
            }
            0 => Err(format!("there is no folder “{entry}”")),
            count => Ok(count),
        }
    }

    /// A `*` matches no hidden folder, and no link, which could lead anywhere.
    fn folders_of(entry: &str) -> Vec<PathBuf> {
        let path = home::expand(Path::new(entry));
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let (Some(start), Some(parent)) = (name.strip_suffix('*'), path.parent()) else {
            return Vec::from_iter((path.is_absolute() && path.is_dir()).then(|| resolve(&path)));
        };
        let entries = parent.is_absolute().then(|| resolve(parent).read_dir().ok()).flatten();
        let is_match = |entry: &std::fs::DirEntry| {
            entry.file_name().to_str().is_some_and(|name| name.starts_with(start) && !name.starts_with('.'))
                && entry.file_type().is_ok_and(|kind| kind.is_dir())
        };
        entries.into_iter().flatten().flatten().filter(is_match).map(|entry| entry.path()).collect()
    }

    /// Whether a task may run in `folder`, wherever that really leads.
    pub fn allows(&self, folder: &Path) -> bool {
        folder.is_absolute() && self.listed_folders().iter().any(|listed| resolve(folder).starts_with(listed))
    }
}
