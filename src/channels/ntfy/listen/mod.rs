//! Listens to the topic and its reply topic through a stream, or by polling if a proxy buffers the stream.

mod cursor;
mod line;
mod polling;
mod stream;

use std::time::Duration;

use serde::{Deserialize, Serialize};
use tokio::sync::Notify;
use tokio::time::Instant;

use self::cursor::Cursor;
use self::line::Line;
use self::polling::Polling;
use self::stream::Stream;
use super::api::Api;
use super::errors;
use super::meter::Saved;
use crate::channels::{Batch, Result, Resume};
use crate::domain::failure::Failure;
use crate::domain::ids::Position;
use crate::domain::time::{Time, minutes};
use crate::platform::clock;

/// How long to poll after the stream's first, second and later stalls in a row. The first may be only a
/// network glitch.
const POLLING_SPANS: [Duration; 3] = [Duration::ZERO, minutes(1), minutes(10)];
/// While requests are scarce, a stream that keeps dropping is reopened only this often. Otherwise reopening
/// would use every request, and nothing could be sent.
const SHORT_LIFE: Duration = Duration::from_secs(30);
const TOLERATED_DROPS: usize = 2;

#[derive(Default)]
pub struct Listener {
    source: Option<Source>,
    cursor: Option<Cursor>,
    /// How many times in a row the stream has stalled.
    stalls: usize,
    /// How many streams in a row have dropped within `SHORT_LIFE`.
    drops: usize,
    /// When the next stream may be opened.
    reopen_at: Option<Instant>,
}

enum Source {
    Stream(Box<Stream>),
    Polling(Polling),
}

/// New messages from either source, in order.
struct Heard {
    lines: Vec<Line>,
    /// The cursor at which the source began.
    start: Cursor,
    progress: Progress,
    server_now: Time,
}

/// How far the cursor may advance after these lines.
#[derive(Clone, Copy)]
enum Progress {
    /// Not at all: only taps have been passed on so far.
    Behind,
    /// Only to `after`: a message from around that time, or a replayed tap, may still arrive.
    Unsure {
        after: i64,
    },
    Current,
}

/// What the hub keeps for the channel between runs.
#[derive(Serialize, Deserialize)]
struct Stored {
    #[serde(flatten)]
    cursor: Cursor,
    budget: Option<Saved>,
}

impl Listener {
    /// Waits for the next batch. `published` wakes a polling listener after a send, since an
    /// answer may follow.
    pub async fn receive(
        &mut self,
        api: &Api,
        resume: &Resume<'_>,
        keepalive: Duration,
        published: &Notify,
    ) -> Result<Batch> {
        if self.cursor.is_none()
            && let Some(Ok(Stored { cursor, budget })) = resume.cursor.as_deref().map(serde_json::from_str)
        {
            self.cursor = Some(cursor);
            budget.into_iter().for_each(|saved| api.meter.restore(saved));
        }
        let failure = match self.hear(api, resume, keepalive, published).await {
            Ok(heard) => return Ok(self.batch(api, heard)),
            Err(failure) => failure,
        };
        if errors::is_empty_bucket(&failure) {
            api.meter.budget().wait_for_listener(clock::now());
        } else {
            self.drop_source(api, &failure);
        }
        Err(failure)
    }

    fn drop_source(&mut self, api: &Api, failure: &Failure) {
        let is_scarce = !api.meter.budget().has_spare_requests(clock::now());
        if let Some(Source::Stream(stream)) = self.source.take() {
            let grown_at = stream.opened_at() + SHORT_LIFE;
            self.drops = if Instant::now() < grown_at { self.drops + 1 } else { 0 };
            self.reopen_at = (is_scarce && self.drops > TOLERATED_DROPS).then_some(grown_at);
        }
        self.stalls = 0;
        // Probing the features again costs requests. When those are scarce, reconnecting comes first.
        if !is_scarce || !failure.is_transient() {
            api.features.forget();
        }
    }

    async fn hear(
        &mut self,
        api: &Api,
        resume: &Resume<'_>,
        keepalive: Duration,
        published: &Notify,
    ) -> Result<Heard> {
        if let Some(time) = self.reopen_at.take() {
            clock::sleep(time.saturating_duration_since(Instant::now())).await;
        }
        loop {
            match &mut self.source {
                None => match Stream::open(api, self.cursor, resume.first_used).await? {
                    Some(stream) => self.source = Some(Source::Stream(Box::new(stream))),
                    None => self.start_polling(api),
                },
                Some(Source::Stream(stream)) => match stream.next(api, keepalive).await? {
                    Some(heard) => {
                        if stream.is_flowing() {
                            self.stalls = 0;
                        }
                        return Ok(heard);
                    }
                    None => self.start_polling(api),
                },
                Some(Source::Polling(polling)) => match polling.next(api, resume, published).await? {
                    Some(heard) => return Ok(heard),
                    None => self.source = None,
                },
            }
        }
    }

    fn start_polling(&mut self, api: &Api) {
        api.http.drop_connections();
        // The server has probably counted the subscription.
        api.meter.budget().count_request(clock::now());
        let span = POLLING_SPANS[self.stalls.min(POLLING_SPANS.len() - 1)];
        self.source = Some(Source::Polling(Polling::new(span, self.cursor)));
        self.stalls += 1;
    }

    fn batch(&mut self, api: &Api, Heard { lines, start, progress, server_now }: Heard) -> Batch {
        let mut cursor = self.cursor.unwrap_or(start);
        let latest = lines.iter().map(|line| line.time).fold(cursor.time, i64::max);
        (cursor.time, cursor.tap_time) = match progress {
            Progress::Behind => (cursor.time, cursor.tap_time),
            Progress::Unsure { after } => (latest.min(after).max(cursor.time), Some(start.since())),
            Progress::Current => (latest, None),
        };
        let mut batch = Batch::default();
        for line in lines {
            cursor.position += 1;
            batch.events.extend(line.into_event(api, Position(cursor.position), server_now));
        }
        // Each publish is echoed back and moves the cursor, so the budget stored with it stays fresh.
        if self.cursor.replace(cursor) != Some(cursor) {
            batch.cursor =
                Some(serde_json::json!(Stored { cursor, budget: Some(api.meter.save()) }).to_string());
        }
        batch
    }
}

/// Whether a subscription gets its first line at once, for `doctor`.
pub async fn stream_gets_through(api: &Api) -> Result<bool> {
    Ok(Stream::open(api, None, clock::now()).await?.is_some())
}
