//! The set-up page's checks: of a channel's fields before they are saved, and of what is saved.

use anyhow::{bail, ensure};
use futures_util::future::join_all;
use serde_json::Value;

use super::Editor;
use super::trial::{Trial, sole_recipient};
use crate::channels::guide::{Guide, Link};
use crate::client::{Notice, Presence};
use crate::config::{Changes, Layer};
use crate::domain::delivery::DeliveryStatus;
use crate::domain::message::Content;
use crate::domain::text::Text;
use crate::domain::time::minutes;

/// Checks the changed settings with the chat service, without sending a message.
pub async fn check_channel(editor: &Editor, guide: &Guide, changes: &Changes) -> anyhow::Result<()> {
    let trial = Trial::new(editor, guide, changes)?;
    trial.invite("").await?;
    let has_chat = editor.local().layer()?.with(changes).at(&guide.link_key()).is_some();
    if has_chat
        && matches!(guide.link, Link::Code { .. })
        && let Some(problem) = trial.examine_chat().await?
        && changes.value(&guide.link_key()).is_some()
    {
        bail!(problem);
    }
    Ok(())
}

/// Sends each recipient a separate message, so that one delivery cannot hide the failure of another.
pub async fn test_channel(editor: &Editor, guide: &Guide, text: &str) -> anyhow::Result<String> {
    let mut local = editor.local();
    local.check()?;
    let all = local.layer()?;
    ensure!(all.settings()?.has(guide.service), "{} is not paired yet.", guide.title);
    let further = all.at(&guide.key("also")).and_then(Value::as_array).into_iter().flatten();
    let recipients = [None].into_iter().chain(further.map(Some));
    let sends = recipients.map(|entry| send(editor, guide, sole_recipient(&all, guide, entry), text));
    let results = join_all(sends).await;
    let report = |(index, result): (usize, &anyhow::Result<()>)| {
        let whom = match index {
            0 if results.len() == 1 => String::new(),
            0 => " to the main recipient".into(),
            _ => format!(" to entry {index} of {}", guide.key("also")),
        };
        match result {
            Ok(()) => format!("Delivered{whom}."),
            Err(error) => format!("Not delivered{whom}. {error:#}"),
        }
    };
    let words = results.iter().enumerate().map(report).collect::<Vec<_>>().join("\n");
    ensure!(results.iter().all(Result::is_ok), words);
    Ok(words)
}

async fn send(editor: &Editor, guide: &Guide, layer: Layer, text: &str) -> anyhow::Result<()> {
    let session = super::session(&editor.home, editor.local().pinned_to(layer), Presence::Passing)?;
    let notice = Notice { channel: Some(guide.service.into()), ..Content::new(Text::plain(text)).into() };
    match session.notify(notice).await?.reply.delivery {
        DeliveryStatus::Delivered { .. } => Ok(()),
        DeliveryStatus::Queued { reason } => bail!("{reason} farhail goes on trying."),
        DeliveryStatus::Refused { reason } => bail!(reason),
    }
}

pub async fn test_speech(editor: &Editor, text: &str) -> anyhow::Result<String> {
    let mut local = editor.local();
    local.check()?;
    let said = super::session(&editor.home, local, Presence::Waiting)?.say(text, minutes(2)).await?.reply;
    ensure!(said.problem().is_none(), said.to_string());
    Ok(said.to_string())
}
