//! `telegram_read_incoming` and `telegram_read_media`: two views of the agent's inbox.

use std::path::PathBuf;

use parking_lot::Mutex;
use rmcp::model::{CallToolResult, ContentBlock};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::channels::telegram::detail::{Detail, Kind, Photo, Update};
use crate::config::Settings;
use crate::domain::ids::Digest;
use crate::domain::inbound::Shelf;
use crate::domain::message::Attachment;
use crate::domain::values::Secret;
use crate::frontends::mcp::sets::results::image_block;
use crate::frontends::mcp::tool::{CallConfig, Context, Tool, ToolResult, Within, json_text};
use crate::protocol::{self, Acknowledge, InboxMessage};

/// The Telegram offsets that results report. They decide nothing, because the hub tracks what has been read.
#[derive(Default)]
pub struct Cursors {
    account: Option<Digest>,
    offsets: [Option<i64>; 2],
}

impl Cursors {
    pub fn get(&mut self, settings: &Settings, shelf: Shelf) -> &mut Option<i64> {
        let telegram = &settings.telegram;
        let account = Some(Digest::of(&(
            telegram.bot_token.as_ref().map(Secret::expose),
            telegram.chat_id.as_ref().map(|id| &id.0),
        )));
        if self.account != account {
            *self = Self { account, offsets: [None; 2] };
        }
        &mut self.offsets[shelf as usize]
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ReadIncoming {
    /// Default 20
    limit: Option<Within<1, 100>>,
    /// Wait this long if there is nothing yet
    timeout_seconds: Option<Within<0, 50>>,
    /// Default true; false only peeks
    advance_cursor: Option<bool>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Page<T> {
    ok: bool,
    advance_cursor: bool,
    cursor: Option<i64>,
    fetched: usize,
    matched: usize,
    #[serde(flatten)]
    items: T,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Messages {
    #[serde(skip_serializing_if = "Option::is_none")]
    next_offset: Option<i64>,
    messages: Vec<Message>,
}

#[derive(Serialize)]
struct Message {
    #[serde(flatten)]
    update: Update,
    #[serde(skip_serializing_if = "String::is_empty")]
    text: String,
    /// The attached files, except for the photos that `telegram_read_media` returns.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    files: Vec<PathBuf>,
}

impl ReadIncoming {
    async fn fetch(&self, shelf: Shelf, context: &Context) -> Result<Vec<InboxMessage>, protocol::Error> {
        let limit = self.limit.map_or(20, |limit| limit.0 as usize);
        let hold_ms = self.timeout_seconds.map_or(0, |seconds| seconds.0 * 1000);
        Ok(context
            .while_open(context.session.read_inbox(protocol::ReadInbox {
                hold_ms,
                shelf,
                limit: Some(limit),
                running_since: Some(context.session.since()),
                ..Default::default()
            }))
            .await?
            .reply
            .messages)
    }

    /// Builds the result. `shown` holds the fetched messages that it includes.
    fn page<T>(
        &self,
        shelf: Shelf,
        shown: &[InboxMessage],
        fetched: usize,
        items: T,
        context: &Context,
    ) -> Result<Page<T>, protocol::Error> {
        let advance_cursor = self.advance_cursor.unwrap_or(true);
        let cursors = context.agent.tool_state::<Mutex<Cursors>>();
        let mut cursors = cursors.lock();
        let cursor = cursors.get(context.config.settings()?, shelf);
        if advance_cursor {
            context.acknowledge_once_written(Acknowledge {
                entries: shown.iter().map(|message| message.id).collect(),
                shelf,
            });
            *cursor = next_offset(shown).or(*cursor);
        }
        Ok(Page { ok: true, advance_cursor, cursor: *cursor, fetched, matched: fetched, items })
    }
}

impl Tool for ReadIncoming {
    const NAME: &str = "telegram_read_incoming";
    const DESCRIPTION: &str = "Read the person's new Telegram messages to you.";

    fn check(config: &CallConfig) -> Result<(), String> {
        super::check(config)
    }

    async fn run(self, context: &Context) -> ToolResult {
        let found = self.fetch(Shelf::Messages, context).await?;
        let view = |message: &InboxMessage| {
            let (update, reply) = (detail(message).update, &message.item.reply);
            let has_photos = !photos(message).is_empty();
            let files = reply
                .files
                .iter()
                .filter(|file| !(has_photos && is_photo(file)))
                .map(|file| context.session.client().home().file(file));
            Message { update, text: reply.text.trim().to_owned(), files: files.collect() }
        };
        let messages =
            Messages { next_offset: next_offset(&found), messages: found.iter().map(view).collect() };
        Ok(CallToolResult::success(vec![json_text(self.page(
            Shelf::Messages,
            &found,
            found.len(),
            messages,
            context,
        )?)]))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ReadMedia {
    #[serde(flatten)]
    read: ReadIncoming,
    /// Default true: return the images themselves
    include_data: Option<bool>,
    /// Default 1
    max_images: Option<Within<1, 5>>,
    /// Default 8000000
    max_bytes_per_image: Option<Within<64_000, 20_000_000>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Images {
    include_data: bool,
    returned: usize,
    images: Vec<Image>,
    downloads: Vec<Download>,
}

#[derive(Serialize)]
struct Image {
    #[serde(flatten)]
    update: Update,
    #[serde(skip_serializing_if = "String::is_empty")]
    caption: String,
    #[serde(flatten)]
    photo: Photo,
}

#[derive(Serialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
enum Download {
    Done { update_id: i64, file_id: String, bytes: u64, mime_type: String, file_path: PathBuf },
    Failed { update_id: i64, file_id: String, error: String },
}

impl Tool for ReadMedia {
    const NAME: &str = "telegram_read_media";
    const DESCRIPTION: &str =
        "Read the person's new Telegram photos to you. Reading text does not use them up.";

    fn check(config: &CallConfig) -> Result<(), String> {
        super::check(config)
    }

    async fn run(self, context: &Context) -> ToolResult {
        let found = self.read.fetch(Shelf::Photos, context).await?;
        // An album is one message, so it is returned whole. Otherwise its other photos would be marked as
        // read and lost.
        let (most, mut count) = (self.max_images.map_or(1, |most| most.0 as usize), 0);
        let fitting = found.iter().take_while(|message| {
            let is_first = count == 0;
            count += photos(message).len().max(1);
            is_first || count <= most
        });
        let shown = &found[..fitting.count()];
        let (include_data, most_bytes) =
            (self.include_data.unwrap_or(true), self.max_bytes_per_image.map_or(8_000_000, |most| most.0));
        let mut images = Images { include_data, returned: 0, images: Vec::new(), downloads: Vec::new() };
        let mut blocks: Vec<ContentBlock> = Vec::new();
        for (image, file) in shown.iter().flat_map(photos) {
            let (update_id, file_id) = (image.update.update_id, image.photo.file_id.clone());
            images.images.push(image);
            images.returned += 1;
            if include_data {
                images.downloads.push(match image_block(file, most_bytes, context).await {
                    Ok(block) => {
                        blocks.push(block);
                        let file_path = context.session.client().home().file(file);
                        Download::Done {
                            update_id,
                            file_id,
                            bytes: file.size,
                            mime_type: file.mime_type.clone(),
                            file_path,
                        }
                    }
                    Err(error) => Download::Failed { update_id, file_id, error },
                });
            }
        }
        blocks.insert(0, json_text(self.read.page(Shelf::Photos, shown, found.len(), images, context)?));
        Ok(CallToolResult::success(blocks))
    }
}

/// Returns each photo of a message with its file. The caption goes on the first.
fn photos(message: &InboxMessage) -> Vec<(Image, &Attachment)> {
    let reply = &message.item.reply;
    let mut caption = reply.text.trim().to_owned();
    let described = details(message).into_iter().filter_map(|Detail { update, photo }| {
        Some(Image { update, photo: photo?, caption: std::mem::take(&mut caption) })
    });
    described.zip(reply.files.iter().filter(|file| is_photo(file))).collect()
}

fn is_photo(file: &Attachment) -> bool {
    file.mime_type.starts_with("image/")
}

/// Returns Telegram's details for each part of the message.
fn details(message: &InboxMessage) -> Vec<Detail> {
    let further = message.item.reply.further_details.iter().filter_map(|it| Detail::deserialize(it).ok());
    [detail(message)].into_iter().chain(further).collect()
}

/// A message from another channel, or from farhail itself, gets zeros for Telegram's ids.
fn detail(message: &InboxMessage) -> Detail {
    let reply = &message.item.reply;
    reply.detail.as_ref().and_then(|detail| Detail::deserialize(detail).ok()).unwrap_or_else(|| {
        let from = Some(reply.from.name.clone());
        Detail {
            update: Update {
                update_id: 0,
                kind: Kind::Message,
                chat_id: String::new(),
                message_id: 0,
                date: reply.at.0 / 1000,
                from,
            },
            photo: None,
        }
    })
}

fn next_offset(messages: &[InboxMessage]) -> Option<i64> {
    messages
        .iter()
        .filter(|message| message.item.reply.detail.is_some())
        .flat_map(details)
        .map(|detail| detail.update.update_id + 1)
        .max()
}
