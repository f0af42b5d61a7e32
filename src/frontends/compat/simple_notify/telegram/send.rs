//! `telegram_notify` and `telegram_send_photo`.

use std::path::PathBuf;

use rmcp::model::CallToolResult;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::client::Notice;
use crate::domain::delivery::DeliveryStatus;
use crate::domain::message::Content;
use crate::domain::text::{Format, Text};
use crate::frontends::mcp::tool::{CallConfig, Context, NonEmpty, Tool, ToolResult, json_text};
use crate::protocol::ErrorCode;

const PHOTO_TYPES: [&str; 6] = ["jpg", "jpeg", "png", "webp", "gif", "bmp"];

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum ParseMode {
    #[default]
    Plain,
    Markdown,
    Html,
}

#[derive(Deserialize, JsonSchema)]
pub struct Notify {
    text: NonEmpty,
    /// Default plain
    #[serde(default)]
    parse_mode: ParseMode,
}

impl Tool for Notify {
    const NAME: &str = "telegram_notify";
    const DESCRIPTION: &str = "Send the person a Telegram message.";

    fn check(config: &CallConfig) -> Result<(), String> {
        super::check(config)
    }

    async fn run(self, context: &Context) -> ToolResult {
        send(&self.text.0, self.parse_mode, None, context).await
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct SendPhoto {
    /// Absolute, or relative to the working directory
    #[serde(rename = "filePath")]
    file_path: NonEmpty,
    #[serde(default)]
    caption: String,
    /// Default plain
    #[serde(default)]
    parse_mode: ParseMode,
}

impl Tool for SendPhoto {
    const NAME: &str = "telegram_send_photo";
    const DESCRIPTION: &str = "Send the person an image file on Telegram.";

    fn check(config: &CallConfig) -> Result<(), String> {
        super::check(config)
    }

    async fn run(self, context: &Context) -> ToolResult {
        let path = PathBuf::from(self.file_path.0);
        if !path
            .extension()
            .is_some_and(|extension| PHOTO_TYPES.iter().any(|known| extension.eq_ignore_ascii_case(known)))
        {
            return Err(ErrorCode::Invalid.because(format!(
                "{} is not one of: .{}.",
                path.display(),
                PHOTO_TYPES.join(" .")
            )));
        }
        send(&self.caption, self.parse_mode, Some(path), context).await
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Accepted {
    accepted: bool,
    #[serde(flatten)]
    queued: Option<Queued>,
    #[serde(flatten)]
    unread: Option<Unread>,
    #[serde(skip_serializing_if = "String::is_empty")]
    warning: String,
}

#[derive(Serialize)]
struct Queued {
    queued: bool,
    reason: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Unread {
    has_unread_incoming: bool,
    suggested_next_action: &'static str,
}

async fn send(text: &str, mode: ParseMode, photo: Option<PathBuf>, context: &Context) -> ToolResult {
    let format = match mode {
        ParseMode::Markdown => Format::Markdown,
        ParseMode::Html if !text.trim().is_empty() => Format::Html,
        ParseMode::Plain | ParseMode::Html => Format::Plain,
    };
    let content = Content {
        files: Vec::from_iter(photo),
        ..Content::new(Text { source: text.replace("\r\n", "\n"), format })
    };
    let sent =
        context.session.notify(Notice { channel: Some(super::CHANNEL.into()), ..content.into() }).await?;
    let queued = if let DeliveryStatus::Queued { reason } = sent.reply.delivery {
        Some(Queued { queued: true, reason })
    } else {
        None
    };
    let unread = Unread { has_unread_incoming: true, suggested_next_action: "call telegram_read_incoming" };
    let unread = (sent.advice.unread > 0).then_some(unread);
    Ok(CallToolResult::success(vec![json_text(Accepted {
        accepted: true,
        queued,
        unread,
        warning: sent.advice.warnings.join(" "),
    })]))
}
