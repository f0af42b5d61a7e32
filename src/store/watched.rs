//! Messages about things that the desk may settle first.

use rusqlite::{Row, params};

use super::columns::{Json, json};
use super::{Result, Tx};
use crate::core::desk::Watched;
use crate::core::ids::{AgentId, MessageId};

impl Tx<'_> {
    pub fn save_watched(&self, w: &Watched) -> Result<bool> {
        self.run(
            "INSERT INTO watched (message, agent, watch, since, held, destinations, settled, note)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8) ON CONFLICT 
             DO UPDATE SET held = ?5, destinations = ?6, settled = ?7, note = ?8",
            params![
                w.message,
                w.agent,
                Json(&w.watch),
                w.since,
                w.is_held,
                Json(&w.destinations),
                w.is_settled,
                w.note
            ],
        )
    }

    pub fn watched(&self, message: MessageId) -> Result<Option<Watched>> {
        self.first("SELECT * FROM watched WHERE message = ?", [message], watched)
    }

    /// Oldest first.
    pub fn unsettled(&self, agent: &AgentId) -> Result<Vec<Watched>> {
        self.all("SELECT * FROM watched WHERE agent = ? AND NOT settled ORDER BY message", [agent], watched)
    }

    pub fn held(&self) -> Result<Vec<Watched>> {
        self.all("SELECT * FROM watched WHERE held AND NOT settled ORDER BY since", [], watched)
    }
}

fn watched(row: &Row) -> rusqlite::Result<Watched> {
    Ok(Watched {
        message: row.get("message")?,
        agent: row.get("agent")?,
        watch: json(row, "watch")?,
        since: row.get("since")?,
        is_held: row.get("held")?,
        destinations: json(row, "destinations")?,
        is_settled: row.get("settled")?,
        note: row.get("note")?,
    })
}
