//! Writes changes to the settings file atomically.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use anyhow::Context;

use super::{Changes, Layer, compat};
use crate::platform::home;
use crate::platform::jsonc::Document;

/// If the file does not exist yet, it starts with the contents of `imported`.
pub fn save(path: &Path, imported: &Layer, changes: &Changes) -> anyhow::Result<()> {
    let text = match fs::read_to_string(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => format!("{:#}\n", serde_json::json!(imported)),
        read => read.with_context(|| format!("cannot read {}", path.display()))?,
    };
    let unchanged = || format!("{} was left as it is", path.display());
    let document = Document::parse(&text).with_context(unchanged)?;
    for (key, value) in changes.iter() {
        let key: Vec<_> = key.split('.').collect();
        // A setting that is under an alias stays there, so that the server that wrote the file can still read it.
        let mut aliases = compat::KEY_ALIASES.into_iter();
        let key = match aliases.find(|&(alias, own)| key == own && document.get(alias).is_some()) {
            Some((alias, own)) => {
                document.remove(own);
                alias
            }
            None => &key[..],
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
