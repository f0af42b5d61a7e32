//! Wires farhail into an agent host's own settings, and takes it out again.

mod change;
mod edit;
mod hosts;
mod plan;
mod record;
mod toml;

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::Context;

use self::change::Change;
use self::edit::Edit;
use self::plan::Direction;
use self::record::Record;
use crate::channels::guide::{Finding, Health};
use crate::platform::home::Home;

pub use hosts::{HOSTS, Host, Wiring};
pub use plan::Plan;

impl Host {
    pub fn named(name: &str) -> Option<&'static Self> {
        HOSTS.iter().find(|host| host.name == name)
    }

    /// Reads and parses every file before any is written.
    pub fn plan_install(&self, wiring: &Wiring) -> anyhow::Result<Plan> {
        self.plan(Direction::Install, wiring, |_, edits, before| edit::apply(edits, before).map(Some))
    }

    /// A file that no one has touched since gets its old bytes back.
    pub fn plan_uninstall(&self, home: &Home, wiring: &Wiring) -> anyhow::Result<Plan> {
        self.plan(Direction::Uninstall, wiring, |path, edits, before| {
            match (before, Record::load(home, path)) {
                (Some(now), Some(record)) if record.is_untouched(now) => Ok(record.original),
                (Some(now), _) => edit::revert(edits, now),
                (None, _) => Ok(None),
            }
        })
    }

    fn plan(
        &self,
        direction: Direction,
        wiring: &Wiring,
        make: impl Fn(&Path, &[Edit], Option<&str>) -> anyhow::Result<Option<String>>,
    ) -> anyhow::Result<Plan> {
        let mut changes = Vec::new();
        for (path, edits) in (self.files)(&self.folder(), wiring) {
            let left_alone = || format!("{} is left as it is", path.display());
            let before = match fs::read_to_string(&path) {
                Err(error) if error.kind() == ErrorKind::NotFound && !path.is_symlink() => None,
                read => Some(read.with_context(left_alone)?),
            };
            let after = make(&path, &edits, before.as_deref()).with_context(left_alone)?;
            let was_clean = before.as_deref().is_none_or(|text| !edit::is_applied(&edits, text));
            let was_by_hand = before.as_deref().is_some_and(|text| edit::is_by_hand(&edits, text));
            changes.extend((before != after).then_some(Change {
                path,
                before,
                after,
                was_clean,
                was_by_hand,
                entries: edit::apply(&edits, None)?,
            }));
        }
        // Last first, so that a folder is empty by the time that the file it was made for goes.
        if direction == Direction::Uninstall {
            changes.reverse();
        }
        Ok(Plan { direction, changes })
    }

    /// `None` if the host is not on this machine.
    pub fn examine(&self, wiring: &Wiring) -> Option<Finding> {
        let files = (self.files)(&self.folder(), wiring);
        let has_ours = |(path, edits): &(PathBuf, Vec<Edit>)| {
            fs::read_to_string(path).is_ok_and(|text| edit::is_applied(edits, &text))
        };
        let fix = |plan: &Plan| match plan.read_only().next() {
            None => format!("Run `farhail install {}`.", self.name),
            Some(change) => format!(
                "{} is read-only. Make it writable, or add by hand what `farhail install {} --dry-run` shows.",
                change.path.display(),
                self.name
            ),
        };
        self.is_present().then(|| match (files.iter().any(has_ours), self.plan_install(wiring)) {
            (_, Err(error)) => {
                Health::Note.of(self.name, format!("Its settings cannot be checked: {error:#}."))
            }
            (false, Ok(plan)) => {
                Health::Note.of(self.name, format!("It is not wired to farhail. {}", fix(&plan)))
            }
            (true, Ok(plan)) if plan.changes.is_empty() => {
                Health::Ok.of(self.name, format!("It is wired to farhail. {}", self.advice))
            }
            (true, Ok(plan)) => Health::Fail.of(
                self.name,
                format!("Its entries are incomplete, or name another copy of farhail. {}", fix(&plan)),
            ),
        })
    }
}
