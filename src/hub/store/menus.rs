//! The buttons under farhail's own messages.

use rusqlite::params;

use super::columns::{Json, json};
use super::{Result, Tx};
use crate::domain::ids::MessageId;
use crate::domain::menu::{Menu, MenuEntry};
use crate::domain::message::Place;

impl Tx<'_> {
    pub fn add_menu(&self, message: MessageId, menu: &Menu) -> Result<bool> {
        self.run(
            "INSERT INTO menus (message, agent, entries) VALUES (?, ?, ?)",
            params![message, menu.agent, Json(&menu.entries)],
        )
    }

    /// The entries of the last few menus that were sent to this chat, the latest first.
    pub fn latest_menus(&self, place: &Place) -> Result<Vec<Vec<MenuEntry>>> {
        self.all(
            "SELECT entries FROM menus m WHERE EXISTS
                (SELECT 1 FROM deliveries WHERE message = m.message AND account = ? AND chat = ?)
             ORDER BY message DESC LIMIT 20",
            params![place.account, place.chat],
            |row| json(row, 0),
        )
    }

    pub fn menu(&self, message: MessageId) -> Result<Option<Menu>> {
        self.first("SELECT agent, entries FROM menus WHERE message = ?", [message], |row| {
            Ok(Menu { agent: row.get(0)?, entries: json(row, 1)? })
        })
    }
}
