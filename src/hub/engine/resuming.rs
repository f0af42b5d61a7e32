//! Resumes the session of an agent that has ended, as a task.

use super::{Result, Transaction};
use crate::domain::ids::{AgentId, MachineId, RequestId};
use crate::domain::inbound::{InboxItem, Reply};
use crate::domain::limits;
use crate::domain::message::{Agent, Origin};
use crate::domain::session::Machine;
use crate::domain::task::{Launch, Offer, Resumed};
use crate::hub::store::StoredTask;

impl Transaction<'_> {
    /// The order that would resume the agent, if it has ended and its machine lists its folder and its host.
    pub(super) fn resumption(&self, agent: &AgentId) -> Result<Option<(MachineId, Launch)>> {
        let Some(session) = self.store.session(agent)?.filter(|it| it.activity.phase.has_ended()) else {
            return Ok(None);
        };
        let (machine, activity) = (session.machine.id, session.activity);
        let is_offered = |(its_machine, offer): &(Machine, Offer)| {
            its_machine.id == machine && offer.lists(&activity.folder) && offer.hosts.contains(&activity.host)
        };
        let is_offered = self.store.offers()?.iter().any(is_offered);
        let resume = Some(Resumed { agent: agent.at_home(), conversation: activity.conversation });
        let launch = Launch { id: RequestId::fresh(), folder: activity.folder, host: activity.host, resume };
        Ok(is_offered.then_some((machine, launch)))
    }

    /// The few agents that have ended last and can be resumed.
    pub(super) fn latest_resumable(&self) -> Result<Vec<Agent>> {
        let (mut sessions, mut agents) =
            (self.store.sessions_alive_after(self.now - limits::OPEN_FOR)?, Vec::new());
        sessions.sort_by_key(|session| std::cmp::Reverse(session.skew.correct(session.activity.since)));
        for session in sessions.into_iter().take(20) {
            agents.extend(self.resumption(&session.agent.id)?.map(|_| session.agent));
        }
        agents.truncate(4);
        Ok(agents)
    }

    /// What the person has written is in the agent's inbox already.
    pub(super) fn resume_agent(&mut self, agent: &AgentId, origin: &Origin, tap: &Reply) -> Result<()> {
        let (offers, name) = (self.offers_for(origin)?, self.agent(agent)?.name);
        let order = self
            .resumption(agent)?
            .and_then(|(id, launch)| Some((&offers.iter().find(|it| it.0.id == id)?.0, launch)));
        let Some((machine, launch)) = order else {
            let why = if self.store.is_running(agent)? {
                "is running already"
            } else {
                "cannot be resumed, because its folder or its host is no longer offered"
            };
            let words = format!("{name} {why}.");
            return if offers.is_empty() { Ok(()) } else { self.tell(Some(origin), words) };
        };
        if self.store.launches_on(&machine.id, self.now)?.iter().any(|other| other.resume == launch.resume) {
            return Ok(());
        }
        // Whoever may not start an agent must not supply its first prompt either.
        let is_anothers =
            |item: &InboxItem| item.reply.origin.as_ref().is_some_and(|it| it.place != origin.place);
        self.take_back(&self.agent(agent)?, is_anothers, "it was resumed from another chat")?;
        let reply = Reply { text: String::new(), origin: Some(origin.clone()), ..tap.clone() };
        self.order(StoredTask { id: launch.id.clone(), reply, order: None }, machine, launch)
    }
}
