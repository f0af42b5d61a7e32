//! Finds the keys that the schema does not know, and guesses what was meant.

use std::sync::LazyLock;

use schemars::generate::SchemaSettings;
use serde_json::{Map, Value};

use super::Settings;

static SCHEMA: LazyLock<Value> = LazyLock::new(|| {
    let settings = SchemaSettings::default().with(|settings| settings.inline_subschemas = true);
    settings.into_generator().into_root_schema_for::<Settings>().to_value()
});

/// Returns a warning for each unknown key.
pub fn keys(settings: &Map<String, Value>) -> Vec<String> {
    let mut warnings = Vec::new();
    if !settings.is_empty() {
        walk(settings, &SCHEMA, "", &mut warnings);
    }
    warnings
}

fn walk(section: &Map<String, Value>, schema: &Value, prefix: &str, warnings: &mut Vec<String>) {
    let Some(known) = schema["properties"].as_object() else { return };
    for (key, value) in section.iter().filter(|(key, _)| *key != "$schema") {
        match (known.get(key), value) {
            (Some(schema), Value::Object(inner)) => walk(inner, schema, &format!("{prefix}{key}."), warnings),
            (Some(schema), Value::Array(items)) => {
                items
                    .iter()
                    .filter_map(Value::as_object)
                    .for_each(|item| walk(item, &schema["items"], &format!("{prefix}{key}."), warnings));
            }
            (Some(_), _) => {}
            (None, _) => {
                // A key that is not a plain word may be a secret pasted in the wrong place, so it is not
                // shown.
                let is_word = key.len() <= 24 && key.chars().all(|c| c.is_alphabetic() || "_-. ".contains(c));
                let shown = if is_word { key } else { "…" };
                warnings.push(format!(
                    "The setting {prefix}{shown} is unknown and has no effect. The nearest known one is {}.",
                    nearest(key, prefix)
                ));
            }
        }
    }
}

/// Returns each known key with the dotted prefix of its section.
pub fn all_keys() -> Vec<(String, String)> {
    fn paths(schema: &Value, prefix: &str, all: &mut Vec<(String, String)>) {
        for (key, inner) in schema["properties"].as_object().into_iter().flatten() {
            all.push((prefix.to_owned(), key.clone()));
            paths(inner.get("items").unwrap_or(inner), &format!("{prefix}{key}."), all);
        }
    }
    let mut all = Vec::new();
    paths(&SCHEMA, "", &mut all);
    all
}

/// This searches every section, because putting the right key in the wrong section is a common mistake.
fn nearest(key: &str, prefix: &str) -> String {
    let likeness = |(section, known): &(String, String)| {
        let (key, known) = (key.to_lowercase(), known.to_lowercase());
        let contained = if known.contains(&key) { 0.9 } else { 0.0 };
        let is_kin = section.split('.').next() == prefix.split('.').next();
        let nearness = if section == prefix {
            0.2
        } else if is_kin {
            0.1
        } else {
            0.0
        };
        strsim::jaro_winkler(&key, &known).max(contained) + nearness
    };
    let best = all_keys().into_iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    best.map(|(section, key)| section + &key).unwrap_or_default()
}
