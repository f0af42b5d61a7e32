//! What waits for each agent to read it.

use rusqlite::{Row, params};

use super::columns::{Json, json, value};
use super::{Result, Tx};
use crate::domain::ids::{AgentId, EntryId, MessageId};
use crate::domain::inbound::{InboxItem, Medium, Shelf};
use crate::domain::time::Time;

#[derive(Clone, Debug)]
pub struct Entry {
    pub id: EntryId,
    pub agent: Option<AgentId>,
    pub shown_from: Option<Time>,
    pub item: InboxItem,
}

impl Tx<'_> {
    pub fn add_entry(
        &self,
        agent: Option<&AgentId>,
        question: Option<MessageId>,
        item: &InboxItem,
        shown_from: Option<Time>,
        remind_at: Time,
    ) -> Result<bool> {
        self.run(
            "INSERT INTO inbox (agent, question, item, created_at, shown_from, remind_at, photo_unread)
             VALUES (?, ?, ?, ?, ?, ?, ?)",
            params![
                agent,
                question,
                Json(item),
                item.reply.at,
                shown_from,
                remind_at,
                item.reply.medium == Medium::Photo
            ],
        )
    }

    /// The unread entries that are the agent's or that no agent has claimed, oldest first.
    pub fn unread_entries(&self, agent: &AgentId, shelf: Shelf) -> Result<Vec<Entry>> {
        let unread = match shelf {
            Shelf::Messages => "NOT read",
            Shelf::Photos => "photo_unread",
        };
        let sql = format!(
            "SELECT * FROM inbox WHERE {unread} AND agent = ?
             UNION ALL SELECT * FROM inbox WHERE NOT read AND {unread} AND agent IS NULL ORDER BY 1"
        );
        self.all(&sql, [agent], entry)
    }

    /// Each agent that has unread entries, and from when the first of them is visible.
    pub fn agents_with_unread(&self) -> Result<Vec<(AgentId, Time)>> {
        self.all(
            "SELECT agent, min(shown_from) FROM inbox INDEXED BY unread_entries
             WHERE NOT read AND agent IS NOT NULL AND shown_from IS NOT NULL GROUP BY agent",
            [],
            |row| row.try_into(),
        )
    }

    pub fn answer_entry(&self, question: MessageId) -> Result<Option<EntryId>> {
        self.first("SELECT id FROM inbox WHERE question = ? AND NOT read", [question], value)
    }

    pub fn claim_entry(&self, id: EntryId, agent: &AgentId) -> Result<bool> {
        self.run("UPDATE inbox SET agent = ?1 WHERE id = ?2 AND agent IS NOT ?1", params![agent, id])
    }

    pub fn mark_read(&self, id: EntryId, agent: &AgentId, shelf: Shelf) -> Result<bool> {
        let mark = match shelf {
            Shelf::Messages => "read = 1",
            Shelf::Photos => "photo_unread = 0",
        };
        self.run(
            &format!("UPDATE inbox SET {mark}, remind_at = NULL WHERE id = ? AND agent = ?"),
            params![id, agent],
        )
    }

    /// Brings the reminders and hidden entries of an agent that has left forward to `now`. The person is then
    /// told at once what is unread, and the agent's next client sees it without delay.
    pub fn hasten_entries(&self, agent: &AgentId, now: Time) -> Result<bool> {
        self.run(
            "UPDATE inbox SET remind_at = min(remind_at, ?2), shown_from = min(shown_from, ?2) WHERE agent = ?1 AND NOT read",
            params![agent, now],
        )
    }

    /// Brings forward to `now` the reminders of the agent's visible entries.
    pub fn hasten_reminders(&self, agent: &AgentId, now: Time) -> Result<bool> {
        self.run(
            "UPDATE inbox SET remind_at = ?2 WHERE agent = ?1 AND NOT read AND remind_at > ?2 AND shown_from <= ?2",
            params![agent, now],
        )
    }

    /// Returns the entries whose reminder is due, and clears the reminders. An entry that is still unclaimed
    /// has expired, and is marked as read.
    pub fn take_due_reminders(&self, now: Time) -> Result<Vec<Entry>> {
        let sql = "UPDATE inbox SET remind_at = NULL, read = agent IS NULL WHERE remind_at <= ? RETURNING *";
        self.all(sql, [now], entry)
    }
}

fn entry(row: &Row) -> rusqlite::Result<Entry> {
    Ok(Entry {
        id: row.get("id")?,
        agent: row.get("agent")?,
        shown_from: row.get("shown_from")?,
        item: json(row, "item")?,
    })
}
