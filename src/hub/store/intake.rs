//! What the person has sent, while parts or files of it are still to come.

use rusqlite::{Row, params};

use super::columns::{Json, count, json};
use super::{Result, Tx};
use crate::domain::arrival::Arrival;
use crate::domain::ids::{AccountId, IntakeId};
use crate::domain::time::Time;

/// One part of a message in the intake.
pub struct Waiting {
    pub id: IntakeId,
    /// The first part of the same message, which stands for all of it.
    pub first: IntakeId,
    pub ready_at: Time,
    pub is_started: bool,
    pub arrival: Arrival,
}

impl Tx<'_> {
    pub fn add_to_intake(&self, arrival: &Arrival, first: Option<IntakeId>, ready_at: Time) -> Result<()> {
        let place = &arrival.origin.place;
        self.run(
            "INSERT INTO intake (first, account, chat, event, ready_at, arrival) VALUES (?, ?, ?, ?, ?, ?)",
            params![first, place.account, place.chat, arrival.event, ready_at, Json(arrival)],
        )?;
        self.run("UPDATE intake SET ready_at = ? WHERE id = ?", params![ready_at, first]).map(drop)
    }

    /// The parts in an account's intake, oldest first.
    pub fn intake(&self, account: &AccountId) -> Result<Vec<Waiting>> {
        let read = |row: &Row| {
            let id = row.get("id")?;
            Ok(Waiting {
                id,
                first: row.get::<_, Option<_>>("first")?.unwrap_or(id),
                ready_at: row.get("ready_at")?,
                is_started: row.get("started")?,
                arrival: json(row, "arrival")?,
            })
        };
        self.all("SELECT * FROM intake WHERE account = ? ORDER BY id", [account], read)
    }

    pub fn count_intake(&self, account: &AccountId) -> Result<usize> {
        self.one("SELECT count(*) FROM intake WHERE account = ?", [account], count)
    }

    pub fn start_intake(&self, first: IntakeId) -> Result<bool> {
        self.run("UPDATE intake SET started = 1 WHERE id = ?1 OR first = ?1", [first])
    }

    pub fn replace_arrival(&self, id: IntakeId, arrival: &Arrival) -> Result<bool> {
        self.run("UPDATE intake SET arrival = ? WHERE id = ?", params![Json(arrival), id])
    }

    pub fn remove_from_intake(&self, first: IntakeId) -> Result<bool> {
        self.run("DELETE FROM intake WHERE id = ?1 OR first = ?1", [first])
    }
}
