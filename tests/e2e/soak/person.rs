//! The people, each behind a bad network. Every question gets one tap or one typed reply in all,
//! so nothing makes up for an answer that is lost.

use std::cell::Cell;
use std::collections::HashSet;
use std::rc::Rc;

use futures_util::future::{LocalBoxFuture, join};
use rand::RngExt;
use rand::rngs::StdRng;
use serde_json::{Value, json};

use super::script::Script;
use crate::support::{Card, DEADLINE, Phone, Relay};

pub struct Team<'a> {
    pub settings: Value,
    pub people: Vec<LocalBoxFuture<'a, ()>>,
    script: &'a Script,
    size: Rc<Cell<usize>>,
}

impl<'a> Team<'a> {
    pub fn new(script: &'a Script) -> Self {
        Self { settings: json!({}), people: Vec::new(), script, size: Rc::default() }
    }

    /// Connections to every service are cut and stalled. `upset` adds a fault of the service's own.
    pub fn add<P: Phone + 'a>(&mut self, phone: P, upset: fn(&P, &mut StdRng)) {
        let mut relay = Relay::to(phone.address());
        for (key, section) in relay.settings(&phone).as_object().unwrap() {
            self.settings[key] = section.clone();
        }
        let (script, size, seat) = (self.script, self.size.clone(), self.size.replace(self.size.get() + 1));
        self.people.push(Box::pin(async move {
            let detour = relay.address().to_string();
            let answering = answer(&phone, script, &detour, |wanted| wanted % size.get() == seat);
            join(answering, misbehave(&phone, &mut relay, script, upset)).await;
        }));
    }
}

async fn answer<P: Phone>(phone: &P, script: &Script, detour: &str, is_mine: impl Fn(usize) -> bool) {
    let (mut read, mut answered) = (0, HashSet::new());
    loop {
        let unread = phone.watch("a card", |cards| (cards.len() > read).then(|| cards[read..].to_vec()));
        // A quiet phone is no failure: it is for the agents to say when they have waited too long.
        let Ok(cards) = tokio::time::timeout(DEADLINE / 2, unread).await else { continue };
        read += cards.len();
        for card in cards {
            let plan = script.plan_in(&card.text).filter(|_| card.text.starts_with('#'));
            let Some(plan) = plan.filter(|_| !card.text.contains("is already closed")) else {
                // The only other thing that a crash may explain.
                assert!(card.text.contains("has not read this"), "{} shows {card:#?}", P::SERVICE);
                continue;
            };
            script.note_card(&plan.question, card.code());
            if !is_mine(plan.seat) || !answered.insert(plan.question) {
                continue;
            }
            if plan.is_typed || !P::KEEPS_TAPS {
                phone.say_to(&card, &plan.answer).await;
            } else {
                phone.tap(&direct(card, detour, &phone.address().to_string()), &plan.answer).await;
            }
        }
    }
}

/// A button may hold the service's address as the hub knows it, but the phone has its own network.
fn direct(mut card: Card, detour: &str, address: &str) -> Card {
    for button in &mut card.buttons {
        button.action = serde_json::from_str(&button.action.to_string().replace(detour, address)).unwrap();
    }
    card
}

async fn misbehave<P: Phone>(phone: &P, relay: &mut Relay, script: &Script, upset: fn(&P, &mut StdRng)) {
    let mut dice = script.dice(P::SERVICE);
    loop {
        script.calm_passes(&mut dice).await;
        match dice.random_range(0..6) {
            0 => relay.go_silent(),
            1 | 2 => relay.refuse().await,
            _ => upset(phone, &mut dice),
        }
        relay.recover();
    }
}
