//! A wall clock that a test can move, for farhail alone.

use std::fs;
use std::path::{Path, PathBuf};

use super::{Home, tool};

const LIBRARY: &str = "target/tools/libfaketime/lib/faketime/libfaketimeMT.so.1";

pub struct Clock(PathBuf);

impl Clock {
    pub fn of(home: &mut Home) -> Self {
        let library = Path::new(env!("CARGO_MANIFEST_DIR")).join(LIBRARY);
        assert!(library.exists(), "these tests need libfaketime: run scripts/test");
        let clock = Self(home.file("offset", "+0").into());
        let words = [
            tool("env").display().to_string(),
            format!("LD_PRELOAD={}", library.display()),
            format!("FAKETIME_TIMESTAMP_FILE={}", clock.0.display()),
            "FAKETIME_NO_CACHE=1".into(),
            "DONT_FAKE_MONOTONIC=1".into(),
        ];
        home.program.splice(..0, words.map(Into::into));
        clock
    }

    /// `offset` is from the real time, such as "+8h", or in seconds.
    pub fn set(&self, offset: &str) {
        let staged = self.0.with_extension("new");
        fs::write(&staged, offset).unwrap();
        fs::rename(staged, &self.0).unwrap();
    }
}
