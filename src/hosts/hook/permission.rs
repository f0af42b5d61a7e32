//! Puts a host's permission prompt to the person, and gives the host their decision.

use super::asking::Field;
use super::contract::{Decision, Dialog, Output};
use super::request::Permission;
use super::{Hook, Result};
use crate::client::Presence;
use crate::domain::form::{Answer, Form};
use crate::domain::ids::{Digest, RequestId};
use crate::domain::message::Content;
use crate::domain::request::Request;
use crate::domain::secrets;
use crate::domain::text::reveal;
use crate::protocol::{ErrorCode, UseGrant};

const ALERT_BYTES: usize = 3000;

impl Hook {
    pub(super) async fn relay(&self, request: &Permission) -> Result<Output> {
        Ok(self.answer(self.permission(request).await?))
    }

    /// Without a decision the hook prints nothing, which leaves the prompt to the host.
    pub(super) fn answer(&self, decision: Option<Decision>) -> Output {
        decision.map(|decision| self.hooks.decision(decision)).unwrap_or_default()
    }

    async fn permission(&self, permission: &Permission) -> Result<Option<Decision>> {
        let request = permission.request(&self.origin.folder);
        let key = permission.grant_key(&self.origin.folder, &self.conversation.grant_secret());
        if self.is_covered(&request, &key).await? {
            return Ok(Some(Decision::Allow { input: None }));
        }
        let mut form = Form::approval("Allow", "Deny");
        form.choices.insert(1, permission.grant_choice(key));
        let body = request.card_text(&form);
        let content =
            Content { title: Some("permission".into()), details: permission.diff(), ..Content::new(body) };
        // Waiting here would hide such a host's dialog from a person who is at the desk.
        let delays_dialog = self.hooks.dialog(&self.payload) == Dialog::AfterHook;
        let can_wait = content.check().is_ok() && (!delays_dialog || self.whereabouts().await?.is_unattended);
        let field = Field { content, form, request: Some(Box::new(request.clone())) };
        if can_wait && let Some(answer) = self.ask(&permission.fingerprint, field).await? {
            return Ok(Some(decide(&answer, None)));
        }
        if !can_wait || delays_dialog {
            let shown = secrets::clip(&reveal(&request.summary()), ALERT_BYTES);
            self.alert(&format!("It asks for permission.\n{shown}")).await?;
        }
        Ok(None)
    }

    /// If the hub refuses to tell, as for a request that is too large, the person is asked.
    async fn is_covered(&self, request: &Request, key: &Digest) -> Result<bool> {
        let call = UseGrant { id: RequestId::fresh(), key: key.clone(), request: request.clone() };
        match self.session(Presence::Leased)?.call(call).await {
            Ok(coverage) => Ok(coverage.reply.covered),
            Err(error) if error.code == ErrorCode::Unreachable => Err(error),
            Err(_) => Ok(false),
        }
    }
}

/// Turns the answer to an approval into a decision. `input` goes back to the host if it is allowed.
pub fn decide(answer: &Answer, input: Option<serde_json::Value>) -> Decision {
    let who = &answer.reply.from.name;
    let words = if answer.picked.is_empty() { Some(&answer.reply.text) } else { answer.note.as_ref() };
    match (answer.granted, words) {
        (Some(true), _) => Decision::Allow { input },
        (_, Some(words)) => {
            Decision::Deny { reason: format!("The user ({who}) refused this from their phone: {words}") }
        }
        (_, None) => Decision::Deny { reason: format!("The user ({who}) refused this from their phone.") },
    }
}
