//! One row for each message in each place.

use std::time::Duration;

use rusqlite::{Row, params};

use super::columns::{Json, json};
use super::{Result, Tx};
use crate::domain::delivery::{Delivery, DeliveryState, Purpose, Track};
use crate::domain::ids::{DeliveryId, MessageId, Nonce, unguessable};
use crate::domain::message::{Content, Origin, Place};
use crate::domain::time::{Time, millis};

const COUNTS_AS_PHONE: &str = "account NOT IN desk_accounts AS counts_as_phone";

impl Tx<'_> {
    pub fn add_delivery(
        &self,
        message: MessageId,
        to: &Origin,
        (purpose, track): (Purpose, Track),
        (state, due_at): (DeliveryState, Option<Time>),
        now: Time,
    ) -> Result<bool> {
        let (account, chat, nonce) = (&to.place.account, &to.place.chat, unguessable());
        self.run(
            "INSERT INTO deliveries (message, account, chat, thread, reply_to, nonce, purpose, track, state, due_at, queued_at)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            params![message, account, chat, to.thread, to.post, nonce, purpose, track, state, due_at, now],
        )
    }

    pub fn update_delivery(&self, delivery: &Delivery) -> Result<bool> {
        self.run(
            "UPDATE deliveries SET chat = ?, thread = ?, purpose = ?, state = ?, delivered = ?, revision = ?,
                queued_at = ?, due_at = ?, delay = ?, failures = ?, refusals = ?, problem = ?, owed = ?,
                retired = ?, ticked = ? WHERE id = ?",
            params![
                delivery.place.chat,
                delivery.thread,
                delivery.purpose,
                delivery.state,
                delivery.delivered,
                delivery.revision,
                delivery.queued_at,
                delivery.due_at,
                delivery.delay.map(|delay| millis(delay).cast_signed()),
                delivery.failures,
                delivery.refusals,
                delivery.problem,
                delivery.is_owed,
                delivery.is_retired,
                Json(&delivery.ticked),
                delivery.id
            ],
        )
    }

    pub fn delivery(&self, id: DeliveryId) -> Result<Delivery> {
        self.one(&format!("SELECT *, {COUNTS_AS_PHONE} FROM deliveries WHERE id = ?"), [id], delivery)
    }

    pub fn delivery_by_nonce(&self, nonce: &Nonce) -> Result<Option<Delivery>> {
        self.first(&format!("SELECT *, {COUNTS_AS_PHONE} FROM deliveries WHERE nonce = ?"), [nonce], delivery)
    }

    /// A message's deliveries, except for the retired ones, whose chats have been removed.
    pub fn deliveries(&self, message: MessageId) -> Result<Vec<Delivery>> {
        self.all(
            &format!(
                "SELECT *, {COUNTS_AS_PHONE} FROM deliveries WHERE message = ? AND NOT retired ORDER BY id"
            ),
            [message],
            delivery,
        )
    }

    pub fn latest_remark(&self, place: &Place, content: &Content) -> Result<Option<Delivery>> {
        self.first(
            &format!(
                "SELECT c.*, {COUNTS_AS_PHONE} FROM deliveries c CROSS JOIN messages m ON m.id = message
             WHERE account = ? AND chat = ? AND purpose = 'remark' AND content = ? ORDER BY c.id DESC"
            ),
            params![place.account, place.chat, Json(content)],
            delivery,
        )
    }

    pub fn deliveries_with_retired(&self, message: MessageId) -> Result<Vec<Delivery>> {
        self.all(
            &format!("SELECT *, {COUNTS_AS_PHONE} FROM deliveries WHERE message = ? ORDER BY id"),
            [message],
            delivery,
        )
    }

    /// A message's deliveries, except for those to desk accounts. Only these decide whether it is delivered.
    pub fn phone_deliveries(&self, message: MessageId) -> Result<Vec<Delivery>> {
        Ok(self.deliveries(message)?.into_iter().filter(|delivery| delivery.counts_as_phone).collect())
    }

    pub fn due_held_deliveries(&self, now: Time) -> Result<Vec<Delivery>> {
        self.all(
            &format!("SELECT *, {COUNTS_AS_PHONE} FROM deliveries WHERE state = 'held' AND due_at <= ?"),
            [now],
            delivery,
        )
    }

    /// The deliveries in `place` that are still to be sent or belong to an open question.
    pub fn live_deliveries(&self, place: &Place) -> Result<Vec<Delivery>> {
        self.all(
            &format!("SELECT *, {COUNTS_AS_PHONE} FROM deliveries WHERE account = ? AND chat = ? AND state != 'cancelled' AND NOT retired
             AND id IN (
                SELECT id FROM deliveries WHERE account = ?1 AND state = 'queued'
                UNION ALL SELECT id FROM deliveries WHERE state = 'held'
                UNION ALL SELECT c.id FROM questions q CROSS JOIN deliveries c ON c.message = q.message WHERE open)
             ORDER BY id"),
            params![place.account, place.chat],
            delivery,
        )
    }

    /// The deliveries in `place` that are owed: the service refused them, but they are worth another try.
    pub fn owed_deliveries(&self, place: &Place) -> Result<Vec<Delivery>> {
        self.all(
            &format!("SELECT *, {COUNTS_AS_PHONE} FROM deliveries WHERE account = ? AND chat = ? AND owed AND state IN ('failed', 'queued')
             AND NOT retired ORDER BY id"),
            params![place.account, place.chat],
            delivery,
        )
    }

    /// The notices that go out in this delivery's digest, oldest first.
    pub fn carried_deliveries(&self, carrier: DeliveryId) -> Result<Vec<Delivery>> {
        self.all(
            &format!("SELECT *, {COUNTS_AS_PHONE} FROM deliveries WHERE carrier = ? AND state = 'queued' ORDER BY id"),
            [carrier],
            delivery,
        )
    }
}

fn delivery(row: &Row) -> rusqlite::Result<Delivery> {
    Ok(Delivery {
        id: row.get("id")?,
        message: row.get("message")?,
        place: Place { account: row.get("account")?, chat: row.get("chat")? },
        counts_as_phone: row.get("counts_as_phone")?,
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
