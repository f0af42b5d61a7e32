//! `tts_say`, which `core` and `simple-notify` share.

use std::sync::atomic::Ordering;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Set;
use crate::domain::utterance::Speaking;
use crate::frontends::mcp::context::{Context, Situation};
use crate::frontends::mcp::tool::{NonEmpty, Outcome, Tool, structured};
use crate::speech::Provider;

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

    fn check(situation: &Situation) -> Result<(), String> {
        let voice = situation.voice()?;
        // simple-notify-mcp lists it whenever there is a key; a call then says what else is lacking.
        let has_key = voice.tts.provider != Provider::System && voice.missing_key().is_none();
        if situation.is_connected || has_key && situation.sets.has(Set::SimpleNotify) {
            Ok(())
        } else {
            voice.check()
        }
    }

    fn more_description(situation: &Situation) -> &'static str {
        situation.settings.as_ref().map_or("", |settings| settings.tts.provider.hint())
    }

    async fn run(self, context: &Context) -> Outcome {
        let hold = if context.situation.settings()?.misc.tts_async_by_default {
            Duration::ZERO
        } else {
            context.max_wait
        };
        // Not `while_open`: the hub goes on speaking whether or not we wait.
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
