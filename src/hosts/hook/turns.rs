//! The end of a turn: telling the person, and carrying their reply back.

use std::process::Stdio;
use std::time::Duration;

use super::contract::{Output, Resume};
use super::event::{Ending, EndingKind, Origin};
use super::payload::Payload;
use super::{Hook, Result, with_hooks};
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

/// Longer text goes into a file. The strictest host cuts a hook's text at 10,000 characters.
const MOST_BYTES: usize = 9000;

impl Hook {
    pub(super) async fn end_turn(&self, ending: Ending) -> Result<Output> {
        let resume = self.hooks.resume(&self.payload);
        let can_continue = ending.kind == EndingKind::Finished && !matches!(resume, Resume::Never);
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
        if can_continue { self.await_reply(resume, &session, id).await } else { Ok(Output::default()) }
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

    async fn await_reply(&self, resume: Resume, session: &Session, notice: RequestId) -> Result<Output> {
        let reply = self.messages(session, Some(notice.clone()));
        let reply = match resume {
            Resume::Never | Resume::WithoutWaiting => None,
            Resume::InBackground => tokio::select! {
                reply = reply => reply?,
                () = os::parent_death() => None,
            },
            Resume::ByCommand(_) => self
                .leave_waiter(&notice)
                .map(|()| None)
                .map_err(|error| ErrorCode::Internal.because(error))?,
            // `Locate` returns as soon as the person is at the desk.
            Resume::WhileAway => tokio::select! {
                reply = reply => reply?,
                _ = session.call(Locate { set_away: None, hold_ms: millis(self.settings().reply_window.0) }) => None,
            },
        };
        Ok(reply.map(|reply| self.go_on(reply)).unwrap_or_default())
    }

    fn go_on(&self, (text, handed): (String, Acknowledge)) -> Output {
        self.conversation.begin_turn();
        Output { handed, ..self.hooks.continuation(text) }
    }

    /// Starts a process that outlives this hook and runs [`run_waiter`].
    fn leave_waiter(&self, notice: &RequestId) -> std::io::Result<()> {
        let mut command = std::process::Command::new(crate::platform::os::own_program()?);
        os::detach(&mut command);
        command
            .args(["hook", self.host.name, "--await-reply", &self.origin.conversation, &notice.0])
            .env(crate::platform::home::VARIABLE, self.home.path());
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().map(drop)
    }

    /// Returns the person's unread messages as one text. If `until_settled` names a notice, this waits
    /// for a message until that notice is settled at the desk or the reply window ends.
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

/// Waits for a reply to `notice`, and passes it to a host that resumes by [`Resume::ByCommand`].
pub async fn run_waiter(host: &str, conversation: &str, notice: RequestId) -> anyhow::Result<()> {
    let ((host, hooks), payload) = (with_hooks(host)?, Payload::default());
    let Resume::ByCommand(command) = hooks.resume(&payload) else {
        anyhow::bail!("{} has no command that takes a reply", host.title);
    };
    os::become_daemon();
    let origin = Origin { conversation: conversation.into(), ..Origin::default() };
    let hook = Hook::new(host, hooks, payload, origin)?;
    let session = hook.session(Presence::Leased)?;
    if let Some((text, handed)) = hook.messages(&session, Some(notice)).await? {
        child::run(&mut command(conversation, &text), &[], Duration::from_secs(60)).await?;
        session.acknowledge(handed).await;
    }
    Ok(())
}
