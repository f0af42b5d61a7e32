//! What holds for every prompt, whatever it asks: a stop comes first, and the record follows the decision.

use futures_util::future::LocalBoxFuture;

use super::contract::{Decision, Output};
use super::{Hook, Result};
use crate::domain::activity::{Alert, Stop};
use crate::domain::ids::RequestId;
use crate::domain::secrets::{self, Own, Purpose};
use crate::domain::text::reveal;
use crate::platform::clock;

const ALERT_BYTES: usize = 3000;

/// A prompt on its way to the person. It is boxed, because each copy of it would take up much of the stack.
type Asking<'a> = LocalBoxFuture<'a, Result<Option<Decision>>>;

impl Hook {
    /// Gives the host the decision on a prompt. Without one the hook prints nothing, which leaves the prompt
    /// to the host.
    pub(super) async fn relay(&self, asking: Asking<'_>) -> Result<Output> {
        Ok(self.decide(asking).await?.map(|decision| self.hooks.decision(decision)).unwrap_or_default())
    }

    pub(super) async fn decide(&self, asking: Asking<'_>) -> Result<Option<Decision>> {
        let is_stopped = self.record.update(|record| {
            record.carry_on(&self.scope(), clock::now());
            record.activity.is_stopped()
        });
        let decision = match is_stopped {
            Some(true) => Some(Decision::Stop),
            // With no one to ask, waiting would only stall a host that has no dialog.
            _ if !self.reaches_someone() => None,
            _ => {
                self.start_remote_monitor();
                asking.await?
            }
        };
        let Some(decision) = decision else { return Ok(None) };
        self.record.update(|record| {
            record.activity.alert.take_if(|alert| alert.scope == self.scope());
            // The wait for the person was no stall.
            record.last_sign_of_life = clock::now();
            if matches!(decision, Decision::Stop) {
                // The hub's order follows, and the model must not get a call in before it.
                record.activity.stop.take_if(|stop| !stop.is_in_force);
                record
                    .activity
                    .stop
                    .get_or_insert_with(|| Stop { id: RequestId::fresh(), is_in_force: true });
                self.note_halt(record);
            }
        });
        Ok(Some(decision))
    }

    /// Records that the host waits at the desk, unless that is known.
    pub(super) fn alert(&self, words: &str) {
        let text =
            secrets::clip(&reveal(&secrets::mask(words, Purpose::Approval, &Own::default())), ALERT_BYTES);
        self.record.update(|record| {
            record.activity.alert.get_or_insert(Alert { text, scope: self.scope(), at: clock::now() });
        });
    }
}
