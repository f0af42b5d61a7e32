//! The tools that open and close the set-up page.

use rmcp::model::CallToolResult;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::frontends::mcp::tool::{Context, Tool, ToolResult, json_text};
use crate::frontends::setup::PageStatus;
use crate::protocol::ErrorCode;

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
        let (page, enabled) = (context.setup.page.status().await, context.setup.is_enabled);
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
        Self { enabled, autostart: context.setup.autostart, page, hint }
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Start {}

impl Tool for Start {
    const NAME: &str = "simple_notify_setup_web_start";
    const DESCRIPTION: &str =
        "Open the local page where the person pairs a phone and sets up speech. Returns its URL, for them.";

    async fn run(self, context: &Context) -> ToolResult {
        let already_running =
            context.setup.page.start().await.map_err(|problem| ErrorCode::Refused.because(problem))?;
        Ok(CallToolResult::success(vec![json_text(
            json!({ "ok": true, "alreadyRunning": already_running, "setupWeb": Report::of(context).await }),
        )]))
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Stop {}

impl Tool for Stop {
    const NAME: &str = "simple_notify_setup_web_stop";
    const DESCRIPTION: &str = "Close the set-up page.";

    async fn run(self, context: &Context) -> ToolResult {
        let was_running = context.setup.page.stop().await;
        Ok(CallToolResult::success(vec![json_text(
            json!({ "ok": true, "wasRunning": was_running, "setupWeb": Report::of(context).await }),
        )]))
    }
}
