//! What the settings need to know about the four servers that farhail replaces.
//!
//! The rest is in `frontends::compat`. This part cannot be there, because the hub reads these servers'
//! files too and may not import a frontend.

use std::env;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;

/// ping-a-human's equivalent of `FARHAIL_CONFIG`.
pub(super) const FILE_VARIABLE: &str = "PING_A_HUMAN_CONFIG";

/// Each pair is a path at which simple-notify-mcp keeps a setting, and farhail's path for it. If a file
/// has both, the first wins.
pub(super) const KEY_ALIASES: [(&[&str], &[&str]); 1] =
    [(&["keys", "telegram", "botToken"], &["telegram", "botToken"])];

/// Returns the files that the hub reads until farhail has one of its own. The later file wins.
pub(super) fn fallback_files() -> Vec<PathBuf> {
    vec![ping_a_human_file(), simple_notify_file(None)]
}

pub fn ping_a_human_file() -> PathBuf {
    default_folder().join("ping-a-human").join("config.json")
}

/// `folder` replaces `~/.config`.
pub fn simple_notify_file(folder: Option<PathBuf>) -> PathBuf {
    folder.unwrap_or_else(default_folder).join("simple-notify-mcp").join("config.json")
}

fn default_folder() -> PathBuf {
    env::home_dir().unwrap_or_default().join(".config")
}

/// Returns whether this is one of the variables that give termux-notification-list-mcp a token or a password.
pub fn is_token_variable(name: &str) -> bool {
    ["MCP_AUTH_TOKEN", "MCP_BEARER_TOKEN", "MCP_BASIC_PASS"].iter().any(|token| name.ends_with(token))
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct AndroidSettings {
    /// Package names; one that ends in `*` stands for all that start so. Empty allows all.
    pub allow_apps: Vec<String>,
    pub deny_apps: Vec<String>,
}

impl AndroidSettings {
    /// Returns whether agents may see the notifications of the app with this package name.
    pub fn shows(&self, app: &str) -> bool {
        let matches = |pattern: &String| {
            pattern.strip_suffix('*').map_or(app == pattern, |start| app.starts_with(start))
        };
        (self.allow_apps.is_empty() || self.allow_apps.iter().any(matches))
            && !self.deny_apps.iter().any(matches)
    }
}
