//! Listens by polling when the stream does not get through, as behind nginx with its default buffering.
//!
//! Polling every second would use up the request limit. Reading the server's total of messages is free, so
//! farhail watches that, and polls the topics when it changes.

use std::collections::HashMap;
use std::time::Duration;

use jiff::fmt::rfc2822;
use reqwest::header;
use serde::Deserialize;
use tokio::sync::Notify;
use tokio::time::Instant;

use super::cursor::Cursor;
use super::line::{self, Kind, Line};
use super::{Heard, Progress};
use crate::channels::ntfy::api::Api;
use crate::channels::{Result, Resume};
use crate::domain::time::{Time, minutes};
use crate::platform::clock;

/// How often the total is read: `EAGER` while a question is open or just after a poll, otherwise `IDLE`.
const EAGER: Duration = Duration::from_secs(1);
const IDLE: Duration = Duration::from_secs(15);
/// The time between polls when requests are scarce. It leaves half of the refill for sending.
const SCARCE: Duration = Duration::from_secs(10);
/// A poll is made this often even if the total has not changed, in case a proxy has cached it.
const AT_LEAST: Duration = minutes(1);
/// Polls overlap by this much, since the server may cache a message a little after a later one.
const OVERLAP_SECONDS: i64 = 2;

pub struct Polling {
    ends_at: Instant,
    start: Option<Cursor>,
    /// The id and time of each message that a later poll may return again.
    seen: HashMap<String, i64>,
    /// When the last poll was made, and the server's total just before it.
    last: Option<(Instant, Option<u64>)>,
}

#[derive(Deserialize)]
struct Stats {
    messages: u64,
}

impl Polling {
    /// Polls for `span`, and at least once even if `span` is zero.
    pub fn new(span: Duration, cursor: Option<Cursor>) -> Self {
        Self { ends_at: Instant::now() + span, start: cursor, seen: HashMap::new(), last: None }
    }

    /// `None` once it is time to try the stream again.
    pub async fn next(
        &mut self,
        api: &Api,
        resume: &Resume<'_>,
        published: &Notify,
    ) -> Result<Option<Heard>> {
        loop {
            let expects_answer = || (resume.spots)().iter().any(|spot| !spot.cards.is_empty());
            if let Some((polled_at, _)) = self.last {
                if Instant::now() >= self.ends_at {
                    return Ok(None);
                }
                let is_eager = polled_at.elapsed() < IDLE || expects_answer();
                clock::within(if is_eager { EAGER } else { IDLE }, published.notified()).await;
            }
            let (total, server_now) = read_total(api).await?;
            if self.is_due(api, total) {
                let start =
                    *self.start.get_or_insert_with(|| Cursor::first(resume.first_used, server_now.0 / 1000));
                let lines = self.poll(api, start).await?;
                self.last = Some((Instant::now(), total));
                return Ok(Some(Heard { lines, start, progress: Progress::Current, server_now }));
            }
        }
    }

    fn is_due(&self, api: &Api, total: Option<u64>) -> bool {
        let Some((polled_at, last_total)) = self.last else { return true };
        let has_changed = total.is_none() || total != last_total;
        let is_affordable =
            polled_at.elapsed() >= SCARCE || api.meter.budget().has_spare_requests(clock::now());
        has_changed && is_affordable || polled_at.elapsed() >= AT_LEAST
    }

    async fn poll(&mut self, api: &Api, start: Cursor) -> Result<Vec<Line>> {
        let since = self.seen.values().max().map_or(start.since(), |latest| latest - OVERLAP_SECONDS);
        self.seen.retain(|_, time| *time >= since);
        let is_new = |line: &Line| {
            line.event == Kind::Message && !start.has_passed(line, api) && !self.seen.contains_key(&line.id)
        };
        let mut lines = line::read_all(api, api.read_topics(&format!("poll=1&since={since}")).await?).await?;
        lines.retain(is_new);
        let written: Vec<_> = lines.iter().filter(|line| !line.is_tap(api)).collect();
        if written
            .windows(2)
            .any(|pair| pair[0].time == pair[1].time && !(pair[0].is_echo() && pair[1].is_echo()))
        {
            // Typed text shares a second with another message. Their order decides what it answers, so fetch
            // them again in order.
            let latest = lines.last().map_or(since, |line| line.time);
            let taps = lines.into_iter().filter(|line| line.is_tap(api));
            let in_order = line::poll_in_order(api, since).await?.into_iter();
            lines = in_order.filter(|line| is_new(line) && line.time <= latest).chain(taps).collect();
            lines.sort_by_key(|line| line.time);
        }
        self.seen.extend(lines.iter().map(|line| (line.id.clone(), line.time)));
        Ok(lines)
    }
}

/// Returns the server's total of messages, if it reports one, and its current time.
async fn read_total(api: &Api) -> Result<(Option<u64>, Time)> {
    let response = api.http.within(api.http.timeout(0), api.get("v1/stats")?.send()).await?;
    let date = response.headers().get(header::DATE).and_then(|date| rfc2822::parse(date.to_str().ok()?).ok());
    let stats = serde_json::from_slice::<Stats>(&api.http.body(response).await?).ok();
    Ok((stats.map(|stats| stats.messages), date.map_or_else(clock::now, |date| date.timestamp().into())))
}
