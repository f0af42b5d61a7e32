//! What stands in each chat: the posts that make up each delivery.

use rusqlite::{Row, params};

use super::columns::{Json, json, value};
use super::{Result, Tx};
use crate::domain::delivery::Delivery;
use crate::domain::ids::{DeliveryId, Digest, MessageId, Nonce, PostId};
use crate::domain::layout::Slot;
use crate::domain::message::Place;
use crate::domain::post::{Placement, PostRecord};

impl Tx<'_> {
    pub fn post(&self, delivery: DeliveryId, slot: &Slot) -> Result<Option<PostRecord>> {
        self.first(
            "SELECT * FROM posts WHERE delivery = ? AND slot = ?",
            params![delivery, slot.to_string()],
            post,
        )
    }

    pub fn posts(&self, delivery: DeliveryId) -> Result<Vec<PostRecord>> {
        self.all("SELECT * FROM posts WHERE delivery = ?", [delivery], post)
    }

    pub fn post_by_token(&self, token: &Nonce) -> Result<Option<(DeliveryId, PostRecord)>> {
        self.first("SELECT * FROM posts WHERE token = ?", [token], |row| {
            Ok((row.get("delivery")?, post(row)?))
        })
    }

    pub fn add_post(&self, delivery: &Delivery, slot: &Slot, post: &PostRecord) -> Result<bool> {
        let Place { account, chat } = &delivery.place;
        self.run(
            "INSERT INTO posts (token, delivery, slot, account, chat, state) VALUES (?, ?, ?, ?, ?, ?)",
            params![post.token, delivery.id, slot.to_string(), account, chat, Json(&post.state)],
        )
    }

    /// Saves a post. Its id is in `state`, and is repeated in an indexed column so that a quote can find it.
    pub fn update_post(&self, PostRecord { token, state, placement }: &PostRecord) -> Result<bool> {
        self.run(
            "UPDATE posts SET state = ?, id = ?, position = ?, latest = ?, repeated = ? WHERE token = ?",
            params![Json(state), state.id(), placement.first, placement.latest, placement.is_repeated, token],
        )
    }

    pub fn add_abandoned_attempt(&self, post: &Nonce, content: &Digest) -> Result<bool> {
        self.run(
            "INSERT OR IGNORE INTO abandoned_attempts (post, digest) VALUES (?, ?)",
            params![post, content],
        )
    }

    pub fn has_abandoned_attempt(&self, post: &Nonce, content: &Digest) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT 1 FROM abandoned_attempts WHERE post = ? AND digest = ?)";
        self.one(sql, params![post, content], value)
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
             WHERE message = ? AND p.id IS NOT NULL AND c.account NOT IN desk_accounts ORDER BY c.id, p.rowid DESC",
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

fn post(row: &Row) -> rusqlite::Result<PostRecord> {
    Ok(PostRecord { token: row.get("token")?, state: json(row, "state")?, placement: placement(row)? })
}

pub(super) fn placement(row: &Row) -> rusqlite::Result<Placement> {
    Ok(Placement {
        first: row.get("position")?,
        latest: row.get("latest")?,
        is_repeated: row.get("repeated")?,
    })
}
