//! Putting messages into the outbox: agents' notices, and farhail's own remarks.

use super::{Result, Sender, Topic, Turn};
use crate::api::{ErrorCode, Notify};
use crate::core::delivery::{self, CopyState, Purpose, Track};
use crate::core::desk::Watch;
use crate::core::ids::{AccountId, FileId, MessageId, RequestId};
use crate::core::layout::Slot;
use crate::core::limits::{self, Invalid};
use crate::core::message::{Content, Destination, Kind, Origin};
use crate::core::time::hours;
use crate::text::Text;

/// Under a day, so that a shortage at the same hour on the next day is told too.
const SHORTAGE_REPEAT: std::time::Duration = hours(20);

impl Turn<'_> {
    pub fn notify(&mut self, sender: &Sender, notice: Notify) -> Result<MessageId> {
        if let Some(message) = self.tx.requested(&notice.id)? {
            let is_own = self
                .tx
                .message(message)?
                .author
                .is_some_and(|author| author.id.realm() == sender.agent.id.realm());
            return is_own
                .then_some(message)
                .ok_or_else(|| ErrorCode::Invalid.because("That id is taken. Use a random one."));
        }
        let sender = &self.narrowed(sender, notice.channel.as_deref())?;
        let content = self.accept(sender, notice.content)?;
        let key = notice.key.as_deref().filter(|key| !key.is_empty());
        // An edit makes no sound, so one to yesterday's message would go unseen.
        let since = self.now - limits::OPEN_FOR;
        let earlier = key.map(|key| self.tx.keyed_message(&sender.agent.id, key, since)).transpose()?;
        let Some(message) = earlier.flatten() else {
            let message = self.post(sender, &notice.id, Kind::Notice, &content, notice.watch)?;
            key.map(|key| self.tx.set_key(message, key)).transpose()?;
            return Ok(message);
        };
        self.tx.add_request(&notice.id, message)?;
        self.tx.replace_content(message, &content, self.now)?;
        for mut copy in self.tx.copies(message)? {
            if !matches!(copy.state, CopyState::Held | CopyState::Cancelled) {
                let is_edit = copy.delivered || copy.purpose == Purpose::Progress;
                copy.purpose = match Purpose::of(Kind::Notice, content.priority) {
                    Purpose::Notice if is_edit => Purpose::Progress,
                    purpose => purpose,
                };
                (copy.delivered, copy.delay, copy.refusals) = (false, None, 0);
                self.requeue(copy)?;
            }
        }
        self.address(message, Kind::Notice, &content, &self.destinations(sender.destinations.as_deref())?)?;
        Ok(message)
    }

    pub(super) fn accept(&self, sender: &Sender, content: Content<FileId>) -> Result<Content> {
        content.check()?;
        let missing = |id| ErrorCode::NotFound.because(format!("No file was uploaded as {id}."));
        let token = sender.agent.id.realm();
        let files = content.files.iter().map(|id| self.tx.file_for(id, token)?.ok_or_else(|| missing(id)));
        let files = files.collect::<Result<_>>()?;
        Ok(content.with_files(files))
    }

    pub(super) fn post(
        &mut self,
        sender: &Sender,
        id: &RequestId,
        kind: Kind,
        content: &Content,
        watch: Option<Watch>,
    ) -> Result<MessageId> {
        let purpose = Purpose::of(kind, content.priority);
        if kind == Kind::Notice
            && self.tx.count_queued_of(&sender.agent.id, purpose)? >= limits::QUEUED_PER_AGENT
        {
            return Err(Invalid::QueueFull.into());
        }
        let message = self.tx.add_message(
            kind,
            Some(&sender.agent),
            content,
            sender.destinations.is_none(),
            self.now,
        )?;
        self.tx.add_request(id, message)?;
        match watch {
            Some(watch) => self.watch(sender, message, watch)?,
            None => {
                self.address(message, kind, content, &self.destinations(sender.destinations.as_deref())?)?
            }
        }
        Ok(message)
    }

    /// Gives the message a copy in each of `destinations` that has none, and cancels the unsent
    /// copies elsewhere.
    pub(super) fn address(
        &mut self,
        message: MessageId,
        kind: Kind,
        content: &Content,
        destinations: &[Destination],
    ) -> Result<()> {
        for mut copy in self.tx.copies(message)? {
            let is_elsewhere = destinations.iter().all(|to| to.place != copy.place);
            if is_elsewhere && !copy.delivered && copy.state != CopyState::Cancelled {
                copy.state = CopyState::Cancelled;
                self.tx.update_copy(&copy)?;
            }
        }
        self.add_copies(message, kind, content, destinations)
    }

    /// Gives the message a copy in each of `destinations` that has none.
    pub(super) fn add_copies(
        &mut self,
        message: MessageId,
        kind: Kind,
        content: &Content,
        destinations: &[Destination],
    ) -> Result<()> {
        let mut copies = self.tx.copies(message)?;
        copies.retain(|copy| copy.delivered || copy.state != CopyState::Cancelled);
        let track = if content.files.is_empty() { Track::Text } else { Track::Files };
        let lane = (Purpose::of(kind, content.priority), track);
        for to in destinations.iter().filter(|to| copies.iter().all(|copy| copy.place != to.place)) {
            let start = delivery::schedule(kind, to, destinations, self.now);
            self.tx.add_copy(message, &to.place.clone().into(), lane, start, self.now)?;
            self.changed.extend([Topic::Outbox(to.place.account.clone()), Topic::Timers]);
        }
        self.changed.push(Topic::Message(message));
        // Only now, when the copies that can step in for a stuck one are there.
        destinations.iter().try_for_each(|to| self.explain_queue(&to.place.account))
    }

    /// Says something to the person, under their own message where there is one.
    pub fn tell(&mut self, origin: Option<&Origin>, text: impl Into<String>) -> Result<()> {
        let content = Content::new(Text::plain(text));
        // A backlog of a hundred old messages should not bring a hundred identical remarks.
        if let Some(origin) = origin
            && self.tx.queued_remark(&origin.place, &content)?.is_none()
        {
            let message = self.tx.add_message(Kind::Remark, None, &content, false, self.now)?;
            self.show(message, Purpose::Remark, origin)?;
        }
        Ok(())
    }

    /// Warns each chat on an account that the service's budget is running low, at most once a day.
    pub fn warn_of_shortage(&mut self, account: &AccountId, warning: &str) -> Result<()> {
        let mut state = self.tx.account(account, self.now)?;
        if state.warned_at.is_some_and(|at| self.now.since(at) < SHORTAGE_REPEAT) {
            return Ok(());
        }
        state.warned_at = Some(self.now);
        self.tx.update_account(&state)?;
        self.tell_every_chat(account, warning)
    }

    pub(super) fn tell_every_chat(&mut self, account: &AccountId, text: &str) -> Result<()> {
        self.tx.chats_of(account)?.into_iter().try_for_each(|place| self.tell(Some(&place.into()), text))
    }

    pub(super) fn show(&mut self, message: MessageId, purpose: Purpose, under: &Origin) -> Result<()> {
        self.tx.add_copy(
            message,
            under,
            (purpose, Track::Text),
            (CopyState::Queued, Some(self.now)),
            self.now,
        )?;
        self.changed.push(Topic::Outbox(under.place.account.clone()));
        Ok(())
    }

    /// An edit makes no sound, so a reminder is the card once more.
    pub(super) fn remind_of(&mut self, question: MessageId) -> Result<()> {
        for copy in self
            .tx
            .phone_copies(question)?
            .into_iter()
            .filter(|copy| copy.delivered && copy.reply_to.is_none())
        {
            let post = self.tx.post(copy.id, &Slot::Text(0))?.and_then(|post| post.shown).map(|(id, _)| id);
            self.show(question, Purpose::Question, &Origin { place: copy.place, thread: copy.thread, post })?;
        }
        Ok(())
    }
}
