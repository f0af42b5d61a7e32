//! The few kinds of change that a host's file needs, and how each is undone.

use std::path::PathBuf;

use anyhow::ensure;
use serde_json::Value;

use super::toml;
use crate::platform::jsonc::Document;

pub const SERVER: &str = "farhail";

pub enum Edit {
    /// farhail's entry in this section of a JSON file.
    Server { section: &'static str, entry: Value },
    /// The same in a TOML file.
    TomlServer { section: &'static str, entry: Value },
    /// An item of a list, in place of any of farhail's that is there.
    Item { list: [&'static str; 2], item: Value },
    /// A key that the file must have, and that is not farhail's to remove.
    Default { key: &'static str, value: Value },
    /// The whole file is farhail's.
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
            Edit::Item { list, item } => document.put_item(list, item, is_ours)?,
            Edit::Default { key, value } if document.get(&[key]).is_none() => document.set(&[key], value)?,
            Edit::Default { .. } | Edit::TomlServer { .. } | Edit::Whole(_) => {}
        }
    }
    Ok(document.text())
}

/// `None` if the file should go.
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
            Edit::Item { list, .. } => document.remove_items(list, is_ours),
            Edit::Default { .. } | Edit::TomlServer { .. } | Edit::Whole(_) => {}
        }
    }
    Ok(Some(Some(document.text()).filter(|reverted| *reverted != untouched).unwrap_or(text.to_owned())))
}

/// `install` always writes a full path, so an entry that starts farhail by its name is not its work.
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

/// The entry's keys, leaving the person the arguments and variables that they have set themselves.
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

/// A hook, a group of nothing but our hooks, or the rule that allows our tools.
fn is_ours(item: &Value) -> bool {
    let runs_us = |command: &str| {
        shlex::split(command).is_some_and(|words| matches!(&words[..], [program, .., verb, _] if program.contains(SERVER) && verb == "hook"))
    };
    let is_our_group = |hooks: &Vec<Value>| !hooks.is_empty() && hooks.iter().all(is_ours);
    item == "mcp__farhail"
        || item["command"].as_str().is_some_and(runs_us)
        || item["hooks"].as_array().is_some_and(is_our_group)
}

/// Whether `text` has any of farhail's entries.
pub fn is_applied(edits: &[Edit], text: &str) -> bool {
    revert(edits, text).is_ok_and(|clean| clean.as_deref() != Some(text))
}
