//! The few kinds of change that a host's file needs, and how each is undone.

use std::path::PathBuf;

use anyhow::ensure;
use serde_json::Value;

use super::toml;
use crate::platform::jsonc::Document;

pub const SERVER: &str = "farhail";

pub enum Edit {
    /// Sets farhail's MCP server entry in this section of a JSON file.
    Server { section: &'static str, entry: Value },
    /// Does the same in a TOML file. It must be the file's only edit.
    TomlServer { section: &'static str, entry: Value },
    /// Adds an item to the list at this path, replacing any that `is_ours` recognises.
    Item { list: [&'static str; 2], item: Value, is_ours: fn(&Value) -> bool },
    /// Adds a key that the file must have, if it is missing. Reverting leaves the key in place.
    Default { key: &'static str, value: Value },
    /// Writes a file that belongs to farhail alone. It must be the file's only edit, and the text
    /// must mention `farhail install HOST` in backticks, which is how the file is recognised later.
    Whole(String),
}

pub fn apply(edits: &[Edit], text: Option<&str>) -> anyhow::Result<String> {
    match edits {
        [Edit::Whole(whole)] => {
            ensure!(text.is_none_or(is_written_by_us), "farhail did not write it. Rename it first");
            return Ok(whole.clone());
        }
        [Edit::TomlServer { section, entry }] => {
            return toml::apply(section, entry, text.unwrap_or_default());
        }
        _ => {}
    }
    let document = Document::parse_foreign(text.unwrap_or("{}\n"))?;
    for edit in edits {
        match edit {
            Edit::Server { section, entry } => {
                for (key, value) in fields(entry, &document.get(&[section, SERVER]).unwrap_or_default()) {
                    document.set(&[section, SERVER, &key], &value)?;
                }
            }
            Edit::Item { list, item, is_ours } => document.put_item(list, item, *is_ours)?,
            Edit::Default { key, value } if document.get(&[key]).is_none() => document.set(&[key], value)?,
            Edit::Default { .. } | Edit::TomlServer { .. } | Edit::Whole(_) => {}
        }
    }
    Ok(document.text())
}

/// Returns the text without farhail's entries, or `None` if the file should be deleted.
pub fn revert(edits: &[Edit], text: &str) -> anyhow::Result<Option<String>> {
    match edits {
        [Edit::Whole(_)] => return Ok((!is_written_by_us(text)).then(|| text.to_owned())),
        [Edit::TomlServer { section, .. }] => return toml::revert(section, text).map(Some),
        _ => {}
    }
    let document = Document::parse_foreign(text)?;
    let untouched = document.text();
    for edit in edits {
        match edit {
            Edit::Server { section, .. } => document.remove(&[section, SERVER]),
            Edit::Item { list, is_ours, .. } => document.remove_items(list, *is_ours),
            Edit::Default { .. } | Edit::TomlServer { .. } | Edit::Whole(_) => {}
        }
    }
    Ok(Some(Some(document.text()).filter(|reverted| *reverted != untouched).unwrap_or(text.to_owned())))
}

/// Tells whether the person wrote the server entry themselves. `install` always writes a full path,
/// so a bare or relative command must be theirs.
pub fn is_by_hand(edits: &[Edit], text: &str) -> bool {
    let command = |edit: &Edit| match edit {
        Edit::Server { section, .. } => {
            let command = Document::parse_foreign(text).ok()?.get(&[section, SERVER, "command"])?;
            command.as_str().or(command[0].as_str()).map(PathBuf::from)
        }
        Edit::TomlServer { section, .. } => {
            toml::parse(text).ok()?.get(section)?.get(SERVER)?.get("command")?.as_str().map(PathBuf::from)
        }
        Edit::Item { .. } | Edit::Default { .. } | Edit::Whole(_) => None,
    };
    edits.iter().filter_map(command).any(|program| program.is_relative())
}

/// Merges our entry with the existing one, keeping the arguments and variables that the person set.
fn fields(entry: &Value, existing: &Value) -> Vec<(String, Value)> {
    let field = |(key, value): (&String, &Value)| {
        let kept = match (value, existing[key].clone()) {
            (Value::Array(_), Value::Array(own)) if key == "args" && own.contains(&"mcp".into()) => {
                own.into()
            }
            (Value::Array(ours), Value::Array(own)) if key == "command" && own.contains(&"mcp".into()) => {
                ours.iter().take(1).chain(&own[1..]).cloned().collect()
            }
            (Value::Object(ours), Value::Object(own)) => {
                Value::Object(own.into_iter().chain(ours.clone()).collect())
            }
            _ => value.clone(),
        };
        (key.clone(), kept)
    };
    entry.as_object().into_iter().flatten().map(field).collect()
}

fn is_written_by_us(whole: &str) -> bool {
    whole.contains("`farhail install ")
}

/// Tells whether `text` has any of farhail's entries.
pub fn is_applied(edits: &[Edit], text: &str) -> bool {
    revert(edits, text).is_ok_and(|clean| clean.as_deref() != Some(text))
}
