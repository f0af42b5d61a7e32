//! Loads a chat's timeline for `domain::routing`, and carries out the route that typed text takes.

use std::time::Duration;

use super::chats::RETIRED;
use super::{Result, Transaction};
use crate::domain::arrival::{Arrival, Trace};
use crate::domain::chooser::{Chooser, Target};
use crate::domain::ids::{Code, MessageId};
use crate::domain::inbound::{About, Context, Disposition, Part, Reply};
use crate::domain::message::{Agent, Kind, Origin, Place};
use crate::domain::question::Question;
use crate::domain::routing::{
    self, Addressed, Doubt, LINGER, Quoted, Reach, Refusal, Route, Timeline, TimelinePost, Typed,
};

/// On a slow connection, the rest of a split paste can arrive this long after its first part.
const LATE_PART: Duration = Duration::from_secs(20);
/// The same, after a text that is long but not clearly split. Such a text is usually whole, so this is short.
const LATE_AFTER_LONG: Duration = Duration::from_secs(3);

impl Transaction<'_> {
    /// Routes typed text and acts on the result. If that shows a chooser, the reason is returned too.
    pub(super) fn typed(
        &mut self,
        arrival: &Arrival,
        mut typed: Typed,
    ) -> Result<(Disposition, Option<Doubt>)> {
        let place = &arrival.origin.place;
        let owner = typed.thread.map(|thread| self.owner_of(place, thread)).transpose()?.flatten();
        // On some services every message in a thread quotes its first post. That is not a deliberate quote.
        if let (Context::Quote { post, .. }, Some(thread), Some(_)) = (typed.context, typed.thread, &owner)
            && post.0 == thread.0
        {
            typed.context = &Context::Bare;
        }
        let (timeline, reply) = (self.timeline(arrival, &typed, owner)?, typed.reply.clone());
        let disposition = match routing::route(&timeline, &typed) {
            Route::Named { question, text } => {
                self.answer_with(self.question(question)?, Reply { text, ..reply })?
            }
            Route::Inferred(question) => self.offer(self.question(question)?, reply)?,
            Route::Inbox(agent, about) => self.put_in_inbox(agent, reply, about)?,
            Route::Pick { chooser, index } => {
                self.store.chooser(chooser)?.map(|chooser| self.choose(chooser, index)).transpose()?;
                Disposition::Handled
            }
            Route::AskWhich { doubt, mut options, text } => {
                // Where a message cannot be quoted, this is the only way to write to an agent that has ended.
                if options.contains(&Target::NextAgent) && self.may_steer(place)? {
                    options.splice(..0, self.latest_resumable()?.into_iter().map(Target::Inbox));
                }
                return Ok((self.ask_which(Reply { text, ..reply }, options)?, Some(doubt)));
            }
            Route::Refuse(refusal) => self.refuse(&reply, explain(refusal))?,
        };
        Ok((disposition, None))
    }

    fn timeline(&self, arrival: &Arrival, typed: &Typed, thread_owner: Option<Agent>) -> Result<Timeline> {
        let (place, since) = (&arrival.origin.place, typed.reply.at - LINGER);
        let quoted = self.quoted_message(place, typed.context)?;
        let code = routing::possible_code(&typed.reply.text);
        let named = code.map(|(code, _)| self.named(place, &code)).transpose()?.flatten();
        let addressed = [quoted, named.as_ref().map(|named| named.question.message)];
        let posts = self.store.timeline_posts(place, typed.thread, typed.position, since, addressed)?;
        let mut agents = Vec::new();
        for (agent, destinations) in self.store.readers_since(typed.reply.at)? {
            agents.extend(self.uses(destinations.as_deref(), place)?.then_some(agent));
        }
        Ok(Timeline {
            choosers: self.choosers_in(place, &posts)?,
            posts,
            questions: self.store.questions_alive_after(since)?,
            agents,
            thread_owner,
            quoted: quoted.map(|message| self.quoted(place, message)).transpose()?,
            named,
            has_rival: self.has_rival(&place.account)?,
            follows_a_part: self.may_be_a_late_part(arrival)?,
        })
    }

    fn quoted_message(&self, place: &Place, context: &Context) -> Result<Option<MessageId>> {
        let Context::Quote { post, code } = context else { return Ok(None) };
        Ok(match (self.store.message_of_post(place, post)?, code) {
            (None, Some(code)) => self.named(place, code)?.map(|named| named.question.message),
            (found, _) => found,
        })
    }

    fn quoted(&self, place: &Place, id: MessageId) -> Result<Quoted> {
        if let Some(question) = self.store.question(id)? {
            let reach = self.reach(place, &question)?.unwrap_or(Reach::Removed);
            return Ok(Quoted::Question(Box::new(Addressed { question, reach })));
        }
        Ok(self
            .addressee(id)?
            .map_or(Quoted::Other(id), |(agent, excerpt)| Quoted::Notice { agent, excerpt }))
    }

    /// The agent that sent a message or that it is about, and the start of the message.
    pub(super) fn addressee(&self, id: MessageId) -> Result<Option<(Agent, String)>> {
        let message = self.store.message(id)?;
        let subject = self.store.menu(id)?.and_then(|menu| menu.agent);
        let agent = subject.map(|agent| self.agent(&agent)).transpose()?.or(message.author);
        Ok(agent.map(|agent| (agent, message.content.body.excerpt(200))))
    }

    fn named(&self, place: &Place, code: &Code) -> Result<Option<Addressed>> {
        let Some(question) = self.store.question_by_code(code)? else { return Ok(None) };
        Ok(self.reach(place, &question)?.map(|reach| Addressed { question, reach }))
    }

    /// Whether the question is live in this chat, was retired from it, or both. `None` if it was never sent
    /// here.
    fn reach(&self, place: &Place, question: &Question) -> Result<Option<Reach>> {
        let deliveries = self.store.deliveries_with_retired(question.message)?;
        let has = |is_retired| deliveries.iter().any(|it| it.place == *place && it.is_retired == is_retired);
        Ok(match (has(false), has(true)) {
            (true, false) => Some(Reach::Here),
            (true, true) => Some(Reach::Restored),
            (false, true) => Some(Reach::Removed),
            (false, false) => None,
        })
    }

    fn choosers_in(&self, place: &Place, posts: &[TimelinePost]) -> Result<Vec<Chooser>> {
        let mut choosers = self.store.open_choosers()?;
        for post in posts.iter().filter(|post| post.kind == Kind::Chooser) {
            choosers.extend(self.store.chooser(post.message)?.filter(|chooser| chooser.ending.is_some()));
        }
        choosers.retain(|chooser| chooser.held.origin.as_ref().is_some_and(|origin| origin.place == *place));
        Ok(choosers)
    }

    /// Whether this may be the rest of a paste or an album that came after the wait for it ended. Such a part
    /// must not be taken as the answer to the next question.
    fn may_be_a_late_part(&self, arrival: &Arrival) -> Result<bool> {
        let recent = |within| self.store.traces_since(&arrival.origin.place, arrival.reply.at - within);
        Ok(match recent(LATE_PART)?.iter().find_map(Trace::part) {
            Some(part) if !part.is_continued_by(&arrival.part) => false,
            Some(Part::Long) => recent(LATE_AFTER_LONG)?.iter().any(|trace| trace.part().is_some()),
            part => part.is_some(),
        })
    }

    /// Handles the person's edit of an earlier message. The new text goes to the inbox of the agent that got
    /// the original, and never changes an answer.
    pub(super) fn edited(&mut self, origin: &Origin, reply: Reply) -> Result<Disposition> {
        let disposition = match self.store.disposition_of(origin)? {
            Some(Disposition::PartOf(post)) => {
                self.store.disposition_of(&Origin { post, ..origin.clone() })?
            }
            disposition => disposition,
        };
        match disposition {
            Some(Disposition::Inbox(agent)) => self.put_in_inbox(agent, reply, About::Edit),
            Some(Disposition::Answered { code, agent }) => {
                let words = format!(
                    "An edit does not change the answer to #{code}. The new text went to {}'s inbox.",
                    agent.name
                );
                self.tell(Some(origin), words)?;
                self.put_in_inbox(agent, reply, About::Edit)
            }
            Some(disposition) => {
                // The held text is no longer what the person means.
                if let Disposition::AskedWhich(message) = disposition
                    && let Some(chooser) = self.store.chooser(message)?
                {
                    self.drop_held(chooser, "the message was edited")?;
                }
                self.refuse(&reply, "That edit reached no one. Send it as a new message.".into())
            }
            None => Ok(Disposition::Handled),
        }
    }
}

fn explain(refusal: Refusal) -> String {
    match refusal {
        Refusal::UnknownCode(code) => {
            format!("No question here has the code #{code}, so that reached no one.")
        }
        Refusal::ChatRemoved => RETIRED.into(),
        Refusal::WrittenWhileRemoved(code) => {
            format!("That came while this chat was removed, so it did not answer #{code}.")
        }
        Refusal::Rival => "Another program is using this chat too, so plain text is not passed on. \
            Tap a button, reply to the message, or start with its #code."
            .into(),
    }
}
