//! Sets a bot up and checks it, without consuming its pending updates.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::api::{Api, Bot, Method};
use crate::channels::Result;
use crate::channels::guide::{Field, Finding, Guide, Health, Hyperlink, Invitation, Link, SENDING};
use crate::domain::failure::Class;
use crate::domain::ids::ChatId;

pub const GUIDE: Guide = Guide {
    service: "telegram",
    title: "Telegram",
    summary: "a bot of your own; the best for typing replies",
    explanation: "In Telegram, send /newbot to @BotFather (https://t.me/BotFather), pick a name, and copy the token that it gives you.",
    fields: &[Field::credential("botToken", "Bot token"), Field::optional("chatId", "Chat id", false)],
    address_key: "apiUrl",
    link: Link::Code { chat_key: "chatId" },
};
const WEBHOOK: &str =
    "This bot has a webhook, which takes every reply. Removing it cuts off whatever program uses it.";

#[derive(Deserialize)]
struct Webhook {
    url: String,
}

async fn has_webhook(api: &Api) -> Result<bool> {
    Ok(!api.call::<Webhook>(&Method::GetWebhookInfo {}).await?.url.is_empty())
}

pub async fn invite(api: &Api, code: &str) -> Result<Invitation> {
    let Bot { username } = api.call(&Method::GetMe {}).await?;
    let link =
        |label, parameter| Hyperlink { label, url: format!("https://t.me/{username}?{parameter}={code}") };
    Ok(Invitation {
        instructions: format!("Open the link and press Start, or send “/start {code}” to @{username}."),
        links: vec![link("For you alone", "start"), link("For a group", "startgroup")],
        obstacle: has_webhook(api).await?.then(|| WEBHOOK.into()),
    })
}

pub async fn examine(api: &Api, chat: &ChatId) -> Vec<Finding> {
    let bot = api.call::<Bot>(&Method::GetMe {}).await;
    let mut findings = vec![Finding::from_result(
        "token",
        bot.as_ref().map(|bot| format!("It belongs to @{}.", bot.username)),
    )];
    if bot.is_ok() {
        // Shows "typing" for a moment, and fails just as a message would.
        findings.push(
            match api.call::<IgnoredAny>(&Method::SendChatAction { chat_id: chat, action: "typing" }).await {
                Err(failure) if matches!(failure.class, Class::Moved(_)) => {
                    Health::Note.of(SENDING, "The group has a new id, which farhail follows.")
                }
                sent => Finding::from_result(SENDING, sent.map(|_| "The bot may write to the chat.")),
            },
        );
        let hooked = has_webhook(api).await.is_ok_and(|hooked| hooked);
        findings.extend(hooked.then(|| {
            Health::Fail.of("webhook", format!("{WEBHOOK} `farhail setup telegram` offers to remove it."))
        }));
    }
    findings
}
