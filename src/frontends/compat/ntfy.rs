//! Stands in for mcp-server-ntfy, which has one tool.

use std::time::Duration;

use anyhow::ensure;
use rmcp::model::CallToolResult;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::timeouts::undelivered;
use crate::client::Inquiry;
use crate::client::views::reply_text;
use crate::config::Local;
use crate::domain::form::Form;
use crate::domain::message::Content;
use crate::domain::text::Text;
use crate::domain::time::{millis, minutes};
use crate::frontends::mcp::sets::ToolSet;
use crate::frontends::mcp::tool::{Context, NonEmpty, Tool, ToolEntry, ToolResult, json_text};
use crate::protocol::Progress;

const INSTRUCTIONS: &str = "When your person asks you to use ntfy, they have left the chat window and see only their \
phone. From then on, anything that you write here goes unread: send every question, status, error, blocker, request \
for approval and result through the notify tool, which waits for their reply. Act on the reply, then report back \
through notify. Never end a turn while something is outstanding without having notified them.

This lasts until a reply that clearly closes the conversation: thanks, a simple acknowledgement, word that the work \
has shipped, or a request to stop. No exact phrase is needed.

After a timeout, send a brief reminder through notify. Never guess at an answer, and never invent a secret or an \
approval.

Example: notify(\"Tests pass. Merge to main? yes/no\") returns \"yes\". You merge, then notify(\"Merged. Anything \
else?\") returns \"no, thanks\". You stop.
Example: notify(\"Which region should the bucket be in?\") times out. You call notify(\"Still need the region to go \
on.\") and wait again.";

pub const SET: ToolSet = ToolSet {
    server_name: Some("mcp-server-ntfy"),
    instructions: Some(INSTRUCTIONS),
    tools: &[ToolEntry::of::<Notify>()],
    ..ToolSet::EMPTY
};

pub fn check(local: &mut Local) -> anyhow::Result<()> {
    let ntfy = local.settings()?.ntfy;
    ensure!(ntfy.topic.is_some(), "NTFY_TOPIC is not set, and the settings have no ntfy.topic.");
    // mcp-server-ntfy has no default server, so someone who sets only `NTFY_TOPIC` does not expect messages
    // to go to the public one.
    ensure!(
        ntfy.server_url.is_some() || local.variable_for(&["ntfy", "topic"]).is_none(),
        "NTFY_SERVER_URL is not set."
    );
    Ok(())
}

#[derive(Deserialize, JsonSchema)]
struct Notify {
    message: NonEmpty,
    title: Option<String>,
}

#[derive(Serialize)]
#[serde(tag = "status", rename_all = "lowercase", rename_all_fields = "camelCase")]
enum Ending {
    Replied { message_id: String, reply: String },
    Timeout { message_id: String, poll_window_ms: u64, guidance: String },
}

impl Tool for Notify {
    const NAME: &str = "notify";
    const DESCRIPTION: &str = "Send a message to the person's phone and wait for their reply. Keep it short, and say what answer you want.";

    async fn run(self, context: &Context) -> ToolResult {
        let content = Content { title: self.title, ..Content::new(Text::markdown(self.message.0)) };
        let inquiry =
            Inquiry { channel: Some("ntfy".into()), ..Inquiry::new(content, Form::default(), window()) };
        let advised = context.while_open(context.session.ask_once(inquiry)).await?;
        let report = &advised.reply;
        context.acknowledge_once_written(report.progress.handed());
        let message_id = report.post.as_ref().map_or(report.code.to_string(), ToString::to_string);
        if let Progress::Answered { answer, .. } = &report.progress {
            return Ok(CallToolResult::success(vec![json_text(Ending::Replied {
                message_id,
                reply: reply_text(&answer.reply, context.session.client().home()),
            })]));
        }
        let guidance = format!(
            "No reply came. Send a brief reminder through notify, and never invent a secret or an approval.{}",
            undelivered(&advised)
        );
        Ok(CallToolResult::error(vec![json_text(Ending::Timeout {
            message_id,
            poll_window_ms: millis(window()),
            guidance,
        })]))
    }
}

fn window() -> Duration {
    let given = std::env::var("NTFY_POLL_WINDOW_MS").ok().and_then(|text| text.trim().parse::<f64>().ok());
    given
        .filter(|ms| ms.is_finite() && *ms > 0.0)
        .map_or(minutes(10), |ms| Duration::from_millis(ms.ceil() as u64))
}
