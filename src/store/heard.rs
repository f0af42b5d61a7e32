//! The log of what the person sent and what became of it.

use rusqlite::params;

use super::columns::{Json, json, value};
use super::{Result, Tx};
use crate::core::arrival::Trace;
use crate::core::ids::{AccountId, EventId};
use crate::core::inbound::{Fate, Reply};
use crate::core::message::{Origin, Place};
use crate::core::time::Time;

impl Tx<'_> {
    pub fn was_heard(&self, account: &AccountId, event: &EventId) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT 1 FROM heard WHERE account = ?1 AND event = ?2)
            OR EXISTS (SELECT 1 FROM intake WHERE account = ?1 AND event = ?2)";
        self.one(sql, params![account, event], value)
    }

    pub fn add_heard(
        &self,
        event: Option<&EventId>,
        reply: &Reply,
        fate: &Fate,
        trace: Option<&Trace>,
    ) -> Result<bool> {
        let origin = reply.origin.as_ref();
        let (account, chat) = origin.map(|origin| (&origin.place.account, &origin.place.chat)).unzip();
        self.run(
            "INSERT INTO heard (account, event, chat, post, at, fate, reply, trace)
             VALUES (coalesce(?, ''), ?, ?, ?, ?, ?, ?, ?)",
            params![
                account,
                event,
                chat,
                origin.map(|origin| &origin.post),
                reply.at,
                Json(fate),
                Json(reply),
                trace.map(Json)
            ],
        )
    }

    /// What became of the first version of this message.
    pub fn fate_of(&self, origin: &Origin) -> Result<Option<Fate>> {
        self.first(
            "SELECT fate FROM heard WHERE account = ? AND chat = ? AND post = ? ORDER BY id",
            params![origin.place.account, origin.place.chat, origin.post],
            |row| json(row, "fate"),
        )
    }

    /// How the latest version of this message read when it came.
    pub fn latest_trace(&self, origin: &Origin) -> Result<Option<Trace>> {
        let read = |row: &rusqlite::Row| {
            let trace: Option<Json<Trace>> = row.get("trace")?;
            // Rows from format 1 have only the text.
            trace.map_or_else(|| Ok(Trace::of_whole(&json::<Reply>(row, "reply")?.text)), |trace| Ok(trace.0))
        };
        self.first(
            "SELECT trace, reply FROM heard WHERE account = ? AND chat = ? AND post = ? AND trace IS NOT ?
             ORDER BY id DESC",
            params![origin.place.account, origin.place.chat, origin.post, Json(Trace::Reaction)],
            read,
        )
    }

    /// What was sent in `place` after `time`, newest first.
    pub fn traces_since(&self, place: &Place, time: Time) -> Result<Vec<Trace>> {
        self.all(
            "SELECT trace FROM heard WHERE at > ? AND +account = ? AND +chat = ? AND trace IS NOT NULL
             ORDER BY at DESC, id DESC",
            params![time, place.account, place.chat],
            |row| json(row, "trace"),
        )
    }

    /// Records where a message that was held has gone.
    pub fn replace_fate(&self, origin: &Origin, fate: &Fate) -> Result<bool> {
        self.run(
            "UPDATE heard SET fate = ? WHERE id = (SELECT min(id) FROM heard WHERE account = ? AND chat = ? AND post = ?)",
            params![Json(fate), origin.place.account, origin.place.chat, origin.post],
        )
    }

    /// Newest first. The further parts of a message are left out, since its first has them all.
    pub fn recently_heard(&self, limit: u32) -> Result<Vec<(Reply, Fate)>> {
        self.all(
            "SELECT reply, fate FROM heard WHERE fate != ? AND fate NOT LIKE '{\"partOf\"%'
             ORDER BY at DESC, id DESC LIMIT ?",
            params![Json(Fate::Handled), limit],
            |row| Ok((json(row, "reply")?, json(row, "fate")?)),
        )
    }
}
