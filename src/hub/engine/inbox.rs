//! Agents' inboxes. An entry counts as read only once a client says that it has written it out.

use super::{KnownCaller, Result, Topic, Transaction};
use crate::domain::ids::EntryId;
use crate::domain::inbound::{About, Disposition, InboxItem, Reply, Shelf};
use crate::domain::limits;
use crate::domain::message::Agent;
use crate::domain::time::Time;
use crate::hub::store::Entry;
use crate::protocol::InboxMessage;

impl Transaction<'_> {
    /// Puts something that the person sent into an agent's inbox. It does not create a `Delivery`.
    pub(super) fn put_in_inbox(&mut self, agent: Agent, reply: Reply, about: About) -> Result<Disposition> {
        let remind_at =
            if self.store.is_reading(&agent.id)? { self.now + limits::UNREAD_AFTER } else { self.now };
        self.store.add_entry(
            Some(&agent.id),
            None,
            &InboxItem { reply, about },
            Some(self.now),
            remind_at,
        )?;
        self.changed.extend([Topic::Inbox(agent.id.clone()), Topic::Timers]);
        Ok(Disposition::Inbox(agent))
    }

    /// Holds text for the next agent that reads, as the person has asked.
    pub(super) fn keep(&mut self, reply: Reply) -> Result<Disposition> {
        let until = self.now + limits::HELD_FOR;
        self.store.add_entry(
            None,
            None,
            &InboxItem { reply, about: About::Nothing },
            Some(self.now),
            until,
        )?;
        self.changed.extend([Topic::Unclaimed, Topic::Timers]);
        Ok(Disposition::Kept)
    }

    /// The agent's unread messages, and when the next hidden entry becomes visible, if there is one.
    pub fn read_inbox(
        &mut self,
        caller: &KnownCaller,
        shelf: Shelf,
        limit: usize,
    ) -> Result<(Vec<InboxMessage>, Option<Time>)> {
        let (shown, coming): (Vec<_>, Vec<_>) =
            self.unread(caller, shelf)?.into_iter().partition(|entry| self.is_shown(entry));
        let mut messages = Vec::new();
        for entry in shown.into_iter().take(limit) {
            self.store.claim_entry(entry.id, &caller.agent.id)?;
            self.store.share_files(&entry.item.reply.files, caller.agent.id.realm())?;
            messages.push(InboxMessage { id: entry.id, item: entry.item });
        }
        Ok((messages, coming.iter().filter_map(|entry| entry.shown_from).min()))
    }

    /// Counts the agent's unread messages, except for `handed`, which it is getting in the same reply.
    pub fn count_unread(&self, caller: &KnownCaller, handed: &[EntryId]) -> Result<usize> {
        Ok(self
            .unread(caller, Shelf::Messages)?
            .iter()
            .filter(|entry| self.is_shown(entry) && !handed.contains(&entry.id))
            .count())
    }

    pub fn acknowledge(&mut self, caller: &KnownCaller, entries: &[EntryId], shelf: Shelf) -> Result<()> {
        for &entry in entries {
            self.store.mark_read(entry, &caller.agent.id, shelf)?;
        }
        Ok(())
    }

    fn is_shown(&self, entry: &Entry) -> bool {
        entry.shown_from.is_some_and(|from| from <= self.now)
    }

    fn unread(&self, caller: &KnownCaller, shelf: Shelf) -> Result<Vec<Entry>> {
        let mut entries = Vec::new();
        for entry in self.store.unread_entries(&caller.agent.id, shelf)? {
            let is_theirs = match (&entry.agent, &entry.item.reply.origin) {
                (None, Some(origin)) => self.uses(caller.destinations.as_deref(), &origin.place)?,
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
                let name = self.store.agent_name(agent)?.unwrap_or_else(|| "The agent".into());
                if entry.shown_from.is_none() {
                    format!("{name} ended before it had this answer, so nothing came of it.")
                } else if self.store.is_reading(agent)? {
                    format!("{name} has not read this yet. It stays in its inbox.")
                } else {
                    format!("{name} has left and has not read this. It is kept in case the agent returns.")
                }
            }
        };
        let Some(origin) = &entry.item.reply.origin else { return Ok(()) };
        let is_in_use = self.store.chats_of(&origin.place.account)?.contains(&origin.place);
        self.tell(is_in_use.then_some(origin), words)
    }
}
