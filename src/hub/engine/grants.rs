//! Records the grants that the person gives, and answers whether one covers a request.

use super::overview::HISTORY_TEXT_BYTES;
use super::{KnownCaller, Result, Topic, Transaction};
use crate::domain::form::{Answer, Effect};
use crate::domain::grant::{Grant, GrantUse};
use crate::domain::question::Question;
use crate::domain::text::Unit;
use crate::protocol::UseGrant;

impl Transaction<'_> {
    pub(super) fn record_grant(&mut self, question: &Question, answer: &Answer) -> Result<()> {
        if let Some(Effect::Grant(offer)) = question.form.effect_of(answer) {
            self.store.save_grant(&Grant {
                agent: question.agent.id.clone(),
                offer: offer.clone(),
                code: question.code.clone(),
                given_by: answer.reply.from.name.clone(),
                given_at: self.now,
            })?;
        }
        Ok(())
    }

    /// Whether a grant covers the request. If one does, the request is entered in the history.
    pub fn use_grant(&mut self, caller: &KnownCaller, call: &UseGrant) -> Result<bool> {
        let Some(Grant { code, given_by, .. }) = self.store.grant(&caller.agent.id, &call.key)? else {
            return Ok(false);
        };
        let summary = Unit::Bytes.clip(&call.request.summary(), HISTORY_TEXT_BYTES);
        let used = GrantUse { agent_name: caller.agent.name.clone(), code, given_by, summary, at: self.now };
        self.store.add_grant_use(&call.id, &used)?;
        self.changed.push(Topic::Anything);
        Ok(true)
    }
}
