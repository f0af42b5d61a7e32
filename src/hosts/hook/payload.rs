//! The JSON object that a host writes to a hook's stdin.

use std::collections::HashMap;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_json::value::RawValue;

/// A field is parsed only when it is read, because an event can hold a tool's whole output.
#[derive(Default, Deserialize)]
pub struct Payload(HashMap<String, Box<RawValue>>);

impl Payload {
    pub fn of(fields: &Value) -> Self {
        serde_json::from_str(&fields.to_string()).unwrap_or_default()
    }

    /// A field of an unexpected type counts as absent, since hosts change their formats.
    pub fn get<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        serde_json::from_str(self.0.get(key)?.get()).ok()?
    }

    /// Returns an empty string if the field is absent.
    pub fn text(&self, key: &str) -> String {
        self.get(key).unwrap_or_default()
    }

    /// Unlike [`Self::get`], this fails on a field that cannot be parsed. Use it for a tool's input,
    /// which must never be put up for approval as if it were empty.
    pub fn value(&self, key: &str) -> serde_json::Result<Value> {
        self.0.get(key).map_or(Ok(Value::Null), |raw| serde_json::from_str(raw.get()))
    }
}
