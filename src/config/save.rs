//! Writes changes into the settings file, whole or not at all.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use anyhow::Context;

use super::layer::{BOT_TOKEN, BOT_TOKEN_ELSEWHERE};
use super::{Changes, Layer};
use crate::platform::home;
use crate::platform::jsonc::Document;

/// A file that does not exist yet starts as `imported`.
pub fn save(path: &Path, imported: &Layer, changes: &Changes) -> anyhow::Result<()> {
    let text = match fs::read_to_string(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => format!("{:#}\n", serde_json::json!(imported)),
        read => read.with_context(|| format!("cannot read {}", path.display()))?,
    };
    let unchanged = || format!("{} was left as it is", path.display());
    let document = Document::parse(&text).with_context(unchanged)?;
    for (key, value) in changes.iter() {
        let key: Vec<_> = key.split('.').collect();
        // It stays where it is, so that the server whose file this may be can still read it.
        let key = if key == BOT_TOKEN && document.get(BOT_TOKEN_ELSEWHERE).is_some() {
            document.remove(BOT_TOKEN);
            BOT_TOKEN_ELSEWHERE
        } else {
            &key
        };
        match value {
            Some(value) => document.set(key, value).with_context(unchanged)?,
            None => document.remove(key),
        }
    }
    Layer::parse(&document.text(), path)?;
    let written = path
        .parent()
        .map_or(Ok(()), fs::create_dir_all)
        .and_then(|()| home::write_private(path, document.text().as_bytes()));
    written.with_context(|| format!("cannot write {}", path.display()))
}
