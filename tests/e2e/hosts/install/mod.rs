//! `farhail install` and `uninstall`, on the files that each host's user would have.

mod doctor;
mod entries;
mod read_only;
mod restoring;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;
use tokio::process::Command;

use crate::hosts::hooks::run_to_end;
use crate::support::{Home, Output, binary};

const HOSTS: [&str; 10] = [
    "claude-code",
    "codex",
    "gemini",
    "copilot",
    "qwen",
    "cursor",
    "vscode",
    "claude-desktop",
    "opencode",
    "pi",
];

/// The files under `HOME` that a host reads. The first holds its MCP servers, the last any hooks.
fn files_of(host: &str) -> Vec<String> {
    let applications = if cfg!(target_os = "macos") { "Library/Application Support" } else { ".config" };
    match host {
        "claude-code" => vec![".claude.json".into(), ".claude/settings.json".into()],
        "codex" => vec![".codex/config.toml".into(), ".codex/hooks.json".into()],
        "gemini" => vec![".gemini/settings.json".into()],
        "copilot" => vec![".copilot/mcp-config.json".into(), ".copilot/settings.json".into()],
        "qwen" => vec![".qwen/settings.json".into()],
        "cursor" => vec![".cursor/mcp.json".into(), ".cursor/hooks.json".into()],
        "vscode" => vec![format!("{applications}/Code/User/mcp.json")],
        "claude-desktop" => vec![format!("{applications}/Claude/claude_desktop_config.json")],
        "opencode" => vec![".config/opencode/opencode.json".into()],
        "pi" => vec![".pi/agent/mcp.json".into()],
        _ => panic!("no host {host}"),
    }
}

fn servers_key(host: &str) -> &'static str {
    match host {
        "vscode" => "servers",
        "opencode" => "mcp",
        _ => "mcpServers",
    }
}

/// Someone with a space in the name of their home folder.
struct User {
    home: Home,
    folder: PathBuf,
    binary: PathBuf,
}

impl User {
    fn new() -> Self {
        let home = Home::at("Ada Lovelace/.farhail");
        let folder = home.path.parent().unwrap().to_owned();
        fs::create_dir(&folder).unwrap();
        Self { home, folder, binary: binary().into() }
    }

    /// Gives the binary a path that needs quoting, for as long as the result is kept.
    fn move_binary(&mut self) -> tempfile::TempDir {
        let mut folder = tempfile::Builder::new();
        let folder = folder.prefix("Ada's $tools (new) ").tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        self.binary = folder.path().canonicalize().unwrap().join("farhail");
        fs::hard_link(binary(), &self.binary).unwrap();
        folder
    }

    async fn run(&self, command: &mut Command, input: &str) -> Output {
        run_to_end(&self.home, command.env("HOME", &self.folder), input.as_bytes()).await
    }

    async fn exits(&self, code: i32, args: &[&str]) -> Output {
        let output = self.run(Command::new(&self.binary).args(args), "").await;
        assert_eq!(output.code, code, "{args:?}: {output:#?}");
        output
    }

    async fn install(&self, host: &str) -> Output {
        self.exits(0, &["install", host]).await
    }

    async fn uninstall(&self, host: &str) -> Output {
        self.exits(0, &["uninstall", host]).await
    }

    fn write(&self, file: &str, content: impl AsRef<[u8]>) {
        let path = self.folder.join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    fn read(&self, file: &str) -> String {
        fs::read_to_string(self.folder.join(file)).unwrap_or_else(|error| panic!("{file}: {error}"))
    }

    /// Parsed strictly, as most hosts do.
    fn json(&self, file: &str) -> Value {
        serde_json::from_str(&self.read(file)).unwrap_or_else(|error| panic!("{file}: {error}"))
    }

    /// Every file in the home folder, but for farhail's own.
    fn files(&self) -> BTreeMap<PathBuf, String> {
        let mut files = BTreeMap::new();
        self.collect(&self.folder, &mut files);
        files
    }

    fn collect(&self, path: &Path, files: &mut BTreeMap<PathBuf, String>) {
        if path.is_file() {
            let content = String::from_utf8_lossy(&fs::read(path).unwrap()).into_owned();
            files.insert(path.strip_prefix(&self.folder).unwrap().into(), content);
        } else if path != self.home.path {
            for entry in fs::read_dir(path).unwrap() {
                self.collect(&entry.unwrap().path(), files);
            }
        }
    }
}
