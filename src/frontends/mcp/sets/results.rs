//! Turns questions, answers and inbox messages into tool results.

use base64::prelude::{BASE64_STANDARD, Engine};
use rmcp::model::{CallToolResult, ContentBlock};
use serde::Serialize;

use crate::client::views;
use crate::domain::inbound::Shelf;
use crate::domain::message::Attachment;
use crate::frontends::mcp::tool::{Context, structured};
use crate::protocol::{Acknowledge, Advice, Advised, Inbox, Progress, Report, Sent};

/// Model APIs refuse an image that is over 5 MB in base64, and that makes the whole conversation fail.
const IMAGE_BYTES: u64 = 3_700_000;
const IMAGE_TYPES: [&str; 4] = ["image/png", "image/jpeg", "image/gif", "image/webp"];
const MOST_IMAGES: usize = 5;

pub fn of_notice(sent: Advised<Sent>) -> CallToolResult {
    result(sent.reply.delivery, &sent.advice, None)
}

pub async fn of_question(advised: Advised<Report>, context: &Context) -> CallToolResult {
    let next = match advised.reply.progress {
        Progress::Pending => Some("No answer yet: call wait_for_answer with this questionId."),
        Progress::Timeout => Some(
            "No answer is not approval: call wait_for_answer to wait longer, or go on with other work and check read_inbox.",
        ),
        Progress::Answered { .. } | Progress::Closed { .. } => None,
    };
    let mut result =
        result(views::Question::new(&advised.reply, context.session.client().home()), &advised.advice, next);
    if let Progress::Answered { answer, .. } = &advised.reply.progress {
        context.acknowledge_once_written(advised.reply.progress.handed());
        result.content.extend(images(answer.reply.files.iter().collect(), context).await);
    }
    result
}

pub async fn of_inbox(advised: Advised<Inbox>, cut_short: bool, context: &Context) -> CallToolResult {
    #[derive(Serialize)]
    struct Messages {
        messages: Vec<views::Message>,
    }

    let messages = &advised.reply.messages;
    context.acknowledge_once_written(Acknowledge {
        entries: messages.iter().map(|message| message.id).collect(),
        shelf: Shelf::Messages,
    });
    let next =
        (cut_short && messages.is_empty()).then_some("Nothing yet: call read_inbox again to keep waiting.");
    let views = messages.iter().map(|message| views::Message::new(message, context.session.client().home()));
    let mut result = result(Messages { messages: views.collect() }, &advised.advice, next);
    result.content.extend(
        images(messages.iter().flat_map(|message| &message.item.reply.files).collect(), context).await,
    );
    result
}

fn result(value: impl Serialize, advice: &Advice, next: Option<&'static str>) -> CallToolResult {
    let next = next.or((advice.unread > 0).then_some("Call read_inbox: there are messages for you."));
    structured(views::Advised::new(value, advice, next))
}

/// Every file also has its path in the result, so one that is left out here is not lost.
async fn images(files: Vec<&Attachment>, context: &Context) -> Vec<ContentBlock> {
    let mut blocks = Vec::new();
    for file in
        files.into_iter().filter(|file| IMAGE_TYPES.contains(&file.mime_type.as_str())).take(MOST_IMAGES)
    {
        blocks.extend(image_block(file, IMAGE_BYTES, context).await);
    }
    blocks
}

pub async fn image_block(
    file: &Attachment,
    most_bytes: u64,
    context: &Context,
) -> Result<ContentBlock, String> {
    if file.size > most_bytes {
        return Err(format!("The image has {} bytes, which is over the limit of {most_bytes}.", file.size));
    }
    let bytes = tokio::fs::read(context.session.client().home().file(file))
        .await
        .map_err(|error| error.to_string())?;
    Ok(ContentBlock::image(BASE64_STANDARD.encode(bytes), &file.mime_type))
}
