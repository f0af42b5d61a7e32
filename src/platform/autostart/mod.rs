//! Runs `farhail serve` from boot, under whichever service manager the machine has.

mod launchd;
mod runit;
mod systemd;

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, anyhow};
use tokio::process::Command;

use crate::platform::{child, home};

const NAME: &str = "farhail";

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Manager {
    Runit,
    Systemd,
    Launchd,
}

/// The command that the service manager runs. It holds no token.
pub struct Job {
    pub command: Vec<String>,
    pub variables: Vec<(String, String)>,
    pub log: PathBuf,
}

impl Manager {
    pub fn detect() -> Self {
        if cfg!(target_os = "macos") {
            Self::Launchd
        } else if cfg!(target_os = "android")
            || env::var_os("SVDIR").is_some()
            || env::var("PREFIX").is_ok_and(|prefix| prefix.contains("termux"))
        {
            Self::Runit
        } else {
            Self::Systemd
        }
    }

    /// The file whose presence means that autostart is installed.
    pub fn file(self) -> anyhow::Result<PathBuf> {
        match self {
            Self::Runit => Ok(runit::folder()?.join("run")),
            Self::Systemd => systemd::unit(),
            Self::Launchd => launchd::plist(),
        }
    }

    /// Installs the job, and starts or restarts it. Returns any advice for the person.
    pub async fn install(self, job: &Job) -> anyhow::Result<Option<String>> {
        match self {
            Self::Runit => runit::install(job).await,
            Self::Systemd => systemd::install(job).await,
            Self::Launchd => launchd::install(job).await,
        }
    }

    pub async fn uninstall(self) -> anyhow::Result<()> {
        match self {
            Self::Runit => runit::uninstall().await,
            Self::Systemd => systemd::uninstall().await,
            Self::Launchd => launchd::uninstall().await,
        }
    }

    pub async fn is_running(self) -> anyhow::Result<bool> {
        Ok(match self {
            Self::Runit => runit::sv("status").await.is_ok_and(|status| status.starts_with("run:")),
            Self::Systemd => systemd::systemctl(&["is-active", NAME]).await.is_ok(),
            Self::Launchd => launchd::print().await.is_ok_and(|details| details.contains("state = running")),
        })
    }
}

fn user_folder() -> anyhow::Result<PathBuf> {
    env::home_dir().context("there is no home folder")
}

fn write(path: &Path, text: &str) -> anyhow::Result<()> {
    let written = path
        .parent()
        .map_or(Ok(()), fs::create_dir_all)
        .and_then(|()| home::write_private(path, text.as_bytes()));
    written.with_context(|| format!("cannot write {}", path.display()))
}

async fn run(program: &str, arguments: &[&str]) -> anyhow::Result<String> {
    let output = child::run(Command::new(program).args(arguments), &[], Duration::from_secs(30)).await;
    Ok(String::from_utf8_lossy(
        &output.map_err(|error| anyhow!("`{program} {}` {error}", arguments.join(" ")))?,
    )
    .into_owned())
}
