//! Remembers the open cards that have buttons, to match the person's taps and messages to them.

use std::collections::HashMap;

use parking_lot::Mutex;

use super::PAIR_LABEL;
use super::budget::Worth;
use crate::channels::{Inbound, Outgoing};
use crate::domain::ids::{Code, Nonce};
use crate::domain::inbound::Act;

const TAP_TO_PAIR: &str =
    "Typing does not pair, since a browser can type too. Tap the button in the ntfy app.";

/// The open cards, keyed by their post's token.
#[derive(Default)]
pub struct Cards(Mutex<HashMap<Nonce, Card>>);

struct Card {
    /// The nonce that the card's buttons send.
    nonce: Nonce,
    is_tapped: bool,
    /// Present on the question that proves a pairing.
    pairing_code: Option<Code>,
}

impl Cards {
    pub fn note_shown(&self, outgoing: &Outgoing<'_>) {
        let mut cards = self.0.lock();
        match outgoing.post.buttons.first() {
            Some(button) => {
                let code = Code::leading(&outgoing.post.heading).map(|(code, _)| code);
                let pairing_code = code.filter(|_| button.label == PAIR_LABEL);
                let card = Card { nonce: button.press.card.clone(), is_tapped: false, pairing_code };
                cards.entry(outgoing.token.clone()).or_insert(card);
            }
            None => drop(cards.remove(outgoing.token)),
        }
    }

    /// Records a tap. Rejects text that would answer a pairing question, which needs a tap.
    pub fn hear(&self, inbound: &mut Inbound) {
        let named = Code::leading(&inbound.text).map(|(code, _)| code);
        for card in self.0.lock().values_mut().filter(|card| !card.is_tapped) {
            let would_pair = card.pairing_code.is_some() && (named.is_none() || named == card.pairing_code);
            match &inbound.act {
                Act::Tap(press) => card.is_tapped = press.card == card.nonce,
                Act::Write { .. } if would_pair => inbound.act = Act::Unsupported(TAP_TO_PAIR.into()),
                _ => {}
            }
        }
    }

    /// Whether an edit is news to the person. It is not if their own tap closed the card.
    pub fn worth_of(&self, edit: &Outgoing<'_>) -> Worth {
        let is_tapped = self.0.lock().get(edit.token).is_some_and(|card| card.is_tapped);
        if edit.post.is_closed && !is_tapped { Worth::News } else { Worth::Courtesy }
    }
}
