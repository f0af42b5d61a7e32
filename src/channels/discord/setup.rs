//! Setting a Discord bot up, and checking it.

use super::USER_PREFIX;
use super::api::{Api, Application};
use crate::channels::Result;
use crate::channels::guide::{ANSWERS, Field, Finding, Guide, Health, Hyperlink, Invitation, Link, SENDING};
use crate::domain::failure::Class;
use crate::domain::ids::{ChatId, UserId};

pub const GUIDE: Guide = Guide {
    service: "discord",
    title: "Discord",
    summary: "a bot in your server",
    explanation: "At https://discord.com/developers/applications, create an application. On its Bot page, turn on \
        Message Content Intent, then reset the token and copy it.",
    fields: &[Field::credential("botToken", "Bot token"), Field::optional("chatId", "Channel id", false)],
    address_key: "apiUrl",
    link: Link::Code { chat_key: "chatId" },
};
/// View, send, attach, read history, create public threads, and send in threads.
const PERMISSIONS: u64 = 1 << 10 | 1 << 11 | 1 << 15 | 1 << 16 | 1 << 35 | 1 << 38;
const PRESSES_ELSEWHERE: &str =
    "Presses go to a web server. Clear the application's Interactions Endpoint URL.";

fn takes_presses_elsewhere(application: &Application) -> bool {
    application.interactions_endpoint_url.as_ref().is_some_and(|url| !url.is_empty())
}

pub async fn invite(api: &Api, code: &str) -> Result<Invitation> {
    let application = api.application().await?;
    if takes_presses_elsewhere(&application) {
        return Err(Class::Permanent.because(PRESSES_ELSEWHERE));
    }
    let url = format!(
        "https://discord.com/oauth2/authorize?client_id={}&scope=bot&permissions={PERMISSIONS}",
        application.id
    );
    Ok(Invitation {
        instructions: format!(
            "Add the bot to a server by the link. Then message @{} directly, or mention it in a channel, with: “pair {code}”",
            application.name
        ),
        links: vec![Hyperlink { label: "Add the bot", url }],
        obstacle: None,
    })
}

pub async fn examine(api: &Api, chat: &ChatId, allowed: &[UserId]) -> Vec<Finding> {
    let application = match api.application().await {
        Ok(application) => application,
        Err(failure) => return vec![Health::Fail.of("token", failure)],
    };
    let mut findings = vec![Health::Ok.of("token", format!("It belongs to {}.", application.name))];
    if !chat.0.starts_with(USER_PREFIX) {
        let is_shared = api.is_shared(chat).await;
        if is_shared == Ok(true) && allowed.is_empty() {
            findings.push(Health::Fail.of(
                ANSWERS,
                "No one may answer in this channel. Pair from it, or set discord.allowedUsers.",
            ));
        }
        findings.push(Finding::from_result(SENDING, is_shared.map(|_| "The bot can see the channel.")));
    }
    findings
        .extend(takes_presses_elsewhere(&application).then(|| Health::Fail.of("buttons", PRESSES_ELSEWHERE)));
    let advice =
        "In a server it reads only messages that mention it. Turn on Message Content Intent on its Bot page.";
    findings.extend((!application.reads_all_text()).then(|| Health::Note.of("text", advice)));
    findings
}
