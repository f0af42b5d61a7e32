//! Types for values that people write in settings. Their errors never quote the value, which may be secret.

use std::borrow::Cow;
use std::time::Duration;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use url::Url;

/// A credential. It can be neither printed nor serialised.
#[derive(Clone, Debug, Deserialize)]
#[serde(from = "Id")]
pub struct Secret {
    text: SecretString,
    is_name: bool,
}

impl Secret {
    /// A name that gives access to whoever knows it, such as an ntfy topic. People often choose an
    /// ordinary word for one, and that word must stay readable in ordinary text.
    pub fn name(text: &str) -> Self {
        Self { text: text.into(), is_name: true }
    }

    pub fn is_name(&self) -> bool {
        self.is_name
    }

    pub fn expose(&self) -> &str {
        self.text.expose_secret()
    }
}

impl From<Id> for Secret {
    fn from(id: Id) -> Self {
        Self { text: id.0.into(), is_name: false }
    }
}

impl JsonSchema for Secret {
    fn schema_name() -> Cow<'static, str> {
        "Secret".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        String::json_schema(generator)
    }
}

/// Masks `secrets` in a service's error. What agents send is masked by [`crate::domain::secrets`].
pub fn mask<'a>(text: &str, secrets: impl IntoIterator<Item = &'a Secret>) -> String {
    // A short password or a plain name is likelier to be an ordinary word of the text than a leak.
    let is_rare = |secret: &&Secret| {
        let is_plain_name = secret.is_name && secret.expose().chars().all(char::is_alphabetic);
        secret.expose().len() >= if is_plain_name { 16 } else { 8 }
    };
    secrets
        .into_iter()
        .filter(is_rare)
        .fold(text.to_owned(), |text, secret| text.replace(secret.expose(), "[secret]"))
}

/// Text, which may have been written as a number or pasted with a space.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(from = "TextOrNumber")]
pub struct Id(pub String);

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected text or a whole number")]
enum TextOrNumber {
    Text(String),
    Number(i64),
}

impl From<TextOrNumber> for Id {
    fn from(value: TextOrNumber) -> Self {
        Self(match value {
            TextOrNumber::Text(text) => text.trim().to_owned(),
            TextOrNumber::Number(number) => number.to_string(),
        })
    }
}

/// A service's address, with no slash at the end.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct BaseUrl(String);

impl BaseUrl {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn is_loopback(&self) -> bool {
        Url::parse(&self.0).is_ok_and(|url| match url.host() {
            Some(url::Host::Ipv4(address)) => address.is_loopback(),
            Some(url::Host::Ipv6(address)) => address.is_loopback(),
            host => host == Some(url::Host::Domain("localhost")),
        })
    }

    pub fn or<'a>(this: Option<&'a Self>, default: &'a str) -> &'a str {
        this.map_or(default, |url| &url.0)
    }
}

impl TryFrom<String> for BaseUrl {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let url = Url::parse(&text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or("expected an address that starts with https:// or http://")?;
        if !url.username().is_empty() || url.query().is_some() || url.fragment().is_some() {
            return Err("expected an address with no login or query in it");
        }
        Ok(Self(url.as_str().trim_end_matches('/').to_owned()))
    }
}

/// A length of time, such as "90s" or "10m".
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(try_from = "Id")]
pub struct Span(pub Duration);

impl TryFrom<Id> for Span {
    type Error = &'static str;

    fn try_from(text: Id) -> Result<Self, Self::Error> {
        let span = humantime::parse_duration(&text.0);
        span.map(Self).map_err(|_| "expected a time with a unit, such as \"90s\" or \"10m\"")
    }
}

pub fn parse_flag(text: &str) -> Option<bool> {
    match text.trim().to_ascii_lowercase().as_str() {
        "1" | "true" | "yes" | "on" => Some(true),
        "0" | "false" | "no" | "off" => Some(false),
        _ => None,
    }
}
