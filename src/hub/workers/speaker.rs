//! The one queue of speech, so that no two agents talk at once.

use std::collections::HashMap;
use std::ops::ControlFlow::{Break, Continue};
use std::time::Duration;

use parking_lot::Mutex;

use super::sender::STORE_RETRY;
use crate::domain::ids::RequestId;
use crate::domain::time::minutes;
use crate::domain::utterance::{Speaking, Utterance};
use crate::hub::Hub;
use crate::hub::engine::{Result, Topic};
use crate::hub::handlers::agent::{ServeAgent, Visit};
use crate::platform::clock;
use crate::platform::session_environment::SessionEnvironment;
use crate::protocol::{ErrorCode, Say, SpeechReport, SpeechStatus};
use crate::speech::{self, Spoken, Voice};

const MOST_QUEUED: usize = 100;
/// What an earlier hub left unsaid for this long would now only confuse.
const STALE: Duration = minutes(10);

/// How each queued utterance is to sound. It holds keys, so it is never stored.
#[derive(Default)]
pub struct Voices(Mutex<HashMap<RequestId, Voice>>);

pub async fn run(hub: &Hub) {
    loop {
        if let Err(error) = speak_next(hub).await {
            tracing::error!(%error, "cannot work through the speech queue");
            clock::sleep(STORE_RETRY).await;
        }
    }
}

async fn speak_next(hub: &Hub) -> Result<()> {
    let next = hub.watch(vec![Topic::Speech], None, |tx, _| {
        Ok(tx.store().queued_utterances()?.into_iter().next().map_or(Continue(None), Break))
    });
    let mut utterance = next.await?;
    let voice = hub.voices.0.lock().get(&utterance.id).cloned();
    let is_fresh = clock::now().since(utterance.at) < STALE;
    let voice = voice.or_else(|| {
        is_fresh.then(|| hub.connections.lock().own().settings.voice(SessionEnvironment::default()))
    });
    let spoken = async { voice.ok_or("The hub stopped before its turn came.")?.speak(&utterance.text).await };
    utterance.progress = match spoken.await {
        Ok(Spoken { by, fallback }) => Speaking::Spoken { by: by.into(), fallback },
        Err(reason) => Speaking::Failed { reason },
    };
    if let Some(problem) = utterance.progress.problem() {
        tracing::warn!("speech: {problem}");
    }
    // Only the record is tried again: a full disk must not make it say the same for ever.
    while hub.transact(|tx| Ok(tx.store().save_utterance(&utterance)?)).is_err() {
        clock::sleep(STORE_RETRY).await;
    }
    hub.voices.0.lock().remove(&utterance.id);
    hub.signals.raise(&[Topic::Speech]);
    Ok(())
}

impl ServeAgent for Say {
    async fn serve(self, visit: &mut Visit<'_>) -> Result<Speaking> {
        let text = visit.masked(self.text.trim());
        if text.is_empty() {
            return Ok(Speaking::Spoken { by: "no one".into(), fallback: None });
        } else if text.chars().count() > speech::TEXT_CHARS {
            return Err(
                ErrorCode::Invalid.because("The text is over the limit of 4,096 characters for speech.")
            );
        }
        let (hub, id) = (visit.hub, &self.id);
        let voice = visit.caller.profile.settings.voice(visit.caller.environment.clone());
        voice.check().map_err(|problem| ErrorCode::Refused.because(problem))?;
        visit.enter(|tx, sender| {
            if tx.store().utterance(id)?.is_none() {
                if tx.store().queued_utterances()?.len() >= MOST_QUEUED {
                    return Err(ErrorCode::Invalid
                        .because(format!("The limit of {MOST_QUEUED} queued utterances is reached.")));
                }
                let agent = sender.agent.clone();
                tx.store().save_utterance(&Utterance {
                    id: id.clone(),
                    agent,
                    text,
                    at: tx.now(),
                    progress: Speaking::Queued,
                })?;
                hub.voices.0.lock().insert(id.clone(), voice);
            }
            Ok(())
        })?;
        hub.signals.raise(&[Topic::Speech]);
        let watching = hub.watch(vec![Topic::Speech], Some(visit.deadline), |tx, is_last| {
            let progress = tx.store().utterance(id)?.map_or(Speaking::Queued, |utterance| utterance.progress);
            Ok(if is_last || progress != Speaking::Queued { Break(progress) } else { Continue(None) })
        });
        watching.await
    }
}

impl ServeAgent for SpeechStatus {
    async fn serve(self, visit: &mut Visit<'_>) -> Result<SpeechReport> {
        let agent = &visit.caller.caller.agent;
        visit.hub.transact(|tx| {
            let in_flight =
                tx.store().queued_utterances()?.iter().filter(|queued| queued.agent.id == *agent).count();
            let last = tx.store().last_finished_utterance(agent)?;
            Ok(SpeechReport {
                in_flight,
                last_problem: last.and_then(|last| last.progress.problem().map(str::to_owned)),
            })
        })
    }
}
