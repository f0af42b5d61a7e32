//! OpenAI's voices, and those of servers that copy its `/audio/speech`.

use reqwest::{Method, StatusCode};

use super::audio::{Audio, Format};
use super::params::{Openai, Params};
use super::player::Players;
use super::service::Service;
use super::{Problem, realtime};

pub const PCM_RATE: u32 = 24_000;

/// Whether this is a model that OpenAI shut down, along with `/audio/speech`, on 2027-01-06.
fn is_retired(model: &str) -> bool {
    model.starts_with("tts-1") || model.starts_with("gpt-4o-mini-tts")
}

pub async fn speech<'a>(
    service: &'a Service,
    params: &Params<Openai>,
    text: &str,
    players: &Players<'_>,
) -> Result<Audio<'a>, Problem> {
    let mut body = params.body("input", text);
    let model = body["model"].as_str().unwrap_or_default().to_owned();
    let by_realtime = async |model, body| {
        players.need(Format::Wav)?;
        realtime::speech(service, model, body).await
    };
    if model.contains("realtime") {
        return by_realtime(&model, body).await;
    } else if service.is_openai() {
        return by_realtime(realtime::DEFAULT_MODEL, body).await;
    }
    let format = body["response_format"]
        .as_str()
        .and_then(|format| format.parse().ok())
        .filter(|&format| players.can_play(format));
    if format.is_none() {
        players.need(Format::Wav)?;
        body["response_format"] = "pcm".into();
    }
    match (service.send(service.request(Method::POST, "audio/speech")?.json(&body)).await, format) {
        (Ok(response), Some(format)) => Ok(Audio { format, chunks: service.chunks(response) }),
        (Ok(response), None) => Ok(Audio::pcm(PCM_RATE, 1, service.chunks(response))),
        // The server may be a gateway to OpenAI, where the model is gone, so try the Realtime API.
        (Err(refusal), _)
            if is_retired(&model)
                && matches!(
                    refusal.status,
                    Some(StatusCode::NOT_FOUND | StatusCode::BAD_REQUEST | StatusCode::GONE)
                ) =>
        {
            by_realtime(realtime::DEFAULT_MODEL, body).await.map_err(|_| refusal.problem)
        }
        (Err(refusal), _) => Err(refusal.problem),
    }
}
