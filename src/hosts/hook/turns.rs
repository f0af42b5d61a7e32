//! The end of a turn: telling the person, and carrying their reply back.

use std::process::Stdio;
use std::time::Duration;

use tokio::process::Command;

use super::event::{Ending, EndingKind};
use super::wire::{Dialect, Output};
use super::{Hook, Result};
use crate::client::{self, Notice, Presence, Session};
use crate::domain::ids::{Digest, RequestId};
use crate::domain::inbound::{About, Shelf};
use crate::domain::limits;
use crate::domain::message::Content;
use crate::domain::presence::{HostEvent, HostEventKind};
use crate::domain::secrets;
use crate::domain::text::Text;
use crate::domain::time::millis;
use crate::platform::{child, os};
use crate::protocol::{Acknowledge, ErrorCode, InboxMessage, Locate, ReadInbox, Settle};

/// Claude Code cuts a hook's text at 10,000 characters.
const MOST_BYTES: usize = 9000;

impl Hook {
    pub(super) async fn end_turn(&self, ending: Ending) -> Result<Output> {
        let can_continue = ending.kind == EndingKind::Finished && self.wakes_for_a_hook();
        if self.has_hub() {
            let session = self.session(Presence::Leased)?;
            let unread = session.call(Settle::TurnEnd { scope: self.scope() }).await?.advice.unread;
            if can_continue
                && unread > 0
                && let Some(messages) = self.messages(&session, None).await?
            {
                return Ok(self.go_on(messages));
            }
        }
        let length = self.conversation.turn_length().filter(|_| ending.kind != EndingKind::Subagent);
        let is_owed = ending.kind != EndingKind::Subagent && self.conversation.take_debt();
        let is_news = match ending.kind {
            EndingKind::Aborted => false,
            EndingKind::Failed => true,
            EndingKind::Finished if is_owed => true,
            EndingKind::Finished if length.is_some_and(|length| length >= self.settings().short_turn.0) => {
                true
            }
            EndingKind::Finished | EndingKind::Subagent => {
                self.home.is_away() || client::is_connected(&self.home) && self.whereabouts().await?.is_away
            }
        };
        if !is_news || !self.reaches_someone() {
            return Ok(Output::default());
        }
        let session = self.session(Presence::Leased)?;
        let notice = self.notice(ending, length, is_owed);
        let id = notice.id.clone();
        session.notify(notice).await?;
        if can_continue { self.await_reply(&session, id).await } else { Ok(Output::default()) }
    }

    /// Claude Code's runs in the background, and only its terminal interface wakes for one.
    fn wakes_for_a_hook(&self) -> bool {
        self.dialect != Dialect::ClaudeCode || std::env::var("CLAUDE_CODE_ENTRYPOINT").as_deref() == Ok("cli")
    }

    fn notice(&self, ending: Ending, length: Option<Duration>, at_once: bool) -> Notice {
        let what = match ending.kind {
            EndingKind::Subagent => "Finished a subtask",
            EndingKind::Failed => "Stopped by an error",
            EndingKind::Finished | EndingKind::Aborted => "Finished",
        };
        let took = length.map_or(String::new(), |length| {
            format!(" after {}", humantime::format_duration(Duration::from_secs(length.as_secs())))
        });
        let said = [Some(ending.last_message), self.conversation.last_message()]
            .into_iter()
            .flatten()
            .find(|text| !text.trim().is_empty());
        let text = secrets::clip(&said.unwrap_or("It left no message.".into()), limits::TEXT_BYTES / 2);
        let watch =
            HostEvent { at_once, ..self.watch(HostEventKind::TurnEnd, Digest::of(&(self.scope(), &text)).0) };
        Notice {
            watch: Some(watch),
            ..Content { title: Some(format!("{what}{took}")), ..Content::new(Text::markdown(text)) }.into()
        }
    }

    async fn await_reply(&self, session: &Session, notice: RequestId) -> Result<Output> {
        let reply = self.messages(session, Some(notice.clone()));
        let reply = match self.dialect {
            Dialect::Pi if self.payload.headless => None,
            Dialect::ClaudeCode | Dialect::Pi => tokio::select! {
                reply = reply => reply?,
                () = os::parent_death() => None,
            },
            Dialect::Codex => self
                .leave_waiter(&notice)
                .map(|()| None)
                .map_err(|error| ErrorCode::Internal.because(error))?,
            // These stand still while the hook runs, which is harmless only while no one is there.
            Dialect::Gemini | Dialect::Cursor => tokio::select! {
                reply = reply => reply?,
                _ = session.call(Locate { set_away: None, hold_ms: millis(self.settings().reply_window.0) }) => None,
            },
        };
        Ok(reply.map(|reply| self.go_on(reply)).unwrap_or_default())
    }

    fn go_on(&self, (text, handed): (String, Acknowledge)) -> Output {
        self.conversation.begin_turn();
        Output { handed, ..self.dialect.continuation(text) }
    }

    fn leave_waiter(&self, notice: &RequestId) -> std::io::Result<()> {
        let mut command = std::process::Command::new(crate::platform::os::own_program()?);
        os::detach(&mut command);
        command
            .args(["hook", "codex", "--await-reply", self.payload.conversation(), &notice.0])
            .env(crate::platform::home::VARIABLE, self.home.path());
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().map(drop)
    }

    /// The person's unread messages as one text. Waits for some if it is told which notice they
    /// would be a reply to, until the desk has moved on from that.
    pub(super) async fn messages(
        &self,
        session: &Session,
        until_settled: Option<RequestId>,
    ) -> Result<Option<(String, Acknowledge)>> {
        let hold = until_settled.as_ref().map_or(Duration::ZERO, |_| self.settings().reply_window.0);
        let messages = session
            .read_inbox(ReadInbox { hold_ms: millis(hold), until_settled, ..ReadInbox::default() })
            .await?
            .reply
            .messages;
        let mut text = messages.iter().map(|message| self.describe(message)).collect::<Vec<_>>().join("\n\n");
        if text.len() > MOST_BYTES {
            let path = self.conversation.spill(&text).map_err(|error| ErrorCode::Internal.because(error))?;
            text = format!("The user has written at length from their phone. Read {}.", path.display());
        }
        let handed = Acknowledge {
            entries: messages.iter().map(|message| message.id).collect(),
            shelf: Shelf::Messages,
        };
        if messages.is_empty() {
            return Ok(None);
        }
        self.conversation.owe_answer();
        Ok(Some((text, handed)))
    }

    fn describe(&self, message: &InboxMessage) -> String {
        let reply = &message.item.reply;
        let lead = match &message.item.about {
            About::Answer { question, .. } => {
                format!("The user has answered your question “{question}” from their phone")
            }
            About::Edit => "The user has edited an earlier message from their phone".into(),
            About::Bounce => "farhail reports".into(),
            About::Quote(quoted) => format!("The user writes from their phone, in reply to “{quoted}”"),
            About::Nothing => "The user writes from their phone".into(),
        };
        format!("{lead}: {}", crate::client::views::reply_text(reply, &self.home))
    }
}

/// Outlives the hook, since `codex queue` can give an idle session a real user message.
pub async fn await_reply_for_codex(conversation: &str, notice: RequestId) -> anyhow::Result<()> {
    os::become_daemon();
    let hook = Hook::new(
        Dialect::Codex,
        serde_json::from_value(serde_json::json!({ "session_id": conversation }))?,
    )?;
    let session = hook.session(Presence::Leased)?;
    if let Some((text, handed)) = hook.messages(&session, Some(notice)).await? {
        child::run(
            Command::new("codex").args(["queue", "--thread", conversation, "--message", &text]),
            &[],
            Duration::from_secs(60),
        )
        .await?;
        session.acknowledge(handed).await;
    }
    Ok(())
}
