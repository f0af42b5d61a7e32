//! Classifies Telegram's errors, and adds advice on fixing them.

use std::time::Duration;

use reqwest::StatusCode;
use serde::Deserialize;

use crate::domain::failure::{Class, Failure};
use crate::domain::ids::ChatId;

pub const NOT_MODIFIED: &str = "message is not modified";
pub const TOO_BIG: &str = "A bot can fetch files of up to 20 MB.";

/// Whether it was the formatting that Telegram refused.
pub fn is_about_markup(failure: &Failure) -> bool {
    let reason = failure.reason.to_lowercase();
    ["parse entities", "can't find end of"].iter().any(|words| reason.contains(words))
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Refusal {
    description: Option<String>,
    parameters: Parameters,
}

#[derive(Default, Deserialize)]
struct Parameters {
    retry_after: Option<u64>,
    migrate_to_chat_id: Option<i64>,
}

/// `wait` is from the `Retry-After` header.
pub fn classify(status: StatusCode, wait: Option<Duration>, body: &[u8]) -> Failure {
    let Refusal { description, parameters } = serde_json::from_slice(body).unwrap_or_default();
    // An error with no description comes from a proxy or a captive portal, and may be temporary.
    let Some(said) = description else {
        let class = match status {
            StatusCode::PAYLOAD_TOO_LARGE => Class::Permanent,
            _ => wait.map_or(Class::Retry, Class::RetryAfter),
        };
        return class.because(format!("Telegram, or something on the way to it, answered {status}."));
    };
    let mentions = |words| said.contains(words);
    let wait = parameters.retry_after.map(Duration::from_secs).or(wait);
    let (class, fix) = match (status.as_u16(), wait, parameters.migrate_to_chat_id) {
        (_, _, Some(chat)) => (Class::Moved(ChatId(chat.to_string())), ""),
        (_, Some(wait), _) => (Class::RetryAfter(wait), ""),
        (429 | 500.., ..) => (Class::Retry, ""),
        (401 | 404, ..) => {
            (Class::Permanent, "Check telegram.botToken against the token that @BotFather shows.")
        }
        (409, ..) if mentions("ebhook") => (
            Class::Diverted,
            "Replies go to a webhook. Remove it with the Bot API's deleteWebhook, or use another bot.",
        ),
        (409, ..) => (Class::Rival, ""),
        (403, ..) if mentions("blocked") => {
            (Class::Permanent, "Open the bot's chat in Telegram and unblock it.")
        }
        (403, ..) if mentions("initiate") => {
            (Class::Permanent, "Open the bot's chat in Telegram and press Start.")
        }
        (403, ..) => (Class::Permanent, "Add the bot to the chat again, or change telegram.chatId."),
        _ if mentions("chat not found") => {
            (Class::Permanent, "Check telegram.chatId, and press Start in the bot's chat.")
        }
        _ if mentions("message to edit not found") || mentions("can't be edited") => (Class::Gone, ""),
        _ if ["thread not found", "TOPIC_CLOSED", "TOPIC_DELETED"].into_iter().any(mentions) => {
            (Class::ThreadGone, "")
        }
        _ if mentions("file is too big") => (Class::Permanent, TOO_BIG),
        _ => (Class::Permanent, ""),
    };
    class.because(format!("Telegram said “{said}”. {fix}").trim_end())
}
