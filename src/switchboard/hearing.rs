//! Works out what the person meant by a tap or a message: the routing table, row by row.

use super::placing::chooser_number;
use super::{Result, Turn};
use crate::core::button::{Action, Press};
use crate::core::card::describe;
use crate::core::chooser::Target;
use crate::core::ids::{Code, EventId, MessageId, Position, ThreadId};
use crate::core::inbound::{About, Act, Command, Context, Fate, Reply};
use crate::core::message::{Agent, Origin, Place};
use crate::core::question::{Mode, Question};
use crate::core::routing::{LINGER, Route, Scene};
use crate::store::Sighting;
use crate::text::excerpt;

const NOT_ALLOWED: &str = "You are not allowed to answer here. The bot's owner can add you to allowedUsers.";
pub const AWAY: &str =
    "You are away: agents' prompts and results go to your phone at once, until you are back.";
pub const BACK: &str = "You are back: agents' prompts and results wait for you at the desk first.";
const HELP: &str = "Agents' messages and questions arrive here. To answer one, tap a button, reply \
    to it, or start with its #code. To write to an agent, reply to any of its messages. /pending \
    lists what is waiting. /away sends everything at once, until /back.";

/// An inbound event in a chat that the settings name.
#[derive(Clone, Debug)]
pub struct Heard {
    pub event: EventId,
    pub origin: Origin,
    pub reply: Reply,
    pub act: Act,
    pub allowed: bool,
    /// Whether the service can show a passing note to whoever tapped.
    pub can_toast: bool,
}

/// What a tap came to, and a word for the one who tapped.
type Tapped = (Fate, Option<String>);

impl Turn<'_> {
    /// Returns the note to show for a tap. An event that was heard before changes nothing.
    pub fn hear(&mut self, heard: Heard) -> Result<Option<String>> {
        let Heard { event, origin, mut reply, act, allowed, can_toast } = heard;
        if self.tx.was_heard(&origin.place.account, &event)? {
            return Ok(None);
        }
        reply.origin = Some(origin.clone());
        let (fate, mut note) = match act {
            _ if !allowed => {
                let addressed =
                    matches!(act, Act::Tap(_) | Act::Write { context: Context::Quote { .. }, .. });
                if !addressed && Code::leading(&reply.text).is_none() {
                    return Ok(None);
                }
                dropped(NOT_ALLOWED)
            }
            Act::Tap(press) => self.tapped(&press, &origin.place, &mut reply)?,
            Act::Write { position, context } => {
                (self.written(&origin.place, position, context, reply.clone())?, None)
            }
            Act::React(_) => dropped("Reactions are not passed on."),
            Act::Edit => (self.edited(&origin, reply.clone())?, None),
            Act::Command(command) => (Fate::Handled, Some(self.obey(command, &origin.place)?)),
            Act::Unsupported(what) => dropped(format!("{what} Nothing was passed on.")),
        };
        self.tx.add_heard(Some(&event), &reply, &fate)?;
        if let Some(note) = note.take_if(|_| !can_toast) {
            self.tell(Some(&origin), note)?;
        }
        Ok(note)
    }

    /// Also puts the button's label into `reply`, for the history.
    fn tapped(&mut self, press: &Press, place: &Place, reply: &mut Reply) -> Result<Tapped> {
        let Some(mut copy) = self.tx.copy_by_nonce(&press.card)?.filter(|copy| copy.place == *place) else {
            // Every program on a desktop hears every notification's buttons.
            if !place.account.is_phone() {
                return Ok((Fate::Handled, None));
            }
            self.rival_seen(place)?;
            return Ok(dropped("That card is not from this farhail, so the tap reached no one."));
        };
        if let Some(chooser) = self.tx.chooser(copy.message)? {
            let Action::Pick(index) = press.action else { return Ok((Fate::Handled, None)) };
            return Ok((Fate::Handled, self.choose(chooser, index)?));
        }
        let Some(question) = self.tx.question(copy.message)? else { return Ok((Fate::Handled, None)) };
        if let Some(outcome) = question.outcome() {
            return Ok(dropped(format!("#{} is already closed. {}", question.code, describe(outcome))));
        }
        let indices = match (press.action, question.form.mode) {
            (Action::Pick(index), Mode::Single | Mode::Approval) => vec![index],
            (Action::Done, Mode::Multiple) => copy.ticked.clone(),
            (Action::Tick(index) | Action::Untick(index), Mode::Multiple)
                if index < question.form.choices.len() =>
            {
                copy.ticked.retain(|&ticked| ticked != index);
                copy.ticked.extend((press.action == Action::Tick(index)).then_some(index));
                copy.ticked.sort_unstable();
                self.requeue(copy)?;
                return Ok((Fate::Handled, None));
            }
            _ => Vec::new(),
        };
        let Some(answer) = question.form.pick(&indices, reply) else {
            return Ok((Fate::Handled, Some("Pick at least one choice, or reply with text.".into())));
        };
        reply.text.clone_from(&answer.reply.text);
        Ok((self.settle(question, answer)?, None))
    }

    fn written(
        &mut self,
        place: &Place,
        position: Position,
        context: Context,
        mut reply: Reply,
    ) -> Result<Fate> {
        let thread = reply.origin.as_ref().and_then(|origin| origin.thread.clone());
        let owner = thread.as_ref().map(|thread| self.owner_of(place, thread)).transpose()?.flatten();
        let context = match (context, &thread, &owner) {
            // Where a thread hangs from a post, all that is written in it quotes that post.
            (Context::Quote { post, .. }, Some(thread), Some(_)) if post.0 == thread.0 => Context::Bare,
            (Context::Bare, Some(_), None) => Context::Elsewhere,
            (context, ..) => context,
        };
        let quoted = match &context {
            Context::Quote { post, code } => match (self.tx.message_of_post(place, post)?, code) {
                (None, Some(code)) => self.question_here(code, place)?.map(|question| question.message),
                (found, _) => found,
            },
            Context::Bare | Context::Elsewhere | Context::Forwarded => None,
        };
        let quoted_question = quoted.map(|message| self.tx.question(message)).transpose()?.flatten();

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
        if let Some(quoted) = quoted.map(|id| self.tx.message(id)).transpose()?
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
    ) -> Result<Fate> {
        let (thread, owner) = thread.unzip();
        let above =
            if is_clear { self.tx.message_above(place, thread.as_ref(), position, true)? } else { quoted };
        for chooser in self.tx.open_choosers()? {
            match chooser_number(&chooser, place, &reply) {
                Some(index) if above == Some(chooser.message) => {
                    self.choose(chooser, index)?;
                    return Ok(Fate::Handled);
                }
                // The number may be meant for this list, though something has come in between.
                Some(_) => is_clear = false,
                None => {}
            }
        }
        // Or for one that has been settled or dropped meanwhile.
        let chooser_above = above.map(|message| self.tx.chooser(message)).transpose()?.flatten();
        is_clear &= chooser_above.is_none_or(|chooser| chooser_number(&chooser, place, &reply).is_none());
        let mut questions = Vec::new();
        for question in self.tx.questions_alive_after(reply.at - LINGER)? {
            if thread.is_some() && self.tx.copies(question.message)?.iter().all(|copy| copy.thread != thread)
            {
                continue;
            }
            match self.tx.sighting(question.message, place, position)? {
                Sighting::Above => questions.push(question),
                Sighting::Unsure if question.asked_at <= reply.at => {
                    is_clear = false;
                    questions.push(question);
                }
                _ => {}
            }
        }
        let mut agents = Vec::new();
        for (agent, destinations) in self.tx.readers_since(reply.at)? {
            agents.extend(self.uses(destinations.as_deref(), place)?.then_some(agent));
        }
        let mut last = self.tx.message_above(place, thread.as_ref(), position, false)?.filter(|_| is_clear);
        if let Some(message) = last
            && self.tx.may_be_covered(message, place, thread.as_ref(), position, reply.at)?
        {
            last = None;
        }
        let (is_thread, agents) = (owner.is_some() && is_clear, owner.map_or(agents, |owner| vec![owner]));
        match (Scene { at: reply.at, last, questions, agents, is_thread }).route() {
            Route::Question(message) => self.offer(self.question(message)?, reply),
            Route::Inbox(agent) => self.deliver(agent, reply, About::Nothing),
            Route::AskWhich(options) => self.ask_which(reply, options),
            Route::Keep => self.keep(reply),
        }
    }

    fn edited(&mut self, origin: &Origin, reply: Reply) -> Result<Fate> {
        match self.tx.fate_of(origin)? {
            Some(Fate::Inbox(agent)) => self.deliver(agent, reply, About::Edit),
            Some(Fate::Answered { code, agent }) => {
                let words = format!(
                    "An edit does not change the answer to #{code}. The new text went to {}'s inbox.",
                    agent.name
                );
                self.tell(Some(origin), words)?;
                self.deliver(agent, reply, About::Edit)
            }
            Some(fate) => {
                // The held text is no longer what the person means.
                if let Fate::AskedWhich(message) = fate
                    && let Some(chooser) = self.tx.chooser(message)?
                {
                    self.drop_held(chooser, "the message was edited")?;
                }
                self.refuse(&reply, "That edit reached no one. Send it as a new message.".into())
            }
            None => Ok(Fate::Handled),
        }
    }

    fn obey(&mut self, command: Command, place: &Place) -> Result<String> {
        Ok(match command {
            Command::Away => AWAY.into(),
            Command::Back => BACK.into(),
            Command::Help => HELP.into(),
            Command::Unknown => "That is not a command that farhail knows. To send it as an answer, put the question's #code first.".into(),
            Command::Pending => {
                let mut lines = Vec::new();
                for question in self.tx.open_questions()? {
                    let late = if question.stopped_at.is_some() { " (no longer waiting)" } else { "" };
                    lines.extend(self.is_in(&question, place)?.then(|| format!("{}{late}", question.summary())));
                }
                if lines.is_empty() { "Nothing is waiting.".into() } else { lines.join("\n\n") }
            }
        })
    }

    /// Being allowed in one chat gives no say over a question that was put to another.
    fn question_here(&self, code: &Code, place: &Place) -> Result<Option<Question>> {
        let Some(question) = self.tx.question_by_code(code)? else { return Ok(None) };
        Ok(self.is_in(&question, place)?.then_some(question))
    }

    fn is_in(&self, question: &Question, place: &Place) -> Result<bool> {
        Ok(self.tx.copies(question.message)?.iter().any(|copy| copy.place == *place))
    }
}

fn dropped(why: impl Into<String>) -> Tapped {
    let why = why.into();
    (Fate::Dropped(why.clone()), Some(why))
}
