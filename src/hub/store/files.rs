//! The files in the hub's keeping, and which tokens may use each.

use rusqlite::params;

use super::columns::{Json, json};
use super::{Result, Tx};
use crate::domain::ids::FileId;
use crate::domain::message::Attachment;
use crate::domain::time::Time;

impl Tx<'_> {
    pub fn add_file(&self, file: &Attachment, now: Time) -> Result<bool> {
        self.run(
            "INSERT INTO files (id, attachment, created_at) VALUES (?, ?, ?)",
            params![file.id, Json(file), now],
        )
    }

    pub fn file(&self, id: &FileId) -> Result<Option<Attachment>> {
        self.file_for(id, None)
    }

    /// Looks up a file. With a `token`, finds it only if that token uploaded it or was given it.
    pub fn file_for(&self, id: &FileId, token: Option<&str>) -> Result<Option<Attachment>> {
        self.first(
            "SELECT attachment FROM files WHERE id = ?1
             AND (?2 IS NULL OR EXISTS (SELECT 1 FROM file_holders WHERE file = ?1 AND token = ?2))",
            params![id, token],
            |row| json(row, "attachment"),
        )
    }

    /// Lets `token` use these files. Does nothing without a token, since a local caller may use any file.
    pub fn share_files(&self, files: &[Attachment], token: Option<&str>) -> Result<()> {
        for file in files.iter().filter(|_| token.is_some()) {
            let sql = "INSERT OR IGNORE INTO file_holders (file, token) SELECT id, ? FROM files WHERE id = ?";
            self.run(sql, params![token, file.id])?;
        }
        Ok(())
    }
}
