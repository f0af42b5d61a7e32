//! Works out where typed text goes: the routing table, row by row.

use super::placing::chooser_number;
use super::{Result, Transaction};
use crate::domain::chooser::Target;
use crate::domain::ids::{Code, MessageId, Position, ThreadId};
use crate::domain::inbound::{About, Context, Disposition, Reply};
use crate::domain::message::{Agent, Origin, Place};
use crate::domain::question::Question;
use crate::domain::routing::{LINGER, Route, Scene};
use crate::domain::text::excerpt;
use crate::hub::store::Sighting;

impl Transaction<'_> {
    pub(super) fn written(
        &mut self,
        place: &Place,
        position: Position,
        context: Context,
        mut reply: Reply,
    ) -> Result<Disposition> {
        let thread = reply.origin.as_ref().and_then(|origin| origin.thread.clone());
        let owner = thread.as_ref().map(|thread| self.owner_of(place, thread)).transpose()?.flatten();
        let context = match (context, &thread, &owner) {
            // Where a thread hangs from a post, all that is written in it quotes that post.
            (Context::Quote { post, .. }, Some(thread), Some(_)) if post.0 == thread.0 => Context::Bare,
            (Context::Bare, Some(_), None) => Context::Elsewhere,
            (context, ..) => context,
        };
        let quoted = match &context {
            Context::Quote { post, code } => match (self.store.message_of_post(place, post)?, code) {
                (None, Some(code)) => self.question_here(code, place)?.map(|question| question.message),
                (found, _) => found,
            },
            Context::Bare | Context::Elsewhere | Context::Forwarded => None,
        };
        let quoted_question = quoted.map(|message| self.store.question(message)).transpose()?.flatten();
        if let Some(question) = &quoted_question
            && let Some(why) = self.why_barred(question, place, position)?
        {
            return self.refuse(&reply, why);
        }

        // A code that is known here counts even without its `#`.
        let with_hash = format!("#{}", reply.text.trim_start_matches(['#', ' ']));
        let loose = match Code::leading(&with_hash) {
            Some((code, rest)) if self.question_here(&code, place)?.is_some() => Some((code, rest)),
            _ => None,
        };
        if let Some((code, rest)) =
            loose.or(Code::leading(&reply.text)).filter(|_| context != Context::Forwarded)
        {
            let Some(named) = self.question_here(&code, place)? else {
                return self.refuse(
                    &reply,
                    format!("No question here has the code #{code}, so that reached no one."),
                );
            };
            if let Some(why) = self.why_barred(&named, place, position)? {
                return self.refuse(&reply, why);
            }
            reply.text = rest.to_owned();
            return match quoted_question.filter(|quoted| quoted.message != named.message) {
                Some(quoted) => {
                    let option = |q: Question| Target::Question { message: q.message, summary: q.summary() };
                    self.ask_which(reply, vec![option(quoted), option(named), Target::Nobody])
                }
                None => self.answer_with(named, reply),
            };
        }
        if let Some(question) = quoted_question {
            return self.answer_with(question, reply);
        }
        if let Some(quoted) = quoted.map(|id| self.store.message(id)).transpose()?
            && let Some(agent) = quoted.author
        {
            return self.deliver(agent, reply, About::Quote(excerpt(&quoted.content.body.source, 200)));
        }
        if self.has_rival(&place.account)? {
            let advice = "Another program is using this chat too, so plain text is not passed on. \
                Tap a button, reply to the message, or start with its #code.";
            return self.refuse(&reply, advice.into());
        }
        // Any other `#` may be a mistyped code.
        let is_clear = context == Context::Bare && !reply.text.trim_start().starts_with('#');
        self.bare(place, position, quoted, is_clear, thread.zip(owner), reply)
    }

    fn bare(
        &mut self,
        place: &Place,
        position: Position,
        quoted: Option<MessageId>,
        mut is_clear: bool,
        thread: Option<(ThreadId, Agent)>,
        reply: Reply,
    ) -> Result<Disposition> {
        let (thread, owner) = thread.unzip();
        let above =
            if is_clear { self.store.message_above(place, thread.as_ref(), position, true)? } else { quoted };
        for chooser in self.store.open_choosers()? {
            match chooser_number(&chooser, place, &reply) {
                Some(index) if above == Some(chooser.message) => {
                    self.choose(chooser, index)?;
                    return Ok(Disposition::Handled);
                }
                // The number may be meant for this list, though something has come in between.
                Some(_) => is_clear = false,
                None => {}
            }
        }
        // Or for one that has been settled or dropped meanwhile.
        let chooser_above = above.map(|message| self.store.chooser(message)).transpose()?.flatten();
        is_clear &= chooser_above.is_none_or(|chooser| chooser_number(&chooser, place, &reply).is_none());
        let mut questions = Vec::new();
        for question in self.store.questions_alive_after(reply.at - LINGER)? {
            if thread.is_some()
                && self.store.deliveries(question.message)?.iter().all(|delivery| delivery.thread != thread)
            {
                continue;
            }
            match self.store.sighting(question.message, place, position)? {
                Sighting::Above => questions.push(question),
                Sighting::Unsure if question.asked_at <= reply.at => {
                    is_clear = false;
                    questions.push(question);
                }
                _ => {}
            }
        }
        let mut agents = Vec::new();
        for (agent, destinations) in self.store.readers_since(reply.at)? {
            agents.extend(self.uses(destinations.as_deref(), place)?.then_some(agent));
        }
        let mut last =
            self.store.message_above(place, thread.as_ref(), position, false)?.filter(|_| is_clear);
        if let Some(message) = last
            && self.store.may_be_covered(message, place, thread.as_ref(), position, reply.at)?
        {
            last = None;
        }
        let (is_thread, agents) = (owner.is_some() && is_clear, owner.map_or(agents, |owner| vec![owner]));
        match (Scene { at: reply.at, last, questions, agents, is_thread }).route() {
            Route::Question(message) => self.offer(self.question(message)?, reply),
            Route::Inbox(agent) => self.deliver(agent, reply, About::Nothing),
            Route::AskWhich(options) => self.ask_which(reply, options),
        }
    }

    pub(super) fn edited(&mut self, origin: &Origin, reply: Reply) -> Result<Disposition> {
        let disposition = match self.store.disposition_of(origin)? {
            Some(Disposition::PartOf(post)) => {
                self.store.disposition_of(&Origin { post, ..origin.clone() })?
            }
            disposition => disposition,
        };
        match disposition {
            Some(Disposition::Inbox(agent)) => self.deliver(agent, reply, About::Edit),
            Some(Disposition::Answered { code, agent }) => {
                let words = format!(
                    "An edit does not change the answer to #{code}. The new text went to {}'s inbox.",
                    agent.name
                );
                self.tell(Some(origin), words)?;
                self.deliver(agent, reply, About::Edit)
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
