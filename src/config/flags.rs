//! Maps flags such as `--ntfy-topic` to the settings that they set.

use heck::ToKebabCase;

use super::{GUIDES, Layer};
use crate::speech::Provider;
use crate::speech::params::{Kind, TABLES};

const TEXT: Kind = Kind::Any("", None);
static FIXED: [(&str, &[&str], Kind); 4] = [
    ("tts-provider", &["tts", "provider"], Kind::OneOf(Provider::NAMES, None)),
    ("openai-api-key", &["keys", "openai", "apiKey"], TEXT),
    ("fal-api-key", &["keys", "fal", "apiKey"], TEXT),
    ("tts-async-default", &["misc", "ttsAsyncByDefault"], Kind::Flag(true)),
];

pub struct Flag {
    path: Vec<&'static str>,
    kind: &'static Kind,
}

impl Flag {
    /// `name` is the flag without its leading dashes.
    pub fn named(name: &str) -> Option<Self> {
        if let Some((_, path, kind)) = FIXED.iter().find(|(known, ..)| *known == name) {
            return Some(Self { path: path.to_vec(), kind });
        }
        let of_channel = GUIDES.iter().find_map(|guide| {
            let wanted = name.strip_prefix(guide.service)?.strip_prefix('-')?;
            let mut keys = guide.fields.iter().map(|field| field.key).chain([guide.address_key]);
            Some(Self {
                path: vec![guide.service, keys.find(|key| key.to_kebab_case() == wanted)?],
                kind: &TEXT,
            })
        });
        of_channel.or_else(|| Self::of_speech(name))
    }

    fn of_speech(name: &str) -> Option<Self> {
        TABLES.iter().find_map(|(section, prefix, params)| {
            let key = name.strip_prefix(prefix)?.strip_prefix('-')?;
            let param = params.iter().find(|param| param.key.to_kebab_case() == key)?;
            Some(Self { path: vec!["tts", "params", section, param.key], kind: &param.kind })
        })
    }

    pub fn is_switch(&self) -> bool {
        matches!(self.kind, Kind::Flag(_))
    }

    /// Sets the setting and returns whether the value was valid. A switch with no value is true.
    pub fn apply(&self, value: Option<&str>, layer: &mut Layer) -> bool {
        let value = self.kind.parse(value.unwrap_or(if self.is_switch() { "true" } else { "" }));
        value.map(|value| layer.set(&self.path, value)).is_some()
    }
}
