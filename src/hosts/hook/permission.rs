//! Puts a host's prompt to the person, and gives the host their decision.

use std::path::PathBuf;
use std::time::Duration;

use super::card::Card;
use super::contract::{Decision, Dialog, Output};
use super::request::{Fingerprint, Request};
use super::{Hook, Result};
use crate::client::{Inquiry, Presence};
use crate::domain::message::Content;
use crate::domain::presence::{HostEvent, HostEventKind};
use crate::domain::question::{Answer, Form, Mode};
use crate::domain::secrets;
use crate::domain::text::{Text, reveal};
use crate::domain::time::{millis, minutes};
use crate::platform::os::Interrupts;
use crate::protocol::{ErrorCode, Locate, Progress, Settle};

/// A host without a dialog is stuck for as long as its hook waits, so the wait is cut short.
const HEADLESS_TIMEOUT: Duration = minutes(15);
const ALERT_BYTES: usize = 3000;

impl Hook {
    pub(super) async fn relay(&self, request: &Request) -> Result<Output> {
        Ok(self.answer(self.permission(request).await?))
    }

    /// Without a decision the hook prints nothing, which leaves the prompt to the host.
    pub(super) fn answer(&self, decision: Option<Decision>) -> Output {
        decision.map(|decision| self.hooks.decision(decision)).unwrap_or_default()
    }

    async fn permission(&self, request: &Request) -> Result<Option<Decision>> {
        let scope = request.scope(&self.origin.folder);
        if self.conversation.allows(&scope.digest) {
            return Ok(Some(Decision::Allow { input: None }));
        }
        let card = Card::of(request, &self.origin.folder);
        let body = Text::markdown(format!("{}\n“{}” covers {}.", card.summary, scope.label, scope.covers));
        let content =
            Content { title: Some("permission".into()), details: card.change, ..Content::new(body) };
        // Waiting here would hide such a host's dialog from a person who is at the desk.
        let delays_dialog = self.hooks.dialog(&self.payload) == Dialog::AfterHook;
        let can_wait = content.check().is_ok() && (!delays_dialog || self.whereabouts().await?.is_unattended);
        let form =
            Form { mode: Mode::Approval, choices: vec!["Allow".into(), scope.label.into(), "Deny".into()] };
        let answer =
            if can_wait { self.ask(&request.fingerprint, content, form, false).await? } else { None };
        let Some(answer) = answer else {
            if !can_wait || delays_dialog {
                let shown = secrets::clip(&reveal(&card.summary), ALERT_BYTES);
                self.alert(&format!("It asks for permission.\n{shown}")).await?;
            }
            return Ok(None);
        };
        if answer.granted == Some(true) && answer.picked == [scope.label] {
            self.conversation.allow(&scope.digest);
        }
        Ok(Some(decide(&answer, None)))
    }

    /// Asks the person on their phone. Returns `None` if time runs out or the desk takes over first.
    /// A question that `follows_an_answer` is sent at once, since the person has their phone in hand.
    pub(in crate::hosts) async fn ask(
        &self,
        call: &Fingerprint,
        content: Content<PathBuf>,
        form: Form,
        follows_an_answer: bool,
    ) -> Result<Option<Answer>> {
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
        let waited = tokio::select! {
            waited = session.ask(Inquiry { bound: true, watch: Some(watch), ..Inquiry::new(content, form, timeout) }, timeout) => Some(session.conclude(waited?).await?),
            _ = leased.call(Locate { set_away: None, hold_ms: millis(timeout + minutes(1)) }), if dialog == Dialog::AfterHook => None,
            _ = interrupts.next() => None,
            () = crate::platform::os::parent_death() => None,
        };
        let answer = match waited.map(|waited| waited.reply.progress) {
            Some(progress) => {
                session.acknowledge(progress.handed()).await;
                if let Progress::Answered { answer, .. } = progress { Some(*answer) } else { None }
            }
            None => leased.call(Settle::Dismissed { key }).await.map(|_| None)?,
        };
        session.leave().await;
        Ok(answer)
    }
}

/// Turns the answer to an approval into a decision. `input` goes back to the host if it is allowed.
pub fn decide(answer: &Answer, input: Option<serde_json::Value>) -> Decision {
    let who = &answer.reply.from.name;
    match (answer.granted, answer.picked.is_empty()) {
        (Some(true), _) => Decision::Allow { input },
        (_, true) => Decision::Deny {
            reason: format!("The user ({who}) refused this from their phone: {}", answer.reply.text),
        },
        (_, false) => Decision::Deny { reason: format!("The user ({who}) refused this from their phone.") },
    }
}
