//! Asks the person on their phone, for as long as the host and the desk allow.

use std::path::PathBuf;
use std::time::Duration;

use super::contract::Dialog;
use super::request::Fingerprint;
use super::{Hook, Result};
use crate::client::{Inquiry, Presence};
use crate::domain::form::{Answer, Form};
use crate::domain::message::Content;
use crate::domain::presence::{HostEvent, HostEventKind};
use crate::domain::request::Request;
use crate::domain::time::{millis, minutes};
use crate::platform::os::Interrupts;
use crate::protocol::{ErrorCode, Locate, Progress, Settle};

/// A host without a dialog is stuck for as long as its hook waits, so the wait is cut short.
const HEADLESS_TIMEOUT: Duration = minutes(15);

/// One thing to be asked, on a card of its own.
pub struct Field {
    pub content: Content<PathBuf>,
    pub form: Form,
    pub request: Option<Box<Request>>,
}

enum Asked {
    Answered(Box<Answer>),
    TimedOut,
    /// The desk has taken over, or the host has ended.
    Overtaken,
}

impl Hook {
    /// Returns `None` if time runs out or the desk takes over first.
    pub(in crate::hosts) async fn ask(&self, call: &Fingerprint, field: Field) -> Result<Option<Answer>> {
        Ok(self.ask_each(call, vec![field]).await?.pop())
    }

    /// Asks for each field in turn. If one times out, the answers before it are still returned. If the
    /// desk takes over, none are, since the desk then answers the whole prompt.
    pub(in crate::hosts) async fn ask_each(
        &self,
        call: &Fingerprint,
        fields: Vec<Field>,
    ) -> Result<Vec<Answer>> {
        let mut answers = Vec::new();
        for field in fields {
            match self.ask_field(call, field, !answers.is_empty()).await? {
                Asked::Answered(answer) => answers.push(*answer),
                Asked::TimedOut => break,
                Asked::Overtaken => return Ok(Vec::new()),
            }
        }
        Ok(answers)
    }

    /// A field that `follows_an_answer` is sent at once, since the person has their phone in hand.
    async fn ask_field(&self, call: &Fingerprint, field: Field, follows_an_answer: bool) -> Result<Asked> {
        let dialog = self.hooks.dialog(&self.payload);
        let (longest, at_once) = match dialog {
            Dialog::Alongside => (Duration::MAX, follows_an_answer),
            Dialog::AfterHook => (Duration::MAX, true),
            Dialog::Absent { ask_at_once } => (HEADLESS_TIMEOUT, ask_at_once || follows_an_answer),
        };
        let timeout = self.settings().prompt_timeout.0.min(longest);
        let key = call.key(&self.scope());
        let watch = HostEvent { at_once, ..self.watch(HostEventKind::Prompt, key.clone()) };
        let (session, leased) = (self.session(Presence::Waiting)?, self.session(Presence::Leased)?);
        let mut interrupts = Interrupts::catch().map_err(|error| ErrorCode::Internal.because(error))?;
        // The lease keeps the agent listed as present after this process has exited.
        leased.call(crate::protocol::Renew { hold_ms: 0 }).await?;
        let Field { content, form, request } = field;
        let inquiry =
            Inquiry { bound: true, watch: Some(watch), request, ..Inquiry::new(content, form, timeout) };
        let await_return = Locate { set_away: None, hold_ms: millis(timeout + minutes(1)) };
        let waited = tokio::select! {
            waited = session.ask(inquiry, timeout) => Some(waited?),
            _ = leased.call(await_return), if dialog == Dialog::AfterHook => None,
            _ = interrupts.next() => None,
            () = crate::platform::os::parent_death() => None,
        };
        let asked = match waited {
            Some(waited) => {
                let has_timed_out = waited.reply.progress == Progress::Timeout;
                let progress = session.conclude(waited).await?.reply.progress;
                session.acknowledge(progress.handed()).await;
                match progress {
                    Progress::Answered { answer, .. } => Asked::Answered(answer),
                    _ if has_timed_out => Asked::TimedOut,
                    _ => Asked::Overtaken,
                }
            }
            None => leased.call(Settle::Dismissed { key }).await.map(|_| Asked::Overtaken)?,
        };
        session.leave().await;
        Ok(asked)
    }
}
