//! Queries that span the tables: the next deadline, a clock that is set back, and pruning.

use super::columns::value;
use super::{Result, Tx};
use crate::domain::ids::FileId;
use crate::domain::time::Time;

impl Tx<'_> {
    pub fn next_deadline(&self) -> Result<Option<Time>> {
        self.one(
            "SELECT min(at) FROM (
                SELECT min(wait_until) AS at FROM questions WHERE stopped_at IS NULL
                UNION ALL SELECT min(open_until) FROM questions WHERE open
                UNION ALL SELECT min(open_until) FROM choosers WHERE ending IS NULL
                UNION ALL SELECT min(remind_at) FROM questions INDEXED BY questions_by_reminder
                    WHERE remind_at IS NOT NULL AND stopped_at IS NULL
                UNION ALL SELECT min(due_at) FROM deliveries WHERE state = 'held'
                UNION ALL SELECT min(remind_at) FROM inbox WHERE remind_at IS NOT NULL
                UNION ALL SELECT min(due_at) FROM errands
                UNION ALL SELECT min(due_at) FROM tasks
                UNION ALL SELECT min(lease_until) FROM clients WHERE lease_until IS NOT NULL)",
            [],
            value,
        )
    }

    /// The latest moment that the store knows to have passed.
    pub fn latest_time(&self) -> Result<Option<Time>> {
        self.one("SELECT max(seen_at) FROM agents", [], value)
    }

    /// Follows a clock that was set back from `was` to `now`: every stored time after `now` moves back as
    /// far.
    pub fn follow_clock(&self, was: Time, now: Time) -> Result<()> {
        let times: [(&str, &[&str]); 18] = [
            ("accounts", &["first_used", "paused_until", "rival_seen_at", "warned_at"]),
            ("agents", &["seen_at"]),
            ("choosers", &["open_until"]),
            ("deliveries", &["queued_at", "due_at"]),
            ("clients", &["since", "lease_until"]),
            ("inbound_events", &["at"]),
            ("inbox", &["created_at", "shown_from", "remind_at"]),
            ("intake", &["ready_at"]),
            ("messages", &["created_at"]),
            ("questions", &["asked_at", "wait_until", "open_until", "remind_at", "stopped_at"]),
            ("rival_signs", &["until"]),
            ("host_events", &["since"]),
            ("grants", &["given_at"]),
            ("machines", &["heard_at"]),
            ("sessions", &["ended_at", "busy_at"]),
            ("errands", &["due_at"]),
            ("tasks", &["due_at"]),
            ("phone_use", &["at"]),
        ];
        for (table, columns) in times {
            for column in columns {
                let sql = format!("UPDATE {table} SET {column} = {column} - (?1 - ?2) WHERE {column} > ?2");
                self.0.execute(&sql, [was, now])?;
            }
        }
        Ok(())
    }

    /// Forgets what was over before `time`, and returns the files that nothing needs any more.
    pub fn prune(&self, time: Time) -> Result<Vec<FileId>> {
        for sql in [
            "DELETE FROM inbox WHERE created_at < ?",
            "DELETE FROM inbound_events WHERE at < ?",
            "DELETE FROM intake WHERE ready_at < ?",
            "DELETE FROM rival_signs WHERE until < ?",
            "DELETE FROM grant_uses WHERE at < ?",
            "DELETE FROM grants WHERE agent IN (SELECT id FROM agents WHERE seen_at < ?)",
            "DELETE FROM utterances WHERE at < ?",
            "DELETE FROM messages AS m WHERE created_at < ?1
             AND NOT EXISTS (SELECT 1 FROM questions WHERE message = m.id AND (open OR stopped_at >= ?1))
             AND NOT EXISTS (SELECT 1 FROM inbox WHERE question = m.id)",
            "DELETE FROM agents WHERE seen_at < ? AND id NOT IN (SELECT agent FROM clients)",
            "DELETE FROM machines WHERE heard_at < ? AND id NOT IN (SELECT machine FROM sessions)",
        ] {
            self.run(sql, [time])?;
        }
        self.all("DELETE FROM files WHERE message IS NULL AND created_at < ? RETURNING id", [time], value)
    }
}
