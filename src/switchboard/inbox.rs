//! Agents' inboxes. An entry counts as read only once a front says that it has written it out.

use super::{Result, Sender, Topic, Turn};
use crate::api::InboxMessage;
use crate::core::ids::EntryId;
use crate::core::inbound::{About, Fate, Letter, Reply, Shelf};
use crate::core::limits;
use crate::core::message::Agent;
use crate::core::time::Time;
use crate::store::Entry;

impl Turn<'_> {
    pub(super) fn deliver(&mut self, agent: Agent, reply: Reply, about: About) -> Result<Fate> {
        let remind_at =
            if self.tx.is_reading(&agent.id)? { self.now + limits::UNREAD_AFTER } else { self.now };
        self.tx.add_entry(Some(&agent.id), None, &Letter { reply, about }, Some(self.now), remind_at)?;
        self.changed.extend([Topic::Inbox(agent.id.clone()), Topic::Timers]);
        Ok(Fate::Inbox(agent))
    }

    /// Holds text for the next agent that reads, as the person has asked.
    pub(super) fn keep(&mut self, reply: Reply) -> Result<Fate> {
        let until = self.now + limits::HELD_FOR;
        self.tx.add_entry(None, None, &Letter { reply, about: About::Nothing }, Some(self.now), until)?;
        self.changed.extend([Topic::Unclaimed, Topic::Timers]);
        Ok(Fate::Kept)
    }

    /// The agent's unread messages, and when one more will show if that is known already.
    pub fn read_inbox(
        &mut self,
        sender: &Sender,
        shelf: Shelf,
        limit: usize,
    ) -> Result<(Vec<InboxMessage>, Option<Time>)> {
        let (shown, coming): (Vec<_>, Vec<_>) =
            self.unread(sender, shelf)?.into_iter().partition(|entry| self.is_shown(entry));
        let mut messages = Vec::new();
        for entry in shown.into_iter().take(limit) {
            self.tx.claim_entry(entry.id, &sender.agent.id)?;
            self.tx.share_files(&entry.letter.reply.files, sender.agent.id.realm())?;
            messages.push(InboxMessage { id: entry.id, letter: entry.letter });
        }
        Ok((messages, coming.iter().filter_map(|entry| entry.shown_from).min()))
    }

    /// Leaves out `handed`, which the agent is getting in the same reply.
    pub fn count_unread(&self, sender: &Sender, handed: &[EntryId]) -> Result<usize> {
        Ok(self
            .unread(sender, Shelf::Messages)?
            .iter()
            .filter(|entry| self.is_shown(entry) && !handed.contains(&entry.id))
            .count())
    }

    pub fn acknowledge(&mut self, sender: &Sender, entries: &[EntryId], shelf: Shelf) -> Result<()> {
        for &entry in entries {
            self.tx.mark_read(entry, &sender.agent.id, shelf)?;
        }
        Ok(())
    }

    fn is_shown(&self, entry: &Entry) -> bool {
        entry.shown_from.is_some_and(|from| from <= self.now)
    }

    fn unread(&self, sender: &Sender, shelf: Shelf) -> Result<Vec<Entry>> {
        let mut entries = Vec::new();
        for entry in self.tx.unread_entries(&sender.agent.id, shelf)? {
            let is_theirs = match (&entry.agent, &entry.letter.reply.origin) {
                (None, Some(origin)) => self.uses(sender.destinations.as_deref(), &origin.place)?,
                _ => true,
            };
            entries.extend(is_theirs.then_some(entry));
        }
        Ok(entries)
    }

    /// Tells the person that their text has not reached an agent.
    pub(super) fn remind(&mut self, entry: Entry) -> Result<()> {
        let words = match &entry.agent {
            None => "No agent read this within the hour, so it reached no one.".to_owned(),
            Some(agent) => {
                let name = self.tx.agent_name(agent)?.unwrap_or_else(|| "The agent".into());
                if entry.shown_from.is_none() {
                    format!("{name} ended before it had this answer, so nothing came of it.")
                } else if self.tx.is_reading(agent)? {
                    format!("{name} has not read this yet. It stays in its inbox.")
                } else {
                    format!("{name} has left and has not read this. It is kept in case the agent returns.")
                }
            }
        };
        let Some(origin) = &entry.letter.reply.origin else { return Ok(()) };
        let is_in_use = self.tx.chats_of(&origin.place.account)?.contains(&origin.place);
        self.tell(is_in_use.then_some(origin), words)
    }
}
