//! Remembers a host's file as it was before `install`, so that `uninstall` can restore it exactly.

use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};

use crate::domain::ids::Digest;
use crate::platform::home::{self, Home};

#[derive(PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// This is `None` if there was no file.
    pub original: Option<String>,
    written: Digest,
    /// This is the outermost folder that `install` had to create for the file.
    pub made_folder: Option<PathBuf>,
}

impl Record {
    pub fn new(original: Option<String>, written: &str, made_folder: Option<PathBuf>) -> Self {
        Self { original, written: Digest::of(&written), made_folder }
    }

    pub fn is_untouched(&self, text: &str) -> bool {
        self.written == Digest::of(&text)
    }

    pub fn load(home: &Home, file: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(path(home, file)).ok()?).ok()
    }

    pub fn save(home: &Home, file: &Path, record: Option<Self>) -> io::Result<()> {
        let path = path(home, file);
        match record {
            None if path.exists() => fs::remove_file(path),
            None => Ok(()),
            Some(record) => {
                home.create()?;
                path.parent().map_or(Ok(()), fs::create_dir_all)?;
                home::write_private(&path, &serde_json::to_vec(&record)?)
            }
        }
    }
}

fn path(home: &Home, file: &Path) -> PathBuf {
    home.path().join("installed").join(Digest::of(&file.to_string_lossy()).0)
}
