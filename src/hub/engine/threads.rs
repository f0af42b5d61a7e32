//! Gives each agent a thread in a chat, and falls back to the chat itself when that fails.

use super::{Result, Transaction};
use crate::domain::delivery::{Delivery, DeliveryState};
use crate::domain::ids::ThreadId;
use crate::domain::inbound::Spot;
use crate::domain::message::{Agent, Place};

const MOST_SPOTS: usize = 20;

impl Transaction<'_> {
    /// The agent's thread in a chat. `None` means that one has to be created. `Some(None)` means that this
    /// agent lost its thread or could not get one, so it posts in the chat itself.
    pub fn thread_for(&self, place: &Place, agent: &Agent) -> Result<Option<Option<ThreadId>>> {
        let known = self
            .store
            .thread_named(place, &agent.name)?
            .filter(|thread| thread.id.is_some() || thread.agent.id == agent.id);
        Ok(known.map(|thread| thread.id))
    }

    pub fn put_in_thread(
        &mut self,
        delivery: &Delivery,
        agent: &Agent,
        thread: Option<&ThreadId>,
    ) -> Result<()> {
        self.store.save_thread(&delivery.place, agent, thread)?;
        Ok(self
            .store
            .update_delivery(&Delivery { thread: thread.cloned(), ..self.store.delivery(delivery.id)? })
            .map(drop)?)
    }

    pub fn do_without_thread(&mut self, place: &Place, agent: &Agent, reason: &str) -> Result<()> {
        self.store.save_thread(place, agent, None)?;
        let words = format!("{} has no thread, so its messages come here. {reason}", agent.name);
        self.tell(Some(&place.clone().into()), words)
    }

    /// Sends what was still live in a deleted thread again, to the chat itself.
    pub(super) fn lose_thread(&mut self, place: &Place, thread: &ThreadId, reason: &str) -> Result<()> {
        if let Some(agent) = self.owner_of(place, thread)? {
            self.do_without_thread(place, &agent, reason)?;
        }
        for delivery in self
            .store
            .live_deliveries(place)?
            .into_iter()
            .filter(|delivery| delivery.thread.as_ref() == Some(thread))
        {
            self.store.forget_posts(delivery.id)?;
            self.requeue(Delivery { thread: None, ..delivery })?;
        }
        Ok(())
    }

    pub(super) fn owner_of(&self, place: &Place, thread: &ThreadId) -> Result<Option<Agent>> {
        let threads = self.store.threads_with_id(&place.account, thread)?;
        Ok(threads.into_iter().find(|thread| thread.chat == place.chat).map(|thread| thread.agent))
    }

    /// The threads and cards of a chat's latest live deliveries, where the person may have replied.
    pub(super) fn spot(&self, place: &Place) -> Result<Spot> {
        let place = self.store.current_place(place)?;
        let mut spot = Spot { chat: place.chat.clone(), threads: Vec::new(), cards: Vec::new() };
        let live = self
            .store
            .live_deliveries(&place)?
            .into_iter()
            .rev()
            .filter(|delivery| delivery.state != DeliveryState::Held);
        for delivery in live.take(MOST_SPOTS) {
            match delivery.thread {
                Some(thread) if spot.threads.contains(&thread) => {}
                Some(thread) => spot.threads.push(thread),
                None => spot.cards.extend(self.store.text_posts(delivery.id)?),
            }
        }
        Ok(spot)
    }
}
