//! The `tts_say` tool.

use std::sync::atomic::Ordering;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::domain::utterance::Speaking;
use crate::frontends::mcp::tool::{CallConfig, Context, NonEmpty, Tool, ToolResult, structured};

#[derive(Deserialize, JsonSchema)]
pub struct TtsSay {
    text: NonEmpty,
}

#[derive(Serialize)]
#[serde(tag = "mode", rename_all = "lowercase", rename_all_fields = "camelCase")]
enum Accepted {
    Async {
        accepted: bool,
        job_id: u64,
    },
    Sync {
        accepted: bool,
        #[serde(skip_serializing_if = "Option::is_none")]
        fallback: Option<String>,
    },
}

impl Tool for TtsSay {
    const NAME: &str = "tts_say";
    const DESCRIPTION: &str = "Say a short text aloud at the person's computer.";

    fn check(config: &CallConfig) -> Result<(), String> {
        let voice = config.voice()?;
        if config.is_connected { Ok(()) } else { voice.check() }
    }

    fn more_description(config: &CallConfig) -> &'static str {
        config.settings.as_ref().map_or("", |settings| settings.tts.provider.hint())
    }

    async fn run(self, context: &Context) -> ToolResult {
        let hold = if context.config.settings()?.misc.tts_async_by_default {
            Duration::ZERO
        } else {
            context.max_wait
        };
        // This does not use `while_open`, because the hub keeps speaking whether or not we wait.
        Ok(structured(match context.session.say(&self.text.0, hold).await?.reply {
            Speaking::Spoken { fallback, .. } if !hold.is_zero() => {
                Accepted::Sync { accepted: true, fallback }
            }
            _ => Accepted::Async {
                accepted: true,
                job_id: context.agent.speech_jobs.fetch_add(1, Ordering::Relaxed) + 1,
            },
        }))
    }
}
