//! Looks up and caches who the bot and the people are, since Slack's events carry only ids.

use std::collections::HashMap;
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::OnceCell;

use super::api::{Api, Bot};
use crate::channels::Result;
use crate::domain::ids::{ChatId, UserId};
use crate::domain::inbound::Person;
use crate::platform::clock;

/// Limits a lookup, which holds up a message. On a timeout the message goes on without the detail.
const LOOKUP_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Directory {
    bot: OnceCell<Bot>,
    /// Maps a user's id to their name, and a direct conversation's id to its user.
    known: Mutex<HashMap<String, String>>,
}

impl Directory {
    pub async fn bot(&self, api: &Api) -> Result<&str> {
        Ok(&self.bot.get_or_try_init(|| api.bot()).await?.user_id)
    }

    pub async fn person(&self, api: &Api, id: String) -> Person {
        let fields = ["/user/profile/display_name", "/user/real_name", "/user/name"];
        let name = self.look_up(api, "users.info", ("user", &id), &fields).await;
        Person { name: name.unwrap_or(id.clone()), id: Some(UserId(id)) }
    }

    /// The person in a direct conversation.
    pub async fn partner(&self, api: &Api, chat: &ChatId) -> Option<UserId> {
        self.look_up(api, "conversations.info", ("channel", &chat.0), &["/channel/user"]).await.map(UserId)
    }

    /// Calls `method` about `id`, and returns the first of `fields` that has a value.
    async fn look_up(
        &self,
        api: &Api,
        method: &str,
        (key, id): (&str, &str),
        fields: &[&str],
    ) -> Option<String> {
        if let Some(known) = self.known.lock().get(id) {
            return Some(known.clone());
        }
        let found: Value =
            clock::within(LOOKUP_TIMEOUT, api.call(method, &[(key, id.to_owned())])).await?.ok()?;
        let value =
            fields.iter().find_map(|field| found.pointer(field)?.as_str().filter(|it| !it.is_empty()))?;
        self.known.lock().insert(id.to_owned(), value.to_owned());
        Some(value.to_owned())
    }
}
