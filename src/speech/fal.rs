//! MiniMax's and ElevenLabs' voices, through fal.

use futures_util::{StreamExt, stream};
use reqwest::{Method, header};
use serde_json::Value;

use super::Problem;
use super::audio::{Audio, Chunks, Format};
use super::params::{Elevenlabs, Minimax, Params};
use super::player::Players;
use super::service::Service;

/// Where fal's models have been seen to put their audio.
const URL_FIELDS: [&str; 3] = ["/audio", "/audio/url", "/audio_url"];
const HEX_FIELDS: [&str; 6] = ["/hex", "/audio_hex", "/audio", "/audio/hex", "/audio/data", "/audio/content"];

pub async fn minimax<'a>(
    service: &'a Service,
    params: &Params<Minimax>,
    text: &str,
    players: &Players<'_>,
) -> Result<Audio<'a>, Problem> {
    let mut body = params.body("prompt", text);
    let setting = &mut body["audio_setting"];
    let format = setting["format"]
        .as_str()
        .and_then(|format| format.parse().ok())
        .filter(|&format| players.can_play(format));
    if format.is_none() {
        players.need(Format::Wav)?;
        setting["format"] = "pcm".into();
    }
    let [rate, channels] = ["sample_rate", "channel"].map(|name| setting[name].as_u64().unwrap_or(1));
    let (named, chunks) = generate(service, "fal-ai/minimax/speech-2.8-turbo", &body).await?;
    Ok(match format {
        Some(format) => Audio { format: named.unwrap_or(format), chunks },
        None if named == Some(Format::Wav) => Audio { format: Format::Wav, chunks },
        None => Audio::pcm(rate as u32, channels as u16, chunks),
    })
}

pub async fn elevenlabs<'a>(
    service: &'a Service,
    params: &Params<Elevenlabs>,
    text: &str,
    players: &Players<'_>,
) -> Result<Audio<'a>, Problem> {
    players.need(Format::Mp3)?;
    let (named, chunks) =
        generate(service, "fal-ai/elevenlabs/tts/eleven-v3", &params.body("text", text)).await?;
    Ok(Audio { format: named.unwrap_or(Format::Mp3), chunks })
}

/// Runs the model. Returns the audio, and its format if the URL or content type names one.
async fn generate<'a>(
    service: &'a Service,
    model: &str,
    body: &Value,
) -> Result<(Option<Format>, Chunks<'a>), Problem> {
    let reply: Value =
        service.json(service.send(service.request(Method::POST, model)?.json(body)).await?).await?;
    let text_at = |field: &&str| reply.pointer(field)?.as_str().filter(|text| !text.is_empty());
    let inline = HEX_FIELDS.iter().filter_map(text_at).find_map(|text| hex::decode(text).ok());
    if let Some(bytes) = inline.filter(|_| body["output_format"] == "hex") {
        return Ok((None, stream::iter([Ok(bytes.into())]).boxed()));
    }
    let url = URL_FIELDS
        .iter()
        .filter_map(text_at)
        .find(|text| text.starts_with("http"))
        .ok_or("fal's reply holds no audio.")?;
    // The audio is on another host, so this request must not carry the API key.
    let response = service.send(service.http.client()?.get(url)).await?;
    let extension = response.url().path().rsplit('.').next().and_then(|extension| extension.parse().ok());
    let content_type = response.headers().get(header::CONTENT_TYPE).and_then(|value| value.to_str().ok());
    let named =
        extension.or_else(|| content_type?.split(';').next()?.rsplit(['/', '-']).next()?.parse().ok());
    Ok((named, service.chunks(response)))
}
