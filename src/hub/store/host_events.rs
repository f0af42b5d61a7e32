//! Messages about host events, such as prompts, which the person may deal with at the desk first.

use rusqlite::{Row, params};

use super::columns::{Json, json, value};
use super::{Result, Tx};
use crate::domain::ids::{AgentId, MessageId};
use crate::domain::presence::TrackedEvent;
use crate::domain::time::Time;

impl Tx<'_> {
    pub fn save_tracked(&self, tracked: &TrackedEvent) -> Result<bool> {
        self.run(
            "INSERT INTO host_events (message, agent, event, since, held, destinations, settled, note)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8) ON CONFLICT 
             DO UPDATE SET held = ?5, destinations = ?6, settled = ?7, note = ?8",
            params![
                tracked.message,
                tracked.agent,
                Json(&tracked.event),
                tracked.since,
                tracked.is_held,
                Json(&tracked.destinations),
                tracked.is_settled,
                tracked.note
            ],
        )
    }

    pub fn tracked(&self, message: MessageId) -> Result<Option<TrackedEvent>> {
        self.first("SELECT * FROM host_events WHERE message = ?", [message], tracked)
    }

    /// The agent's host events that are not settled yet, oldest first.
    pub fn unsettled(&self, agent: &AgentId) -> Result<Vec<TrackedEvent>> {
        self.all(
            "SELECT * FROM host_events WHERE agent = ? AND NOT settled ORDER BY message",
            [agent],
            tracked,
        )
    }

    /// The host events whose messages are held back while the person may be at the desk, oldest first.
    pub fn held(&self) -> Result<Vec<TrackedEvent>> {
        self.all("SELECT * FROM host_events WHERE held AND NOT settled ORDER BY since", [], tracked)
    }

    /// When the person last answered from their phone, unless they have typed at a desk since.
    pub fn phone_used_at(&self) -> Result<Option<Time>> {
        self.first("SELECT at FROM phone_use", [], value)
    }

    pub fn note_phone_use(&self, at: Time) -> Result<bool> {
        self.run(
            "INSERT INTO phone_use (id, at) VALUES (1, ?1) ON CONFLICT DO UPDATE SET at = max(at, ?1)",
            [at],
        )
    }

    pub fn forget_phone_use(&self, before: Time) -> Result<bool> {
        self.run("DELETE FROM phone_use WHERE at <= ?", [before])
    }
}

fn tracked(row: &Row) -> rusqlite::Result<TrackedEvent> {
    Ok(TrackedEvent {
        message: row.get("message")?,
        agent: row.get("agent")?,
        event: json(row, "event")?,
        since: row.get("since")?,
        is_held: row.get("held")?,
        destinations: json(row, "destinations")?,
        is_settled: row.get("settled")?,
        note: row.get("note")?,
    })
}
