//! Completes the messages that the listener has stored, each in its own time, so that no tap and no
//! other message waits behind a download or a transcription.

use std::collections::HashSet;
use std::ops::ControlFlow::{Break, Continue};
use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;

use super::fetching;
use super::sender::STORE_RETRY;
use crate::channels::Recipient;
use crate::domain::arrival::Arrival;
use crate::domain::delivery::backoff;
use crate::domain::failure::Failure;
use crate::domain::ids::IntakeId;
use crate::domain::inbound::{Act, Command, may_answer};
use crate::hub::Hub;
use crate::hub::connections::Connection;
use crate::hub::engine::{Fetched, Gathered, Result, Topic};
use crate::platform::clock;
use crate::protocol::{self, ErrorCode};

/// How long typed text waits for a post that is on its way, to learn which of the two came first.
const POST_WAIT: Duration = Duration::from_secs(2);
/// How long a message waits for its sender's previous one. They keep their order unless that one is slow.
const ORDER_WAIT: Duration = Duration::from_millis(700);
/// How long `/new` waits for a hub that has just started to learn what its own machine may start.
const OFFER_WAIT: Duration = Duration::from_secs(12);
/// An event that fails this often, though the store can be written, is set aside.
const ATTEMPTS: u32 = 3;

pub async fn run(hub: &Arc<Hub>, connection: &Connection) {
    // The rest of a message that was stored before a restart may be waiting at the service.
    connection.caught_up.cancelled().await;
    let mut changes = hub.signals.watch(vec![Topic::Intake(connection.id.clone())]);
    let (mut tasks, mut in_hand) = (FuturesUnordered::new(), HashSet::new());
    loop {
        let gathered = hub.transact(|tx| tx.start_gathered(&connection.id, |id| in_hand.contains(&id)));
        let (ready, again_at) = gathered.unwrap_or_else(|error| {
            tracing::error!(%error, "cannot read the stored replies");
            (Vec::new(), Some(clock::now() + STORE_RETRY))
        });
        for message in ready {
            in_hand.insert(message.id);
            tasks.push(complete(hub, connection, message));
        }
        tokio::select! {
            Some(finished) = tasks.next() => in_hand.retain(|id| Some(*id) != finished),
            () = changes.changed() => {}
            () = clock::sleep_until(again_at) => {}
        }
    }
}

/// Returns `id` once the message has left the intake.
async fn complete(
    hub: &Arc<Hub>,
    connection: &Connection,
    Gathered { id, parts }: Gathered,
) -> Option<IntakeId> {
    let first = &parts[0];
    let fetched = match persist(|| say_of(hub, connection, first)).await {
        Ok(Some(true)) => fetching::fetch_all(hub, connection, &parts).await,
        _ => Fetched::default(),
    };
    let Err(error) = persist(|| hear(hub, connection, id, first, fetched.clone())).await else {
        return Some(id);
    };
    let released = persist(|| async { hub.transact(|tx| tx.release_held(&connection.id, id)) }).await;
    set_aside(hub, first, &error);
    released.ok().map(|_| id)
}

async fn hear(
    hub: &Arc<Hub>,
    connection: &Connection,
    id: IntakeId,
    first: &Arrival,
    fetched: Fetched,
) -> Result<()> {
    let (topics, deadline) = (vec![Topic::Intake(connection.id.clone())], clock::now() + ORDER_WAIT);
    hub.watch(topics, Some(deadline), |tx, is_last| {
        Ok(if is_last || !tx.is_behind_another(id, first)? { Break(()) } else { Continue(None) })
    })
    .await?;
    // The settings may have changed while the files were fetched.
    let Some(allowed) = say_of(hub, connection, first).await? else {
        return hub.transact(|tx| tx.drop_from_removed_chat(&connection.id, id));
    };
    prepare(hub, connection, first, allowed).await?;
    hub.transact(|tx| tx.hear_held(&connection.id, id, fetched, allowed))
}

/// Waits briefly for messages that have just arrived, so that an inbox read does not narrowly miss a photo.
pub async fn wait_for_fresh(hub: &Hub, connection: &Connection) -> Result<()> {
    let deadline = clock::now() + ORDER_WAIT;
    hub.watch(vec![Topic::Intake(connection.id.clone())], Some(deadline), |tx, is_last| {
        let slow_at = tx.intake_ready_at(&connection.id)?.map(|ready_at| ready_at + ORDER_WAIT);
        Ok(if is_last || slow_at <= Some(tx.now()) { Break(()) } else { Continue(slow_at) })
    })
    .await
}

/// Whether the sender may answer, retrying until the chat service says. `None` if the chat is no longer used.
async fn say_of(hub: &Arc<Hub>, connection: &Connection, arrival: &Arrival) -> Result<Option<bool>> {
    let mut failures = 0;
    loop {
        hub.refresh()?;
        let Some((recipient, _)) = hub.recipient(&connection.id, &[&arrival.origin.place.chat])? else {
            return Ok(None);
        };
        match is_allowed(connection, arrival, &recipient).await {
            Ok(allowed) => return Ok(Some(allowed)),
            Err(failure) => {
                failures += 1;
                clock::sleep(failure.wait(failures)).await;
            }
        }
    }
}

/// Whether the sender may answer. Fails only if the chat service has to be asked and cannot be reached.
pub async fn is_allowed(
    connection: &Connection,
    arrival: &Arrival,
    recipient: &Recipient,
) -> std::result::Result<bool, Failure> {
    let from = &arrival.reply.from;
    match (may_answer(arrival.standing, from, &recipient.allowed_users), &from.id) {
        (None, Some(user)) => {
            match connection.channel.is_administrator(&arrival.origin.place.chat, user).await {
                Err(failure) if !failure.is_transient() => Ok(false),
                answer => answer,
            }
        }
        (verdict, _) => Ok(verdict.unwrap_or(false)),
    }
}

/// Does what must come before an event is heard, and cannot be part of a transaction.
pub async fn prepare(hub: &Hub, connection: &Connection, arrival: &Arrival, allowed: bool) -> Result<()> {
    match arrival.act {
        Act::Command(command @ (Command::Away | Command::Back), _) if allowed => {
            hub.set_away(command == Command::Away)
        }
        Act::Write { .. } => {
            clock::within(POST_WAIT, connection.posting.lock()).await;
            Ok(())
        }
        Act::Command(..) | Act::Tap(_) if allowed && hub.transact(|tx| tx.could_start_a_task(arrival))? => {
            clock::within(OFFER_WAIT, hub.has_heard_offer.cancelled()).await;
            let is_guarded = connection.channel.needs_login().await.unwrap_or(false);
            hub.transact(|tx| tx.note_guard(&connection.id, is_guarded))
        }
        _ => Ok(()),
    }
}

/// Repeats `work` for as long as the store cannot be written. Any other failure is given a few tries.
pub async fn persist<T, F: Future<Output = Result<T>>>(mut work: impl FnMut() -> F) -> Result<T> {
    let (mut failures, mut own_failures) = (0, 0);
    loop {
        let error = match work().await {
            Ok(value) => return Ok(value),
            Err(error) => error,
        };
        failures += 1;
        own_failures += u32::from(error.code != ErrorCode::Storage);
        if own_failures == ATTEMPTS {
            return Err(error);
        }
        tracing::warn!(%error, "cannot take in a reply yet");
        clock::sleep(backoff(failures, rand::random()).min(STORE_RETRY)).await;
    }
}

/// Gives up on an event: reports that, and records it for `history`. These are separate transactions, since
/// either may hit the fault that stopped the event.
pub fn set_aside(hub: &Hub, arrival: &Arrival, error: &protocol::Error) {
    tracing::error!(%error, "set aside a reply that cannot be taken in");
    let _ = hub.transact(|tx| tx.report_set_aside(arrival, &error.message));
    let _ = hub.transact(|tx| tx.record_dropped(arrival, &format!("It was set aside. {error}")));
}
