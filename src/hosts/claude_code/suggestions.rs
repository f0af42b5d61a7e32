//! The rule that Claude Code's own dialog offers for a call.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::domain::shell::Script;
use crate::hosts::hook::Payload;
use crate::hosts::hook::request::Suggestion;

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "camelCase")]
enum Update {
    AddRules {
        rules: Vec<Rule>,
        behavior: String,
    },
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Rule {
    tool_name: String,
    rule_content: Option<String>,
}

/// Only a single rule is taken, since one button could not say what several cover.
pub fn read(payload: &Payload, tool: &str) -> Option<Suggestion> {
    let updates: Vec<Update> = payload.get("permission_suggestions")?;
    let [Update::AddRules { rules, behavior }] = &updates[..] else { return None };
    let [Rule { tool_name, rule_content }] = &rules[..] else { return None };
    match rule_content {
        _ if behavior != "allow" || tool_name != tool => None,
        None => Some(Suggestion::Tool),
        Some(content) => {
            let start =
                content.strip_suffix(" *").or(content.strip_suffix(":*")).filter(|_| tool == "Bash")?;
            let words = Script::simple_command(start).filter(|words| words.join(" ") == start)?;
            Some(Suggestion::Commands { words, permissions: session_rule(tool, content) })
        }
    }
}

/// The dialog would save the rule in the project's settings. From the phone it lasts for the session.
fn session_rule(tool: &str, content: &str) -> Value {
    let rules = json!([{ "toolName": tool, "ruleContent": content }]);
    json!([{ "type": "addRules", "rules": rules, "behavior": "allow", "destination": "session" }])
}
