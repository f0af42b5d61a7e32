//! The `simple_notify_status` tool.

use std::path::PathBuf;

use parking_lot::Mutex;
use rmcp::model::CallToolResult;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::setup_tools;
use super::telegram::Cursors;
use crate::domain::inbound::Shelf;
use crate::frontends::mcp::tool::{Context, Tool, ToolResult, json_text};
use crate::platform::session_environment::SessionEnvironment;
use crate::protocol::{self, SpeechReport, SpeechStatus};

#[derive(Deserialize, JsonSchema)]
pub struct Status {}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Report {
    ok: bool,
    version: &'static str,
    config_path: PathBuf,
    tts_provider: &'static str,
    tts_async_by_default: bool,
    tts_jobs_in_flight: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    tts_last_problem: Option<String>,
    telegram_cursor: Option<i64>,
    telegram_media_cursor: Option<i64>,
    tts_prompt_hint: &'static str,
    tts_available: bool,
    telegram_available: bool,
    missing_config: Vec<&'static str>,
    setup_web: setup_tools::Report,
}

impl Tool for Status {
    const NAME: &str = "simple_notify_status";
    const DESCRIPTION: &str = "Show which of speech and Telegram are ready, and which settings are missing.";
    const READ_ONLY: bool = true;

    async fn run(self, context: &Context) -> ToolResult {
        let config = &context.config;
        let settings = config.settings.clone().unwrap_or_default();
        // Ask the hub only if we are attached already, so that checking the status never starts one.
        let speech = match context.session.is_attached() {
            false => SpeechReport::default(),
            true => {
                context.session.call(SpeechStatus {}).await.map(|speech| speech.reply).unwrap_or_default()
            }
        };
        let [telegram_cursor, telegram_media_cursor] = [Shelf::Messages, Shelf::Photos]
            .map(|shelf| *context.agent.tool_state::<Mutex<Cursors>>().lock().get(&settings, shelf));
        let missing = [
            settings.voice(SessionEnvironment::default()).missing_key(),
            settings.telegram.bot_token.is_none().then_some("keys.telegram.botToken"),
            settings.telegram.chat_id.is_none().then_some("telegram.chatId"),
        ];
        Ok(CallToolResult::success(vec![json_text(Report {
            ok: true,
            version: protocol::VERSION,
            config_path: config.settings_path.clone(),
            tts_provider: settings.tts.provider.into(),
            tts_async_by_default: settings.misc.tts_async_by_default,
            tts_jobs_in_flight: speech.in_flight,
            tts_last_problem: speech.last_problem,
            telegram_cursor,
            telegram_media_cursor,
            tts_prompt_hint: settings.tts.provider.hint(),
            tts_available: config.is_connected || config.voice().is_ok_and(|voice| voice.check().is_ok()),
            telegram_available: settings.has("telegram"),
            missing_config: missing.into_iter().flatten().collect(),
            setup_web: setup_tools::Report::of(context).await,
        })]))
    }
}
