//! Setting a Slack app up, and checking it.

use serde_json::Value;

use super::api::Api;
use crate::channels::guide::{ANSWERS, Field, Finding, Guide, Health, Invitation, Link, SENDING};
use crate::channels::{Recipient, Result};

pub const GUIDE: Guide = Guide {
    service: "slack",
    title: "Slack",
    summary: "an app in your workspace",
    explanation: concat!(
        "At https://api.slack.com/apps, create an app from the manifest below. Install it to your workspace and copy the \
         bot token (xoxb-…). Under Basic Information, make an app-level token (xapp-…) with the scope connections:write.\n\n",
        include_str!("manifest.json")
    ),
    fields: &[
        Field::credential("botToken", "Bot token"),
        Field::credential("appToken", "App-level token"),
        Field::optional("chatId", "Channel id", false),
    ],
    address_key: "apiUrl",
    link: Link::Code { chat_key: "chatId" },
};

pub async fn invite(api: &Api, code: &str) -> Result<Invitation> {
    let bot = api.bot().await?;
    api.socket_url().await?;
    let instructions = format!(
        "In {}, message @{} directly, or /invite it to a channel and write there: “pair {code}”",
        bot.team, bot.user
    );
    Ok(Invitation { instructions, ..Invitation::default() })
}

pub async fn examine(api: &Api, Recipient { chat, allowed_users, .. }: &Recipient) -> Vec<Finding> {
    let (method, key) = if chat.0.starts_with(['U', 'W']) {
        ("users.info", "user")
    } else {
        ("conversations.info", "channel")
    };
    let is_mute = api.lacks_scope("chat:write").await.unwrap_or(false);
    let sending =
        api.call::<Value>(method, &[(key, chat.0.clone())]).await.map_err(|failure| failure.reason).and_then(
            |found| match found["channel"]["is_member"] {
                Value::Bool(false) if !chat.0.starts_with('D') => {
                    Err("The app is not in the channel. /invite it there.".into())
                }
                _ if is_mute => Err("Give the app the scope chat:write, and install it again.".into()),
                _ => Ok("The app may write to the chat."),
            },
        );
    let mut findings = vec![
        Finding::from_result(
            "bot token",
            api.bot().await.map(|bot| format!("It belongs to @{} in {}.", bot.user, bot.team)),
        ),
        Finding::from_result("app token", api.socket_url().await.map(|_| "It opens sockets.")),
        Finding::from_result(SENDING, sending),
    ];
    if !chat.0.starts_with(['U', 'W', 'D'])
        && !allowed_users.iter().any(|user| user.0.starts_with(['U', 'W']))
    {
        let fix = "No one may answer in this channel. Pair from it, or set slack.allowedUsers to member ids, such as U0456.";
        findings.push(Health::Fail.of(ANSWERS, fix));
    }
    if api.lacks_scope("reactions:read").await.unwrap_or(false) {
        let fix = "Reactions do not reach agents. Paste the current manifest over the app's own, and install it again.";
        findings.push(Health::Note.of("reactions", fix));
    }
    findings
}
