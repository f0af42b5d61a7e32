//! Fetches the messages that were written while there was no gateway session.

use serde::Deserialize;
use serde_json::Value;

use super::USER_PREFIX;
use super::api::Api;
use super::events::{self, Arrival, Message};
use crate::channels::gap::unless_refused;
use crate::channels::{Event, Result};
use crate::domain::inbound::Spot;
use crate::domain::limits;
use crate::domain::time::Time;
use crate::platform::clock;

const PAGE: usize = 100;

/// Returns the messages after `since`, oldest first. Fails only if a retry may help.
pub async fn fetch_missed(api: &Api, spots: Vec<Spot>, bot: &str, since: Option<Time>) -> Result<Vec<Event>> {
    let oldest = clock::now() - limits::OPEN_FOR;
    let after = events::id_at(since.map_or(oldest, |time| time.max(oldest)));
    let mut found = Vec::new();
    // A `user:` chat gets a channel id on the first send, so nothing has been asked there yet.
    for spot in spots.into_iter().filter(|spot| !spot.chat.0.starts_with(USER_PREFIX)) {
        let Some(is_shared) = unless_refused(api.is_shared(&spot.chat).await)? else { continue };
        for channel in [&spot.chat.0].into_iter().chain(spot.threads.iter().map(|thread| &thread.0)) {
            let messages = unless_refused(messages_after(api, channel, after).await)?;
            found.extend(messages.into_iter().flatten().map(|message| (message, is_shared)));
        }
    }
    found.sort_by_key(|(message, _)| events::position(&message.id));
    let event = |(message, is_in_server): (Message, bool)| {
        let age = clock::now().since(events::time(&message.id));
        message.into_event(Arrival { bot, age, is_edit: false, is_in_server })
    };
    Ok(found.into_iter().filter_map(event).collect())
}

/// Fetches every page. Each holds the oldest messages after an id, but lists them newest first.
async fn messages_after(api: &Api, channel: &str, mut after: i64) -> Result<Vec<Message>> {
    let mut messages = Vec::new();
    loop {
        let path = format!("channels/{channel}/messages?after={after}&limit={PAGE}");
        let page: Vec<Value> = api.get(&path).await?;
        messages.extend(page.iter().filter_map(|message| Message::deserialize(message).ok()));
        match messages.iter().map(|message| events::position(&message.id).0).max() {
            Some(newest) if page.len() == PAGE && newest > after => after = newest,
            _ => return Ok(messages),
        }
    }
}
