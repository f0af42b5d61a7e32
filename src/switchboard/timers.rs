//! Everything that happens because time has passed.

use std::time::Duration;

use super::{Result, Turn};
use crate::core::question::{Outcome, State};
use crate::core::time::Time;

impl Turn<'_> {
    /// Does what is due, and returns when the next thing will be.
    pub fn tick(&mut self) -> Result<Option<Time>> {
        for front in self.tx.lapsed_fronts(self.now)? {
            self.leave(&front)?;
        }
        for question in self.tx.overdue_questions(self.now)? {
            let state = if question.open_until <= self.now {
                State::Closed(Outcome::Expired)
            } else {
                State::TimedOut
            };
            self.transition(question, state)?;
        }
        for question in self.tx.take_questions_to_remind_of(self.now)? {
            self.remind_of(question)?;
        }
        for chooser in self.tx.open_choosers()? {
            if chooser.open_until <= self.now {
                self.drop_held(chooser, "nothing was chosen within the hour")?;
            }
        }
        for copy in self.tx.due_held_copies(self.now)? {
            self.requeue(copy)?;
        }
        for entry in self.tx.take_due_reminders(self.now)? {
            self.remind(entry)?;
        }
        let retry_at = (!self.departed.is_empty()).then(|| self.now + Duration::from_secs(1));
        Ok(self.tx.next_deadline()?.into_iter().chain(retry_at).min())
    }
}
