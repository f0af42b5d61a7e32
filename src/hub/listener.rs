//! Listens to one account, and stores each event before the service is told that it arrived.

use std::sync::Arc;
use std::time::Duration;

use super::Hub;
use super::intake::{self, persist};
use super::lines::Line;
use crate::channels::{Event, Inbound, Recipient, Resume, TapId};
use crate::clock;
use crate::core::arrival::Arrival;
use crate::core::delivery::backoff;
use crate::core::failure::{Class, Failure};
use crate::core::ids::ThreadId;
use crate::core::inbound::Reply;
use crate::core::message::{Origin, Place};
use crate::core::time::Time;
use crate::switchboard::{self, Heard, Reception, Topic};

/// Services give times in whole seconds, so a message this young counts as written just now.
const FRESH: Duration = Duration::from_secs(3);
/// After a refusal that only the person can mend.
const SLOW_RETRY: Duration = Duration::from_secs(30);
const RIVAL_RETRY: Duration = Duration::from_secs(3);

pub async fn run(hub: &Arc<Hub>, line: &Arc<Line>) {
    let mut failures = 0;
    let mut failed_at = clock::now();
    loop {
        let listened = listen(hub, line, &mut failures).await;
        if listened == Ok(Listening::NotYet) {
            continue;
        }
        line.caught_up.cancel();
        let failure = match listened {
            Ok(_) => {
                let was_deaf = line.deafness.lock().take().is_some();
                if was_deaf && let Err(error) = hub.turn(|turn| turn.listening_recovered(&line.id)) {
                    tracing::error!(%error, "cannot queue refused messages again");
                }
                continue;
            }
            Err(failure) => line.masked(failure),
        };
        if line.id.is_phone() {
            tracing::warn!("cannot listen: {failure}");
        }
        // The count starts afresh after a minute without errors, or on a real message. A successful
        // connect is not enough, since it may drop at once.
        failures = if clock::now().since(failed_at) > SLOW_RETRY * 2 { 1 } else { failures + 1 };
        failed_at = clock::now();
        let wait = match failure.class {
            Class::Retry => backoff(failures, rand::random()),
            Class::RetryAfter(wait) => wait,
            Class::Rival => RIVAL_RETRY.max(backoff(failures, rand::random())),
            Class::Permanent | Class::Gone | Class::ThreadGone | Class::Moved(_) => SLOW_RETRY,
        };
        if failure.class == Class::Rival
            && let Err(error) = hub.turn(|turn| turn.conflict_seen(&line.id))
        {
            tracing::error!(%error, "cannot record a rival listener");
        }
        if failures > 1 || !failure.is_transient() || wait > SLOW_RETRY {
            *line.deafness.lock() = Some(failure);
            hub.signals.raise(&[Topic::Listening]);
        }
        clock::sleep(wait).await;
    }
}

#[derive(PartialEq)]
enum Listening {
    NotYet,
    UnderWay,
}

async fn listen(hub: &Arc<Hub>, line: &Arc<Line>, failures: &mut u32) -> Result<Listening, Failure> {
    let state = hub.turn(|turn| Ok(turn.store().account(&line.id, turn.now())?))?;
    let spots = || {
        let spots =
            hub.turn(|turn| turn.store().chats_of(&line.id)?.iter().map(|it| turn.spot(it)).collect());
        spots.unwrap_or_default()
    };
    let batch = line
        .channel
        .receive(&Resume { spots: &spots, cursor: state.cursor, first_used: state.first_used })
        .await?;
    let now = clock::now();
    // What was waiting for a new line was written before any agent that opened that line, however young
    // it seems. That agent must not be taken for the one that the person meant.
    let is_older = batch.was_waiting && !line.caught_up.is_cancelled();
    let latest = if is_older { line.opened_at - Duration::from_millis(1) } else { now };
    let receipt = Receipt { now, latest };
    for event in &batch.events {
        // The channel has moved on, so this is the only chance that the event gets.
        if let Err(error) = persist(|| take_in(hub, line, event, receipt)).await {
            match (event, locate(hub, line, event)) {
                (Event::Inbound(inbound), Ok(Some(chat))) => {
                    intake::set_aside(hub, &chat.arrival(inbound, receipt), &error);
                }
                _ => tracing::error!(%error, "set aside an event that cannot be stored"),
            }
        }
        if matches!(event, Event::Inbound(_)) {
            *failures = 0;
        }
    }
    // The agents that have an answer go first.
    tokio::task::yield_now().await;
    if batch.cursor.is_some() {
        hub.turn(|turn| {
            let mut state = turn.store().account(&line.id, turn.now())?;
            state.cursor = batch.cursor;
            Ok(turn.store().update_account(&state)?)
        })?;
    }
    Ok(if batch.is_preliminary { Listening::NotYet } else { Listening::UnderWay })
}

/// When an event was received, and the latest time at which it can have been written.
#[derive(Clone, Copy)]
pub struct Receipt {
    pub now: Time,
    pub latest: Time,
}

/// The chat that an event is from.
struct Chat {
    recipient: Recipient,
    place: Place,
    /// Present on a service where a thread is a chat of its own, whose events do not name the one above it.
    thread: Option<ThreadId>,
}

impl Chat {
    fn arrival(&self, inbound: &Inbound, receipt: Receipt) -> Arrival {
        let mut arrival = arrival(inbound, self.place.clone(), receipt);
        arrival.origin.thread = arrival.origin.thread.or(self.thread.clone());
        arrival
    }
}

/// `None` if that chat is not in use.
fn locate(hub: &Hub, line: &Line, event: &Event) -> switchboard::Result<Option<Chat>> {
    let names: Vec<_> = match event {
        Event::Inbound(inbound) => [&inbound.chat].into_iter().chain(&inbound.alias).collect(),
        Event::Echo { chat, .. } | Event::Moved { from: chat, .. } => vec![chat],
    };
    if let Some((recipient, place)) = hub.recipient(&line.id, &names)? {
        return Ok(Some(Chat { recipient, place, thread: None }));
    }
    let thread = ThreadId(names[0].0.clone());
    let above = hub.turn(|turn| Ok(turn.store().threads_with_id(&line.id, &thread)?))?.pop();
    let found = above.map(|above| hub.recipient(&line.id, &[&above.chat])).transpose()?.flatten();
    if found.is_none() {
        tracing::info!(chat = %names[0], "ignored a message from a chat that the settings do not name");
    }
    Ok(found.map(|(recipient, place)| Chat { recipient, place, thread: Some(thread) }))
}

async fn take_in(
    hub: &Arc<Hub>,
    line: &Arc<Line>,
    event: &Event,
    receipt: Receipt,
) -> switchboard::Result<()> {
    // Someone who was just removed from the settings must not get one more answer in.
    hub.refresh()?;
    if matches!(event, Event::Inbound(inbound) if hub.hear_pairing(&line.id, inbound)) {
        return Ok(());
    }
    match (event, locate(hub, line, event)?) {
        (Event::Inbound(inbound), None) => {
            acknowledge(
                line,
                inbound.tap.clone(),
                Some("This chat is no longer in use, so it cannot answer.".into()),
            );
            Ok(())
        }
        (_, None) => Ok(()),
        (Event::Moved { to, .. }, Some(chat)) => hub.turn(|turn| turn.move_chat(&chat.place, to)),
        (Event::Echo { echo, .. }, Some(chat)) => hub.turn(|turn| turn.echoed(&chat.place, echo)),
        (Event::Inbound(inbound), Some(chat)) => {
            let note =
                receive(hub, line, chat.arrival(inbound, receipt), &chat.recipient, inbound.tap.is_some());
            acknowledge(line, inbound.tap.clone(), note.await?);
            Ok(())
        }
    }
}

/// Hears the event, or stores it if that would take time. Returns the note to show for a tap.
async fn receive(
    hub: &Hub,
    line: &Line,
    arrival: Arrival,
    recipient: &Recipient,
    can_toast: bool,
) -> switchboard::Result<Option<String>> {
    if hub.turn(|turn| Ok(turn.store().was_heard(&line.id, &arrival.event)?))? {
        return Ok(None);
    }
    let Ok(allowed) = intake::is_allowed(line, &arrival, recipient).await else {
        return hub.turn(|turn| turn.hold(&arrival, None)).map(|()| None);
    };
    if allowed && let Reception::Held = hub.turn(|turn| turn.receive(&arrival))? {
        return Ok(None);
    }
    intake::prepare(hub, line, &arrival, allowed).await?;
    hub.turn(|turn| turn.hear(Heard::whole(arrival, allowed, can_toast)))
}

pub fn arrival(inbound: &Inbound, place: Place, receipt: Receipt) -> Arrival {
    let at = receipt.latest.min(if inbound.age < FRESH { receipt.now } else { receipt.now - inbound.age });
    Arrival {
        event: inbound.id.clone(),
        origin: Origin { place, thread: inbound.thread.clone(), post: inbound.post.clone() },
        standing: inbound.standing,
        act: inbound.act.clone(),
        reply: Reply {
            from: inbound.from.clone(),
            detail: inbound.detail.clone(),
            ..Reply::local(inbound.text.clone(), at)
        },
        files: inbound.files.clone(),
        part: inbound.part.clone(),
        omitted: inbound.omitted.clone(),
    }
}

/// Ends the spinner on a pressed button. The press counts even if this comes too late.
fn acknowledge(line: &Arc<Line>, tap: Option<TapId>, note: Option<String>) {
    let (Some(tap), line) = (tap, line.clone()) else { return };
    tokio::spawn(async move {
        if let Err(failure) = line.channel.acknowledge(&tap, note.as_deref()).await {
            tracing::debug!("cannot acknowledge a press: {}", line.masked(failure));
        }
    });
}
