//! One Android notification, as Termux:API reports it.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Notification {
    id: i64,
    tag: String,
    key: String,
    group: String,
    pub package_name: String,
    title: String,
    content: String,
    /// The posting app's own time, in the phone's zone. Its form sorts as text.
    when: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    lines: Option<Vec<String>>,
}

impl Notification {
    /// A messenger keeps one notification for a chat, and changes its text for each message.
    pub fn says_the_same(&self, other: &Self) -> bool {
        (&self.key, &self.title, &self.content, &self.lines)
            == (&other.key, &other.title, &other.content, &other.lines)
    }
}

/// The `count` newest, in the order that they came in.
pub fn newest(notifications: Vec<Notification>, count: usize) -> Vec<Notification> {
    let mut numbered: Vec<_> = notifications.into_iter().enumerate().collect();
    numbered.sort_by(|(_, a), (_, b)| b.when.cmp(&a.when));
    numbered.truncate(count);
    numbered.sort_by_key(|(index, _)| *index);
    numbered.into_iter().map(|(_, notification)| notification).collect()
}
