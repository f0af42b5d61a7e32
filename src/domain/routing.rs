//! Where bare text goes: text with no button, quote or code to say what it is for.
//!
//! It answers a question only when no other reading is plausible. Otherwise the person is asked.

use super::chooser::Target;
use super::ids::MessageId;
use super::message::Agent;
use super::question::Question;
use super::time::{Time, minutes};

/// Someone may still be typing to another agent's question this long after it stopped waiting.
pub const LINGER: std::time::Duration = minutes(1);
/// More buttons than this are of no use on a phone; a `#code` reaches any question.
const MOST_OPTIONS: usize = 30;

/// One chat, as the person saw it when they wrote.
#[derive(Debug)]
pub struct Scene {
    pub at: Time,
    /// The last message from an agent above the text. Absent too when the text was written under
    /// something else, or when the order is in doubt.
    pub last: Option<MessageId>,
    /// Those above the text that are open, or were waiting within `LINGER`. Newest first.
    pub questions: Vec<Question>,
    /// The agents that use this chat, read an inbox, and were running at the time.
    pub agents: Vec<Agent>,
    /// It is the thread of the one agent in `agents`.
    pub is_thread: bool,
}

#[derive(Debug, PartialEq)]
pub enum Route {
    Question(MessageId),
    Inbox(Agent),
    AskWhich(Vec<Target>),
}

impl Scene {
    pub fn route(&self) -> Route {
        let last = self.questions.iter().find(|q| Some(q.message) == self.last && q.is_open());
        if let Some(last) = last {
            let competes = |other: &Question| {
                let same_agent = other.agent.id == last.agent.id;
                let since = if same_agent { self.at } else { self.at - LINGER };
                other.message != last.message && other.was_waiting_since(since)
            };
            if !self.questions.iter().any(competes) {
                return Route::Question(last.message);
            }
        }
        let mut waiting = self.questions.iter().filter(|question| question.was_waiting_since(self.at));
        if let (true, Some(only), None) = (self.is_thread, waiting.next(), waiting.next()) {
            return Route::Question(only.message);
        }
        let waiting = self.questions.iter().any(|question| question.was_waiting_since(self.at));
        match self.agents.as_slice() {
            _ if waiting || last.is_some() => Route::AskWhich(self.options()),
            [sole] => Route::Inbox(sole.clone()),
            _ => Route::AskWhich(self.options()),
        }
    }

    fn options(&self) -> Vec<Target> {
        let mut open: Vec<_> = self.questions.iter().filter(|q| q.is_open()).collect();
        open.sort_by_key(|question| question.stopped_at.is_some());
        let questions = open
            .into_iter()
            .map(|question| Target::Question { message: question.message, summary: question.summary() });
        let inboxes = self.agents.iter().cloned().map(Target::Inbox);
        let is_deserted =
            self.agents.is_empty() && !self.questions.iter().any(|q| q.was_waiting_since(self.at));
        let rest = is_deserted.then_some(Target::NextAgent).into_iter().chain([Target::Nobody]);
        questions.chain(inboxes).take(MOST_OPTIONS).chain(rest).collect()
    }
}
