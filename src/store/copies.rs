//! One row for each message in each place.

use std::time::Duration;

use rusqlite::{Row, params};

use super::columns::{Json, json};
use super::{Result, Tx};
use crate::core::delivery::{Copy, CopyState, Purpose, Track};
use crate::core::ids::{CopyId, MessageId, Nonce, unguessable};
use crate::core::message::{Content, Origin, Place};
use crate::core::time::{Time, millis};

impl Tx<'_> {
    pub fn add_copy(
        &self,
        message: MessageId,
        to: &Origin,
        (purpose, track): (Purpose, Track),
        (state, due_at): (CopyState, Option<Time>),
        now: Time,
    ) -> Result<bool> {
        let (account, chat, nonce) = (&to.place.account, &to.place.chat, unguessable());
        self.run(
            "INSERT INTO copies (message, account, chat, thread, reply_to, nonce, purpose, track, state, due_at, queued_at)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            params![message, account, chat, to.thread, to.post, nonce, purpose, track, state, due_at, now],
        )
    }

    pub fn update_copy(&self, c: &Copy) -> Result<bool> {
        self.run(
            "UPDATE copies SET chat = ?, thread = ?, purpose = ?, state = ?, delivered = ?, revision = ?,
                queued_at = ?, due_at = ?, delay = ?, failures = ?, refusals = ?, problem = ?, owed = ?,
                retired = ?, ticked = ? WHERE id = ?",
            params![
                c.place.chat,
                c.thread,
                c.purpose,
                c.state,
                c.delivered,
                c.revision,
                c.queued_at,
                c.due_at,
                c.delay.map(|delay| millis(delay).cast_signed()),
                c.failures,
                c.refusals,
                c.problem,
                c.is_owed,
                c.is_retired,
                Json(&c.ticked),
                c.id
            ],
        )
    }

    pub fn copy(&self, id: CopyId) -> Result<Copy> {
        self.one("SELECT * FROM copies WHERE id = ?", [id], copy)
    }

    pub fn copy_by_nonce(&self, nonce: &Nonce) -> Result<Option<Copy>> {
        self.first("SELECT * FROM copies WHERE nonce = ?", [nonce], copy)
    }

    /// Those in chats that have been removed are left out.
    pub fn copies(&self, message: MessageId) -> Result<Vec<Copy>> {
        self.all("SELECT * FROM copies WHERE message = ? AND NOT retired ORDER BY id", [message], copy)
    }

    pub fn latest_remark(&self, place: &Place, content: &Content) -> Result<Option<Copy>> {
        self.first(
            "SELECT c.* FROM copies c CROSS JOIN messages m ON m.id = message
             WHERE account = ? AND chat = ? AND purpose = 'remark' AND content = ? ORDER BY c.id DESC",
            params![place.account, place.chat, Json(content)],
            copy,
        )
    }

    pub fn copies_with_retired(&self, message: MessageId) -> Result<Vec<Copy>> {
        self.all("SELECT * FROM copies WHERE message = ? ORDER BY id", [message], copy)
    }

    /// Those that decide whether the message counts as delivered.
    pub fn phone_copies(&self, message: MessageId) -> Result<Vec<Copy>> {
        Ok(self.copies(message)?.into_iter().filter(|copy| copy.place.account.is_phone()).collect())
    }

    pub fn due_held_copies(&self, now: Time) -> Result<Vec<Copy>> {
        self.all("SELECT * FROM copies WHERE state = 'held' AND due_at <= ?", [now], copy)
    }

    /// Those in `place` that are still to be sent or belong to an open question.
    pub fn live_copies(&self, place: &Place) -> Result<Vec<Copy>> {
        self.all(
            "SELECT * FROM copies WHERE account = ? AND chat = ? AND state != 'cancelled' AND NOT retired
             AND id IN (
                SELECT id FROM copies WHERE account = ?1 AND state = 'queued'
                UNION ALL SELECT id FROM copies WHERE state = 'held'
                UNION ALL SELECT c.id FROM questions q CROSS JOIN copies c ON c.message = q.message WHERE open)
             ORDER BY id",
            params![place.account, place.chat],
            copy,
        )
    }

    /// Those in `place` that the service has refused, and that are worth another try.
    pub fn owed_copies(&self, place: &Place) -> Result<Vec<Copy>> {
        self.all(
            "SELECT * FROM copies WHERE account = ? AND chat = ? AND owed AND state IN ('failed', 'queued')
             AND NOT retired ORDER BY id",
            params![place.account, place.chat],
            copy,
        )
    }

    /// The notices that go out in this copy's digest, oldest first.
    pub fn carried_copies(&self, carrier: CopyId) -> Result<Vec<Copy>> {
        self.all("SELECT * FROM copies WHERE carrier = ? AND state = 'queued' ORDER BY id", [carrier], copy)
    }
}

fn copy(row: &Row) -> rusqlite::Result<Copy> {
    Ok(Copy {
        id: row.get("id")?,
        message: row.get("message")?,
        place: Place { account: row.get("account")?, chat: row.get("chat")? },
        thread: row.get("thread")?,
        nonce: row.get("nonce")?,
        purpose: row.get("purpose")?,
        track: row.get("track")?,
        state: row.get("state")?,
        delivered: row.get("delivered")?,
        revision: row.get("revision")?,
        queued_at: row.get("queued_at")?,
        due_at: row.get("due_at")?,
        delay: row.get::<_, Option<i64>>("delay")?.map(|delay| Duration::from_millis(delay.cast_unsigned())),
        failures: row.get("failures")?,
        refusals: row.get("refusals")?,
        problem: row.get("problem")?,
        is_owed: row.get("owed")?,
        is_retired: row.get("retired")?,
        ticked: json(row, "ticked")?,
        reply_to: row.get("reply_to")?,
    })
}
