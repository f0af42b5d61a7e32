//! How much text reaches a phone whole.
//!
//! The server takes 4,095 bytes, but a phone may get the message as a push through Firebase. That is
//! JSON of at most 4,000 bytes, with every field once for Android and once for iOS, and the title and
//! the start of the text again for the iOS alert. The server cuts the excess from Android's text and
//! keeps the buttons (`server/server_firebase.go`).

use super::api::Api;
use crate::domain::text::Unit;

const PUSH: usize = 4000;
/// The bytes for one platform's keys, and its id, time, event, priority, tags, content type and sequence id.
const FIELDS: usize = 265;
/// The bytes of JSON around the Android and iOS fields.
const WRAPPING: usize = 140;
/// The iOS alert: the longest title, and 100 bytes of text that may end in half a character.
const ALERT: usize = 228 + 120;
/// The bytes of a button without its label and address: its keys, id and body, escaped twice.
const ACTION: usize = 130;
/// A longer address is not worth the room that it would take from every message.
const LONGEST_LINK: usize = 300;

/// The room for a heading, a body, a footer and buttons, in `Unit::Json`.
pub fn text_room(api: &Api) -> usize {
    let topic = api.topic.name().len();
    let link = link(api).map_or(0, |link| Unit::Json.count(&link));
    (PUSH - WRAPPING - ALERT - topic) / 2 - FIELDS - topic - link
}

/// How much of `text_room` a button takes, besides its label.
pub fn button_room(api: &Api) -> usize {
    ACTION + Unit::Json.count(&api.reply_url())
}

/// The link to the web app, for a card that needs a typed answer. The iOS app cannot send one.
pub fn link(api: &Api) -> Option<String> {
    Some(api.web_url()).filter(|url| Unit::Json.count(url) <= LONGEST_LINK)
}
