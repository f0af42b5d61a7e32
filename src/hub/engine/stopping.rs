//! Orders an agent to stop, and keeps the person's receipt true while that takes effect.
//!
//! The hub cannot stop anything itself. The agent's machine takes the order, and its hooks enforce it.

use super::{Result, Topic, Transaction};
use crate::domain::activity::Stopping;
use crate::domain::delivery::{Delivery, DeliveryState, Purpose, Track};
use crate::domain::ids::{AgentId, RequestId};
use crate::domain::inbound::{About, Reply};
use crate::domain::menu::{Menu, Wish};
use crate::domain::message::{Content, Origin};
use crate::domain::question::{Outcome, State};
use crate::domain::roster::AgentView;
use crate::domain::session::{STOPPED, Session, StopOrder};
use crate::domain::text::Text;
use crate::domain::time::Time;
use crate::protocol::{STOP_WAIT, StopReceipt};

impl Transaction<'_> {
    /// Orders the agent to stop, as the person asked at `asked_at`. Returns a receipt if that is already
    /// the end of it.
    pub fn stop(&mut self, agent: &AgentId, asked_at: Time) -> Result<Option<StopReceipt>> {
        let (session, agent) = (self.store.session(agent)?, self.agent(agent)?);
        let receipt = |is_stopped, words: &str| {
            Some(StopReceipt { is_stopped, message: format!("{} {words}", agent.name) })
        };
        if !self.store.is_running(&agent.id)? {
            return Ok(receipt(true, "has ended."));
        } else if session
            .as_ref()
            .is_some_and(|it| it.activity.typed_at.map(|at| it.skew.correct(at)) > Some(asked_at))
        {
            return Ok(receipt(
                false,
                "was not stopped, because it has had a prompt at the desk since you asked.",
            ));
        }
        // Either would start the agent again.
        self.take_back_unread(&agent, self.now + std::time::Duration::from_millis(1), "you stopped it")?;
        self.cancel_retries(&agent.id)?;
        for question in self.store.open_questions_of(&agent.id)? {
            if question.state == State::Waiting {
                self.transition(question, State::Closed(Outcome::Stopped))?;
            }
        }
        let session = session.filter(|session| !session.activity.phase.has_ended());
        let why = match session {
            Some(mut session) if session.activity.stopping != Stopping::Impossible => {
                session.stop =
                    Some(StopOrder { id: RequestId::fresh(), typed_at: session.activity.typed_at });
                self.store.save_session(&session, self.now)?;
                self.changed.push(Topic::Orders);
                let closes =
                    session.activity.is_task && !session.is_busy() && !session.machine.is_out_of_reach();
                return Ok(receipt(true, "was idle, and is being closed. A reply offers to resume it.")
                    .filter(|_| closes));
            }
            Some(session) if !session.is_busy() => {
                return Ok(receipt(true, "is idle, so there is nothing to stop."));
            }
            Some(_) => "no hook of farhail's runs before its tool calls",
            None => "it has no hooks",
        };
        let plea = Reply::typed_by(Some("farhail".into()), STOPPED.into(), self.now);
        self.put_in_inbox(agent.clone(), plea, About::Bounce)?;
        Ok(receipt(false, &format!("cannot be stopped from here, because {why}. It has been asked to stop.")))
    }

    /// A request to stop is for the turn in which it was made.
    pub(super) fn withdraw_plea(&mut self, agent: &AgentId) -> Result<()> {
        self.discard_unread(agent, |item| item.about == About::Bounce && item.reply.text == STOPPED)
    }

    /// How far the latest order has got, and whether the agent's machine has confirmed it.
    pub fn stop_receipt(&self, agent: &AgentId) -> Result<Option<StopReceipt>> {
        let session = self.store.session(agent)?;
        Ok(session.map(|it| StopReceipt { is_stopped: it.is_held_by_stop(), message: it.stop_receipt() }))
    }

    /// Stops the agent, and sends a receipt to `origin`.
    pub(super) fn stop_from(
        &mut self,
        agent: &AgentId,
        origin: Option<&Origin>,
        asked_at: Time,
    ) -> Result<()> {
        if let Some(receipt) = self.stop(agent, asked_at)? {
            return self.tell(origin, receipt.message);
        }
        let (Some(origin), Some(mut session)) = (origin, self.store.session(agent)?) else { return Ok(()) };
        let menu = Menu::about(
            agent,
            [Wish::Log(agent.clone()).labelled("Log"), Wish::Diff(agent.clone()).labelled("Diff")],
        );
        let receipt = self.add_remark(&Content::new(Text::plain(session.stop_receipt())), &menu)?;
        // The receipt is held for a moment, so that it can say that the machine has the order.
        let due_at = if session.machine.is_out_of_reach() { self.now } else { self.now + STOP_WAIT };
        let start = (DeliveryState::Held, Some(due_at));
        self.store.add_delivery(receipt, origin, (Purpose::Remark, Track::Text), start, self.now)?;
        self.changed.push(Topic::Timers);
        session.receipts.push(receipt);
        Ok(self.store.save_session(&session, self.now).map(drop)?)
    }

    pub(super) fn stop_all(&mut self, origin: &Origin, asked_at: Time) -> Result<()> {
        let mut agents = self.roster()?;
        agents.retain(AgentView::may_act);
        if agents.is_empty() {
            self.tell(Some(origin), "No agent is working, so there is nothing to stop.")?;
        }
        agents.iter().try_for_each(|agent| self.stop_from(&agent.id, Some(origin), asked_at))
    }

    /// Makes each receipt say how far the order has got, and lets go of them once that is final.
    pub(super) fn update_receipts(&mut self, session: &mut Session) -> Result<()> {
        if !session.is_stop_confirmed() {
            return Ok(());
        }
        let content = Content::new(Text::plain(session.stop_receipt()));
        for &receipt in &session.receipts {
            if self.store.message(receipt)?.content != content {
                self.store.replace_content(receipt, &content, self.now)?;
                for delivery in self.store.deliveries(receipt)? {
                    self.requeue(Delivery { refusals: 0, ..delivery })?;
                }
            }
        }
        if session.is_stop_over() {
            session.receipts.clear();
        }
        Ok(())
    }
}
