//! The one subscription to the topic and its reply topic.

use std::collections::HashSet;
use std::time::Duration;

use futures_util::future::try_join_all;
use reqwest::Response;
use serde::{Deserialize, Serialize};
use tokio::time::Instant;

use super::api::Api;
use super::{CHAT, TAG, publish};
use crate::channels::{Batch, Event, FileKind, Inbound, RemoteFile, Result, Resume};
use crate::clock;
use crate::core::button::Press;
use crate::core::failure::Class;
use crate::core::ids::{ChatId, EventId, Nonce, Position, PostId};
use crate::core::inbound::{Act, Command, Context, Echo, Person, Standing};
use crate::core::limits;
use crate::core::time::Time;

/// No ntfy event comes near this.
const LONGEST_LINE: usize = 1 << 20;
/// Longer than a busy server takes to write its cache.
const CACHE_DELAY: Duration = Duration::from_secs(2);

/// A time and not a message id: given an id that it has forgotten, the server replays its whole
/// cache. The last second is heard again, which is harmless.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Cursor {
    time: i64,
    /// Messages have no order but that of the stream, so they are counted.
    position: i64,
}

pub struct Stream {
    response: Response,
    buffer: Vec<u8>,
    /// Read, and not yet handed on.
    backlog: Vec<Line>,
    cursor: Option<Cursor>,
    /// The server's time when it opened the stream, and ours.
    opened: (Time, Instant),
    second_look: Option<SecondLook>,
}

/// One more poll. A server hands a message to its subscribers before it caches it, so one that
/// comes just ahead of a subscription is missed at first.
struct SecondLook {
    at: Instant,
    path: String,
    /// The ids so far, since the polls and the stream overlap.
    seen: HashSet<String>,
}

#[derive(Deserialize)]
struct Line {
    id: String,
    time: i64,
    event: String,
    #[serde(default)]
    topic: String,
    #[serde(default)]
    message: String,
    title: Option<String>,
    #[serde(default)]
    tags: Vec<String>,
    sequence_id: Option<Nonce>,
    attachment: Option<Attachment>,
}

#[derive(Deserialize)]
struct Attachment {
    name: String,
    url: String,
    /// Absent on a mere link to somewhere else.
    size: Option<u64>,
}

impl Stream {
    /// What was missed is polled for, and goes first. In a stream that replays it, a new card can
    /// overtake older text, which would then pass for its answer.
    pub async fn open(api: &Api, resume: &Resume<'_>) -> Result<Self> {
        let cursor: Option<Cursor> =
            resume.cursor.as_deref().and_then(|cursor| serde_json::from_str(cursor).ok());
        let mut topics = vec![api.topic().to_owned()];
        topics.extend(api.buttons_work().await?.then(|| api.reply_topic()));
        let mut response = api.send(api.get(&format!("{}/json", topics.join(",")))?, 0).await?;
        let mut buffer = Vec::new();
        let first = read(api, &mut response, &mut buffer, Duration::ZERO).await?;
        let opened = (Time::from_seconds(first[0].time), Instant::now());
        // By the server's clock, which may differ from ours.
        let first_used =
            first[0].time.saturating_sub_unsigned(clock::now().since(resume.first_used).as_secs() + 1);
        let since = cursor.map_or(first_used, |cursor| cursor.time);
        let path = |topics: &str| format!("{topics}/json?poll=1&since={since}");
        // Each by itself, because the server shuffles each second when it merges topics.
        let polls = try_join_all(topics.iter().map(|topic| poll(api, path(topic)))).await?;
        let mut backlog: Vec<_> = polls.into_iter().flatten().collect();
        backlog.sort_by_key(|line| line.time);
        backlog.extend(first);
        let second_look = Some(SecondLook {
            at: Instant::now() + CACHE_DELAY,
            path: path(&topics.join(",")),
            seen: HashSet::new(),
        });
        Ok(Self { response, buffer, backlog, cursor, opened, second_look })
    }

    pub async fn next(&mut self, api: &Api, keepalive: Duration) -> Result<Batch> {
        let look_at = self.second_look.as_ref().map(|look| look.at);
        let (mut lines, context) = tokio::select! {
            biased;
            () = async {}, if !self.backlog.is_empty() => (std::mem::take(&mut self.backlog), Context::Bare),
            lines = read(api, &mut self.response, &mut self.buffer, keepalive) => (lines?, Context::Bare),
            () = tokio::time::sleep_until(look_at.unwrap_or_else(Instant::now)), if look_at.is_some() => {
                (self.look_again(api).await, Context::Elsewhere)
            }
        };
        if let Some(look) = &mut self.second_look {
            lines.retain(|line| look.seen.insert(line.id.clone()));
        }
        let mut batch = Batch::default();
        for line in lines.into_iter().filter(|line| line.event == "message") {
            let position = self.cursor.map_or(0, |cursor| cursor.position) + 1;
            // One topic's poll may be ahead of what the other's missed, and the stream has yet to bring.
            let time =
                if self.second_look.is_some() { line.time.min(self.opened.0.0 / 1000) } else { line.time };
            self.cursor =
                Some(Cursor { time: time.max(self.cursor.map_or(0, |cursor| cursor.time)), position });
            batch.cursor = Some(serde_json::json!(self.cursor).to_string());
            let server_now = self.opened.0 + self.opened.1.elapsed();
            batch.events.extend(line.into_event(api, Position(position), &context, server_now));
        }
        Ok(batch)
    }

    /// What it finds is out of order. The stream is still good if it is refused, as by a rate limit.
    async fn look_again(&mut self, api: &Api) -> Vec<Line> {
        let Some(SecondLook { path, seen, .. }) = self.second_look.take() else { return Vec::new() };
        poll(api, path).await.into_iter().flatten().filter(|line| !seen.contains(&line.id)).collect()
    }
}

/// Waits for at least one line.
async fn read(
    api: &Api,
    response: &mut Response,
    buffer: &mut Vec<u8>,
    keepalive: Duration,
) -> Result<Vec<Line>> {
    loop {
        let chunk = api.http.within(keepalive + api.http.timeout(0), response.chunk()).await?;
        let chunk = chunk.filter(|_| buffer.len() < LONGEST_LINE);
        buffer.extend(chunk.ok_or_else(|| Class::Retry.because("ntfy closed the connection."))?);
        let complete = buffer.iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1);
        let lines = parse(buffer.drain(..complete).as_slice());
        if !lines.is_empty() {
            return Ok(lines);
        }
    }
}

async fn poll(api: &Api, path: String) -> Result<Vec<Line>> {
    let (mut response, mut body) = (api.send(api.get(&path)?, 0).await?, Vec::new());
    while let Some(chunk) = api.http.within(api.http.timeout(0), response.chunk()).await? {
        body.extend(chunk);
    }
    Ok(parse(&body))
}

fn parse(bytes: &[u8]) -> Vec<Line> {
    bytes.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok()).collect()
}

impl Line {
    fn into_event(mut self, api: &Api, position: Position, context: &Context, now: Time) -> Option<Event> {
        let chat = ChatId(CHAT.into());
        let mut files = Vec::new();
        let act = if self.topic != api.topic() {
            Act::Tap(Press::parse(&std::mem::take(&mut self.message))?)
        } else if self.tags.iter().any(|tag| tag == TAG) {
            let digest = publish::digest(self.title.as_deref().unwrap_or_default(), &self.message);
            let echo =
                Echo { token: self.sequence_id?, post: PostId(self.id), position, digest, is_closed: false };
            return Some(Event::Echo { chat, echo });
        } else if !self.tags.is_empty() || self.title.is_some() {
            return None;
        } else if self.sequence_id.is_some_and(|sequence| sequence.0 != self.id) {
            // The apps send no sequence id; this is a program, or an edit.
            return None;
        } else if let Some(command) = Command::typed(&self.message) {
            Act::Command(command)
        } else {
            if let Some(Attachment { name, url, size }) = self.attachment {
                if self.message == format!("You received a file: {name}") {
                    self.message.clear();
                }
                // Only the server's own files are fetched, and by id: a URL could point anywhere.
                match size {
                    Some(size) => {
                        let is_typed = name == "attachment.txt"
                            && self.message.is_empty()
                            && size <= limits::TEXT_BYTES as u64;
                        let kind = if is_typed { FileKind::LongText } else { FileKind::Other };
                        files.push(RemoteFile { handle: self.id.clone(), name, kind });
                    }
                    None => self.message = format!("{} {url}", self.message).trim().to_owned(),
                }
            } else if self.message == "triggered" {
                // What the server makes of an empty message.
                return None;
            }
            Act::Write { position, context: context.clone() }
        };
        Some(Event::Inbound(Box::new(Inbound {
            post: Some(PostId(self.id.clone())),
            id: EventId(self.id),
            chat,
            alias: None,
            thread: None,
            from: Person { id: None, name: "ntfy".into() },
            standing: Standing::Owner,
            age: now.since(Time::from_seconds(self.time)),
            act,
            text: self.message,
            files,
            part: Default::default(),
            omitted: Vec::new(),
            tap: None,
            detail: None,
        })))
    }
}
