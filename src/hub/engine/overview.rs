//! Views for the person and for warnings: what is open, what happened, what is wrong.

use super::{Result, Transaction};
use crate::domain::card::{SETTLED_AT_DESK, describe};
use crate::domain::delivery::{DeliveryState, DeliveryStatus};
use crate::domain::ids::{AccountId, AgentId, MessageId};
use crate::domain::message::{Agent, Attachment, Content, Destination, Kind};
use crate::domain::presence::TrackedEvent;
use crate::domain::question::{Outcome, Question, State};
use crate::domain::session::Link;
use crate::domain::text::Unit;
use crate::protocol::{DeliveryRecord, Event, EventKind, OpenQuestion};

/// Keeps `history` small however long the messages were.
pub(super) const HISTORY_TEXT_BYTES: usize = 4000;

impl Transaction<'_> {
    pub fn list(&self) -> Result<Vec<OpenQuestion>> {
        let view = |question: Question, content: Content, request| OpenQuestion {
            id: question.id,
            code: question.code,
            question: content.full_text(),
            agent: question.agent.name,
            agent_id: question.agent.id,
            mode: question.form.mode,
            choices: question.form.labels().cloned().collect(),
            request,
            files: content.files,
            waiting: question.state == State::Waiting,
            asked_at: question.asked_at,
        };
        Ok(self.store.view_open_questions(view)?)
    }

    /// The names of the agents that are running, and the number of open questions.
    pub fn census(&self) -> Result<(Vec<String>, usize)> {
        let names = self.store.running_agents()?.into_iter().map(|(agent, _)| agent.name);
        Ok((names.collect(), self.store.count_open_questions()?))
    }

    /// The running agents that read an inbox.
    pub fn readers(&self) -> Result<Vec<Agent>> {
        Ok(self.store.readers_since(self.now)?.into_iter().map(|(agent, _)| agent).collect())
    }

    /// Whether anything needs the hub to stay, with these accounts connected.
    pub fn has_work<'a>(&self, accounts: impl Iterator<Item = &'a AccountId>) -> Result<bool> {
        let store = &self.store;
        let mut work =
            store.running_agents()?.len() + store.count_open_questions()? + store.open_choosers()?.len();
        work += store.queued_utterances()?.len() + store.held()?.len();
        // `/new` has to be heard though no agent runs.
        work += store.offers()?.iter().filter(|(machine, _)| machine.link == Link::Here).count();
        for account in accounts {
            work += store.count_queued_on(account)? + store.count_intake(account)?;
        }
        Ok(work > 0)
    }

    /// The last `limit` events, oldest first.
    pub fn history(&self, limit: u32) -> Result<Vec<Event>> {
        let messages = self.store.recent_messages(limit)?.into_iter().rev();
        let destinations = self.destinations(None)?;
        let mut events = messages.map(|id| self.sent_event(id, &destinations)).collect::<Result<Vec<_>>>()?;
        events.extend(self.store.recently_heard(limit)?.into_iter().rev().map(
            |(reply, disposition, doubt)| Event {
                at: reply.at,
                kind: EventKind::Reply,
                from: reply.from.name,
                code: None,
                text: Unit::Bytes.clip(&reply.text, HISTORY_TEXT_BYTES),
                files: names(&reply.files),
                outcome: match doubt {
                    Some(doubt) => format!("{disposition} farhail asked, because {doubt}."),
                    None => disposition.to_string(),
                },
                deliveries: Vec::new(),
            },
        ));
        events.extend(self.store.recent_utterances(limit)?.into_iter().rev().map(|utterance| Event {
            at: utterance.at,
            kind: EventKind::Speech,
            from: utterance.agent.name,
            code: None,
            text: utterance.text,
            files: Vec::new(),
            outcome: utterance.progress.to_string(),
            deliveries: Vec::new(),
        }));
        events.extend(self.store.recent_grant_uses(limit)?.into_iter().rev().map(|used| Event {
            at: used.at,
            kind: EventKind::Remark,
            from: used.agent_name,
            code: None,
            text: used.summary,
            files: Vec::new(),
            outcome: format!("Allowed by the grant that {} gave on #{}.", used.given_by, used.code),
            deliveries: Vec::new(),
        }));
        events.sort_by_key(|event| (event.at, event.kind == EventKind::Remark));
        Ok(events.split_off(events.len().saturating_sub(limit as usize)))
    }

    fn sent_event(&self, id: MessageId, destinations: &[Destination]) -> Result<Event> {
        let (message, question, deliveries) =
            (self.store.message(id)?, self.store.question(id)?, self.store.phone_deliveries(id)?);
        let all_deliveries = self.store.deliveries_with_retired(id)?;
        let is_owed = all_deliveries.iter().any(|delivery| delivery.is_owed);
        let is_under_way = deliveries.iter().any(|delivery| delivery.state == DeliveryState::Queued);
        let outcome =
            match (question.as_ref().map(|question| &question.state), DeliveryStatus::of(&deliveries)) {
                (None, DeliveryStatus::Refused { .. } | DeliveryStatus::Queued { .. })
                    if is_owed && !is_under_way =>
                {
                    "Paused until a chat takes it.".into()
                }
                (Some(State::Closed(Outcome::Undeliverable(_))) | None, DeliveryStatus::Refused { .. }) => {
                    "Refused.".into()
                }
                (Some(State::Closed(outcome)), _) => describe(outcome),
                (Some(State::Waiting), _) => "Waiting for an answer.".into(),
                (Some(State::TimedOut), _) => "Open; the agent stopped waiting.".into(),
                (Some(State::AgentLeft), _) => "Open; the agent has left.".into(),
                (None, DeliveryStatus::Delivered { .. }) => "Delivered.".into(),
                (None, DeliveryStatus::Queued { .. }) if deliveries.is_empty() => {
                    "Not sent: no phone is paired.".into()
                }
                (None, DeliveryStatus::Queued { .. })
                    if deliveries.iter().all(|delivery| delivery.state == DeliveryState::Cancelled) =>
                {
                    "Not sent.".into()
                }
                (None, DeliveryStatus::Queued { .. }) => "Queued.".into(),
            };
        let outcome = match self.store.tracked(id)? {
            Some(TrackedEvent { note: Some(note), .. }) => note,
            Some(TrackedEvent { is_held: true, is_settled: false, .. })
                if question.as_ref().is_none_or(Question::is_open) =>
            {
                "Held while the person may be at the desk.".into()
            }
            Some(TrackedEvent { is_held: true, .. }) if question.is_none() => SETTLED_AT_DESK.into(),
            _ => outcome,
        };
        let deliveries = all_deliveries.into_iter().map(|delivery| DeliveryRecord {
            channel: delivery.place.account.service().to_owned(),
            recipient: delivery.place.number_among(destinations),
            again: message.kind == Kind::Question && delivery.reply_to.is_some(),
            state: if delivery.delivered { DeliveryState::Sent } else { delivery.state },
            problem: if delivery.is_retired {
                Some("That chat has been removed.".into())
            } else {
                delivery.problem
            },
        });
        Ok(Event {
            at: message.created_at,
            kind: message.kind.into(),
            from: message.author.map_or("farhail".into(), |agent| agent.name),
            code: question.map(|question| question.code),
            text: Unit::Bytes.clip(&message.content.full_text(), HISTORY_TEXT_BYTES),
            files: names(&message.content.files),
            outcome,
            deliveries: deliveries.collect(),
        })
    }

    /// A warning that notices are paused, if any are. It counts the notices of `agent`, or of all agents.
    pub fn pause_warning(&self, agent: Option<&AgentId>) -> Result<Option<String>> {
        let count = self.store.count_paused(agent)?;
        Ok((count > 0).then(|| {
            format!(
                "Earlier notices are paused ({count}), since their chat was removed or refuses them. They are \
                 sent once a chat takes them. `farhail history` has the cause."
            )
        }))
    }

    /// Why some channels lack a message that another has delivered.
    pub fn partial_failures(&self, message: MessageId) -> Result<Vec<String>> {
        let (delivered, rest): (Vec<_>, Vec<_>) =
            self.store.phone_deliveries(message)?.into_iter().partition(|delivery| delivery.delivered);
        Ok(rest
            .into_iter()
            .filter(|_| !delivered.is_empty())
            .filter_map(|delivery| delivery.problem)
            .collect())
    }
}

fn names(files: &[Attachment]) -> Vec<String> {
    files.iter().map(|file| file.name.clone()).collect()
}
