//! What is sent first, and what becomes of messages when a service or the settings fail them.

mod backlog;
mod refusals;
mod removal;

use serde_json::{Value, json};

use crate::support::Agent;

/// Sends notices all at once, and returns their results.
async fn notify_many(agent: &Agent, count: usize) -> Vec<Value> {
    let mut calls = Vec::new();
    for number in 0..count {
        calls
            .push(agent.start("notify_human", json!({"message": format!("Step {number:04} is done")})).await);
    }
    let mut results = Vec::new();
    for call in calls {
        results.push(call.output().await);
    }
    results
}
