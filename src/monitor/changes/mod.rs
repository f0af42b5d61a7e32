//! Finds what has changed in an agent's repository since the agent started, committed or not.

mod files;
mod git;

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Duration;

use self::git::{DIFF, Git};
use crate::domain::changes::{Changes, FileChange, Omission, Totals};
use crate::hosts::hook::Record;
use crate::platform::project::Project;
use crate::platform::{child, clock};

/// A larger file counts as binary.
const LARGEST_FILE: u64 = 1 << 20;
const DIFF_BYTES: usize = 500_000;
/// The most files that a diff shows.
const SHOWN_FILES: usize = 200;
/// The end of a turn is told without its counts if they take longer.
const TOTALS_WITHIN: Duration = Duration::from_secs(2);
const DIFF_WITHIN: Duration = Duration::from_secs(15);
const SECTION: &str = "diff --git ";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("It works in {}, which is not a git repository. Its log shows what it has done.", .0.display())]
    NoRepository(PathBuf),
    #[error("Its changes cannot be shown: git {0}.")]
    Git(child::Error),
    #[error(
        "Its changes cannot be shown: git cannot be kept from running the repository's own programs. That takes git 2.31 or later."
    )]
    Unsafe,
    #[error("Too many files have changed to list them.")]
    TooMany,
}

/// The changed files, before their contents are looked at.
struct Survey {
    git: Git,
    root: PathBuf,
    base: String,
    commits: usize,
    tracked: Vec<FileChange>,
    untracked: Vec<FileChange>,
}

/// `None` if nothing has changed, or it cannot be told in time.
pub async fn totals(record: &Record) -> Option<Totals> {
    let survey = clock::within(TOTALS_WITHIN, Survey::of(record)).await?.ok()?;
    Some(survey.totals()).filter(|totals| totals.files > 0)
}

pub async fn in_full(record: &Record) -> Result<Changes, Error> {
    let gathering = clock::within(DIFF_WITHIN, async { Survey::of(record).await?.into_changes().await });
    gathering.await.unwrap_or(Err(Error::Git(child::Error::Stuck(DIFF_WITHIN))))
}

impl Survey {
    async fn of(record: &Record) -> Result<Self, Error> {
        let root = record.project.clone();
        if Project::of(&root).repository.is_none() {
            return Err(Error::NoRepository(root));
        }
        let git = Git::open(&root).await?;
        let (base, commits) = base(&git, record).await?;
        let tracked =
            read_counts(&git.run(DIFF.iter().chain(&["--raw", "--numstat", "-z", &base, "--"])).await?);
        let others = git.run(["ls-files", "--others", "--exclude-standard", "-z"]).await?;
        let folder = root.clone();
        let untracked =
            off_thread(move || files::count_new(&folder, &String::from_utf8_lossy(&others))).await?;
        Ok(Self { git, root, base, commits, tracked, untracked })
    }

    fn totals(&self) -> Totals {
        self.tracked.iter().chain(&self.untracked).fold(Totals::default(), |sum, file| Totals {
            files: sum.files + 1,
            added: sum.added + file.added,
            removed: sum.removed + file.removed,
        })
    }

    async fn into_changes(self) -> Result<Changes, Error> {
        let totals = self.totals();
        let Self { git, root, base, commits, mut tracked, mut untracked } = self;
        tracked.truncate(SHOWN_FILES);
        untracked.truncate(SHOWN_FILES - tracked.len());
        let (mut tracked, untracked, new_files) = off_thread(move || {
            let mut budget = files::Budget::new(&root);
            tracked.iter_mut().for_each(|file| drop(budget.admit(file)));
            let new_files: String = untracked
                .iter_mut()
                .filter_map(|file| Some(files::as_added(&budget.admit(file)?, file)))
                .collect();
            (tracked, untracked, new_files)
        })
        .await?;
        let diff =
            patch(&git, &base, &mut tracked, DIFF_BYTES.saturating_sub(new_files.len())).await? + &new_files;
        tracked.extend(untracked);
        Ok(Changes { totals, commits, files: tracked, diff })
    }
}

/// The commit to compare with, and the number of commits since. It is the one at which the agent started,
/// unless the agent has left that line of history.
async fn base(git: &Git, record: &Record) -> Result<(String, usize), Error> {
    let Some(head) = git.line(["rev-parse", "--verify", "--quiet", "HEAD^{commit}"]).await else {
        let empty_tree = git.run(["hash-object", "-t", "tree", "--stdin"]).await?;
        return Ok((String::from_utf8_lossy(&empty_tree).trim().into(), 0));
    };
    let then = format!("HEAD@{{{}}}", jiff::Timestamp::from(record.began_at).strftime("%F %T +0000"));
    if let Some(start) =
        git.line(["rev-parse", "--verify", "--quiet", &then]).await.filter(|start| *start != head)
        && git.line(["merge-base", "--is-ancestor", &start, &head]).await.is_some()
    {
        let commits = git.line(["rev-list", "--count", &format!("{start}..{head}")]).await;
        return Ok((start, commits.and_then(|count| count.parse().ok()).unwrap_or_default()));
    }
    Ok((head, 0))
}

/// Reads the output of `--raw --numstat -z`: first each file's status and path, and then its counts.
fn read_counts(output: &[u8]) -> Vec<FileChange> {
    let output = String::from_utf8_lossy(output);
    let (mut fields, mut new) = (output.split_terminator('\0').peekable(), HashSet::new());
    while let Some(status) = fields.next_if(|field| field.starts_with(':')) {
        new.extend(fields.next().filter(|_| status.ends_with('A')));
    }
    let read = |field: &str| {
        let [added, removed, path] = field.splitn(3, '\t').collect::<Vec<_>>()[..] else { return None };
        Some(FileChange {
            path: path.into(),
            omission: (added == "-").then_some(Omission::Binary),
            added: added.parse().unwrap_or_default(),
            removed: removed.parse().unwrap_or_default(),
            is_new: new.contains(path),
        })
    };
    fields.filter_map(read).collect()
}

/// The diff of the files that are not left out. Those that do not fit in `bytes` are left out after all.
async fn patch(git: &Git, base: &str, files: &mut [FileChange], bytes: usize) -> Result<String, Error> {
    let mut shown: Vec<_> = files.iter_mut().filter(|file| file.omission.is_none()).collect();
    if shown.is_empty() {
        return Ok(String::new());
    }
    let arguments =
        DIFF.into_iter().chain(["--patch", base, "--"]).chain(shown.iter().map(|file| &*file.path));
    let output = git.start_of(arguments, bytes as u64 + 1).await?;
    let is_cut = output.len() > bytes;
    let output = format!("\n{}", String::from_utf8_lossy(&output));
    let mut sections: Vec<_> = output.split(&format!("\n{SECTION}")).collect();
    sections.truncate(sections.len() - usize::from(is_cut));
    // Sections are taken by name. Where a file has become a folder, git also prints all that is in it.
    let mut diff = String::new();
    for file in &mut shown {
        let heading = format!("{} {}\n", quoted("a", &file.path), quoted("b", &file.path));
        let own: Vec<_> = sections.iter().filter(|section| section.starts_with(&heading)).collect();
        // What a file used to hold is known only from its diff.
        let changed =
            own.iter().flat_map(|section| section.lines().skip_while(|line| !line.starts_with("@@")));
        let removed: Vec<_> = changed.filter_map(|line| line.strip_prefix('-')).collect();
        if own.is_empty() {
            file.omission = Some(Omission::TooMuch);
        } else if files::is_credentials(&removed.join("\n")) {
            file.omission = Some(Omission::Credentials);
        } else {
            diff.extend(own.iter().map(|section| format!("{SECTION}{}\n", section.trim_end_matches('\n'))));
        }
    }
    Ok(diff)
}

/// A path as git writes it in a diff, on the side `a` or `b`.
fn quoted(side: &str, path: &str) -> String {
    let escape = |c: char| if "\"\\\t\n\r".contains(c) { c.escape_default().to_string() } else { c.into() };
    match path.chars().map(escape).collect::<String>() {
        escaped if escaped == path => format!("{side}/{path}"),
        escaped => format!("\"{side}/{escaped}\""),
    }
}

/// The monitor shares its thread with the hub, which must not wait for a disk.
async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T, Error> {
    tokio::task::spawn_blocking(work).await.map_err(|error| Error::Git(child::Error::Io(error.into())))
}
