//! The fields of the set-up page. Only these can be saved through it, and none is a URL, a command
//! or a list of who may answer.

use std::path::PathBuf;

use heck::ToTitleCase;
use serde::Serialize;
use serde_json::Value;

use super::editor::{Editor, removal};
use crate::channels::guide::Guide;
use crate::config::{Changes, GUIDES, Layer, Local, Provenance};
use crate::platform::session_environment::SessionEnvironment;
use crate::speech::Provider;
use crate::speech::params::{Kind, Param, TABLES};

const TEXT: Kind = Kind::Any("", None);
/// Each provider's first few parameters are the ones that people change.
const BASIC_PARAMS: usize = 3;
const WITHHELD: &str = "A flag or a variable names another server than the settings file does, so this page does not \
    use the credentials saved for it. Type them again, or run `farhail setup --web` in a terminal.";

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Form {
    config_path: PathBuf,
    missing: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    problem: Option<String>,
    /// Whether a change of a channel waits for approval from a phone.
    needs_approval: bool,
    channels: Vec<ChannelGroup>,
    speech: SpeechGroup,
    keys: Vec<Field>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ChannelGroup {
    service: &'static str,
    title: &'static str,
    explanation: &'static str,
    to_paste: Option<&'static str>,
    paired: bool,
    /// Whether the file has any settings of this channel to remove.
    removable: bool,
    fields: Vec<Field>,
}

#[derive(Serialize)]
struct SpeechGroup {
    fields: Vec<Field>,
    providers: Vec<ProviderGroup>,
    #[serde(skip_serializing_if = "Option::is_none")]
    problem: Option<String>,
}

#[derive(Serialize)]
struct ProviderGroup {
    name: &'static str,
    fields: Vec<Field>,
}

#[derive(Serialize)]
struct Field {
    key: String,
    label: String,
    kind: &'static str,
    options: Vec<&'static str>,
    default: Option<String>,
    #[serde(flatten)]
    range: Option<Range>,
    value: Option<String>,
    source: Option<Provenance>,
    advanced: bool,
    /// Whether the page offers to clear this secret alone.
    clearable: bool,
    /// The speech provider that it belongs to.
    provider: Option<&'static str>,
    #[serde(skip)]
    rule: &'static Kind,
}

#[derive(Serialize)]
struct Range {
    min: f64,
    max: f64,
}

struct Reader<'a> {
    local: &'a mut Local,
    layer: Layer,
    saved: Layer,
}

impl Reader<'_> {
    fn field(&mut self, key: String, label: &str, rule: &'static Kind) -> Field {
        let path: Vec<_> = key.split('.').collect();
        let (kind, options, range) = match *rule {
            Kind::Number { min, max, .. } => ("number", "", Some(Range { min, max })),
            Kind::Integer { min, max, .. } => {
                ("number", "", Some(Range { min: min as f64, max: max as f64 }))
            }
            Kind::Flag(_) => ("flag", "", None),
            Kind::OneOf(options, _) => ("choice", options, None),
            Kind::Any(options, _) => ("text", options, None),
            Kind::List => ("list", "", None),
        };
        Field {
            label: label.into(),
            kind,
            options: options.split_whitespace().collect(),
            default: rule.default().as_ref().map(as_text),
            range,
            value: self.layer.get(&path).map(as_text),
            source: self.local.provenance(&path),
            advanced: false,
            clearable: true,
            provider: None,
            rule,
            key,
        }
    }

    fn secret(&mut self, key: String, label: &str) -> Field {
        Field { kind: "secret", value: None, ..self.field(key, label, &TEXT) }
    }

    fn channel(&mut self, guide: &Guide, paired: bool) -> ChannelGroup {
        let fields = guide.fields.iter().map(|field| {
            let key = guide.key(field.key);
            let clearable = !field.is_required && key != guide.link_key();
            let shown = if field.is_secret {
                self.secret(key, field.label)
            } else {
                self.field(key, field.label, &TEXT)
            };
            Field { advanced: !field.is_required, clearable, ..shown }
        });
        let fields = fields.collect();
        let (explanation, to_paste) = guide.steps();
        ChannelGroup {
            service: guide.service,
            title: guide.title,
            explanation,
            to_paste,
            paired,
            removable: self.saved.with(&removal(guide)) != self.saved,
            fields,
        }
    }

    fn provider(&mut self, section: &str, name: &'static str, params: &'static [Param]) -> ProviderGroup {
        let field = |(index, param): (usize, &'static Param)| Field {
            advanced: index >= BASIC_PARAMS,
            provider: Some(name),
            ..self.field(
                format!("tts.params.{section}.{}", param.key),
                &param.key.to_title_case().replace(" Id", "").replace("Vol", "Volume"),
                &param.kind,
            )
        };
        ProviderGroup { name, fields: params.iter().enumerate().map(field).collect() }
    }
}

impl Form {
    pub fn read(editor: &Editor) -> Self {
        let local = &mut editor.local();
        let (layer, settings) = (local.layer().unwrap_or_default(), local.settings());
        let problem = settings.as_ref().err().map(ToString::to_string).or_else(|| local.warning());
        let problem = problem.or_else(|| local.is_withholding().then(|| WITHHELD.into()));
        let (settings, config_path) = (settings.unwrap_or_default(), local.target().into());
        let voice = settings.voice(SessionEnvironment::here());
        let mut missing: Vec<_> =
            settings.accounts().filter_map(Result::err).map(|lack| lack.0.to_owned()).collect();
        missing.extend(settings.accounts().next().is_none().then(|| "telegram.botToken".into()));
        missing.extend(
            voice
                .missing_key()
                .filter(|_| voice.tts.provider != Provider::default() || voice.check().is_err())
                .map(str::to_owned),
        );

        let mut reader = Reader { saved: local.saved().unwrap_or_default(), local, layer };
        let provider =
            reader.field("tts.provider".into(), "Provider", &Kind::OneOf(Provider::NAMES, Some("openai")));
        let in_background = reader.field(
            "misc.ttsAsyncByDefault".into(),
            "Let the agent go on while it is speaking",
            &Kind::Flag(true),
        );
        Self {
            config_path,
            missing,
            problem,
            needs_approval: editor.needs_approval(),
            channels: GUIDES.iter().map(|guide| reader.channel(guide, settings.has(guide.service))).collect(),
            speech: SpeechGroup {
                fields: vec![provider, in_background],
                providers: TABLES
                    .iter()
                    .map(|(section, name, params)| reader.provider(section, name, params))
                    .collect(),
                problem: voice.check().err(),
            },
            keys: vec![
                reader.secret("keys.openai.apiKey".into(), "OpenAI API key"),
                reader.secret("keys.fal.apiKey".into(), "fal API key"),
            ],
        }
    }

    /// Converts what the browser sent into changes of the settings.
    pub fn accept(
        &self,
        typed: impl IntoIterator<Item = (String, Option<String>)>,
    ) -> Result<Changes, String> {
        let channels = self.channels.iter().flat_map(|channel| &channel.fields);
        let providers = self.speech.providers.iter().flat_map(|provider| &provider.fields);
        let fields: Vec<_> = channels.chain(providers).chain(&self.speech.fields).chain(&self.keys).collect();
        let mut changes = Changes::default();
        for (key, text) in typed {
            let field = fields
                .iter()
                .find(|field| field.key == key)
                .ok_or("That setting cannot be changed on this page.")?;
            match text.as_deref().map(str::trim) {
                // A secret's field always starts blank, so only null asks to clear the secret.
                Some("") if field.kind == "secret" => {}
                None | Some("") => changes.put(key, None),
                Some(text) => changes.put(key, Some(field.parse(text)?)),
            }
        }
        Ok(changes)
    }
}

impl Field {
    fn parse(&self, text: &str) -> Result<Value, String> {
        let value = match self.rule {
            // A flag separates entries with commas. On the page each entry has its own line, and may contain
            // commas.
            Kind::List => Some(text.lines().map(str::trim).filter(|line| !line.is_empty()).collect()),
            rule => rule.parse(text),
        };
        value.ok_or_else(|| {
            let owner = self.provider.map(|provider| format!(" ({provider})")).unwrap_or_default();
            let expected = match &self.range {
                Some(Range { min, max }) => format!("a number from {min} to {max}"),
                None if self.options.is_empty() => "on or off".into(),
                None => format!("one of {}", self.options.join(", ")),
            };
            format!("{}{owner} must be {expected}. Nothing was saved.", self.label)
        })
    }
}

fn as_text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(as_text).collect::<Vec<_>>().join("\n"),
        other => other.to_string(),
    }
}
