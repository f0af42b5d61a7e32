//! The one queue of speech, so that no two agents talk at once.

use std::collections::HashMap;
use std::ops::ControlFlow::{Break, Continue};
use std::time::Duration;

use parking_lot::Mutex;

use super::sender::STORE_RETRY;
use crate::domain::ids::RequestId;
use crate::domain::time::minutes;
use crate::domain::utterance::Speaking;
use crate::hub::Hub;
use crate::hub::engine::{Result, Topic};
use crate::hub::handlers::agent::{ServeAgent, Visit};
use crate::platform::clock;
use crate::platform::session_environment::SessionEnvironment;
use crate::protocol::{ErrorCode, Say, SpeechReport, SpeechStatus};
use crate::speech::{self, Spoken, Voice};

/// Speech that an earlier hub left queued is dropped at this age, since it would only confuse.
const STALE: Duration = minutes(10);

/// The voice for each queued utterance. A voice holds API keys, so it is never stored.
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
    let next =
        hub.watch(vec![Topic::Speech], None, |tx, _| Ok(tx.next_utterance()?.map_or(Continue(None), Break)));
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
    // Retry only the saving, so that a full disk does not make the hub repeat the speech for ever.
    while hub.transact(|tx| tx.save_speech(&utterance)).is_err() {
        clock::sleep(STORE_RETRY).await;
    }
    hub.voices.0.lock().remove(&utterance.id);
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
            if tx.queue_speech(sender, id, text)? {
                hub.voices.0.lock().insert(id.clone(), voice);
            }
            Ok(())
        })?;
        let watching = hub.watch(vec![Topic::Speech], Some(visit.deadline), |tx, is_last| {
            let progress = tx.speech_progress(id)?;
            Ok(if is_last || progress != Speaking::Queued { Break(progress) } else { Continue(None) })
        });
        watching.await
    }
}

impl ServeAgent for SpeechStatus {
    async fn serve(self, visit: &mut Visit<'_>) -> Result<SpeechReport> {
        visit.hub.transact(|tx| tx.speech_report(&visit.caller.caller.agent))
    }
}
