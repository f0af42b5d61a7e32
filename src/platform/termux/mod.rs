//! The notifications on an Android phone's screen, read through Termux:API.
//!
//! They are written by whoever can message that phone, so they never enter an inbox and never
//! answer a question.

mod poller;
mod source;
mod watch;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use poller::Poller;
pub use source::{COMMAND_VARIABLE, read};
pub use watch::{Event, Watch};

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Settings {
    /// Package names; one that ends in `*` stands for all that start so. Empty allows all.
    pub allow_apps: Vec<String>,
    pub deny_apps: Vec<String>,
}

impl Settings {
    pub fn shows(&self, notification: &Notification) -> bool {
        let app = &notification.package_name;
        let names = |pattern: &String| {
            pattern.strip_suffix('*').map_or(app == pattern, |start| app.starts_with(start))
        };
        (self.allow_apps.is_empty() || self.allow_apps.iter().any(names)) && !self.deny_apps.iter().any(names)
    }
}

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
    fn says_the_same(&self, other: &Self) -> bool {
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
