//! Which thread of which chat is each agent's.

use rusqlite::{Row, params};

use super::{Result, Tx};
use crate::domain::ids::{AccountId, ChatId, ThreadId};
use crate::domain::message::{Agent, Place};

#[derive(Clone, Debug)]
pub struct Thread {
    pub chat: ChatId,
    pub agent: Agent,
    /// `None` if the agent lost its thread or could not get one, and so posts in the chat itself.
    pub id: Option<ThreadId>,
}

impl Tx<'_> {
    pub fn save_thread(&self, place: &Place, agent: &Agent, id: Option<&ThreadId>) -> Result<bool> {
        self.run(
            "INSERT INTO threads (account, chat, name, agent, id) VALUES (?1, ?2, ?3, ?4, ?5)
             ON CONFLICT DO UPDATE SET agent = ?4, id = ?5 WHERE agent != ?4 OR id IS NOT ?5",
            params![place.account, place.chat, agent.name, agent.id, id],
        )
    }

    pub fn thread_named(&self, place: &Place, name: &str) -> Result<Option<Thread>> {
        self.first(
            "SELECT * FROM threads WHERE account = ? AND chat = ? AND name = ?",
            params![place.account, place.chat, name],
            thread,
        )
    }

    /// The account's threads with this id. There can be several, because an id is unique only within a chat.
    pub fn threads_with_id(&self, account: &AccountId, id: &ThreadId) -> Result<Vec<Thread>> {
        self.all("SELECT * FROM threads WHERE account = ? AND id = ?", params![account, id], thread)
    }
}

fn thread(row: &Row) -> rusqlite::Result<Thread> {
    Ok(Thread {
        chat: row.get("chat")?,
        agent: Agent { id: row.get("agent")?, name: row.get("name")? },
        id: row.get("id")?,
    })
}
