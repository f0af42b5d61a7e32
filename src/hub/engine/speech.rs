//! The queue of text to be spoken aloud.

use super::{KnownCaller, Result, Topic, Transaction};
use crate::domain::ids::{AgentId, RequestId};
use crate::domain::utterance::{Speaking, Utterance};
use crate::protocol::{ErrorCode, SpeechReport};

const MOST_QUEUED: usize = 100;

impl Transaction<'_> {
    /// Queues text to be spoken. Returns false for a repeated call, which changes nothing.
    pub fn queue_speech(&mut self, caller: &KnownCaller, id: &RequestId, text: String) -> Result<bool> {
        if self.store.utterance(id)?.is_some() {
            return Ok(false);
        } else if self.store.queued_utterances()?.len() >= MOST_QUEUED {
            return Err(ErrorCode::Invalid
                .because(format!("The limit of {MOST_QUEUED} queued utterances is reached.")));
        }
        let agent = caller.agent.clone();
        self.save_speech(&Utterance {
            id: id.clone(),
            agent,
            text,
            at: self.now,
            progress: Speaking::Queued,
        })?;
        Ok(true)
    }

    pub fn next_utterance(&self) -> Result<Option<Utterance>> {
        Ok(self.store.queued_utterances()?.into_iter().next())
    }

    pub fn save_speech(&mut self, utterance: &Utterance) -> Result<()> {
        self.store.save_utterance(utterance)?;
        self.changed.push(Topic::Speech);
        Ok(())
    }

    pub fn speech_progress(&self, id: &RequestId) -> Result<Speaking> {
        Ok(self.store.utterance(id)?.map_or(Speaking::Queued, |utterance| utterance.progress))
    }

    pub fn speech_report(&self, agent: &AgentId) -> Result<SpeechReport> {
        let in_flight =
            self.store.queued_utterances()?.iter().filter(|queued| queued.agent.id == *agent).count();
        let last = self.store.last_finished_utterance(agent)?;
        Ok(SpeechReport {
            in_flight,
            last_problem: last.and_then(|last| last.progress.problem().map(str::to_owned)),
        })
    }
}
