//! A launchd agent, on macOS.

use std::fs;
use std::path::PathBuf;

use html_escape::encode_text;

use super::{Job, NAME, run, user_folder, write};
use crate::platform::os;

pub fn plist() -> anyhow::Result<PathBuf> {
    Ok(user_folder()?.join("Library/LaunchAgents/farhail.plist"))
}

pub async fn install(job: &Job) -> anyhow::Result<Option<String>> {
    let string = |text: &str| format!("<string>{}</string>", encode_text(text));
    let command: String = job.command.iter().map(|word| string(word)).collect();
    let variables: String =
        job.variables.iter().map(|(name, value)| format!("<key>{name}</key>{}", string(value))).collect();
    let text = format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<plist version="1.0"><dict>
  <key>Label</key><string>{NAME}</string>
  <key>ProgramArguments</key><array>{command}</array>
  <key>EnvironmentVariables</key><dict>{variables}</dict>
  <key>StandardErrorPath</key>{}
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><true/>
</dict></plist>
"#,
        string(&job.log.to_string_lossy())
    );
    write(&plist()?, &text)?;
    stop().await;
    run("launchctl", &["bootstrap", &domain(), &plist()?.to_string_lossy()]).await.map(|_| None)
}

pub async fn uninstall() -> anyhow::Result<()> {
    stop().await;
    Ok(fs::remove_file(plist()?)?)
}

pub async fn print() -> anyhow::Result<String> {
    run("launchctl", &["print", &format!("{}/{NAME}", domain())]).await
}

/// Unloads the agent. Errors are ignored, since this fails when it is not loaded.
async fn stop() {
    let _ = run("launchctl", &["bootout", &format!("{}/{NAME}", domain())]).await;
}

fn domain() -> String {
    format!("gui/{}", os::user_id().unwrap_or_default())
}
