//! Stands in for ping-a-human.

use std::num::NonZeroU64;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;

use super::timeouts::undelivered;
use crate::client::Inquiry;
use crate::client::views::reply_text;
use crate::domain::delivery::DeliveryStatus;
use crate::domain::form::Form;
use crate::domain::limits;
use crate::domain::message::Content;
use crate::domain::text::Text;
use crate::frontends::mcp::sets::ToolSet;
use crate::frontends::mcp::tool::{Context, Tool, ToolEntry, ToolResult, text};
use crate::protocol::{self, ErrorCode, Progress};

pub const SET: ToolSet = ToolSet {
    server_name: Some("ping-a-human"),
    tools: &[ToolEntry::of::<NotifyHuman>(), ToolEntry::of::<AskHuman>()],
    ..ToolSet::EMPTY
};

#[derive(Deserialize, JsonSchema)]
struct NotifyHuman {
    message: String,
}

impl Tool for NotifyHuman {
    const NAME: &str = "notify_human";
    const DESCRIPTION: &str = "Inform the person. Returns at once and captures no reply: use ask_human for anything that needs one.";

    async fn run(self, context: &Context) -> ToolResult {
        need_an_account(context)?;
        let sent = context
            .session
            .notify(Content::new(Text::plain(self.message)).into())
            .await
            .map_err(failed)?
            .reply;
        Ok(text(match (sent.delivery, sent.post) {
            (DeliveryStatus::Queued { reason }, _) => {
                format!("Message queued, and not delivered yet (ref: pending). {reason}")
            }
            (_, post) => {
                format!("Message sent to the human (ref: {}).", post.map_or(String::new(), |post| post.0))
            }
        }))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct AskHuman {
    question: String,
    /// Shown as buttons. The person may type something else
    #[serde(default)]
    choices: Vec<String>,
    /// Default 300000
    timeout_ms: Option<NonZeroU64>,
}

impl Tool for AskHuman {
    const NAME: &str = "ask_human";
    const DESCRIPTION: &str = "Ask the person and wait for the answer. Use it for any decision, approval or clarification. A timeout is not approval.";

    async fn run(self, context: &Context) -> ToolResult {
        need_an_account(context)?;
        let timeout = self.timeout_ms.map_or(limits::DEFAULT_TIMEOUT, |ms| Duration::from_millis(ms.get()));
        let inquiry =
            Inquiry::new(Content::new(Text::plain(self.question)), Form::new(self.choices, false), timeout);
        let advised = context.while_open(context.session.ask_once(inquiry)).await.map_err(failed)?;
        let report = &advised.reply;
        context.acknowledge_once_written(report.progress.handed());
        let Progress::Answered { answer, .. } = &report.progress else {
            return Ok(text(format!(
                "Timed out after {}ms with no answer. That is not approval.{}",
                timeout.as_millis(),
                undelivered(&advised)
            )));
        };
        let from = &answer.reply.from;
        let who = match &from.id {
            Some(id) if id.0 != from.name => format!("{} ({id})", from.name),
            _ if from.name.is_empty() => "unknown".into(),
            _ => from.name.clone(),
        };
        Ok(text(format!(
            "Human ({who}) answered: {}",
            reply_text(&answer.reply, context.session.client().home())
        )))
    }
}

fn need_an_account(context: &Context) -> Result<(), protocol::Error> {
    let mut accounts = context.config.settings()?.accounts().peekable();
    let lack = accounts
        .peek()
        .and_then(|account| account.as_ref().err())
        .map_or("telegram.botToken and telegram.chatId are not set.".into(), ToString::to_string);
    if context.config.is_connected || accounts.any(|account| account.is_ok()) {
        return Ok(());
    }
    let path = context.config.settings_path.display();
    Err(ErrorCode::Settings.because(format!("No phone is paired in {path}. {lack}")))
}

fn failed(error: protocol::Error) -> protocol::Error {
    error.code.because(format!("Failed to reach the human: {error}"))
}
