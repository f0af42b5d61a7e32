//! Telegram's chats and users, and the `Standing` that a sender has in a chat.

use serde::Deserialize;

use crate::channels::Inbound;
use crate::domain::ids::{ChatId, UserId};
use crate::domain::inbound::{Act, Person, Standing};

#[derive(Deserialize)]
pub struct Chat {
    pub id: i64,
    #[serde(rename = "type", default)]
    kind: String,
    title: Option<String>,
    username: Option<String>,
}

#[derive(Deserialize)]
pub struct User {
    pub id: i64,
    #[serde(default)]
    pub is_bot: bool,
    first_name: Option<String>,
    last_name: Option<String>,
    username: Option<String>,
}

impl Chat {
    pub fn id(&self) -> ChatId {
        ChatId(self.id.to_string())
    }

    pub fn is_private(&self) -> bool {
        self.kind == "private"
    }

    pub fn is_channel(&self) -> bool {
        self.kind == "channel"
    }

    /// Builds an event from `user`, or from the chat `on_behalf_of`, as when an administrator is anonymous.
    pub fn inbound(&self, user: Option<&User>, on_behalf_of: Option<&Chat>, act: Act) -> Inbound {
        let (from, standing) = match (on_behalf_of, user) {
            (None, Some(user)) => (user.person(), user.standing(self)),
            (sender, _) => {
                let sender = sender.unwrap_or(self);
                let standing =
                    if sender.id == self.id { Standing::Administrator } else { Standing::Automaton };
                (Person { id: None, name: sender.title.clone().unwrap_or_default() }, standing)
            }
        };
        Inbound { alias: self.alias(), standing, ..Inbound::new(self.id(), from, act) }
    }

    fn alias(&self) -> Option<ChatId> {
        let name = self.username.as_ref().filter(|_| !self.is_private())?;
        Some(ChatId(format!("@{}", name.to_lowercase())))
    }
}

impl User {
    /// `@username`, or else the full name.
    pub fn handle(&self) -> String {
        match &self.username {
            Some(name) => format!("@{name}"),
            None => self.first_name.iter().chain(&self.last_name).cloned().collect::<Vec<_>>().join(" "),
        }
    }

    fn person(&self) -> Person {
        let name = self.first_name.clone().or_else(|| self.username.clone());
        Person { id: Some(UserId(self.id.to_string())), name: name.unwrap_or_else(|| self.id.to_string()) }
    }

    fn standing(&self, chat: &Chat) -> Standing {
        match (self.is_bot, chat.is_private()) {
            (false, true) if self.id == chat.id => Standing::Owner,
            (false, false) => Standing::Member,
            _ => Standing::Automaton,
        }
    }
}
