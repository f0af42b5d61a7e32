//! Puts a host's prompt to the person, and gives the host their decision.

use std::path::PathBuf;
use std::time::Duration;

use super::card::Card;
use super::request::Request;
use super::wire::{Decision, Dialect, Output};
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

/// With no dialog, a host does nothing else while its hook waits.
const HEADLESS_TIMEOUT: Duration = minutes(15);
const ALERT_BYTES: usize = 3000;

impl Hook {
    pub(super) async fn relay(&self, request: Request) -> Result<Output> {
        let decision = match request.tool.as_str() {
            "AskUserQuestion" if self.dialect == Dialect::ClaudeCode => self.questions(&request).await?,
            "ExitPlanMode" if self.dialect == Dialect::ClaudeCode => self.plan(&request).await?,
            _ => self.permission(&request).await?,
        };
        Ok(decision.map(Output::from).unwrap_or_default())
    }

    async fn permission(&self, request: &Request) -> Result<Option<Decision>> {
        let scope = request.scope(self.payload.folder());
        if self.conversation.allows(&scope.digest) {
            return Ok(Some(Decision::Allow { input: None }));
        }
        let card = Card::of(request, self.payload.folder());
        let body = Text::markdown(format!("{}\n“{}” covers {}.", card.summary, scope.label, scope.covers));
        let content =
            Content { title: Some("permission".into()), details: card.change, ..Content::new(body) };
        // Codex shows its own dialog only once the hook has ended.
        let can_wait = content.check().is_ok()
            && (self.dialect != Dialect::Codex || self.whereabouts().await?.is_unattended);
        let form =
            Form { mode: Mode::Approval, choices: vec!["Allow".into(), scope.label.into(), "Deny".into()] };
        let answer = if can_wait { self.ask(request, content, form, false).await? } else { None };
        let Some(answer) = answer else {
            if !can_wait || self.dialect == Dialect::Codex {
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

    /// `None` unless the person answered before the desk did.
    pub(super) async fn ask(
        &self,
        request: &Request,
        content: Content<PathBuf>,
        form: Form,
        follows_an_answer: bool,
    ) -> Result<Option<Answer>> {
        let timeout = self.settings().prompt_timeout.0.min(if self.is_headless() {
            HEADLESS_TIMEOUT
        } else {
            Duration::MAX
        });
        let at_once = follows_an_answer || self.dialect == Dialect::Codex || self.payload.headless;
        let watch = HostEvent { at_once, ..self.watch(HostEventKind::Prompt, request.key(&self.scope())) };
        let (session, leased) = (self.session(Presence::Waiting)?, self.session(Presence::Leased)?);
        let mut interrupts = Interrupts::catch().map_err(|error| ErrorCode::Internal.because(error))?;
        // Keeps the agent from counting as gone when this process is.
        leased.call(crate::protocol::Renew { hold_ms: 0 }).await?;
        let waited = tokio::select! {
            waited = session.ask(Inquiry { bound: true, watch: Some(watch), ..Inquiry::new(content, form, timeout) }, timeout) => Some(session.conclude(waited?).await?),
            _ = leased.call(Locate { set_away: None, hold_ms: millis(timeout + minutes(1)) }), if self.dialect == Dialect::Codex => None,
            _ = interrupts.next() => None,
            () = crate::platform::os::parent_death() => None,
        };
        let answer = match waited.map(|waited| waited.reply.progress) {
            Some(progress) => {
                session.acknowledge(progress.handed()).await;
                if let Progress::Answered { answer, .. } = progress { Some(*answer) } else { None }
            }
            None => leased.call(Settle::Dismissed { key: request.key(&self.scope()) }).await.map(|_| None)?,
        };
        session.leave().await;
        Ok(answer)
    }

    pub(super) fn is_headless(&self) -> bool {
        self.payload.headless
            || self.dialect == Dialect::ClaudeCode
                && std::env::var("CLAUDE_CODE_ENTRYPOINT").is_ok_and(|entry| entry == "sdk-cli")
    }
}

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
