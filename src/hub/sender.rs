//! Works through one account's outbox, making each slot of each copy show what it should.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Duration;

use super::Hub;
use super::lines::Line;
use crate::channels::Outgoing;
use crate::core::card::Card;
use crate::core::delivery::{Copy, Track};
use crate::core::failure::{Class, Failure};
use crate::core::ids::{Digest, ThreadId, UserId};
use crate::core::layout::{Post, Slot, lay_out};
use crate::core::message::{Kind, Priority};
use crate::switchboard::{Job, Next, Topic};
use crate::text::Text;
use crate::{api, clock};

/// After the store itself has failed, as on a full disk.
pub const STORE_RETRY: Duration = Duration::from_secs(2);

const LISTEN_FIRST: Duration = Duration::from_secs(2);

pub async fn run(hub: Arc<Hub>, line: Arc<Line>, track: Track) {
    loop {
        if let Err(error) = send_next(&hub, &line, track).await {
            tracing::error!(%error, "cannot send");
            clock::sleep(STORE_RETRY).await;
        }
    }
}

async fn send_next(hub: &Hub, line: &Line, track: Track) -> Result<(), api::Error> {
    let next = hub.watch(vec![Topic::Outbox(line.id.clone())], None, |turn, _| {
        line.channel.shortage().map(|warning| turn.warn_of_shortage(&line.id, &warning)).transpose()?;
        Ok(match turn.next_job(&line.id, track, |purpose| line.channel.postponement(purpose))? {
            Next::Send(job) => ControlFlow::Break(job),
            Next::Wait(until) => ControlFlow::Continue(until),
        })
    });
    let job = next.await?;
    // Whoever was waiting for this change hears of it before the card does.
    tokio::task::yield_now().await;
    let shown = match show(hub, line, &job, Digested::Whole).await {
        // A chat that takes no file, or not this one, should still get the latest notices.
        Err(failure)
            if failure.class == Class::Permanent
                && job.is_digest
                && job.message.content.details.is_some() =>
        {
            show(hub, line, &job, Digested::LatestOnly).await
        }
        shown => shown,
    };
    match shown {
        Ok(()) => hub.turn(|turn| turn.job_done(&job.copy)),
        Err(failure) => {
            let failure = line.masked(failure);
            tracing::warn!(message_id = %job.message.id, "{failure}");
            hub.turn(|turn| turn.job_failed(&job.copy, failure, rand::random()))
        }
    }
}

/// How much of a digest is sent.
#[derive(PartialEq)]
enum Digested {
    Whole,
    LatestOnly,
}

async fn show(hub: &Hub, line: &Line, job: &Job, digested: Digested) -> Result<(), Failure> {
    // A service may miss an event that comes while the subscription is being made.
    if job.message.kind == Kind::Question && line.id.is_phone() {
        clock::within(LISTEN_FIRST, line.caught_up.cancelled()).await;
    }
    let abilities = line.channel.abilities().await?;
    let mut card =
        Card::new(&job.message, &job.subject, &job.copy, &abilities).with_note(job.note.as_deref());
    if digested == Digested::LatestOnly {
        card.details = None;
        card.body.push(Text::plain("The others are in `farhail history`."));
    }
    if card.priority != Priority::High
        && hub.lines.lock().own().settings.quiet_hours.as_ref().is_some_and(|hours| hours.cover(clock::now()))
    {
        card.priority = Priority::Low;
    }
    let recipient = hub.recipient(&line.id, &[&job.copy.place.chat])?.map(|(recipient, _)| recipient);
    let has_threads = recipient.as_ref().is_some_and(|recipient| recipient.threads);
    let answerers = &recipient.map(|recipient| recipient.allowed_users).unwrap_or_default();
    let copy = &Copy { thread: find_thread(hub, line, job, has_threads).await?, ..job.copy.clone() };
    let heading = card.heading.clone();
    let unfit = |unfit| Class::Permanent.because(format!("{} cannot take this: {unfit}", line.id.service()));
    let posts = lay_out(card, job.editable, &abilities).map_err(unfit)?;
    for (index, (slot, post)) in posts.iter().enumerate() {
        fill(hub, line, copy, answerers, slot, post).await.map_err(|mut failure| {
            if failure.class == Class::Permanent && !job.copy.delivered {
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
            .turn(|turn| Ok(turn.store().post(job.copy.id, &slot)?))?
            .is_none_or(|post| post.shown.is_none())
        {
            break;
        }
        let stub = Post::quiet(heading.clone(), vec![Text::plain("(Replaced by the message above.)")]);
        fill(hub, line, copy, answerers, &slot, &stub).await?;
    }
    Ok(())
}

/// A copy stays where its first post went.
async fn find_thread(
    hub: &Hub,
    line: &Line,
    job: &Job,
    has_threads: bool,
) -> Result<Option<ThreadId>, Failure> {
    let (copy, place) = (&job.copy, &job.copy.place);
    let is_placed = || {
        Ok::<_, api::Error>(
            copy.thread.is_some()
                || copy.reply_to.is_some()
                || hub.turn(|turn| Ok(turn.store().has_shown_posts(copy.id)?))?,
        )
    };
    let agent = match &job.message.author {
        Some(agent) if has_threads && !is_placed()? => agent,
        _ => return Ok(copy.thread.clone()),
    };
    let thread = match hub.turn(|turn| turn.thread_for(place, agent))? {
        Some(known) => known,
        None => match line.channel.open_thread(&place.chat, &agent.name).await {
            Err(failure) if failure.class == Class::Permanent => hub
                .turn(|turn| turn.do_without_thread(place, agent, &line.masked(failure).reason))
                .map(|()| None)?,
            opened => Some(opened?),
        },
    };
    hub.turn(|turn| turn.put_in_thread(copy, agent, thread.as_ref()))?;
    Ok(thread)
}

async fn fill(
    hub: &Hub,
    line: &Line,
    copy: &Copy,
    answerers: &[UserId],
    slot: &Slot,
    post: &Post,
) -> Result<(), Failure> {
    let digest = line.channel.digest(post);
    let record = hub.turn(|turn| {
        let record = turn.store().begin_post(copy, slot)?;
        let is_shown = |(_, shown): &(_, Digest)| *shown == digest || post.file.is_some();
        if record.shown.as_ref().map_or(copy.is_retired, is_shown) {
            return Ok(None);
        }
        turn.store().begin_attempt(&record.token, &digest)?;
        Ok(Some(record))
    })?;
    let Some(record) = record else { return Ok(()) };
    let outgoing = Outgoing {
        chat: &copy.place.chat,
        thread: copy.thread.as_ref(),
        token: &record.token,
        post,
        purpose: copy.present_purpose(),
        answerers,
        reply_to: copy.reply_to.as_ref(),
        home: &hub.home,
    };
    let confirm = |id, position| {
        hub.turn(|turn| Ok(turn.store().confirm_post(&record.token, id, position, &digest)?))
    };
    if let Some((id, _)) = &record.shown {
        match line.channel.edit(id, &outgoing).await {
            Ok(()) => return Ok(confirm(id, None).map(drop)?),
            // A removed chat is sent nothing new.
            Err(failure) if failure.class == Class::Gone && copy.is_retired => return Ok(()),
            Err(failure) if failure.class == Class::Gone => {}
            Err(failure) => return Err(failure),
        }
    }
    let _posting = if post.file.is_none() { Some(line.posting.lock().await) } else { None };
    let posted = line.channel.send(&outgoing).await?;
    Ok(confirm(&posted.id, posted.position).map(drop)?)
}

impl From<api::Error> for Failure {
    fn from(error: api::Error) -> Self {
        Class::RetryAfter(STORE_RETRY).because(error.message)
    }
}
