//! The tasks that the person has asked for, until each has started.

use rusqlite::{Row, params};

use super::columns::{Json, json};
use super::{Result, Tx};
use crate::domain::ids::{MachineId, RequestId};
use crate::domain::inbound::Reply;
use crate::domain::task::Launch;
use crate::domain::time::Time;

pub struct StoredTask {
    pub id: RequestId,
    /// The task's text and files, and where the person asked.
    pub reply: Reply,
    /// Present once the machine has been ordered to start it.
    pub order: Option<(MachineId, Launch)>,
}

impl Tx<'_> {
    pub fn save_task(&self, task: &StoredTask, due_at: Time) -> Result<bool> {
        let (machine, launch) = task.order.as_ref().map(|(machine, launch)| (machine, Json(launch))).unzip();
        self.run(
            "REPLACE INTO tasks (id, reply, machine, launch, due_at) VALUES (?, ?, ?, ?, ?)",
            params![task.id, Json(&task.reply), machine, launch, due_at],
        )
    }

    pub fn task(&self, id: &RequestId) -> Result<Option<StoredTask>> {
        self.first("SELECT * FROM tasks WHERE id = ?", [id], task)
    }

    pub fn launches_on(&self, machine: &MachineId, now: Time) -> Result<Vec<Launch>> {
        let sql = "SELECT launch FROM tasks WHERE machine = ? AND due_at > ? ORDER BY rowid";
        self.all(sql, params![machine, now], |row| json(row, "launch"))
    }

    pub fn remove_task(&self, id: &RequestId) -> Result<bool> {
        self.run("DELETE FROM tasks WHERE id = ?", [id])
    }

    pub fn take_overdue_tasks(&self, now: Time) -> Result<Vec<StoredTask>> {
        self.all("DELETE FROM tasks WHERE due_at <= ? RETURNING *", [now], task)
    }
}

fn task(row: &Row) -> rusqlite::Result<StoredTask> {
    let machine: Option<MachineId> = row.get("machine")?;
    let order = machine.map(|machine| json(row, "launch").map(|launch| (machine, launch))).transpose()?;
    Ok(StoredTask { id: row.get("id")?, reply: json(row, "reply")?, order })
}
