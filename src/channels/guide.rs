//! How a service is set up, as data, so that the wizard, the page and the flags need no change
//! for a new one.

use serde::Serialize;

pub struct Guide {
    /// The channel's name, which is also that of its section in the settings.
    pub service: &'static str,
    pub title: &'static str,
    pub summary: &'static str,
    /// What the person does first, at the service. After a blank line may come text to paste there.
    pub explanation: &'static str,
    pub fields: &'static [Field],
    /// The setting that holds its base URL.
    pub address_key: &'static str,
    pub link: Link,
}

pub struct Field {
    pub key: &'static str,
    pub label: &'static str,
    pub is_secret: bool,
    /// Whether the wizard asks for this field. Other fields are found by pairing, or are rarely needed.
    pub is_required: bool,
}

/// How farhail comes to know where the person is.
#[derive(Clone, Copy)]
pub enum Link {
    /// They send a one-time code from the chat, whose id then goes into this setting.
    Code { chat_key: &'static str },
    /// They subscribe to a secret name that farhail makes up for this setting.
    Secret { key: &'static str },
}

impl Guide {
    /// The full name of a key in this channel's section, such as `telegram.chatId`.
    pub fn key(&self, key: &str) -> String {
        format!("{}.{key}", self.service)
    }

    /// The full name of the setting that says where the person is.
    pub fn link_key(&self) -> String {
        let (Link::Code { chat_key: key } | Link::Secret { key }) = self.link;
        self.key(key)
    }

    /// The full names of the settings that the person must get from the chat service.
    pub fn credential_keys(&self) -> impl Iterator<Item = String> {
        self.fields.iter().filter(|field| field.is_required).map(|field| self.key(field.key))
    }

    /// The keys of its section that decide where messages go and who answers them.
    pub fn reach_keys(&self) -> impl Iterator<Item = &'static str> {
        self.fields.iter().map(|field| field.key).chain([self.address_key, "allowedUsers", "also"])
    }

    /// The explanation's prose, and its text to paste, which must be shown exactly as it is.
    pub fn steps(&self) -> (&'static str, Option<&'static str>) {
        self.explanation
            .split_once("\n\n")
            .map_or((self.explanation, None), |(prose, text)| (prose, Some(text)))
    }
}

impl Field {
    pub const fn credential(key: &'static str, label: &'static str) -> Self {
        Self { key, label, is_secret: true, is_required: true }
    }

    pub const fn optional(key: &'static str, label: &'static str, is_secret: bool) -> Self {
        Self { key, label, is_secret, is_required: false }
    }
}

/// What to show the person who is pairing.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Invitation {
    pub instructions: String,
    /// Links for the person to open. The first is also shown as a QR code.
    pub links: Vec<Hyperlink>,
    /// Something that keeps replies from arriving, which farhail can remove if the person agrees.
    pub obstacle: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Hyperlink {
    pub label: &'static str,
    pub url: String,
}

/// The subject of the finding that tells whether farhail can write to a chat.
pub const SENDING: &str = "sending";
/// The subject of the failure that is found in a chat where no one may answer.
pub const ANSWERS: &str = "answers";

/// One result of `doctor`.
#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub status: Health,
    pub subject: String,
    /// What was found and, if it is a problem, how to fix it.
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Health {
    Ok,
    Note,
    Fail,
}

impl Health {
    pub fn of(self, subject: impl Into<String>, detail: impl ToString) -> Finding {
        Finding { status: self, subject: subject.into(), detail: detail.to_string() }
    }
}

impl Finding {
    pub fn from_result(subject: impl Into<String>, result: Result<impl ToString, impl ToString>) -> Self {
        match result {
            Ok(detail) => Health::Ok.of(subject, detail),
            Err(problem) => Health::Fail.of(subject, problem),
        }
    }
}
