//! The hub's part in set-up: listening for a pairing code, and reporting why it cannot listen.

use std::collections::HashMap;
use std::ops::ControlFlow::{Break, Continue};

use parking_lot::Mutex;

use super::agent::{ServeAgent, Visit, channel_status};
use crate::channels::Inbound;
use crate::domain::failure::Class;
use crate::domain::ids::AccountId;
use crate::domain::inbound::Standing;
use crate::hub::Hub;
use crate::hub::engine::{Result, Topic};
use crate::platform::clock;
use crate::protocol::{ErrorCode, Pair, Paired, PairingReport, Probe, Probed, RIVAL, RIVAL_WATCH};

/// The codes that are awaited, and who has sent each.
#[derive(Default)]
pub struct Pairings(Mutex<HashMap<(AccountId, String), Option<Paired>>>);

impl Hub {
    /// Returns whether the message was an awaited pairing code. The first person to send the code is paired.
    pub fn hear_pairing(&self, account: &AccountId, inbound: &Inbound) -> bool {
        let code = inbound.text.split_whitespace().last().filter(|_| inbound.standing != Standing::Automaton);
        let mut pairings = self.pairings.0.lock();
        let Some(paired) = code.and_then(|code| pairings.get_mut(&(account.clone(), code.to_owned()))) else {
            return false;
        };
        paired.get_or_insert(Paired {
            chat: inbound.chat.clone(),
            person: inbound.from.clone(),
            is_shared: inbound.standing != Standing::Owner,
        });
        self.signals.raise(&[Topic::Listening]);
        true
    }
}

impl ServeAgent for Pair {
    async fn serve(self, visit: &mut Visit<'_>) -> Result<PairingReport> {
        let connection =
            visit.phone_connections().into_iter().find(|connection| connection.id.service() == self.channel);
        let connection = connection.ok_or_else(|| {
            ErrorCode::Settings.because(format!("The settings have no {} account.", self.channel))
        })?;
        let (hub, key) = (visit.hub, (connection.id.clone(), self.code));
        hub.pairings.0.lock().entry(key.clone()).or_default();
        let watching = hub.watch(vec![Topic::Listening], Some(visit.deadline), |_, is_last| {
            let paired = hub.pairings.0.lock().get(&key).cloned().flatten();
            match connection.deafness.lock().as_ref().filter(|_| paired.is_none()) {
                // `Class::Diverted` does not end the wait, since set-up may have just removed its cause.
                Some(failure) if failure.class == Class::Rival => Err(ErrorCode::Rival.because(RIVAL)),
                _ => Ok(if is_last || paired.is_some() {
                    Break(PairingReport { paired })
                } else {
                    Continue(None)
                }),
            }
        });
        watching.await
    }
}

impl ServeAgent for Probe {
    async fn serve(self, visit: &mut Visit<'_>) -> Result<Probed> {
        let connections = visit.phone_connections();
        for connection in &connections {
            clock::sleep((connection.opened_at + RIVAL_WATCH).since(clock::now()).min(RIVAL_WATCH)).await;
        }
        Ok(Probed {
            channels: connections
                .iter()
                .map(|connection| channel_status(visit.hub, connection))
                .collect::<Result<_>>()?,
        })
    }
}
