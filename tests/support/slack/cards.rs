//! How the Slack app shows a message.

use serde_json::Value;

use super::service::{BOT, State, items, unescape};
use crate::support::phone::{Attachment, Button, Card, Style};

/// The app's messages. Only what has changed is drawn again, since a soak has thousands.
#[derive(Default)]
pub struct Screen {
    cards: Vec<Card>,
    changes_seen: usize,
}

impl Screen {
    pub fn refresh(&mut self, state: &State) -> &[Card] {
        for ts in &state.touched[self.changes_seen..] {
            let message = state.messages.iter().rfind(|it| it["ts"] == *ts).filter(|it| it["user"] == BOT.id);
            match (self.cards.iter().rposition(|card| *ts == card.id), message.map(show)) {
                (Some(index), Some(card)) => self.cards[index] = card,
                (Some(index), None) => drop(self.cards.remove(index)),
                (None, card) => self.cards.extend(card),
            }
        }
        self.changes_seen = state.touched.len();
        &self.cards
    }
}

fn show(message: &Value) -> Card {
    let mut card = Card { chat: string(&message["channel"]), id: string(&message["ts"]), ..Card::default() };
    let blocks = items(&message["blocks"]);
    // With blocks, the text is only for notifications.
    if blocks.is_empty() {
        card.text = unescape(&string(&message["text"]));
    }
    for element in blocks.iter().flat_map(|block| items(&block["elements"])) {
        if element["type"] == "button" {
            card.buttons.push(Button { label: string(&element["text"]["text"]), action: element.clone() });
        } else {
            add_part(&mut card, element);
        }
    }
    card.attachment = items(&message["files"]).first().map(|file| Attachment {
        name: string(&file["name"]),
        url: string(&file["permalink"]),
        shown_as_image: string(&file["mimetype"]).starts_with("image/"),
    });
    card
}

fn add_part(card: &mut Card, part: &Value) {
    if !card.text.is_empty() && !card.text.ends_with('\n') {
        card.text.push('\n');
    }
    for run in items(&part["elements"]) {
        let text = match run["user_id"].as_str() {
            Some(user) => format!("@{user}"),
            None => string(run.get("text").unwrap_or(&run["url"])),
        };
        let styles = [
            (run["style"]["bold"] == true, Style::Bold),
            (run["style"]["italic"] == true, Style::Italic),
            (run["style"]["code"] == true || part["type"] == "rich_text_preformatted", Style::Code),
            (run["type"] == "link", Style::Link(string(&run["url"]))),
        ];
        card.styled.extend(styles.into_iter().filter(|(on, _)| *on).map(|(_, style)| (style, text.clone())));
        card.text += &text;
    }
}

fn string(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}
