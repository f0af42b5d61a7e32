//! Works through one account's outbox, making each slot of each delivery show what it should.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Duration;

use crate::channels::Outgoing;
use crate::domain::card::Card;
use crate::domain::delivery::{Delivery, Track};
use crate::domain::failure::{Class, Failure};
use crate::domain::ids::{Digest, ThreadId, UserId};
use crate::domain::layout::{Post, Slot, lay_out};
use crate::domain::message::{Kind, Priority};
use crate::domain::text::Text;
use crate::hub::Hub;
use crate::hub::connections::Connection;
use crate::hub::engine::{Job, Next, Topic};
use crate::platform::clock;
use crate::protocol;

/// After the store itself has failed, as on a full disk.
pub const STORE_RETRY: Duration = Duration::from_secs(2);

const LISTEN_FIRST: Duration = Duration::from_secs(2);

pub async fn run(hub: Arc<Hub>, connection: Arc<Connection>, track: Track) {
    loop {
        if let Err(error) = send_next(&hub, &connection, track).await {
            tracing::error!(%error, "cannot send");
            clock::sleep(STORE_RETRY).await;
        }
    }
}

async fn send_next(hub: &Hub, connection: &Connection, track: Track) -> Result<(), protocol::Error> {
    let next = hub.watch(vec![Topic::Outbox(connection.id.clone())], None, |tx, _| {
        connection
            .channel
            .shortage()
            .map(|warning| tx.warn_of_shortage(&connection.id, &warning))
            .transpose()?;
        Ok(match tx.next_job(&connection.id, track, |purpose| connection.channel.postponement(purpose))? {
            Next::Send(job) => ControlFlow::Break(job),
            Next::Wait(until) => ControlFlow::Continue(until),
        })
    });
    let job = next.await?;
    // Whoever was waiting for this change hears of it before the card does.
    tokio::task::yield_now().await;
    let shown = match show(hub, connection, &job, Digested::Whole).await {
        // A chat that takes no file, or not this one, should still get the latest notices.
        Err(failure)
            if failure.class == Class::Permanent
                && job.is_digest
                && job.message.content.details.is_some() =>
        {
            show(hub, connection, &job, Digested::LatestOnly).await
        }
        shown => shown,
    };
    match shown {
        Ok(()) => hub.transact(|tx| tx.job_done(&job.delivery)),
        Err(failure) => {
            let failure = connection.masked(failure);
            tracing::warn!(message_id = %job.message.id, "{failure}");
            hub.transact(|tx| tx.job_failed(&job.delivery, failure, rand::random()))
        }
    }
}

/// How much of a digest is sent.
#[derive(PartialEq)]
enum Digested {
    Whole,
    LatestOnly,
}

async fn show(hub: &Hub, connection: &Connection, job: &Job, digested: Digested) -> Result<(), Failure> {
    // A service may miss an event that comes while the subscription is being made.
    if job.message.kind == Kind::Question && connection.id.is_phone() {
        clock::within(LISTEN_FIRST, connection.caught_up.cancelled()).await;
    }
    let abilities = connection.channel.abilities().await?;
    let mut card =
        Card::new(&job.message, &job.subject, &job.delivery, &abilities).with_note(job.note.as_deref());
    if digested == Digested::LatestOnly {
        card.details = None;
        card.body.push(Text::plain("The others are in `farhail history`."));
    }
    if card.priority != Priority::High
        && hub
            .connections
            .lock()
            .own()
            .settings
            .quiet_hours
            .as_ref()
            .is_some_and(|hours| hours.cover(clock::now()))
    {
        card.priority = Priority::Low;
    }
    let recipient =
        hub.recipient(&connection.id, &[&job.delivery.place.chat])?.map(|(recipient, _)| recipient);
    let has_threads = recipient.as_ref().is_some_and(|recipient| recipient.threads);
    let answerers = &recipient.map(|recipient| recipient.allowed_users).unwrap_or_default();
    let delivery =
        &Delivery { thread: find_thread(hub, connection, job, has_threads).await?, ..job.delivery.clone() };
    let heading = card.heading.clone();
    let unfit =
        |unfit| Class::Permanent.because(format!("{} cannot take this: {unfit}", connection.id.service()));
    let posts = lay_out(card, job.editable, &abilities).map_err(unfit)?;
    for (index, (slot, post)) in posts.iter().enumerate() {
        fill(hub, connection, delivery, answerers, slot, post).await.map_err(|mut failure| {
            if failure.class == Class::Permanent && !job.delivery.delivered {
                failure
                    .reason
                    .extend(post.file.as_ref().map(|file| format!(" The file was {}.", file.name())));
                failure.reason.extend((index > 0).then_some(" Only the first part of the message arrived."));
            }
            failure
        })?;
    }
    // A notice that replaces a longer one leaves parts over.
    let texts = posts.iter().filter(|(slot, _)| matches!(slot, Slot::Text(_))).count();
    for slot in (texts..).map(Slot::Text) {
        if hub
            .transact(|tx| Ok(tx.store().post(job.delivery.id, &slot)?))?
            .is_none_or(|post| post.shown.is_none())
        {
            break;
        }
        let stub = Post::quiet(heading.clone(), vec![Text::plain("(Replaced by the message above.)")]);
        fill(hub, connection, delivery, answerers, &slot, &stub).await?;
    }
    Ok(())
}

/// A delivery stays where its first post went.
async fn find_thread(
    hub: &Hub,
    connection: &Connection,
    job: &Job,
    has_threads: bool,
) -> Result<Option<ThreadId>, Failure> {
    let (delivery, place) = (&job.delivery, &job.delivery.place);
    let is_placed = || {
        Ok::<_, protocol::Error>(
            delivery.thread.is_some()
                || delivery.reply_to.is_some()
                || hub.transact(|tx| Ok(tx.store().has_shown_posts(delivery.id)?))?,
        )
    };
    let agent = match &job.message.author {
        Some(agent) if has_threads && !is_placed()? => agent,
        _ => return Ok(delivery.thread.clone()),
    };
    let thread = match hub.transact(|tx| tx.thread_for(place, agent))? {
        Some(known) => known,
        None => match connection.channel.open_thread(&place.chat, &agent.name).await {
            Err(failure) if failure.class == Class::Permanent => hub
                .transact(|tx| tx.do_without_thread(place, agent, &connection.masked(failure).reason))
                .map(|()| None)?,
            opened => Some(opened?),
        },
    };
    hub.transact(|tx| tx.put_in_thread(delivery, agent, thread.as_ref()))?;
    Ok(thread)
}

async fn fill(
    hub: &Hub,
    connection: &Connection,
    delivery: &Delivery,
    answerers: &[UserId],
    slot: &Slot,
    post: &Post,
) -> Result<(), Failure> {
    let digest = connection.channel.digest(post);
    let record = hub.transact(|tx| {
        let record = tx.store().begin_post(delivery, slot)?;
        let is_shown = |(_, shown): &(_, Digest)| *shown == digest || post.file.is_some();
        if record.shown.as_ref().map_or(delivery.is_retired, is_shown) {
            return Ok(None);
        }
        tx.store().begin_attempt(&record.token, &digest)?;
        Ok(Some(record))
    })?;
    let Some(record) = record else { return Ok(()) };
    let outgoing = Outgoing {
        chat: &delivery.place.chat,
        thread: delivery.thread.as_ref(),
        token: &record.token,
        post,
        purpose: delivery.present_purpose(),
        answerers,
        reply_to: delivery.reply_to.as_ref(),
        home: &hub.home,
    };
    let confirm = |id, position| {
        hub.transact(|tx| Ok(tx.store().confirm_post(&record.token, id, position, &digest)?))
    };
    if let Some((id, _)) = &record.shown {
        match connection.channel.edit(id, &outgoing).await {
            Ok(()) => return Ok(confirm(id, None).map(drop)?),
            // A removed chat is sent nothing new.
            Err(failure) if failure.class == Class::Gone && delivery.is_retired => return Ok(()),
            Err(failure) if failure.class == Class::Gone => {}
            Err(failure) => return Err(failure),
        }
    }
    let _posting = if post.file.is_none() { Some(connection.posting.lock().await) } else { None };
    let posted = connection.channel.send(&outgoing).await?;
    Ok(confirm(&posted.id, posted.position).map(drop)?)
}

impl From<protocol::Error> for Failure {
    fn from(error: protocol::Error) -> Self {
        Class::RetryAfter(STORE_RETRY).because(error.message)
    }
}
