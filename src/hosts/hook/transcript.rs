//! Reads the end of a host's transcript, for what the host tells no hook. A transcript can be gigabytes long.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use serde::de::DeserializeOwned;

use super::record::Record;
use crate::domain::time::Time;

const TAIL_BYTES: u64 = 128 << 10;

impl Record {
    pub(super) fn transcript_length(&self) -> u64 {
        self.transcript.as_ref().and_then(|path| path.metadata().ok()).map_or(0, |file| file.len())
    }

    pub fn transcript_written_at(&self) -> Option<Time> {
        let modified = self.transcript.as_ref()?.metadata().ok()?.modified().ok()?;
        jiff::Timestamp::try_from(modified).ok().map(Into::into)
    }

    /// The present turn's last line that is a `T`, and that `pick` takes.
    pub fn latest_in_transcript<T: DeserializeOwned, U>(&self, pick: impl Fn(T) -> Option<U>) -> Option<U> {
        latest_in(self.transcript.as_ref()?, self.transcript_start, pick)
    }
}

/// The file's last line from the byte `start` on that is a `T`, and that `pick` takes.
pub fn latest_in<T: DeserializeOwned, U>(
    path: &Path,
    start: u64,
    pick: impl Fn(T) -> Option<U>,
) -> Option<U> {
    let (mut file, mut tail) = (File::open(path).ok()?, Vec::new());
    let start = file.metadata().ok()?.len().saturating_sub(TAIL_BYTES).max(start);
    file.seek(SeekFrom::Start(start)).ok()?;
    file.take(TAIL_BYTES).read_to_end(&mut tail).ok()?;
    tail.rsplit(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok()).find_map(pick)
}
