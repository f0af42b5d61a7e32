//! Turns the person's voice notes into text, through OpenAI or a compatible server.

use std::path::Path;

use reqwest::Method;
use reqwest::multipart::{Form, Part};
use serde::Deserialize;

use super::Problem;
use super::service::Service;
use super::settings::{Key, Keys, Transcribe};
use crate::platform::net;

const DEFAULT_MODEL: &str = "gpt-transcribe";
const MOST_BYTES: u64 = 25 << 20;

pub struct Transcriber {
    /// `None` if the API key is missing.
    service: Option<Service>,
    settings: Transcribe,
}

#[derive(Deserialize)]
struct Transcript {
    text: String,
}

impl Transcriber {
    pub fn new(settings: &Transcribe, keys: &Keys, network: &net::Settings) -> Option<Self> {
        // The key in `keys.openai` must not be sent to a separate transcription server.
        let key = match &settings.base_url {
            Some(_) => Key { api_key: settings.api_key.clone(), base_url: settings.base_url.clone() },
            None => Key {
                api_key: settings.api_key.clone().or(keys.openai.api_key.clone()),
                ..keys.openai.clone()
            },
        };
        settings.enabled.then(|| Self { service: key.at_openai(network), settings: settings.clone() })
    }

    pub fn is_ready(&self) -> bool {
        self.service.is_some()
    }

    pub async fn transcribe(&self, path: &Path, size: u64) -> Result<String, Problem> {
        let service = self.service.as_ref().ok_or("The setting keys.openai.apiKey is missing.")?;
        if size > MOST_BYTES {
            return Err("It is over the limit of 25 MB.".into());
        }
        let model = self.settings.model.as_deref().unwrap_or(DEFAULT_MODEL);
        let file = Part::file(path).await.map_err(|error| format!("It cannot be read: {error}."))?;
        let mut form =
            Form::new().text("model", model.to_owned()).text("response_format", "json").part("file", file);
        if let Some(language) = self.settings.language.clone() {
            form = form.text(if model == DEFAULT_MODEL { "languages[]" } else { "language" }, language);
        }
        let response =
            service.send(service.request(Method::POST, "audio/transcriptions")?.multipart(form)).await?;
        let Transcript { text } = service.json(response).await?;
        if text.trim().is_empty() {
            Err("No words were made out.".into())
        } else {
            Ok(text.trim().to_owned())
        }
    }
}
