//! opencode runs commands without asking unless its settings say otherwise, and has no mode that asks.
//!
//! Its rules are a list in which the last match wins, and a variable can only add to the end. So a task gets
//! rules that ask, and then the person's own again, which keeps all that they have forbidden.

use anyhow::Context;
use serde_json::{Map, Value, json};
use tokio::process::Command;

use crate::domain::time::minutes;
use crate::platform::child;

pub const NAME: &str = "opencode";
pub const RULES_VARIABLE: &str = "OPENCODE_PERMISSION";
const ASKED: [&str; 3] = ["bash", "edit", "webfetch"];

/// `program` is opencode, in the task's folder and without arguments.
pub async fn asking_rules(mut program: Command) -> anyhow::Result<String> {
    let printed = child::run(program.args(["debug", "config"]), b"", minutes(1)).await;
    let printed = printed.map_err(|error| anyhow::anyhow!("`opencode debug config` {error}"))?;
    let settings: Value = serde_json::from_slice(&printed).context("opencode's settings cannot be read")?;
    // An agent's own rules come after all others, so nothing can make it ask.
    let agent = settings["default_agent"].as_str().unwrap_or("build");
    let own = &settings["agent"][agent]["permission"];
    let is_unasked = allows_all(own) || ASKED.iter().any(|tool| allows_all(&own[tool]));
    anyhow::ensure!(!is_unasked, "opencode's setting agent.{agent}.permission lets it work without asking");
    Ok(rules_over(&settings["permission"]).to_string())
}

fn allows_all(rule: &Value) -> bool {
    rule == "allow" || rule.get("*").is_some_and(allows_all)
}

/// A key that is there already would keep its early place, so each gets stars, which change no match.
fn rules_over(own: &Value) -> Value {
    let mut rules: Map<_, _> = ASKED.iter().map(|tool| (format!("{tool}*"), "ask".into())).collect();
    let own = own.as_object().cloned().unwrap_or_else(|| Map::from_iter([("*".into(), own.clone())]));
    for (tool, mut rule) in
        own.into_iter().filter(|(tool, rule)| !rule.is_null() && (tool != "*" || !allows_all(rule)))
    {
        let for_any = if rule.is_object() { rule.get_mut("*") } else { Some(&mut rule) };
        if let Some(action) = for_any.filter(|action| ASKED.contains(&tool.as_str()) && *action == "allow") {
            *action = "ask".into();
        }
        rules.insert(format!("{tool}**"), rule);
    }
    // A subagent's prompt never reaches the client, so the task would wait for ever.
    rules.insert("task***".into(), json!("deny"));
    rules.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_the_person_forbids_stays_forbidden_and_nothing_is_allowed_wholesale() {
        let own = json!({"*": "allow", "bash": {"*": "allow", "rm *": "deny", "ls *": "allow"}, "edit": "allow", "read": "allow"});
        let expected = json!({
            "bash*": "ask", "edit*": "ask", "webfetch*": "ask",
            "bash**": {"*": "ask", "rm *": "deny", "ls *": "allow"}, "edit**": "ask", "read**": "allow", "task***": "deny",
        });
        assert_eq!(rules_over(&own).to_string(), expected.to_string());
        assert_eq!(rules_over(&json!("deny"))["***"], "deny");
    }
}
