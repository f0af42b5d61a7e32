//! The tools that open and close the set-up page.

use rmcp::model::CallToolResult;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::simple_notify::Status;
use crate::frontends::mcp::context::Context;
use crate::frontends::mcp::tool::{Entry, Outcome, Tool, json_text};
use crate::frontends::setup::PageStatus;
use crate::protocol::ErrorCode;

pub const TOOLS: &[Entry] = &[Entry::of::<Status>(), Entry::of::<Start>(), Entry::of::<Stop>()];

#[derive(Serialize)]
pub struct Report {
    enabled: bool,
    autostart: bool,
    #[serde(flatten)]
    page: PageStatus,
    hint: &'static str,
}

impl Report {
    pub async fn of(context: &Context) -> Self {
        let (page, enabled) =
            (context.front.setup_page.status().await, context.situation.sets.with_setup_page);
        let hint = match (enabled, page.running, &page.error) {
            (false, ..) => {
                "Start the server with --enable-setup-web, or have the person run `farhail setup`."
            }
            (_, true, _) => {
                "Give the person this URL, and call simple_notify_setup_web_stop when they are done."
            }
            (_, _, Some(_)) => {
                "The page could not start. Try another --setup-port, or have the person run `farhail setup`."
            }
            _ => "Call simple_notify_setup_web_start to open the set-up page.",
        };
        Self { enabled, autostart: context.front.options.setup_autostart, page, hint }
    }
}

#[derive(Deserialize, JsonSchema)]
struct Start {}

impl Tool for Start {
    const NAME: &str = "simple_notify_setup_web_start";
    const DESCRIPTION: &str =
        "Open the local page where the person pairs a phone and sets up speech. Returns its URL, for them.";

    async fn run(self, context: &Context) -> Outcome {
        let already_running =
            context.front.setup_page.start().await.map_err(|problem| ErrorCode::Refused.because(problem))?;
        Ok(CallToolResult::success(vec![json_text(
            json!({ "ok": true, "alreadyRunning": already_running, "setupWeb": Report::of(context).await }),
        )]))
    }
}

#[derive(Deserialize, JsonSchema)]
struct Stop {}

impl Tool for Stop {
    const NAME: &str = "simple_notify_setup_web_stop";
    const DESCRIPTION: &str = "Close the set-up page.";

    async fn run(self, context: &Context) -> Outcome {
        let was_running = context.front.setup_page.stop().await;
        Ok(CallToolResult::success(vec![json_text(
            json!({ "ok": true, "wasRunning": was_running, "setupWeb": Report::of(context).await }),
        )]))
    }
}
