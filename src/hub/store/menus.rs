//! The buttons under farhail's own messages.

use rusqlite::params;

use super::columns::{Json, json};
use super::{Result, Tx};
use crate::domain::ids::MessageId;
use crate::domain::menu::Menu;

impl Tx<'_> {
    pub fn add_menu(&self, message: MessageId, menu: &Menu) -> Result<bool> {
        self.run(
            "INSERT INTO menus (message, agent, entries) VALUES (?, ?, ?)",
            params![message, menu.agent, Json(&menu.entries)],
        )
    }

    pub fn menu(&self, message: MessageId) -> Result<Option<Menu>> {
        self.first("SELECT agent, entries FROM menus WHERE message = ?", [message], |row| {
            Ok(Menu { agent: row.get(0)?, entries: json(row, 1)? })
        })
    }
}
