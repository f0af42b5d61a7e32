//! What farhail knows of a post, which is one message in a chat.
//!
//! A request to a channel can succeed, fail, or end with no known result. The state records which, so that
//! the sender knows whether to send, edit or do nothing, also after a crash.

use serde::{Deserialize, Serialize};

use super::ids::{Digest, Nonce, Position, PostId};
use super::inbound::Echo;

#[derive(Clone, Debug)]
pub struct PostRecord {
    /// farhail's own name for the post. It exists before the channel has given the post an id.
    pub token: Nonce,
    pub state: PostState,
    pub placement: Placement,
}

/// An `attempt` is the digest of what the latest unconfirmed request would show.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "is", rename_all = "camelCase")]
pub enum PostState {
    /// A send has begun, and nothing has been heard of it.
    Sending { attempt: Option<Digest> },
    /// The post was seen in the chat, but its send was never confirmed. It is sent again, because a
    /// server can pass a message on and then fail to keep it for phones that are offline.
    Seen { id: PostId, attempt: Option<Digest> },
    /// The channel has confirmed that the post shows `content`.
    Shown { id: PostId, content: Digest },
    /// The post exists, but may show any version. It needs an edit.
    Stale { id: PostId, attempt: Option<Digest> },
}

/// Where a post stands among the other messages of its chat.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Placement {
    /// Where it first appeared. An edit does not change this.
    pub first: Option<Position>,
    /// Where its last version appeared, on a channel that shows each edit as a new message.
    pub latest: Option<Position>,
    /// It was sent more than once, so it may also stand higher up than `first` says.
    pub is_repeated: bool,
}

impl PostState {
    /// The channel's id for the post, once the post is known to have appeared.
    pub fn id(&self) -> Option<&PostId> {
        match self {
            Self::Sending { .. } => None,
            Self::Seen { id, .. } | Self::Shown { id, .. } | Self::Stale { id, .. } => Some(id),
        }
    }

    /// The id to edit. Without one, the post has to be sent.
    pub fn editable_id(&self) -> Option<&PostId> {
        self.id().filter(|_| !matches!(self, Self::Seen { .. }))
    }

    pub fn attempt(&self) -> Option<&Digest> {
        match self {
            Self::Sending { attempt } | Self::Seen { attempt, .. } | Self::Stale { attempt, .. } => {
                attempt.as_ref()
            }
            Self::Shown { .. } => None,
        }
    }

    /// What the post will show if the latest request arrives, or has arrived.
    pub fn intended(&self) -> Option<&Digest> {
        if let Self::Shown { content, .. } = self { Some(content) } else { self.attempt() }
    }
}

impl PostRecord {
    /// A post whose first send is about to begin.
    pub fn new(token: Nonce, content: Digest) -> Self {
        Self { token, state: PostState::Sending { attempt: Some(content) }, placement: Placement::default() }
    }

    /// Another send or an edit is about to begin.
    pub fn attempt(&mut self, content: Digest) {
        let attempt = Some(content);
        self.placement.is_repeated |= self.state.id().is_none();
        self.state = match self.state.clone() {
            PostState::Sending { .. } => PostState::Sending { attempt },
            PostState::Seen { id, .. } => PostState::Seen { id, attempt },
            PostState::Shown { id, .. } | PostState::Stale { id, .. } => PostState::Stale { id, attempt },
        };
    }

    pub fn confirm(&mut self, id: PostId, position: Option<Position>, content: Digest) {
        self.state = PostState::Shown { id, content };
        self.placement.first = position.or(self.placement.first);
    }

    pub fn echoed(&mut self, echo: &Echo) {
        self.placement.first.get_or_insert(echo.position);
        self.placement.latest = Some(echo.position);
        if let PostState::Sending { attempt } = &self.state {
            self.state = PostState::Seen { id: echo.post.clone(), attempt: attempt.clone() };
        }
    }

    /// Makes the sender edit the post, whatever it was thought to show.
    pub fn outdate(&mut self) {
        if let Some(id) = self.state.id().cloned() {
            self.state = PostState::Stale { id, attempt: self.state.attempt().cloned() };
        }
    }
}
