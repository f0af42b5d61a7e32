//! Reads all that a person has put into a Telegram message.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::{ABILITIES, entities, media, rich};
use crate::channels::chat::content::{Content, part_by_length, quotation};
use crate::domain::inbound::Part;

/// The fields that cannot be passed on as text or a file, with what to call each.
const OMITTED: [(&str, &str); 11] = [
    ("sticker", "a sticker"),
    ("poll", "a poll"),
    ("dice", "a throw of dice"),
    ("game", "a game"),
    ("story", "a story"),
    ("paid_media", "paid media"),
    ("invoice", "an invoice"),
    ("gift", "a gift"),
    ("unique_gift", "a gift"),
    ("giveaway", "a giveaway"),
    ("giveaway_winners", "a giveaway"),
];

/// Prefixes of the fields that mark a service message. Those found only in groups are not needed: there, a
/// message with no content is ignored unless it replies to the bot.
const SERVICE_FIELDS: [&str; 8] = [
    "pinned_message",
    "forum_topic_",
    "message_auto_delete_",
    "chat_background_",
    "checklist_tasks_",
    "poll_option_",
    "write_access_",
    "connected_website",
];

#[derive(Deserialize)]
struct Venue {
    title: String,
    address: String,
}

#[derive(Deserialize)]
struct Contact {
    first_name: String,
    last_name: Option<String>,
    phone_number: String,
    vcard: Option<String>,
}

#[derive(Deserialize)]
struct Checklist {
    title: String,
    tasks: Vec<Task>,
}

#[derive(Deserialize)]
struct Task {
    text: String,
    completion_date: Option<IgnoredAny>,
}

/// Whether Telegram wrote the message in a person's name, as when they pin something.
pub fn is_service_message(body: &Value) -> bool {
    let mut fields = body.as_object().into_iter().flat_map(|fields| fields.keys());
    fields.any(|field| SERVICE_FIELDS.iter().any(|start| field.starts_with(start)))
}

pub fn read(body: &Value) -> Content {
    let mut content = Content::default();
    for (text, entities, limit) in
        [("text", "entities", ABILITIES.text), ("caption", "caption_entities", ABILITIES.caption)]
    {
        if let Some(text) = content.parse(&body[text]) {
            let entities = content.parse_each(&body[entities]);
            content.add_paragraph(&entities::restore(text, entities));
            content.part = part_by_length(text, limit);
        }
    }
    if let Some(album) = content.parse(&body["media_group_id"]) {
        content.part = Part::Album(album);
    }
    let paragraphs = [
        Some(rich::blocks(&body["rich_message"]["blocks"], &mut content)),
        content.parse(&body["venue"]).map(|Venue { title, address }| format!("{title}, {address}")),
        content.parse(&body["location"]).map(media::Location::describe),
        content.parse(&body["contact"]).map(Contact::describe),
        content.parse(&body["checklist"]).map(Checklist::describe),
    ];
    paragraphs.iter().flatten().for_each(|paragraph| content.add_paragraph(paragraph));
    media::add_files(body, &mut content);
    for (_, what) in OMITTED.iter().filter(|(field, _)| !body[field].is_null()) {
        content.omit(what);
    }
    if !body["location"]["live_period"].is_null() {
        content.omit("the later positions of a live location");
    }
    // The quotation goes last, since a question's code counts only at the start.
    if let Some(quoted) = content.parse(&body["quote"]["text"]).filter(|_| !content.is_empty()) {
        content.add_paragraph(&format!("In reply to:\n{}", quotation(quoted)));
    }
    content
}

impl Contact {
    fn describe(self) -> String {
        let name = [Some(self.first_name), self.last_name].into_iter().flatten().collect::<Vec<_>>();
        let card = self.vcard.map(|card| format!("\n{card}")).unwrap_or_default();
        format!("Contact: {}, {}{card}", name.join(" "), self.phone_number)
    }
}

impl Checklist {
    fn describe(self) -> String {
        let line = |task: &Task| {
            format!("\n- [{}] {}", if task.completion_date.is_some() { 'x' } else { ' ' }, task.text)
        };
        self.title + &self.tasks.iter().map(line).collect::<String>()
    }
}
