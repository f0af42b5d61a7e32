//! Fetches the messages that were written while no socket was open.

use std::time::Duration;

use serde::Deserialize;

use super::api::Api;
use super::directory::Directory;
use super::events::{self, Message};
use crate::channels::gap::unless_refused;
use crate::channels::{Event, Result, Resume};
use crate::domain::ids::ChatId;
use crate::domain::limits;
use crate::domain::time::{Time, minutes};
use crate::platform::clock;

/// Events do not come strictly in order, so catching up starts this long before the last one.
const OVERLAP: Duration = minutes(1);

#[derive(Deserialize)]
struct Page {
    messages: Vec<Message>,
    #[serde(default)]
    response_metadata: Paging,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Paging {
    next_cursor: String,
}

/// Returns the messages since `last`, oldest first. Fails only if a retry may help.
pub async fn catch_up(
    api: &Api,
    directory: &Directory,
    resume: &Resume<'_>,
    last: Option<Time>,
) -> Result<Vec<Event>> {
    let since = last
        .map_or(resume.first_used, |last| last - OVERLAP)
        .max(resume.first_used)
        .max(clock::now() - limits::OPEN_FOR);
    let mut messages = Vec::new();
    for spot in (resume.spots)() {
        let threads =
            spot.threads.iter().map(|thread| &thread.0).chain(spot.cards.iter().map(|card| &card.0));
        for thread in [None].into_iter().chain(threads.map(Some)) {
            messages.extend(unless_refused(read(api, &spot.chat, thread, since).await)?.unwrap_or_default());
        }
    }
    messages.retain(|message| events::time(&message.ts) >= since);
    messages.sort_by_key(|message| events::position(&message.ts));
    let (bot, mut found) = (directory.bot(api).await?, Vec::new());
    for message in messages {
        let age = clock::now().since(events::time(&message.ts));
        found.extend(message.into_event(api, directory, bot, age).await);
    }
    Ok(found)
}

/// Every page of a chat, or of one of its threads.
async fn read(api: &Api, chat: &ChatId, thread: Option<&String>, since: Time) -> Result<Vec<Message>> {
    let method = if thread.is_some() { "conversations.replies" } else { "conversations.history" };
    let oldest = format!("{}.{:03}000", since.0 / 1000, since.0 % 1000);
    let (mut messages, mut cursor) = (Vec::new(), None);
    loop {
        let mut form = vec![("channel", chat.0.clone()), ("oldest", oldest.clone()), ("limit", "200".into())];
        form.extend(thread.map(|thread| ("ts", thread.clone())));
        form.extend(cursor.map(|cursor| ("cursor", cursor)));
        let page: Page = api.call(method, &form).await?;
        messages.extend(page.messages.into_iter().map(|message| message.in_channel(chat)));
        if page.response_metadata.next_cursor.is_empty() {
            return Ok(messages);
        }
        cursor = Some(page.response_metadata.next_cursor);
    }
}
