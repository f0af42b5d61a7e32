//! Asks an agent's machine for the changes in its repository, and shows them when they come.

use std::time::Duration;

use super::{Result, Topic, Transaction};
use crate::domain::ids::{AgentId, RequestId};
use crate::domain::menu::Wish;
use crate::domain::message::{Content, Origin};
use crate::hub::store::StoredErrand;

const PATIENCE: Duration = Duration::from_secs(20);

impl Transaction<'_> {
    pub(super) fn ask_for_diff(&mut self, agent: &AgentId, origin: &Origin) -> Result<()> {
        let Some(session) = self.session_to_show(agent, origin)? else { return Ok(()) };
        let (name, machine) = (&session.agent.name, &session.machine.name);
        if session.machine.is_out_of_reach() {
            return self
                .tell(Some(origin), format!("{machine} is out of reach, so there is no diff of {name}."));
        }
        let errand = StoredErrand { id: RequestId::fresh(), agent: agent.clone(), origin: origin.clone() };
        self.store.add_errand(&errand, self.now + PATIENCE)?;
        self.changed.extend([Topic::Orders, Topic::Timers]);
        Ok(())
    }

    /// Shows what the agent's machine has handed in, which has been masked.
    pub fn show_diff(&mut self, agent: &AgentId, errand: &RequestId, content: Content) -> Result<()> {
        let Some(errand) = self.store.take_errand(errand, agent)? else { return Ok(()) };
        let Some(session) = self.store.session(agent)? else { return Ok(()) };
        self.changed.push(Topic::Orders);
        // The chat may have been removed or demoted while the diff was made.
        if self.may_steer(&errand.origin.place)? {
            let content = Content { title: Some(format!("diff of {}", session.agent.name)), ..content };
            let menu = self.menu_beside(&session, Wish::Log(agent.clone()).labelled("Log"));
            self.show_menu(&errand.origin, content, menu)?;
        }
        Ok(())
    }

    pub(super) fn give_up_on_diffs(&mut self) -> Result<()> {
        for StoredErrand { agent, origin, .. } in self.store.take_overdue_errands(self.now)? {
            self.changed.push(Topic::Orders);
            let name = self.agent(&agent)?.name;
            self.tell(Some(&origin), format!("The machine of {name} did not send its diff in time."))?;
        }
        Ok(())
    }
}
