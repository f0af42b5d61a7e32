//! Which queued delivery is sent next.

use std::collections::HashSet;
use std::time::Duration;

use super::delivery::{Purpose, Track};
use super::ids::{AgentId, ChatId, DeliveryId};
use super::time::Time;

/// The longest that an edit waits behind new questions. An answered card must not keep its buttons for ever.
const REVISION_PATIENCE: Duration = Duration::from_secs(5);

/// A queued delivery, with just what ordering needs.
#[derive(Clone, Debug)]
pub struct Queued {
    pub id: DeliveryId,
    pub chat: ChatId,
    pub agent: Option<AgentId>,
    pub purpose: Purpose,
    pub track: Track,
    pub queued_at: Time,
    pub due_at: Time,
}

impl Queued {
    fn rank(&self, now: Time) -> u8 {
        match self.purpose {
            Purpose::Question | Purpose::Remark => 0,
            Purpose::Revision if now.since(self.queued_at) >= REVISION_PATIENCE => 0,
            Purpose::Urgent => 1,
            Purpose::Revision => 2,
            Purpose::Notice | Purpose::Progress => 3,
        }
    }
}

/// The delivery to send next on `track`, perhaps not yet due. `queue` is oldest first.
///
/// Questions go first, and then notices of high priority. In each chat, an agent's new messages of
/// one purpose keep their order. Edits have no order to keep.
pub fn next(queue: &[Queued], track: Track, now: Time) -> Option<&Queued> {
    let mut lanes = HashSet::new();
    let heads = queue.iter().filter(|item| {
        matches!(item.purpose, Purpose::Revision | Purpose::Progress)
            || lanes.insert((&item.chat, &item.agent, item.purpose))
    });
    heads
        .filter(|head| head.track == track)
        .min_by_key(|head| (head.due_at.max(now), head.rank(now), head.queued_at, head.id))
}

#[cfg(test)]
mod tests {
    use super::*;
    use Purpose::*;

    fn queue(items: &[(&str, Purpose)]) -> Vec<Queued> {
        let queued = |(id, &(agent, purpose)): (i64, &(&str, Purpose))| Queued {
            id: DeliveryId(id),
            chat: ChatId("chat".into()),
            agent: Some(AgentId(agent.into())),
            purpose,
            track: Track::Text,
            queued_at: Time(0),
            due_at: Time(0),
        };
        (0..).zip(items).map(queued).collect()
    }

    fn drain(mut queue: Vec<Queued>, now: Time) -> Vec<i64> {
        std::iter::from_fn(|| {
            let id = next(&queue, Track::Text, now)?.id;
            queue.retain(|item| item.id != id);
            Some(id.0)
        })
        .collect()
    }

    #[test]
    fn questions_go_first_and_then_high_priority() {
        let items = [("a", Notice), ("a", Revision), ("b", Urgent), ("a", Question), ("b", Question)];
        assert_eq!(drain(queue(&items), Time(0)), [3, 4, 2, 1, 0]);
        assert_eq!(drain(queue(&items), Time(0) + REVISION_PATIENCE), [1, 3, 4, 2, 0]);
    }

    #[test]
    fn a_notice_that_must_wait_holds_up_only_its_agents_later_notices() {
        let mut queue = queue(&[("a", Notice), ("a", Notice), ("b", Notice), ("a", Progress)]);
        queue[0].due_at = Time(9);
        assert_eq!(drain(queue, Time(0)), [2, 3, 0, 1]);
    }

    #[test]
    fn the_progress_that_has_waited_longest_goes_first() {
        let mut queue = queue(&[("a", Progress), ("b", Progress)]);
        queue[0].queued_at = Time(5);
        assert_eq!(drain(queue, Time(9)), [1, 0]);
    }
}
