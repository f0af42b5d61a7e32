//! What each host writes to a hook's stdin.

use std::path::Path;

use serde_json::{Value, json};

use crate::support::{Home, Invocation};

/// One conversation in one host.
#[derive(Clone, Copy)]
pub struct Session {
    pub host: &'static str,
    pub id: &'static str,
    pub folder: &'static str,
}

impl Session {
    pub const CLAUDE: Self = Self::new("claude-code", "11111111-aaaa-4aaa-8aaa-111111111111");
    pub const CODEX: Self = Self::new("codex", "22222222-bbbb-7bbb-8bbb-222222222222");
    pub const GEMINI: Self = Self::new("gemini", "33333333-cccc-4ccc-8ccc-333333333333");
    pub const CURSOR: Self = Self::new("cursor", "44444444-dddd-4ddd-8ddd-444444444444");
    /// Where the agent works, which is not where the hook is started.
    pub const FOLDER: &str = "/home/ada/bakery";

    const fn new(host: &'static str, id: &'static str) -> Self {
        Self { host, id, folder: Self::FOLDER }
    }

    /// A conversation of its own in this folder.
    pub fn at(self, folder: impl AsRef<Path>) -> Self {
        let folder: &str = folder.as_ref().display().to_string().leak();
        Self { id: format!("{}{}", self.host, folder.replace('/', "-")).leak(), folder, ..self }
    }

    /// A second conversation in the same host and folder.
    pub fn another(self) -> Self {
        Self { id: "55555555-eeee-4eee-8eee-555555555555", ..self }
    }

    /// `farhail hook`, as the host's terminal interface would start it.
    pub fn hook(self, home: &Home, flags: &[&str]) -> Invocation {
        let hook = home.farhail(&[&["hook", self.host], flags].concat()).env("DISPLAY", ":99");
        if self.host == "claude-code" { hook.env("CLAUDE_CODE_ENTRYPOINT", "cli") } else { hook }
    }

    /// The fields that the host sends with every event, and then `fields`.
    pub fn event(self, name: &str, fields: Value) -> Value {
        let Self { host, id, folder } = self;
        let mut event = match host {
            "cursor" => json!({
                "conversation_id": id, "generation_id": "generation-1", "model": "a-model",
                "cursor_version": "2.4.0", "workspace_roots": [folder], "user_email": null,
            }),
            "gemini" => json!({"session_id": id, "cwd": folder, "timestamp": "2026-03-01T09:30:00.000Z"}),
            "codex" => json!({
                "session_id": id, "cwd": folder, "turn_id": "turn-1", "model": "a-model",
                "permission_mode": "default",
            }),
            _ => json!({
                "session_id": id, "cwd": folder, "prompt_id": "prompt-1", "model": "a-model",
                "permission_mode": "default", "effort": {"level": "medium"},
            }),
        };
        event["transcript_path"] = json!(format!("/home/ada/transcripts/{id}.jsonl"));
        event["hook_event_name"] = json!(name);
        event.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        event
    }

    pub fn turn_start(self) -> Value {
        let name = match self.host {
            "gemini" => "BeforeAgent",
            "cursor" => "beforeSubmitPrompt",
            _ => "UserPromptSubmit",
        };
        self.event(name, json!({"prompt": "Get on with it"}))
    }

    /// Cursor's carries no text: that comes before, in [`Self::response`].
    pub fn turn_end(self, text: &str) -> Value {
        match self.host {
            "gemini" => self.event(
                "AfterAgent",
                json!({"prompt": "Get on with it", "prompt_response": text, "stop_hook_active": false}),
            ),
            "cursor" => self.event("stop", json!({"status": "completed", "loop_count": 0})),
            _ => self.event("Stop", json!({"stop_hook_active": false, "last_assistant_message": text})),
        }
    }

    pub fn response(self, text: &str) -> Value {
        self.event("afterAgentResponse", json!({"text": text}))
    }

    pub fn subagent_end(self, number: usize) -> Value {
        let fields = json!({
            "agent_id": format!("agent-{number}"), "agent_type": "Explore", "stop_hook_active": false,
            "last_assistant_message": format!("Subagent {number} is done"),
        });
        self.event("SubagentStop", fields)
    }

    pub fn end(self) -> Value {
        self.event("SessionEnd", json!({"reason": "other"}))
    }

    pub fn request(self, tool: &str, input: &Value) -> Value {
        self.event("PermissionRequest", json!({"tool_name": tool, "tool_input": input}))
    }

    pub fn used(self, tool: &str, input: &Value) -> Value {
        let fields =
            json!({"tool_name": tool, "tool_input": input, "tool_response": "", "tool_use_id": "call-1"});
        self.event("PostToolUse", fields)
    }

    /// With the broad suggestions that Claude Code makes, which an answer must not take up.
    pub fn request_to_run(self, command: &str) -> Value {
        let mut request = self.request("Bash", &json!({"command": command, "description": "Needed"}));
        if self.host == "claude-code" {
            request["permission_suggestions"] = json!([
                {"type": "addDirectories", "directories": [Self::FOLDER], "destination": "session"},
                {"type": "setMode", "mode": "acceptEdits", "destination": "session"},
            ]);
        }
        request
    }

    pub fn about_to_run(self, command: &str) -> Value {
        let name = if self.host == "gemini" { "BeforeTool" } else { "PreToolUse" };
        self.event(name, json!({"tool_name": "Bash", "tool_input": {"command": command}}))
    }

    /// Codex has the description only in the request.
    pub fn ran(self, command: &str) -> Value {
        match self.host {
            "codex" => self.used("Bash", &json!({"command": command})),
            _ => self.used("Bash", &json!({"command": command, "description": "Needed"})),
        }
    }
}
