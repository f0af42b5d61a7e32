//! What has changed in an agent's repository, and how that is shown.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::text::{Text, counted};

/// The number of files that a summary names.
const NAMED_FILES: usize = 30;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Changes {
    pub totals: Totals,
    /// The commits that the agent has made, whose changes are included.
    pub commits: usize,
    /// The first of the changed files.
    pub files: Vec<FileChange>,
    /// A unified diff of the files that are not left out.
    pub diff: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Totals {
    pub files: usize,
    pub added: usize,
    pub removed: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FileChange {
    pub path: String,
    pub added: usize,
    pub removed: usize,
    pub is_new: bool,
    pub omission: Option<Omission>,
}

/// Why a file is not in the diff.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "camelCase")]
pub enum Omission {
    #[strum(to_string = "credentials, not shown")]
    Credentials,
    #[strum(to_string = "binary or very large")]
    Binary,
    #[serde(other)]
    #[strum(to_string = "too much to show")]
    TooMuch,
}

impl Changes {
    pub fn summary(&self) -> Text {
        if self.totals.files == 0 {
            return Text::plain("Nothing has changed in its repository.");
        }
        let commits = match self.commits {
            0 => String::new(),
            count => format!(", with {} since it started", counted(count, "commit")),
        };
        let named = self.files.iter().take(NAMED_FILES).map(FileChange::to_string);
        let others = self.totals.files.saturating_sub(named.len());
        let others = (others > 0).then(|| format!("and {others} more"));
        let list = named.chain(others).collect::<Vec<_>>().join("\n");
        Text::markdown(format!("{}{commits}.\n{}", self.totals, Text::code(&list).source))
    }
}

impl fmt::Display for Totals {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} changed, +{} −{} lines", counted(self.files, "file"), self.added, self.removed)
    }
}

impl fmt::Display for FileChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // A name may hold a line break, which would pass for another file's line.
        f.write_str(&self.path.replace('\n', "\\n"))?;
        if self.added + self.removed > 0 {
            write!(f, " +{} −{}", self.added, self.removed)?;
        }
        f.write_str(if self.is_new { " (new)" } else { "" })?;
        self.omission.iter().try_for_each(|omission| write!(f, " ({omission})"))
    }
}
