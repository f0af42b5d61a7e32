//! What stood above a message of the person's, as far as the posts' positions tell.

use rusqlite::{Row, params};

use super::columns::value;
use super::{Result, Tx};
use crate::domain::ids::{MessageId, Position, ThreadId};
use crate::domain::message::Place;
use crate::domain::time::Time;

/// Whether a message stands above some position in a chat.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sighting {
    Above,
    /// Only a part of it is, or a send began whose result is unknown.
    Unsure,
    NotAbove,
}

impl Tx<'_> {
    /// The last message above `position`, leaving out remarks, and choosers unless they are wanted.
    pub fn message_above(
        &self,
        place: &Place,
        thread: Option<&ThreadId>,
        position: Position,
        choosers: bool,
    ) -> Result<Option<MessageId>> {
        self.first(
            "SELECT m.id FROM posts p JOIN deliveries c ON c.id = p.delivery JOIN messages m ON m.id = c.message
             WHERE p.account = ? AND p.chat = ? AND c.thread IS ? AND position < ?
                AND (agent IS NOT NULL OR kind = 'chooser' AND ?)
             ORDER BY position DESC LIMIT 1",
            params![place.account, place.chat, thread, position, choosers],
            value,
        )
    }

    /// Whether another message of an agent's may stand between `message` and text at `position`,
    /// though its own position says otherwise: it was sent with no known result, or it is still
    /// live and has been edited where an edit is a new message.
    pub fn may_be_covered(
        &self,
        message: MessageId,
        place: &Place,
        thread: Option<&ThreadId>,
        position: Position,
        at: Time,
    ) -> Result<bool> {
        self.one(
            "WITH own AS (
                SELECT max(p.rowid) AS begun, max(latest) AS latest FROM deliveries c CROSS JOIN posts p ON p.delivery = c.id
                WHERE message = ?1 AND c.account = ?2 AND c.chat = ?3 AND position < ?5),
             others AS (
                SELECT delivery, 0 AS is_edit FROM own, posts p WHERE p.rowid > begun AND +account = ?2 AND +chat = ?3
                    AND (position IS NULL AND id IS NULL OR repeated AND position > ?5)
                UNION SELECT delivery, 1 FROM own, posts p WHERE account = ?2 AND chat = ?3 AND p.latest > own.latest)
             SELECT EXISTS (
                SELECT 1 FROM others CROSS JOIN deliveries c ON c.id = delivery CROSS JOIN messages m ON m.id = c.message
                WHERE m.id != ?1 AND agent IS NOT NULL AND c.thread IS ?4 AND c.state != 'failed' AND iif(is_edit,
                    NOT EXISTS (SELECT 1 FROM questions WHERE message = m.id AND NOT open), created_at <= ?6))",
            params![message, place.account, place.chat, thread, position, at],
            value,
        )
    }

    pub fn sighting(&self, message: MessageId, place: &Place, position: Position) -> Result<Sighting> {
        let read = |row: &Row| {
            Ok(match (row.get(0)?, row.get(1)?) {
                (true, _) => Sighting::Above,
                (false, true) => Sighting::Unsure,
                (false, false) => Sighting::NotAbove,
            })
        };
        self.one(
            "SELECT total(whole) > 0, total(perhaps) > 0 FROM (
                SELECT min(position IS NOT NULL AND position < ?1) FILTER (WHERE slot LIKE 'text%') AS whole,
                    max(position IS NULL OR position < ?1 OR repeated) AS perhaps
                FROM deliveries c CROSS JOIN posts p ON p.delivery = c.id
                WHERE message = ?2 AND c.account = ?3 AND c.chat = ?4 AND NOT retired GROUP BY c.id)",
            params![position, message, place.account, place.chat],
            read,
        )
    }
}
