//! Adds and removes farhail's server in a TOML file, keeping the person's comments and layout.

use anyhow::{Context, anyhow};
use serde_json::Value;
use toml_edit::{DocumentMut, Item, Table};

use super::edit::SERVER;

const BOM: &str = "\u{feff}";

/// Reports only a line number, because the parser's own error quotes the file, which may hold secrets.
pub fn parse(text: &str) -> anyhow::Result<DocumentMut> {
    let line = |error: toml_edit::TomlError| {
        error.span().map_or(1, |span| text.bytes().take(span.start).filter(|&byte| byte == b'\n').count() + 1)
    };
    text.parse().map_err(|error| anyhow!("it is not valid TOML at line {}", line(error)))
}

pub fn apply(section: &str, entry: &Value, text: &str) -> anyhow::Result<String> {
    let mut document = parse(text)?;
    let mut implicit = Table::new();
    implicit.set_implicit(true);
    let servers = document
        .entry(section)
        .or_insert(implicit.into())
        .as_table_like_mut()
        .with_context(|| format!("{section} is not a table"))?;
    let ours = servers
        .entry(SERVER)
        .or_insert(Table::new().into())
        .as_table_like_mut()
        .with_context(|| format!("{section}.{SERVER} is not a table"))?;
    let mut changed = false;
    for (key, value) in entry.as_object().into_iter().flatten() {
        let is_right = |old: &Item| key != "command" || old.as_str() == value.as_str();
        if !ours.get(key).is_some_and(is_right) {
            ours.insert(key, convert(value).into());
            changed = true;
        }
    }
    Ok(if changed { saved_like(text, &document.to_string()) } else { text.to_owned() })
}

fn convert(value: &Value) -> toml_edit::Value {
    match value {
        Value::Array(items) => items.iter().map(convert).collect(),
        Value::Object(map) => map.iter().map(|(key, value)| (key, convert(value))).collect(),
        Value::Number(number) => number.as_i64().unwrap_or_default().into(),
        other => other.as_str().unwrap_or_default().into(),
    }
}

pub fn revert(section: &str, text: &str) -> anyhow::Result<String> {
    let mut document = parse(text)?;
    let before = document.to_string();
    let servers = document.get_mut(section).and_then(Item::as_table_like_mut);
    let Some(removed) = servers.and_then(|servers| servers.remove(SERVER)) else {
        return Ok(text.to_owned());
    };
    let mut after = document.to_string();
    // The library counts every comment above a table as the table's, and would drop it too.
    let above = removed.as_table().and_then(|table| table.decor().prefix()?.as_str());
    if let Some(comments) = above.filter(|above| above.contains('#')) {
        let same = before.split_inclusive('\n').zip(after.split_inclusive('\n')).take_while(|(a, b)| a == b);
        let at = same.map(|(line, _)| line.len()).sum();
        after.insert_str(at, &format!("{}\n", comments.trim_end()));
    }
    Ok(saved_like(text, &after))
}

/// Restores the original's byte order mark and Windows line ends, which the library drops.
fn saved_like(original: &str, text: &str) -> String {
    let bom = if original.starts_with(BOM) { BOM } else { "" };
    let is_windows = original.split_inclusive('\n').next().is_some_and(|line| line.ends_with("\r\n"));
    let text = if is_windows { &text.replace("\r\n", "\n").replace('\n', "\r\n") } else { text };
    format!("{bom}{text}")
}
