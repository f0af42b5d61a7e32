//! Every provider parameter, defined once for the settings, the flags and the requests.

use std::borrow::Cow;
use std::marker::PhantomData;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use self::Kind::*;
use crate::domain::values::parse_flag;

pub struct Param {
    /// Its name in the settings. The flag is the provider's prefix plus this in kebab case.
    pub key: &'static str,
    /// Its path in the request's JSON, such as `voice_setting.speed`.
    field: &'static str,
    pub kind: Kind,
}

pub enum Kind {
    /// A value outside the range is clamped, not refused.
    Number {
        min: f64,
        max: f64,
        default: f64,
    },
    Integer {
        min: i64,
        max: i64,
        default: i64,
    },
    Flag(bool),
    /// The allowed values, separated by spaces, and the default.
    OneOf(&'static str, Option<&'static str>),
    /// Any text. The fields are suggested values, separated by spaces, and the default.
    Any(&'static str, Option<&'static str>),
    List,
}

pub trait Table {
    /// The provider's key under `tts.params` in the settings.
    const SECTION: &str;
    const FLAG_PREFIX: &str;
    const PARAMS: &[Param];
}

#[derive(Clone, Debug, Default)]
pub struct Openai;
#[derive(Clone, Debug, Default)]
pub struct Minimax;
#[derive(Clone, Debug, Default)]
pub struct Elevenlabs;

/// Each provider's section, flag prefix and parameters.
pub const TABLES: [(&str, &str, &[Param]); 3] =
    [table::<Openai>(), table::<Minimax>(), table::<Elevenlabs>()];

const fn table<T: Table>() -> (&'static str, &'static str, &'static [Param]) {
    (T::SECTION, T::FLAG_PREFIX, T::PARAMS)
}

const fn param(key: &'static str, field: &'static str, kind: Kind) -> Param {
    Param { key, field, kind }
}

const fn number(min: f64, max: f64, default: f64) -> Kind {
    Number { min, max, default }
}

const fn around_zero(reach: i64) -> Kind {
    Integer { min: -reach, max: reach, default: 0 }
}

impl Table for Openai {
    const SECTION: &str = "openai";
    const FLAG_PREFIX: &str = "openai";
    const PARAMS: &[Param] = &[
        param(
            "model",
            "model",
            Any(
                "gpt-realtime-2.1-mini gpt-4o-mini-tts gpt-4o-mini-tts-2025-12-15 tts-1 tts-1-hd",
                Some("gpt-4o-mini-tts"),
            ),
        ),
        param(
            "voice",
            "voice",
            Any("alloy ash ballad coral echo fable nova onyx sage shimmer verse marin cedar", Some("alloy")),
        ),
        param("speed", "speed", number(0.25, 4.0, 1.0)),
        param("responseFormat", "response_format", OneOf("mp3 opus aac flac wav pcm", Some("mp3"))),
        param("instructions", "instructions", Any("", None)),
    ];
}

const MINIMAX_VOICES: &str = "Wise_Woman Friendly_Person Inspirational_girl Deep_Voice_Man Calm_Woman Casual_Guy \
    Lively_Girl Patient_Man Young_Knight Determined_Man Lovely_Girl Decent_Boy Imposing_Manner Elegant_Man \
    Abbess Sweet_Girl_2 Exuberant_Girl";
const MINIMAX_LANGUAGES: &str = "auto Chinese Chinese,Yue English Arabic Russian Spanish French Portuguese German \
    Turkish Dutch Ukrainian Vietnamese Indonesian Japanese Italian Korean Thai Polish Romanian Greek Czech \
    Finnish Hindi Bulgarian Danish Hebrew Malay Slovak Swedish Croatian Hungarian Norwegian Slovenian \
    Catalan Nynorsk Afrikaans";

impl Table for Minimax {
    const SECTION: &str = "falMinimax";
    const FLAG_PREFIX: &str = "fal-minimax";
    const PARAMS: &[Param] = &[
        param("voiceId", "voice_setting.voice_id", Any(MINIMAX_VOICES, Some("Wise_Woman"))),
        param("speed", "voice_setting.speed", number(0.5, 2.0, 1.0)),
        param("vol", "voice_setting.vol", number(0.01, 10.0, 1.0)),
        param("pitch", "voice_setting.pitch", around_zero(12)),
        param(
            "emotion",
            "voice_setting.emotion",
            OneOf("happy sad angry fearful disgusted surprised neutral", None),
        ),
        param("englishNormalization", "voice_setting.english_normalization", Flag(false)),
        param("languageBoost", "language_boost", Any(MINIMAX_LANGUAGES, Some("auto"))),
        param("outputFormat", "output_format", OneOf("url hex", Some("url"))),
        param("audioFormat", "audio_setting.format", OneOf("mp3 pcm flac", Some("mp3"))),
        param(
            "audioSampleRate",
            "audio_setting.sample_rate",
            OneOf("8000 16000 22050 24000 32000 44100", Some("32000")),
        ),
        param("audioChannel", "audio_setting.channel", OneOf("1 2", Some("1"))),
        param("audioBitrate", "audio_setting.bitrate", OneOf("32000 64000 128000 256000", Some("128000"))),
        param("normalizationEnabled", "normalization_setting.enabled", Flag(true)),
        param(
            "normalizationTargetLoudness",
            "normalization_setting.target_loudness",
            number(-70.0, -10.0, -18.0),
        ),
        param("normalizationTargetRange", "normalization_setting.target_range", number(0.0, 20.0, 8.0)),
        param("normalizationTargetPeak", "normalization_setting.target_peak", number(-3.0, 0.0, -0.5)),
        param("voiceModifyPitch", "voice_modify.pitch", around_zero(100)),
        param("voiceModifyIntensity", "voice_modify.intensity", around_zero(100)),
        param("voiceModifyTimbre", "voice_modify.timbre", around_zero(100)),
        param("pronunciationToneList", "pronunciation_dict.tone_list", List),
    ];
}

const ELEVENLABS_VOICES: &str = "Rachel Aria Roger Sarah Laura Charlie George Callum River Liam Charlotte Alice \
    Matilda Will Jessica Eric Chris Brian Daniel Lily Bill";

impl Table for Elevenlabs {
    const SECTION: &str = "falElevenlabs";
    const FLAG_PREFIX: &str = "fal-elevenlabs";
    const PARAMS: &[Param] = &[
        param("voice", "voice", Any(ELEVENLABS_VOICES, Some("Rachel"))),
        param("stability", "stability", number(0.0, 1.0, 0.5)),
        param("similarityBoost", "similarity_boost", number(0.0, 1.0, 0.75)),
        param("style", "style", number(0.0, 1.0, 0.0)),
        param("speed", "speed", number(0.7, 1.2, 1.0)),
        param("timestamps", "timestamps", Flag(false)),
        param("languageCode", "language_code", Any("", None)),
        param("applyTextNormalization", "apply_text_normalization", OneOf("auto on off", Some("auto"))),
    ];
}

impl Kind {
    /// Parses the text of a flag, a form field or a setting. Returns `None` if it is not valid.
    pub fn parse(&self, text: &str) -> Option<Value> {
        let text = text.trim();
        let number = || text.replace(',', ".").parse::<f64>().ok().filter(|number| number.is_finite());
        match *self {
            Number { min, max, .. } => number().map(|number| plain(number.clamp(min, max))),
            Integer { min, max, .. } => number().map(|number| (number.round() as i64).clamp(min, max).into()),
            Flag(_) => parse_flag(text).map(Value::from),
            OneOf(options, _) => {
                let option = options.split(' ').find(|option| option.eq_ignore_ascii_case(text))?;
                Some(option.parse::<i64>().map_or(option.into(), Value::from))
            }
            Any(..) => (!text.is_empty()).then(|| text.into()),
            List => {
                let items: Vec<_> =
                    text.split([',', '\n']).map(str::trim).filter(|item| !item.is_empty()).collect();
                (!items.is_empty()).then(|| items.into())
            }
        }
    }

    pub fn default(&self) -> Option<Value> {
        match *self {
            Number { default, .. } => Some(plain(default)),
            Integer { default, .. } => Some(default.into()),
            Flag(default) => Some(default.into()),
            OneOf(_, default) | Any(_, default) => self.parse(default?),
            List => None,
        }
    }
}

/// Makes a JSON number, writing a whole one as `1` and not `1.0`.
fn plain(number: f64) -> Value {
    if number.fract() == 0.0 { (number as i64).into() } else { number.into() }
}

/// One provider's section of the settings.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(transparent)]
pub struct Params<T> {
    given: Map<String, Value>,
    #[serde(skip)]
    table: PhantomData<T>,
}

impl<T: Table> Params<T> {
    /// The value from the settings, or the default if that is missing or invalid.
    fn value(&self, param: &Param) -> Option<Value> {
        let given = self.given.get(param.key).and_then(|value| match (value, &param.kind) {
            (Value::Array(items), List) => {
                (!items.is_empty() && items.iter().all(Value::is_string)).then(|| value.clone())
            }
            (Value::String(text), kind) => kind.parse(text),
            (Value::Number(_) | Value::Bool(_), kind) => kind.parse(&value.to_string()),
            _ => None,
        });
        given.or_else(|| param.kind.default())
    }

    /// The request's body, with `text` in `text_field`.
    pub fn body(&self, text_field: &str, text: &str) -> Value {
        let mut body = json!({ text_field: text });
        for param in T::PARAMS {
            if let Some(value) = self.value(param) {
                *param.field.split('.').fold(&mut body, |level, name| &mut level[name]) = value;
            }
        }
        body
    }
}

impl<T: Table> JsonSchema for Params<T> {
    fn schema_name() -> Cow<'static, str> {
        T::SECTION.into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let properties: Map<_, _> = T::PARAMS.iter().map(|param| (param.key.to_owned(), json!({}))).collect();
        schemars::json_schema!({ "type": "object", "properties": properties })
    }
}
