//! Messages that go out late: one says how late it is, and many become one digest.

use std::time::Duration;

use super::ids::DeliveryId;
use super::message::{Content, Message, Priority};
use super::time::{Time, minutes, roughly};
use crate::domain::text::Text;

/// A message that is older than this when it goes out says so.
pub const LATE: Duration = minutes(1);
/// The longest notice that can join a digest, in bytes as stored. A longer one is sent by itself.
pub const LONGEST_NOTICE: u32 = 4000;
/// More notices than this share a digest as soon as they have waited `STUCK`.
const MANY: usize = 10;
pub const STUCK: Duration = Duration::from_secs(3);
/// The most text in one digest. It is well under every channel's limit on files.
const DIGEST_BYTES: u32 = 1 << 20;
/// How much of a digest stands in the chat when the rest is attached.
const SHOWN_BYTES: usize = 900;

/// A queued notice that could be part of a digest.
pub struct Foldable {
    pub id: DeliveryId,
    pub created_at: Time,
    pub bytes: u32,
}

/// Picks which of an agent's waiting notices go out as one digest. Picks none unless they have piled up.
pub fn to_fold(waiting: &[Foldable], now: Time) -> &[Foldable] {
    let age = waiting.first().map_or(Duration::ZERO, |oldest| now.since(oldest.created_at));
    let has_piled_up = waiting.len() > MANY && age >= STUCK || waiting.len() > 1 && age >= LATE;
    let mut bytes = 0;
    let fitting = waiting.iter().take_while(|notice| {
        bytes += notice.bytes;
        has_piled_up && bytes <= DIGEST_BYTES
    });
    &waiting[..fitting.count()]
}

/// Builds a digest from `notices`, given oldest first. It shows the latest, with the rest as details.
pub fn digest(notices: &[Message], sent_at: Time) -> Content {
    let entry = |notice: &Message| {
        format!("[{} ago] {}", roughly(sent_at.since(notice.created_at)), notice.content.full_text())
    };
    let entries: Vec<_> = notices.iter().map(entry).collect();
    let mut bytes = 0;
    let shown = entries.iter().rev().take_while(|entry| {
        bytes += entry.len() + 2;
        bytes <= SHOWN_BYTES
    });
    let (earlier, latest) = entries.split_at(entries.len() - shown.count());
    let mut lead = "These were held up.".to_owned();
    if !earlier.is_empty() && !latest.is_empty() {
        lead += &format!(" The latest {}:", latest.len());
    }
    let has = |priority| notices.iter().any(|notice| notice.content.priority == priority);
    let details = || Text::plain(format!("Oldest first:\n\n{}", earlier.join("\n\n")));
    Content {
        title: Some(format!("{} notices", notices.len())),
        details: (!earlier.is_empty()).then(details),
        priority: [Priority::High, Priority::Normal].into_iter().find(|&it| has(it)).unwrap_or(Priority::Low),
        ..Content::new(Text::plain([&[lead], latest].concat().join("\n\n")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn folded(count: i64, bytes: u32, age: Duration) -> usize {
        let notice = |id| Foldable { id: DeliveryId(id), created_at: Time(0), bytes };
        to_fold(&(0..count).map(notice).collect::<Vec<_>>(), Time(0) + age).len()
    }

    #[test]
    fn notices_are_folded_once_they_are_many_or_late() {
        assert_eq!(folded(500, 50, Duration::from_secs(1)), 0);
        assert_eq!(folded(10, 50, STUCK), 0);
        assert_eq!(folded(11, 50, STUCK), 11);
        assert_eq!(folded(2, 50, LATE), 2);
        assert_eq!(folded(1, 50, LATE), 0);
        assert_eq!(folded(1000, 4000, LATE), 262);
    }
}
