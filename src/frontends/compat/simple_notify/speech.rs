//! simple-notify-mcp's `tts_say`, which differs from farhail's own only in when it is listed.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::frontends::mcp::sets::TtsSay;
use crate::frontends::mcp::tool::{CallConfig, Context, Tool, ToolResult};
use crate::speech::Provider;

#[derive(Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Say(TtsSay);

impl Tool for Say {
    const NAME: &str = TtsSay::NAME;
    const DESCRIPTION: &str = TtsSay::DESCRIPTION;

    /// The tool is listed whenever there is an API key. If something else is missing, a call says so.
    fn check(config: &CallConfig) -> Result<(), String> {
        let voice = config.voice()?;
        let has_key = voice.tts.provider != Provider::System && voice.missing_key().is_none();
        if has_key { Ok(()) } else { TtsSay::check(config) }
    }

    fn more_description(config: &CallConfig) -> &'static str {
        TtsSay::more_description(config)
    }

    async fn run(self, context: &Context) -> ToolResult {
        self.0.run(context).await
    }
}
