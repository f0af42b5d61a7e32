//! Notifications on the machine that the agent runs on.

mod linux;
mod termux;

/// Too long for any platform's notification.
fn long_question() -> String {
    format!("Apply this plan?\n\n{}", "Drop a table that nobody reads.\n".repeat(200))
}
