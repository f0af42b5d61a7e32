//! Remembers which cards the person has tapped, since those need no edit to show that they closed.

use std::collections::HashMap;

use parking_lot::Mutex;

use super::budget::Worth;
use crate::channels::Outgoing;
use crate::core::ids::Nonce;

/// The open cards with buttons, by their post's token.
#[derive(Default)]
pub struct Cards(Mutex<HashMap<Nonce, Card>>);

struct Card {
    /// What its buttons carry.
    nonce: Nonce,
    is_tapped: bool,
}

impl Cards {
    pub fn note_shown(&self, outgoing: &Outgoing<'_>) {
        let mut cards = self.0.lock();
        match outgoing.post.buttons.first() {
            Some(button) => {
                let card = Card { nonce: button.press.card.clone(), is_tapped: false };
                cards.entry(outgoing.token.clone()).or_insert(card);
            }
            None => drop(cards.remove(outgoing.token)),
        }
    }

    pub fn note_tap(&self, nonce: &Nonce) {
        for card in self.0.lock().values_mut().filter(|card| card.nonce == *nonce) {
            card.is_tapped = true;
        }
    }

    pub fn worth_of(&self, edit: &Outgoing<'_>) -> Worth {
        let is_tapped = self.0.lock().get(edit.token).is_some_and(|card| card.is_tapped);
        if edit.post.is_closed && !is_tapped { Worth::News } else { Worth::Courtesy }
    }
}
