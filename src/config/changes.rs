//! An edit of the settings that has not been saved yet.

use serde_json::Value;

/// New values by dotted key, where `None` clears the key. This has no `Debug`, because it holds secrets.
#[derive(Clone, Default)]
pub struct Changes(Vec<(String, Option<Value>)>);

impl Changes {
    /// Replaces any earlier change of the same key.
    pub fn put(&mut self, key: String, value: Option<Value>) {
        self.forget(&key);
        self.0.push((key, value));
    }

    pub fn forget(&mut self, key: &str) {
        self.0.retain(|(changed, _)| changed != key);
    }

    /// Returns the new value, or `None` if the key is cleared or unchanged.
    pub fn value(&self, key: &str) -> Option<&Value> {
        self.iter().find(|(changed, _)| *changed == key)?.1
    }

    pub fn clears(&self, key: &str) -> bool {
        self.iter().any(|change| change == (key, None))
    }

    pub fn touches(&self, section: &str) -> bool {
        self.iter().any(|(key, _)| key.split('.').next() == Some(section))
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, Option<&Value>)> {
        self.0.iter().map(|(key, value)| (key.as_str(), value.as_ref()))
    }

    /// Combines two sets of changes. `later` wins where both change a key.
    pub fn and(mut self, later: Self) -> Self {
        later.0.into_iter().for_each(|(key, value)| self.put(key, value));
        self
    }
}

impl FromIterator<(String, Option<Value>)> for Changes {
    fn from_iter<I: IntoIterator<Item = (String, Option<Value>)>>(changes: I) -> Self {
        Self::default().and(Self(changes.into_iter().collect()))
    }
}
