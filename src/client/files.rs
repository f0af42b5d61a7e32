//! Reads an agent's files and sends their bytes. The hub never opens a path for a caller.

use std::path::{Path, PathBuf};
use std::time::Duration;

use reqwest::Body;
use serde::{Deserialize, Serialize};

use super::{Client, Result, Session};
use crate::domain::ids::{FileId, unguessable};
use crate::domain::limits;
use crate::domain::message::Content;
use crate::domain::secrets::files::credential_name;
use crate::platform::home;
use crate::protocol::{self, ErrorCode, Named};

/// A file that has been checked, and the id under which the hub is to keep it.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Upload {
    pub id: FileId,
    pub path: PathBuf,
    name: String,
    bytes: u64,
}

impl Client {
    pub(super) async fn upload(&self, uploads: &[Upload]) -> Result<()> {
        for Upload { id, path, name, bytes } in uploads {
            let named = Named { name: name.clone() };
            let attempt = || async {
                let body =
                    Body::wrap_stream(home::stream(path).await.map_err(|error| unreadable(path, error))?);
                self.put(id, &named, body, *bytes).await
            };
            self.persist(Duration::ZERO, attempt).await?;
        }
        Ok(())
    }
}

impl Session {
    /// Checks the content and all its files before any is sent, so that a refusal is quick.
    pub(super) fn prepare(&self, content: Content<PathBuf>) -> Result<(Content<FileId>, Vec<Upload>)> {
        content.check()?;
        if !content.files.is_empty() && !self.link.identity.reads_paths {
            return Err(ErrorCode::Invalid.because(
                "A file path is not accepted over HTTP, since it would name a file of the server's.",
            ));
        }
        let uploads =
            content.files.iter().map(|path| self.vet(&home::expand(path))).collect::<Result<Vec<_>>>()?;
        Ok((content.with_files(uploads.iter().map(|upload| upload.id.clone()).collect()), uploads))
    }

    fn vet(&self, path: &Path) -> Result<Upload> {
        let real = path.canonicalize().map_err(|error| unreadable(path, error))?;
        let metadata = real.metadata().map_err(|error| unreadable(path, error))?;
        if !metadata.is_file() {
            return Err(unreadable(path, "it is not a regular file"));
        }
        if self.is_own(&real) {
            return Err(ErrorCode::Invalid.because(format!(
                "{} is one of farhail's own files, which hold secrets and are never sent.",
                path.display()
            )));
        }
        // The hub decides whether a credential file may be sent, but it sees only the name. So `.kube/config`
        // is sent as `.kube_config`.
        let name = [&real, path].into_iter().find_map(credential_name);
        let name =
            name.unwrap_or_else(|| path.file_name().unwrap_or_default().to_string_lossy().into_owned());
        limits::check_file(&name, metadata.len())?;
        Ok(Upload { id: FileId(unguessable()), path: real, name, bytes: metadata.len() })
    }

    /// Whether this is one of farhail's own files. Those that the person sent do not count, though they are
    /// in the home folder too.
    fn is_own(&self, real: &Path) -> bool {
        let home = self.client().home();
        let within = |folder: &Path| folder.canonicalize().is_ok_and(|folder| real.starts_with(folder));
        let is_it = |settings: &Path| same_file::is_same_file(settings, real).unwrap_or(false);
        within(home.path()) && !within(&home.files()) || self.link.settings.lock().paths().any(is_it)
    }
}

fn unreadable(path: &Path, cause: impl std::fmt::Display) -> protocol::Error {
    ErrorCode::Invalid.because(format!("Cannot read {}: {cause}.", path.display()))
}
