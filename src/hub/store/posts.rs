//! What stands in each chat: the posts that make up each delivery.

use rusqlite::{Row, params};

use super::columns::value;
use super::{Result, Tx};
use crate::domain::delivery::Delivery;
use crate::domain::ids::{DeliveryId, Digest, MessageId, Nonce, Position, PostId, unguessable};
use crate::domain::inbound::Echo;
use crate::domain::layout::Slot;
use crate::domain::message::Place;

#[derive(Clone, Debug)]
pub struct PostRecord {
    /// farhail's own name for the post, known before the service has given it an id.
    pub token: Nonce,
    /// Absent until the service has confirmed it, with the digest of what it shows.
    pub shown: Option<(PostId, Digest)>,
}

impl Tx<'_> {
    pub fn post(&self, delivery: DeliveryId, slot: &Slot) -> Result<Option<PostRecord>> {
        let read = |row: &Row| {
            let id: Option<PostId> = row.get("id")?;
            Ok(PostRecord { token: row.get("token")?, shown: id.zip(row.get("digest")?) })
        };
        // After an edit with no known result, it may show either version.
        let sql = "SELECT token, id, iif(attempt != digest, '', digest) AS digest FROM posts WHERE delivery = ? AND slot = ?";
        self.first(sql, params![delivery, slot.to_string()], read)
    }

    /// The slot's post, noted as about to be sent unless the service has confirmed it.
    pub fn begin_post(&self, delivery: &Delivery, slot: &Slot) -> Result<PostRecord> {
        if let Some(record) = self.post(delivery.id, slot)? {
            self.run("UPDATE posts SET repeated = 1 WHERE token = ? AND id IS NULL", [&record.token])?;
            return Ok(record);
        }
        let token = Nonce(unguessable());
        self.run(
            "INSERT INTO posts (token, delivery, slot, account, chat) VALUES (?, ?, ?, ?, ?)",
            params![token, delivery.id, slot.to_string(), delivery.place.account, delivery.place.chat],
        )?;
        Ok(PostRecord { token, shown: None })
    }

    pub fn begin_attempt(&self, token: &Nonce, digest: &Digest) -> Result<bool> {
        let give_up = "INSERT OR IGNORE INTO abandoned_attempts SELECT token, attempt FROM posts WHERE token = ? AND attempt NOT NULL";
        self.run(give_up, [token])?;
        self.run("UPDATE posts SET attempt = ? WHERE token = ?", params![digest, token])
    }

    /// If `shown` is an attempt that was given up on, and out of date, notes that the post shows it.
    pub fn take_in_abandoned_attempt(&self, token: &Nonce, shown: &Digest) -> Result<bool> {
        self.run(
            "UPDATE posts SET digest = ?2 WHERE token = ?1 AND coalesce(attempt, digest) != ?2
             AND EXISTS (SELECT 1 FROM abandoned_attempts WHERE post = ?1 AND abandoned_attempts.digest = ?2)",
            params![token, shown],
        )
    }

    pub fn confirm_post(
        &self,
        token: &Nonce,
        id: &PostId,
        position: Option<Position>,
        digest: &Digest,
    ) -> Result<bool> {
        self.run(
            "UPDATE posts SET id = ?, position = coalesce(?, position), digest = ?, attempt = NULL WHERE token = ?",
            params![id, position, digest, token],
        )
    }

    /// The delivery that a post belongs to, and whether it is known to have appeared. `None` for a stranger's.
    pub fn owner_of_post(&self, token: &Nonce) -> Result<Option<(DeliveryId, bool)>> {
        self.first("SELECT delivery, id IS NOT NULL FROM posts WHERE token = ?", [token], |row| {
            row.try_into()
        })
    }

    /// Keeps the first position, since an edit does not make a post new. It confirms no send: a server
    /// can pass a message on and then fail to keep it for phones that are offline.
    pub fn position_post(&self, echo: &Echo) -> Result<bool> {
        self.run(
            "UPDATE posts SET position = coalesce(position, ?1), latest = ?1, id = coalesce(id, ?2) WHERE token = ?3",
            params![echo.position, echo.post, echo.token],
        )
    }

    pub fn outdate_posts(&self, delivery: DeliveryId) -> Result<bool> {
        self.run("UPDATE posts SET digest = '' WHERE delivery = ? AND id IS NOT NULL", [delivery])
    }

    pub fn forget_posts(&self, delivery: DeliveryId) -> Result<bool> {
        self.run("DELETE FROM posts WHERE delivery = ?", [delivery])
    }

    pub fn has_shown_posts(&self, delivery: DeliveryId) -> Result<bool> {
        self.one(
            "SELECT EXISTS (SELECT 1 FROM posts WHERE delivery = ? AND id IS NOT NULL)",
            [delivery],
            value,
        )
    }

    pub fn text_posts(&self, delivery: DeliveryId) -> Result<Vec<PostId>> {
        self.all(
            "SELECT id FROM posts WHERE delivery = ? AND slot LIKE 'text%' AND id IS NOT NULL",
            [delivery],
            value,
        )
    }

    pub fn last_post(&self, message: MessageId) -> Result<Option<PostId>> {
        self.first(
            "SELECT p.id FROM deliveries c CROSS JOIN posts p ON p.delivery = c.id
             WHERE message = ? AND p.id IS NOT NULL AND c.account NOT LIKE 'desktop:%' ORDER BY c.id, p.rowid DESC",
            [message],
            value,
        )
    }

    pub fn message_of_post(&self, place: &Place, id: &PostId) -> Result<Option<MessageId>> {
        self.first(
            "SELECT message FROM posts p JOIN deliveries c ON c.id = p.delivery WHERE p.account = ? AND p.chat = ? AND p.id = ?",
            params![place.account, place.chat, id],
            value,
        )
    }
}
