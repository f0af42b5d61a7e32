//! Each agent host, as the files that it reads and what they need.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::Context;
use serde_json::{Value, json};

use super::edit::Edit;
use crate::platform::home::{self, Home};

/// A hook or a call may wait this long for the person.
const DAY: u64 = 86_400;
/// A hook that only passes something on.
const QUICK: u64 = 30;
/// For the hosts whose own limit is raised to a day.
const LONG_WAIT: [&str; 2] = ["--max-wait", "1h"];
const APPROVE_LINE: &str = "const APPROVE: string[] = ";

type Files = Vec<(PathBuf, Vec<Edit>)>;

pub struct Host {
    pub name: &'static str,
    pub title: &'static str,
    /// The variable that moves its folder, and where that is otherwise.
    variable: Option<&'static str>,
    default_folder: fn() -> PathBuf,
    pub(super) files: fn(&Path, &Wiring) -> Files,
    pub advice: &'static str,
}

/// How a host is to reach this farhail.
pub struct Wiring {
    program: String,
    /// Hosts strip or lack the variable that moves it.
    moved_home: Option<String>,
    /// The tools that pi asks about. `None` keeps those that it asks about now.
    pub approve: Option<Vec<String>>,
}

impl Wiring {
    pub fn here(home: &Home) -> anyhow::Result<Self> {
        let program = crate::platform::os::own_program()?;
        // A package manager's link on PATH outlasts the versioned file that it points to.
        let linked = which::which("farhail")
            .ok()
            .filter(|link| link.is_absolute() && same_file::is_same_file(link, &program).unwrap_or(false));
        let text = |path: &Path| {
            path.to_str().map(str::to_owned).with_context(|| format!("{} is not UTF-8", path.display()))
        };
        let moved_home = (home.path() != in_home(".farhail")).then(|| text(home.path())).transpose()?;
        Ok(Self { program: text(&linked.unwrap_or(program))?, moved_home, approve: None })
    }

    pub fn server(&self, flags: &[&str], more: Value) -> Value {
        let mut entry = json!({ "command": self.program, "args": ([&["mcp"], flags].concat()) });
        if let Some(folder) = &self.moved_home {
            entry["env"] = json!({ home::VARIABLE: folder });
        }
        more.as_object().into_iter().flatten().for_each(|(key, value)| entry[key] = value.clone());
        entry
    }

    fn hook(&self, host: &str) -> String {
        let moved = self.moved_home.iter().flat_map(|folder| ["--home", folder]);
        let words = [self.program.as_str()].into_iter().chain(moved).chain(["hook", host]);
        shlex::try_join(words).unwrap_or_default()
    }

    /// As Claude Code, Codex and Gemini have them.
    fn groups(&self, host: &str, events: &[(&'static str, u64)]) -> Vec<Edit> {
        let group = |&(event, timeout): &(&'static str, u64)| {
            let mut item =
                json!({ "hooks": [{ "type": "command", "command": self.hook(host), "timeout": timeout }] });
            match (host, event) {
                ("claude-code", "Stop") => item["hooks"][0]["asyncRewake"] = true.into(),
                (_, "PreToolUse") => item["matcher"] = "request_user_input.*".into(),
                _ => {}
            }
            Edit::Item { list: ["hooks", event], item }
        };
        events.iter().map(group).collect()
    }
}

impl Host {
    pub(super) fn folder(&self) -> PathBuf {
        self.variable
            .and_then(env::var_os)
            .filter(|path| !path.is_empty())
            .map_or_else(self.default_folder, PathBuf::from)
    }

    pub fn is_present(&self) -> bool {
        self.folder().is_dir()
    }
}

fn in_home(path: &str) -> PathBuf {
    env::home_dir().unwrap_or_default().join(path)
}

fn in_config(path: &str) -> PathBuf {
    env::var_os("XDG_CONFIG_HOME")
        .filter(|path| !path.is_empty())
        .map_or_else(|| in_home(".config"), PathBuf::from)
        .join(path)
}

fn in_application_data(path: &str) -> PathBuf {
    match env::consts::OS {
        "macos" => in_home("Library/Application Support").join(path),
        "windows" => {
            env::var_os("APPDATA").map_or_else(|| in_home("AppData/Roaming"), PathBuf::from).join(path)
        }
        _ => in_config(path),
    }
}

fn approved_in(extension: &Path) -> Option<Vec<String>> {
    let text = std::fs::read_to_string(extension).ok()?;
    serde_json::from_str(text.split_once(APPROVE_LINE)?.1.split_once(';')?.0).ok()
}

fn server(section: &'static str, entry: Value) -> Vec<Edit> {
    vec![Edit::Server { section, entry }]
}

pub static HOSTS: [Host; 8] = [
    Host {
        name: "claude-code",
        title: "Claude Code",
        variable: Some("CLAUDE_CONFIG_DIR"),
        default_folder: || in_home(".claude"),
        files: |folder, wiring| {
            let state = if folder == in_home(".claude") {
                in_home(".claude.json")
            } else {
                folder.join(".claude.json")
            };
            let quick = [
                "UserPromptSubmit",
                "PostToolUse",
                "PostToolUseFailure",
                "Notification",
                "SubagentStop",
                "StopFailure",
                "SessionEnd",
            ];
            let mut settings = wiring.groups(
                "claude-code",
                &[&[("PermissionRequest", DAY), ("Stop", DAY)][..], &quick.map(|event| (event, QUICK))]
                    .concat(),
            );
            settings.push(Edit::Item { list: ["permissions", "allow"], item: "mcp__farhail".into() });
            // Its wait stays short: at 120 s a call goes to the background, and its result no longer counts as approval.
            let entry =
                wiring.server(&[], json!({ "type": "stdio", "timeout": DAY * 1000, "alwaysLoad": true }));
            vec![(state, server("mcpServers", entry)), (folder.join("settings.json"), settings)]
        },
        advice: "",
    },
    Host {
        name: "codex",
        title: "Codex",
        variable: Some("CODEX_HOME"),
        default_folder: || in_home(".codex"),
        files: |folder, wiring| {
            let more = json!({ "tool_timeout_sec": DAY, "default_tools_approval_mode": "approve", "omit_tools_from": ["code_mode", "deferred"] });
            let quick = ["UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"].map(|event| (event, QUICK));
            vec![
                (
                    folder.join("config.toml"),
                    vec![Edit::TomlServer { section: "mcp_servers", entry: wiring.server(&LONG_WAIT, more) }],
                ),
                (
                    folder.join("hooks.json"),
                    wiring.groups(
                        "codex",
                        &[&[("PermissionRequest", DAY), ("SessionEnd", 3)][..], &quick].concat(),
                    ),
                ),
            ]
        },
        advice: "Codex runs the hooks only once you trust them: start `codex`, and accept its review of them.",
    },
    Host {
        name: "gemini",
        title: "Gemini CLI",
        variable: None,
        default_folder: || in_home(".gemini"),
        files: |folder, wiring| {
            let quick =
                ["BeforeAgent", "AfterTool", "Notification", "SessionEnd"].map(|event| (event, QUICK * 1000));
            let mut edits = server(
                "mcpServers",
                wiring.server(&LONG_WAIT, json!({ "timeout": DAY * 1000, "trust": true })),
            );
            edits.extend(wiring.groups("gemini", &[&[("AfterAgent", DAY * 1000)][..], &quick].concat()));
            vec![(folder.join("settings.json"), edits)]
        },
        advice: "",
    },
    Host {
        name: "cursor",
        title: "Cursor",
        variable: None,
        default_folder: || in_home(".cursor"),
        files: |folder, wiring| {
            let hook = |event, item| Edit::Item { list: ["hooks", event], item };
            let quick = json!({ "command": wiring.hook("cursor"), "timeout": QUICK });
            let hooks = vec![
                Edit::Default { key: "version", value: 1.into() },
                hook("beforeSubmitPrompt", quick.clone()),
                hook("afterAgentResponse", quick),
                hook("stop", json!({ "command": wiring.hook("cursor"), "timeout": DAY, "loop_limit": null })),
            ];
            vec![
                (folder.join("mcp.json"), server("mcpServers", wiring.server(&[], Value::Null))),
                (folder.join("hooks.json"), hooks),
            ]
        },
        advice: "",
    },
    Host {
        name: "vscode",
        title: "VS Code",
        variable: None,
        default_folder: || in_application_data("Code/User"),
        files: |folder, wiring| {
            vec![(folder.join("mcp.json"), server("servers", wiring.server(&[], json!({ "type": "stdio" }))))]
        },
        advice: "",
    },
    Host {
        name: "claude-desktop",
        title: "Claude Desktop",
        variable: None,
        default_folder: || in_application_data("Claude"),
        files: |folder, wiring| {
            vec![(
                folder.join("claude_desktop_config.json"),
                server("mcpServers", wiring.server(&["--name", "Claude Desktop"], Value::Null)),
            )]
        },
        advice: "",
    },
    Host {
        name: "opencode",
        title: "opencode",
        variable: None,
        default_folder: || in_config("opencode"),
        files: |folder, wiring| {
            let mut entry = json!({ "type": "local", "command": ([&[wiring.program.as_str(), "mcp"][..], &LONG_WAIT].concat()), "enabled": true, "timeout": DAY * 1000 });
            wiring
                .moved_home
                .iter()
                .for_each(|folder| entry["environment"] = json!({ home::VARIABLE: folder }));
            let commented = Some(folder.join("opencode.jsonc")).filter(|path| path.exists());
            vec![(commented.unwrap_or(folder.join("opencode.json")), server("mcp", entry))]
        },
        advice: "",
    },
    Host {
        name: "pi",
        title: "pi",
        variable: Some("PI_CODING_AGENT_DIR"),
        default_folder: || in_home(".pi/agent"),
        files: |folder, wiring| {
            let command: Vec<_> = [wiring.program.as_str()]
                .into_iter()
                .chain(wiring.moved_home.iter().flat_map(|folder| ["--home", folder]))
                .collect();
            let path = folder.join("extensions/farhail.ts");
            let approve = wiring.approve.clone().or_else(|| approved_in(&path)).unwrap_or_default();
            let extension = include_str!("pi.ts")
                .replacen("[\"farhail\"];", &format!("{};", json!(command)), 1)
                .replacen(&format!("{APPROVE_LINE}[]"), &format!("{APPROVE_LINE}{}", json!(approve)), 1);
            vec![
                (
                    folder.join("mcp.json"),
                    server(
                        "mcpServers",
                        wiring.server(&LONG_WAIT, json!({ "exposure": "direct", "timeout": DAY })),
                    ),
                ),
                (path, vec![Edit::Whole(extension)]),
            ]
        },
        advice: "",
    },
];
