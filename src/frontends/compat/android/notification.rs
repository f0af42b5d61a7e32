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
    /// The time that the app gave, in the phone's time zone. Its format sorts correctly as text.
    when: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    lines: Option<Vec<String>>,
}

impl Notification {
    /// This compares the text as well as the key, because a messaging app reuses one notification for all
    /// messages of a chat.
    pub fn says_the_same(&self, other: &Self) -> bool {
        (&self.key, &self.title, &self.content, &self.lines)
            == (&other.key, &other.title, &other.content, &other.lines)
    }
}

/// Returns the `count` newest notifications, in their original order.
pub fn newest(notifications: Vec<Notification>, count: usize) -> Vec<Notification> {
    let mut numbered: Vec<_> = notifications.into_iter().enumerate().collect();
    numbered.sort_by(|(_, a), (_, b)| b.when.cmp(&a.when));
    numbered.truncate(count);
    numbered.sort_by_key(|(index, _)| *index);
    numbered.into_iter().map(|(_, notification)| notification).collect()
}
