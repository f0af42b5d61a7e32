//! The Telegram messages that simple-notify-mcp's self-test sends, and the flags that change them.

use std::path::{Path, PathBuf};

use clap::Args;

use super::telegram::CHANNEL;
use crate::domain::message::Content;
use crate::domain::text::{Format, Text};

#[derive(Args)]
pub struct TelegramSamples {
    /// Skip Telegram
    #[arg(long)]
    no_telegram: bool,
    /// Skip the Markdown message
    #[arg(long)]
    no_telegram_markdown: bool,
    /// Skip the HTML message
    #[arg(long)]
    no_telegram_html: bool,
    /// Skip the photo
    #[arg(long)]
    no_telegram_photo: bool,
    /// The Markdown message
    #[arg(long, value_name = "TEXT", default_value = "**Bold**, *italic* and `code` in Markdown")]
    telegram_markdown_text: String,
    /// The HTML message
    #[arg(
        long,
        value_name = "TEXT",
        default_value = "<b>Bold</b>, <i>italic</i> and <code>code</code> in HTML"
    )]
    telegram_html_text: String,
    /// The photo's caption, in Markdown
    #[arg(long, value_name = "TEXT", default_value = "A **photo** with a caption")]
    telegram_photo_caption: String,
    /// The photo [default: farhail's logo]
    #[arg(long, value_name = "PATH")]
    telegram_photo_path: Option<PathBuf>,
}

impl TelegramSamples {
    pub fn skips(&self, channel: &str) -> bool {
        self.no_telegram && channel == CHANNEL
    }

    /// Returns the messages to send on `channel` after the plain one, each with the name of its step.
    pub fn for_channel(&self, channel: &str, logo: &Path) -> Vec<(&'static str, Content<PathBuf>)> {
        let text = |source: &String, format| Content::new(Text { source: source.clone(), format });
        let photo = vec![self.telegram_photo_path.clone().unwrap_or(logo.into())];
        let samples = [
            (self.no_telegram_markdown, "Markdown", text(&self.telegram_markdown_text, Format::Markdown)),
            (self.no_telegram_html, "HTML", text(&self.telegram_html_text, Format::Html)),
            (
                self.no_telegram_photo,
                "photo",
                text(&self.telegram_photo_caption, Format::Markdown).with_files(photo),
            ),
        ];
        let wanted = samples.into_iter().filter(|(skipped, ..)| channel == CHANNEL && !skipped);
        wanted.map(|(_, step, content)| (step, content)).collect()
    }
}
