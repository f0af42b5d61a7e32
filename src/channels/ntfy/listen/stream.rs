//! The one subscription to the topic and its reply topic.
//!
//! Opening it takes three requests. If the server refuses one, only that one is tried again:
//!
//! 1. The subscription, which also replays what was missed. Taps are passed on from here on.
//! 2. The catch-up: a poll of the main topic, which gives the true order. In the replay a new card can
//!    overtake older text, which would then be taken for its answer.
//! 3. The second look: another poll. The server sends a message to its subscribers before it caches
//!    it, so one published just before the subscription is missed at first.

use std::collections::HashSet;
use std::time::Duration;

use reqwest::Response;
use tokio::time::Instant;

use super::cursor::{self, Cursor};
use super::line::{self, Kind, Line};
use super::{Heard, Progress};
use crate::channels::Result;
use crate::channels::ntfy::api::Api;
use crate::channels::ntfy::budget::DEFAULT_REFILL;
use crate::channels::ntfy::errors;
use crate::domain::failure::Class;
use crate::domain::time::Time;
use crate::platform::clock;

/// A longer line is an error, since no ntfy event comes near this size.
const LONGEST_LINE: usize = 1 << 20;
/// The wait before the second look. It is longer than a busy server takes to write its cache.
const CACHE_DELAY: Duration = Duration::from_secs(2);
/// The wait before the second look when requests are scarce and questions need them more.
const SCARCE_DELAY: Duration = Duration::from_secs(30);
/// How long to wait for the replay. It began before the poll, so it has usually arrived already.
const REPLAY_WAIT: Duration = Duration::from_millis(500);
/// The server writes its first line at once, and every line whole. If either takes this long, a proxy is
/// buffering the stream.
const PROMPTLY: Duration = Duration::from_secs(3);

pub struct Stream {
    response: Response,
    /// The start of a line whose end has not arrived.
    buffer: Vec<u8>,
    start: Cursor,
    /// The server's time when it opened the stream, and ours.
    opened: (i64, Instant),
    owed: Option<(Poll, Instant)>,
    /// Lines from the stream that wait for the catch-up poll.
    held: Vec<Line>,
    /// The time of the latest tap that was passed on before the catch-up poll.
    early_tap: Option<i64>,
    /// The ids received so far, kept to drop duplicates while the polls and the stream can overlap.
    seen: Option<HashSet<String>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Poll {
    CatchUp,
    SecondLook,
}

impl Stream {
    /// Subscribes. Returns `None` if the stream stalls, as when a proxy buffers it.
    pub async fn open(api: &Api, cursor: Option<Cursor>, first_used: Time) -> Result<Option<Self>> {
        let since = cursor
            .map_or_else(|| format!("{}s", cursor::seconds_since(first_used)), |it| it.since().to_string());
        let mut buffer = Vec::new();
        let opening = async {
            let mut response = api.read_topics(&format!("since={since}")).await?;
            let lines = read(api, &mut response, &mut buffer, Duration::ZERO).await?;
            Result::Ok(lines.map(|lines| (response, lines)))
        };
        let Some((response, held)) = clock::within(PROMPTLY, opening).await.transpose()?.flatten() else {
            return Ok(None);
        };
        let opened = (held[0].time, Instant::now());
        Ok(Some(Self {
            response,
            buffer,
            start: cursor.unwrap_or_else(|| Cursor::first(first_used, opened.0)),
            opened,
            owed: Some((Poll::CatchUp, opened.1)),
            held,
            early_tap: None,
            seen: Some(HashSet::new()),
        }))
    }

    pub fn opened_at(&self) -> Instant {
        self.opened.1
    }

    /// Whether the data received so far ends with a complete line.
    pub fn is_flowing(&self) -> bool {
        self.buffer.is_empty()
    }

    /// Waits for more lines. Returns `None` if the stream stalls.
    pub async fn next(&mut self, api: &Api, keepalive: Duration) -> Result<Option<Heard>> {
        let mut lines = tokio::select! {
            biased;
            () = until_due(self.owed, Poll::CatchUp) => self.catch_up(api).await?,
            lines = read(api, &mut self.response, &mut self.buffer, keepalive) => {
                let Some(lines) = lines? else { return Ok(None) };
                lines
            }
            () = until_due(self.owed, Poll::SecondLook) => self.look_again(api).await?,
        };
        let progress = match self.owed {
            Some((Poll::CatchUp, _)) => {
                lines = self.let_taps_ahead(api, lines);
                Progress::Behind
            }
            Some((Poll::SecondLook, _)) => Progress::Unsure { after: self.opened.0 },
            None => Progress::Current,
        };
        // By the time of a keepalive, the replay is long over.
        let is_past_overlap = self.owed.is_none() && lines.iter().any(|line| line.event == Kind::Keepalive);
        lines.retain(|line| {
            line.event == Kind::Message
                && self
                    .seen
                    .as_mut()
                    .is_none_or(|seen| !self.start.has_passed(line, api) && seen.insert(line.id.clone()))
        });
        self.seen.take_if(|_| is_past_overlap);
        let server_now = Time::from_seconds(self.opened.0) + self.opened.1.elapsed();
        Ok(Some(Heard { lines, start: self.start, progress, server_now }))
    }

    /// Returns the taps and holds the other messages. A tap names its card, so its order does not matter.
    fn let_taps_ahead(&mut self, api: &Api, lines: Vec<Line>) -> Vec<Line> {
        let messages = self.held.drain(..).chain(lines).filter(|line| line.event == Kind::Message);
        let taps: Vec<_>;
        (taps, self.held) = messages.partition(|line| line.is_tap(api));
        self.early_tap = self.early_tap.max(taps.iter().map(|tap| tap.time).max());
        taps
    }

    async fn catch_up(&mut self, api: &Api) -> Result<Vec<Line>> {
        let mut lines = match line::poll_in_order(api, self.start.time).await {
            Err(failure) if errors::is_empty_bucket(&failure) => {
                api.meter.budget().wait_for_listener(clock::now());
                self.owed = Some((Poll::CatchUp, Instant::now() + DEFAULT_REFILL));
                return Ok(Vec::new());
            }
            polled => polled?,
        };
        if let Some(typed) = lines.iter().rfind(|line| !line.is_echo()) {
            clock::within(REPLAY_WAIT, self.hold_until(api, &typed.id)).await.transpose()?;
        }
        lines.append(&mut self.held);
        lines.sort_by_key(|line| line.time);
        for line in &mut lines {
            line.is_out_of_order = Some(line.time) <= self.early_tap;
        }
        let has_spare = api.meter.budget().has_spare_requests(clock::now());
        self.owed =
            Some((Poll::SecondLook, Instant::now() + if has_spare { CACHE_DELAY } else { SCARCE_DELAY }));
        Ok(lines)
    }

    /// Reads the replay up to the message `id`, so that the taps before it stay before it.
    async fn hold_until(&mut self, api: &Api, id: &str) -> Result<()> {
        while self.held.iter().all(|line| line.id != id)
            && let Some(lines) = read(api, &mut self.response, &mut self.buffer, Duration::ZERO).await?
        {
            self.held.extend(lines);
        }
        Ok(())
    }

    /// Polls for messages from before the subscription, which it may have missed, and marks
    /// them out of order.
    async fn look_again(&mut self, api: &Api) -> Result<Vec<Line>> {
        let response = match api.read_topics(&format!("poll=1&since={}", self.start.since())).await {
            Err(failure) if failure.is_transient() => {
                self.owed = Some((Poll::SecondLook, Instant::now() + SCARCE_DELAY));
                return Ok(Vec::new());
            }
            response => response?,
        };
        let mut lines = line::read_all(api, response).await?;
        lines.retain(|line| line.time <= self.opened.0);
        lines.iter_mut().for_each(|line| line.is_out_of_order = true);
        self.owed = None;
        Ok(lines)
    }
}

/// Waits until `poll` is due, or for ever if it is not the pending one.
async fn until_due(owed: Option<(Poll, Instant)>, poll: Poll) {
    match owed.filter(|(owed, _)| *owed == poll) {
        Some((_, at)) => clock::sleep(at.saturating_duration_since(Instant::now())).await,
        None => std::future::pending().await,
    }
}

/// Waits for at least one complete line. Returns `None` if a line stalls partway.
async fn read(
    api: &Api,
    response: &mut Response,
    buffer: &mut Vec<u8>,
    keepalive: Duration,
) -> Result<Option<Vec<Line>>> {
    loop {
        let silence = keepalive + api.http.timeout(0);
        let chunk = api.http.within(silence, response.chunk());
        let chunk = if buffer.is_empty() { Some(chunk.await) } else { clock::within(PROMPTLY, chunk).await };
        let Some(chunk) = chunk else { return Ok(None) };
        let chunk = chunk?.filter(|_| buffer.len() < LONGEST_LINE);
        buffer.extend(chunk.ok_or_else(|| Class::Retry.because("ntfy closed the connection."))?);
        let complete = buffer.iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1);
        let lines = line::parse(buffer.drain(..complete).as_slice());
        if !lines.is_empty() {
            return Ok(Some(lines));
        }
    }
}
