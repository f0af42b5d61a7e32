//! Follows the hub's settings when chats are added, removed or replaced, and a chat that gets a new id.

use super::{Result, Turn};
use crate::core::delivery::{Copy, CopyState};
use crate::core::ids::{ChatId, MessageId, Position};
use crate::core::limits;
use crate::core::message::{Content, Destination, Kind, Place};
use crate::core::question::Question;
use crate::store::Sighting;
use crate::text::Text;

const FAREWELL: &str = "This chat has been removed from farhail's settings. It gets no more messages, and \
    nothing here answers an agent any more. If you did not expect that, run `farhail doctor` on your computer.";
/// What a card in such a chat says in place of its buttons.
pub const RETIRED: &str = "✖ This chat was removed, so it cannot answer this.";
const WELCOME_BACK: &str = "This chat is in farhail's settings again.";

impl Turn<'_> {
    pub(super) fn follow_settings(&mut self) -> Result<()> {
        let destinations = self.destinations(None)?;
        let phones: Vec<_> = destinations.iter().filter(|to| to.place.account.is_phone()).cloned().collect();
        let mut added = phones.clone();
        let mut removed = Vec::new();
        for stored in self.tx.own_chats()? {
            let place = self.tx.current_place(&stored)?;
            added.retain(|to| to.place != place);
            if phones.iter().all(|to| to.place != place) {
                self.tx.forget_chat(&stored)?;
                removed.push(place);
            }
        }
        for place in &removed {
            self.retire_chat(place, &added)?;
        }
        for to in &added {
            self.tx.save_own_chat(&to.place)?;
            self.take_back_farewell(&to.place)?;
        }
        for (message, follows_settings) in self.tx.outstanding_messages(self.now - limits::HELD_FOR)? {
            if !self.tx.watched(message)?.is_some_and(|watched| watched.is_held) {
                self.readdress(message, follows_settings.then_some(&destinations), &added)?;
            }
        }
        phones.iter().try_for_each(|to| self.retry_owed(&to.place, true))
    }

    fn retire_chat(&mut self, place: &Place, added: &[Destination]) -> Result<()> {
        let mut copies = self.tx.live_copies(place)?;
        copies.extend(self.tx.owed_copies(place)?.into_iter().filter(|copy| copy.state == CopyState::Failed));
        for mut copy in copies {
            // A card whose question is over is still due its outcome.
            if copy.delivered && self.tx.question(copy.message)?.is_some_and(|question| !question.is_open()) {
                continue;
            }
            let kind = self.tx.message(copy.message)?.kind;
            let has_arrived = self.tx.phone_copies(copy.message)?.iter().any(|copy| copy.delivered);
            copy.is_retired = true;
            copy.is_owed = kind == Kind::Question || kind == Kind::Notice && !has_arrived;
            if matches!(kind, Kind::Question | Kind::Chooser) && self.tx.has_shown_posts(copy.id)? {
                self.requeue(copy)?;
            } else {
                self.tx.update_copy(&Copy { state: CopyState::Cancelled, ..copy })?;
            }
        }
        for chooser in self.tx.open_choosers()? {
            if chooser.held.origin.as_ref().is_some_and(|origin| origin.place == *place) {
                self.drop_held(chooser, "its chat was removed")?;
            }
        }
        for part in self.tx.intake(&place.account)? {
            if part.arrival.origin.place == *place && part.id == part.first {
                self.drop_from_removed_chat(&place.account, part.id)?;
            }
        }
        // A held message with chats of its own choosing has no copies yet.
        for mut watched in self.tx.held()? {
            if let Some(chosen) = &mut watched.destinations
                && chosen.iter().any(|to| to.place == *place)
            {
                chosen.retain(|to| to.place != *place && added.iter().all(|new| new.place != to.place));
                chosen.extend_from_slice(added);
                self.tx.save_watched(&watched)?;
            }
        }
        self.tell(Some(&place.clone().into()), FAREWELL)
    }

    /// A chat that was removed by a slip of the hand may be back before it has heard of it.
    fn take_back_farewell(&mut self, place: &Place) -> Result<()> {
        let Some(farewell) = self.tx.latest_remark(place, &Content::new(Text::plain(FAREWELL)))? else {
            return Ok(());
        };
        if farewell.delivered {
            return self.tell(Some(&place.clone().into()), WELCOME_BACK);
        }
        self.tx.update_copy(&Copy { state: CopyState::Cancelled, ..farewell })?;
        Ok(())
    }

    /// Why text at `position` cannot answer `question`. A service keeps what is written in a removed chat
    /// and hands it over once the chat is back, so only what follows the question's new card counts.
    pub(super) fn why_barred(
        &self,
        question: &Question,
        place: &Place,
        position: Position,
    ) -> Result<Option<String>> {
        if !self.is_in(question, place)? {
            return Ok(Some(RETIRED.into()));
        }
        let copies = self.tx.copies_with_retired(question.message)?;
        let is_too_early = copies.iter().any(|copy| copy.is_retired && copy.place == *place)
            && self.tx.sighting(question.message, place, position)? != Sighting::Above;
        Ok(is_too_early.then(|| {
            format!("That came while this chat was removed, so it did not answer #{}.", question.code)
        }))
    }

    /// `all` is absent for a message whose sender chose its chats. Such a message moves only when one of
    /// those has been removed, and then to the chats that were `added`.
    fn readdress(
        &mut self,
        id: MessageId,
        all: Option<&Vec<Destination>>,
        added: &[Destination],
    ) -> Result<()> {
        let (message, copies) = (self.tx.message(id)?, self.tx.phone_copies(id)?);
        let has_arrived = copies.iter().any(|copy| copy.delivered);
        let mut lost = self.tx.copies_with_retired(id)?;
        lost.retain(|copy| copy.is_retired && copy.is_owed);
        // It is still out in another chat, and none has come in place of the removed one.
        if has_arrived && added.is_empty() {
            for copy in lost.drain(..) {
                self.tx.update_copy(&Copy { is_owed: false, ..copy })?;
            }
        }
        let is_approval = self.tx.question(id)?.is_some_and(|question| question.form.is_approval());
        // A chat that is merely added gains no say in an approval that is out already.
        if is_approval && has_arrived && lost.is_empty() {
            return Ok(());
        }
        let is_wanted = |to: &&Destination| {
            message.kind == Kind::Question
                || to.place.account.is_phone()
                    && (!has_arrived || copies.iter().any(|it| it.place == to.place))
        };
        if let Some(all) = all {
            let wanted: Vec<_> = all.iter().filter(is_wanted).cloned().collect();
            return self.address(id, message.kind, &message.content, &wanted);
        }
        // A notice may have been written for one service alone.
        let succeeds = |to: &&Destination| {
            let is_kin = |old: &Copy| old.place.account.service() == to.place.account.service();
            lost.iter().any(|old| message.kind == Kind::Question || is_kin(old))
        };
        let wanted: Vec<_> = added.iter().filter(is_wanted).filter(succeeds).cloned().collect();
        self.add_copies(id, message.kind, &message.content, &wanted)
    }

    /// Sends what is still live again in the chat's new place, where the old ids mean nothing.
    pub fn move_chat(&mut self, old: &Place, new: &ChatId) -> Result<()> {
        self.tx.add_move(old, new)?;
        for mut copy in self.tx.live_copies(old)? {
            self.tx.forget_posts(copy.id)?;
            (copy.place.chat, copy.thread) = (new.clone(), None);
            match copy.state {
                CopyState::Held => self.tx.update_copy(&copy).map(drop)?,
                _ => self.requeue(copy)?,
            }
        }
        // The settings may have been given the new id before the service told of it.
        let new = Place { chat: new.clone(), ..old.clone() };
        if self.tx.own_chats()?.contains(&new) { self.take_back_farewell(&new) } else { Ok(()) }
    }
}
