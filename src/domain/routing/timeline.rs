//! What routing knows of a chat, and what follows from the order of its posts.

use crate::domain::chooser::Chooser;
use crate::domain::ids::{DeliveryId, MessageId, Position, ThreadId};
use crate::domain::message::{Agent, Kind};
use crate::domain::post::Placement;
use crate::domain::question::Question;
use crate::domain::time::Time;

/// One chat, as it was when the person wrote.
#[derive(Clone, Debug, Default)]
pub struct Timeline {
    /// The posts of every question and list here, and any that may stand between those and the text.
    pub posts: Vec<TimelinePost>,
    /// The questions that are open or stopped waiting only lately, in any chat. The newest is first.
    pub questions: Vec<Question>,
    /// The "Which is this for?" lists that are among `posts` or still open, if they belong to this chat.
    pub choosers: Vec<Chooser>,
    /// The agents that use this chat, read an inbox, and were running.
    pub agents: Vec<Agent>,
    /// The agent in whose thread the text was written.
    pub thread_owner: Option<Agent>,
    /// The message of farhail's that the text quotes.
    pub quoted: Option<Quoted>,
    /// The question whose code the text starts with, if it was put to this chat.
    pub named: Option<Addressed>,
    /// Another program is listening to the same account, so the text may be meant for that.
    pub has_rival: bool,
    /// The text came right after part of a paste or an album.
    pub follows_a_part: bool,
}

#[derive(Clone, Debug)]
pub struct TimelinePost {
    pub message: MessageId,
    pub kind: Kind,
    pub created_at: Time,
    pub delivery: DeliveryId,
    pub thread: Option<ThreadId>,
    /// Rises with each post that farhail begins to send.
    pub order: i64,
    pub placement: Placement,
    /// It is not a file.
    pub is_text: bool,
    /// The channel has refused its delivery.
    pub is_refused: bool,
    /// Its chat was removed from the settings after it was sent.
    pub is_retired: bool,
    /// It shows a question that is over.
    pub is_closed: bool,
}

#[derive(Clone, Debug)]
pub enum Quoted {
    Question(Box<Addressed>),
    Notice {
        agent: Agent,
        excerpt: String,
    },
    /// A list or a remark of farhail's own.
    Other(MessageId),
}

/// A question that the text points to, by quote or by code.
#[derive(Clone, Debug)]
pub struct Addressed {
    pub question: Question,
    pub reach: Reach,
}

/// Whether a chat has a say in a question that was put to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    Here,
    /// The chat has been removed from the settings.
    Removed,
    /// The chat was removed, and is back with a new card.
    Restored,
}

/// Whether the person had a message before them when they wrote.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Sighting {
    NotAbove,
    /// Only a part of it is above, or a send began whose result is unknown.
    Unsure,
    Above,
}

impl TimelinePost {
    fn is_above(&self, position: Position) -> bool {
        self.placement.first.is_some_and(|first| first < position)
    }

    fn may_be_above(&self, position: Position) -> bool {
        self.placement.first.is_none_or(|first| first < position) || self.placement.is_repeated
    }

    fn is_from_an_agent(&self) -> bool {
        matches!(self.kind, Kind::Notice | Kind::Question)
    }
}

impl Timeline {
    pub(super) fn posts_of(&self, message: MessageId) -> impl Iterator<Item = &TimelinePost> + Clone {
        self.posts.iter().filter(move |post| post.message == message && !post.is_retired)
    }

    /// A question can stand in a chat more than once. It is above the text if all the text of one of its
    /// cards is.
    pub(super) fn sighting(&self, message: MessageId, position: Position) -> Sighting {
        let posts = self.posts_of(message);
        let texts = posts.clone().filter(|post| post.is_text);
        let is_whole = |card: &TimelinePost| {
            texts.clone().filter(|post| post.delivery == card.delivery).all(|post| post.is_above(position))
        };
        if texts.clone().any(is_whole) {
            Sighting::Above
        } else if posts.clone().any(|post| post.may_be_above(position)) {
            Sighting::Unsure
        } else {
            Sighting::NotAbove
        }
    }

    /// The nearest message above `position` that is not a remark. Lists count only `with_choosers`.
    pub(super) fn above(
        &self,
        thread: Option<&ThreadId>,
        position: Position,
        with_choosers: bool,
    ) -> Option<MessageId> {
        let counts =
            |post: &&TimelinePost| post.is_from_an_agent() || with_choosers && post.kind == Kind::Chooser;
        let above =
            self.posts.iter().filter(|post| post.thread.as_ref() == thread && post.is_above(position));
        above.filter(counts).max_by_key(|post| post.placement.first).map(|post| post.message)
    }

    /// Whether another agent's message may stand between `message` and the text, although the positions
    /// say otherwise. It may have been sent with no known result, or edited where an edit is a new message.
    pub(super) fn may_be_covered(
        &self,
        message: MessageId,
        thread: Option<&ThreadId>,
        position: Position,
        at: Time,
    ) -> bool {
        let own = || self.posts_of(message).filter(|post| post.is_above(position));
        let (order, latest) =
            (own().map(|post| post.order).max(), own().filter_map(|post| post.placement.latest).max());
        let may_cover = |post: &TimelinePost| {
            let may_have_arrived =
                Some(post.order) > order && post.created_at <= at && !post.is_above(position);
            let has_resurfaced = latest.is_some() && post.placement.latest > latest && !post.is_closed;
            post.may_be_above(position) && (may_have_arrived || has_resurfaced)
        };
        let others =
            self.posts.iter().filter(|post| post.message != message && post.thread.as_ref() == thread);
        others.filter(|post| post.is_from_an_agent() && !post.is_refused).any(may_cover)
    }
}
