//! Whether the person is at the desk, and the messages that wait on that.

use std::ops::ControlFlow::{Break, Continue};
use std::time::Duration;

use super::sender::STORE_RETRY;
use crate::domain::presence::Presence;
use crate::hub::Hub;
use crate::hub::engine::{Result, Topic};
use crate::hub::handlers::agent::{ServeAgent, Visit};
use crate::platform::{clock, keyboard};
use crate::protocol::{Done, ErrorCode, Locate, Settle, Whereabouts};

/// How soon a hook that is holding its host back learns that someone is typing again.
const RETURN_CHECK: Duration = Duration::from_secs(1);

impl Hub {
    /// Sets or clears the away mark. The mark is a file, so that a hook can see it without starting a hub.
    pub fn set_away(&self, away: bool) -> Result<()> {
        let marked = if away {
            std::fs::write(self.home.away(), "")
        } else if self.home.is_away() {
            std::fs::remove_file(self.home.away())
        } else {
            Ok(())
        };
        self.engine.lock().is_away = self.home.is_away();
        self.signals.raise(&[Topic::Presence, Topic::Orders]);
        if !away {
            self.transact(|tx| tx.note_desk_use(tx.now()))?;
        }
        marked.map_err(|error| {
            ErrorCode::Internal.because(format!("Cannot change {}: {error}.", self.home.away().display()))
        })
    }

    async fn presence(&self) -> Result<Presence> {
        let (hooks, environment) =
            (self.connections.lock().own().settings.hooks.clone(), self.keyboard.lock().clone());
        let is_away = self.home.is_away();
        let idle = if is_away { None } else { keyboard::idle(&environment).await };
        let (idle_after, prompt_at_latest) = (hooks.idle_after.0, hooks.prompt_at_latest.0);
        self.transact(|tx| {
            let mut presence =
                Presence { is_away, since_phone: tx.since_phone_use()?, idle, idle_after, prompt_at_latest };
            if presence.has_returned() {
                tx.note_desk_use(tx.now())?;
                presence.since_phone = None;
            }
            Ok(presence)
        })
    }
}

pub async fn run(hub: &Hub) {
    let mut changes = hub.signals.watch(vec![Topic::Presence]);
    loop {
        let review = async {
            hub.watch(vec![Topic::Presence], None, |tx, _| {
                Ok(if tx.has_held_events()? { Break(()) } else { Continue(None) })
            })
            .await?;
            let presence = hub.presence().await?;
            hub.transact(|tx| tx.review_held(presence))
        };
        let again = review.await.inspect_err(|error| tracing::error!(%error, "cannot review held messages"));
        tokio::select! {
            () = changes.changed() => {}
            () = clock::sleep_until(again.unwrap_or(Some(clock::now() + STORE_RETRY))) => {}
        }
    }
}

impl ServeAgent for Locate {
    async fn serve(self, visit: &mut Visit<'_>) -> Result<Whereabouts> {
        let (hub, is_local) = (visit.hub, visit.caller.caller.agent.realm().is_none());
        self.set_away.map(|away| hub.set_away(away)).transpose()?;
        visit.note_keyboard();
        let mut changes = hub.signals.watch(vec![Topic::Presence]);
        loop {
            let presence = hub.presence().await?;
            let is_unattended = presence.has_left() || is_local && presence.is_unattended();
            if !is_unattended || clock::now() >= visit.deadline {
                return Ok(Whereabouts {
                    is_away: presence.has_left(),
                    is_unattended,
                    has_phone: !visit.phone_connections().is_empty(),
                });
            }
            let left = visit.deadline.since(clock::now());
            clock::within(if presence.is_away { left } else { left.min(RETURN_CHECK) }, changes.changed())
                .await;
        }
    }
}

impl ServeAgent for Settle {
    async fn serve(self, visit: &mut Visit<'_>) -> Result<Done> {
        visit.note_keyboard();
        visit.enter(|tx, sender| tx.settle_at_desk(sender, &self)).map(|_| Done {})
    }
}
