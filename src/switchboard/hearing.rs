//! Works out what the person meant by a tap, a reaction or a command, and records each event's fate.

use std::time::Duration;

use super::chats::RETIRED;
use super::{Result, Turn};
use crate::core::arrival::{Arrival, Trace};
use crate::core::button::{Action, Press};
use crate::core::card::describe;
use crate::core::ids::{Code, PostId};
use crate::core::inbound::{About, Act, Command, Context, Fate, Part, Reply};
use crate::core::message::Place;
use crate::core::question::{Mode, Question};
use crate::core::time::minutes;
use crate::text::excerpt;

/// A tap that is repeated within this time gets no response of its own.
const REPEAT: Duration = minutes(1);
/// On a bad link, the rest of a paste can leave the phone this long after its start.
const LATE_PART: Duration = Duration::from_secs(20);
/// A text that is merely long is usually whole, so it casts doubt only on what follows it at once.
const LATE_AFTER_LONG: Duration = Duration::from_secs(3);
const NOT_ALLOWED: &str = "You are not allowed to answer here. The bot's owner can add you to allowedUsers.";
pub const AWAY: &str =
    "You are away: agents' prompts and results go to your phone at once, until you are back.";
pub const BACK: &str = "You are back: agents' prompts and results wait for you at the desk first.";
const HELP: &str = "Agents' messages and questions arrive here. To answer one, tap a button, reply \
    to it, or start with its #code. To write to an agent, reply to any of its messages. /pending \
    lists what is waiting. /away sends everything at once, until /back.";

/// An event in a chat that is in use, with all of its parts and files.
#[derive(Clone, Debug)]
pub struct Heard {
    /// Its first part, as that arrived.
    pub arrival: Arrival,
    pub reply: Reply,
    pub allowed: bool,
    /// Whether the service can show a passing note to whoever tapped.
    pub can_toast: bool,
}

impl Heard {
    /// For an event that came whole, and has no files.
    pub fn whole(arrival: Arrival, allowed: bool, can_toast: bool) -> Self {
        Self { reply: arrival.reply.clone(), arrival, allowed, can_toast }
    }
}

/// What a tap came to, and a word for the one who tapped.
type Tapped = (Fate, Option<String>);

impl Turn<'_> {
    /// Returns the note to show for a tap. An event that was heard before changes nothing.
    pub fn hear(&mut self, heard: Heard) -> Result<Option<String>> {
        let Heard { arrival, mut reply, allowed, can_toast } = heard;
        let (trace, origin) = (arrival.trace(), &arrival.origin);
        if self.tx.was_heard(&origin.place.account, &arrival.event)? {
            return Ok(None);
        }
        reply.origin = Some(origin.clone());
        reply.is_incomplete |= !arrival.omitted.is_empty();
        let (fate, mut note) = match &arrival.act {
            act if !allowed => {
                let addressed =
                    matches!(act, Act::Tap(_) | Act::Write { context: Context::Quote { .. }, .. });
                if !addressed && Code::leading(&reply.text).is_none() {
                    return Ok(None);
                }
                dropped(NOT_ALLOWED)
            }
            Act::Tap(press) => self.tapped(press, &origin.place, &mut reply)?,
            Act::Write { position, context } => {
                let is_doubtful = *context == Context::Bare && self.may_be_a_late_part(&arrival)?;
                let context = if is_doubtful { Context::Elsewhere } else { context.clone() };
                (self.written(&origin.place, *position, context, reply.clone())?, None)
            }
            Act::React(post) => (self.reacted(&origin.place, post, &reply)?, None),
            Act::Edit if self.changes_nothing(&arrival)? => return Ok(None),
            Act::Edit => (self.edited(origin, reply.clone())?, None),
            Act::Command(command) => (Fate::Handled, Some(self.obey(*command, &origin.place)?)),
            Act::Unsupported(what) => dropped(format!("{what} Nothing was passed on.")),
        };
        if allowed && !arrival.omitted.is_empty() {
            let words = format!(
                "Agents can be sent only text and files, so this was left out: {}.",
                arrival.omitted.join(", ")
            );
            self.tell(Some(origin), words)?;
        }
        if let Some(note) = note.take_if(|_| !can_toast)
            && !self.is_repeated_tap(&arrival)?
        {
            self.tell(Some(origin), note)?;
        }
        self.tx.add_heard(Some(&arrival.event), &reply, &fate, trace.as_ref())?;
        Ok(note)
    }

    /// Where a button gives no sign of life, people tap it again. The first tap has had its response.
    fn is_repeated_tap(&self, arrival: &Arrival) -> Result<bool> {
        let Act::Tap(press) = &arrival.act else { return Ok(false) };
        let recent = self.tx.traces_since(&arrival.origin.place, arrival.reply.at - REPEAT)?;
        Ok(recent.contains(&Trace::Tap(press.clone())))
    }

    /// The rest of a paste or an album, come after the wait for it, must not answer the next question.
    fn may_be_a_late_part(&self, arrival: &Arrival) -> Result<bool> {
        let is_continued = |within: Duration, fits: fn(&Part) -> bool| -> Result<bool> {
            let recent = self.tx.traces_since(&arrival.origin.place, arrival.reply.at - within)?;
            Ok(recent
                .iter()
                .find_map(Trace::part)
                .is_some_and(|part| fits(part) && part.is_continued_by(&arrival.part)))
        };
        Ok(is_continued(LATE_PART, |part| *part != Part::Long)? || is_continued(LATE_AFTER_LONG, |_| true)?)
    }

    /// Services also report an edit when a message gets a reaction or a link preview.
    fn changes_nothing(&self, edit: &Arrival) -> Result<bool> {
        let is_same =
            self.tx.latest_trace(&edit.origin)?.is_some_and(|trace| trace.has_text(&edit.reply.text));
        Ok(is_same && edit.files.is_empty())
    }

    /// Also puts the button's label into `reply`, for the history.
    fn tapped(&mut self, press: &Press, place: &Place, reply: &mut Reply) -> Result<Tapped> {
        let Some(mut copy) = self.tx.copy_by_nonce(&press.card)?.filter(|copy| copy.place == *place) else {
            // Every program on a desktop hears every notification's buttons.
            if !place.account.is_phone() {
                return Ok((Fate::Handled, None));
            }
            self.strange_card_seen(&place.account, &press.card)?;
            return Ok(dropped("That card is not from this farhail, so the tap reached no one."));
        };
        if let Some(chooser) = self.tx.chooser(copy.message)? {
            let Action::Pick(index) = press.action else { return Ok((Fate::Handled, None)) };
            return Ok((Fate::Handled, self.choose(chooser, index)?));
        }
        let Some(question) = self.tx.question(copy.message)? else { return Ok((Fate::Handled, None)) };
        // The chat may be back by now, but the tap may have been made while it was not.
        if copy.is_retired || !self.is_in(&question, place)? {
            return Ok(dropped(RETIRED));
        }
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

    /// A reaction is too easily set by accident to answer anything. Nor is one on an open question passed
    /// on, since the agent might take it for the answer.
    fn reacted(&mut self, place: &Place, post: &PostId, reply: &Reply) -> Result<Fate> {
        let Some(id) = self.tx.message_of_post(place, post)? else { return Ok(Fate::Handled) };
        if let Some(question) = self.tx.question(id)?.filter(Question::is_open) {
            let words =
                format!("A reaction does not answer #{}. Tap a button, or reply to it.", question.code);
            return self.refuse(reply, words);
        }
        let message = self.tx.message(id)?;
        let Some(agent) = message.author else { return Ok(Fate::Handled) };
        let reply = Reply { text: format!("{} (a reaction)", reply.text), ..reply.clone() };
        self.deliver(agent, reply, About::Quote(excerpt(&message.content.body.source, 200)))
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
    pub(super) fn question_here(&self, code: &Code, place: &Place) -> Result<Option<Question>> {
        let Some(question) = self.tx.question_by_code(code)? else { return Ok(None) };
        Ok(self.is_in(&question, place)?.then_some(question))
    }

    pub(super) fn is_in(&self, question: &Question, place: &Place) -> Result<bool> {
        Ok(self.tx.copies(question.message)?.iter().any(|copy| copy.place == *place))
    }
}

fn dropped(why: impl Into<String>) -> Tapped {
    let why = why.into();
    (Fate::Dropped(why.clone()), Some(why))
}
