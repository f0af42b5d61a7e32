//! Records each attempt to send or edit a post before it is made, and its result afterwards.

use super::{Result, Transaction};
use crate::domain::delivery::{Delivery, DeliveryState};
use crate::domain::ids::{DeliveryId, Digest, Nonce, Position, PostId, unguessable};
use crate::domain::inbound::Echo;
use crate::domain::layout::Slot;
use crate::domain::message::Place;
use crate::domain::post::{PostRecord, PostState};

impl Transaction<'_> {
    /// Records an attempt to send or edit the post in `slot` so that it shows `content`. Returns `None` if
    /// there is nothing to send.
    pub fn begin_post(
        &mut self,
        delivery: &Delivery,
        slot: &Slot,
        content: &Digest,
    ) -> Result<Option<PostRecord>> {
        let known = self.store.post(delivery.id, slot)?;
        let is_done = match known.as_ref().map(|post| &post.state) {
            // A file's slot is named after its bytes, so it never needs an edit.
            Some(PostState::Shown { .. } | PostState::Stale { .. }) if matches!(slot, Slot::File(_)) => true,
            Some(PostState::Shown { content: shown, .. }) => shown == content,
            Some(PostState::Stale { .. }) => false,
            // A removed chat is sent nothing new.
            Some(PostState::Sending { .. } | PostState::Seen { .. }) | None => delivery.is_retired,
        };
        if is_done {
            return Ok(None);
        }
        let Some(mut post) = known else {
            let post = PostRecord::new(Nonce(unguessable()), content.clone());
            self.store.add_post(delivery, slot, &post)?;
            return Ok(Some(post));
        };
        if let Some(earlier) = post.state.attempt() {
            self.store.add_abandoned_attempt(&post.token, earlier)?;
        }
        post.attempt(content.clone());
        self.store.update_post(&post)?;
        Ok(Some(post))
    }

    pub fn confirm_post(
        &mut self,
        token: &Nonce,
        id: PostId,
        position: Option<Position>,
        content: Digest,
    ) -> Result<()> {
        // Read the post afresh, because its echo may have changed it before the channel's confirmation came.
        if let Some((_, mut post)) = self.store.post_by_token(token)? {
            post.confirm(id, position, content);
            self.store.update_post(&post)?;
        }
        Ok(())
    }

    /// Whether the slot holds a post that can be edited.
    pub fn is_filled(&self, delivery: DeliveryId, slot: &Slot) -> Result<bool> {
        Ok(self.store.post(delivery, slot)?.is_some_and(|post| post.state.editable_id().is_some()))
    }

    /// Whether any part of the delivery has appeared in its chat.
    pub fn has_begun_to_show(&self, delivery: DeliveryId) -> Result<bool> {
        Ok(self.store.has_shown_posts(delivery)?)
    }

    /// Takes note of a post that the listener has seen in a chat, which may be another farhail's.
    pub fn echoed(&mut self, place: &Place, echo: &Echo) -> Result<()> {
        let Some((delivery, mut post)) = self.store.post_by_token(&echo.token)? else {
            return match echo.is_closed {
                true => self.strange_card_closed(&place.account, &echo.token),
                false => self.strange_card_seen(&place.account, &echo.token),
            };
        };
        let delivery = self.store.delivery(delivery)?;
        // The delivery was cancelled as unsent, but the post did arrive, so it has to show the outcome.
        let was_overlooked = post.state.id().is_none() && delivery.state == DeliveryState::Cancelled;
        // A send that farhail gave up on has arrived late, and replaced the current version with an old one.
        let was_overwritten = post.state.intended() != Some(&echo.digest)
            && self.store.has_abandoned_attempt(&post.token, &echo.digest)?;
        post.echoed(echo);
        if was_overlooked || was_overwritten {
            post.outdate();
            self.requeue(delivery)?;
        }
        self.store.update_post(&post)?;
        Ok(())
    }

    /// Sends the open questions' posts again in place, for a channel whose buttons work only while the
    /// connection that showed them lasts.
    pub fn renew_posts(&mut self, place: &Place) -> Result<()> {
        for delivery in self.store.live_deliveries(place)? {
            if delivery.state == DeliveryState::Sent {
                for mut post in self.store.posts(delivery.id)? {
                    post.outdate();
                    self.store.update_post(&post)?;
                }
                self.requeue(delivery)?;
            }
        }
        Ok(())
    }
}
