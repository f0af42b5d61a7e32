//! The JSON that agents and scripts get, the same from a tool and from a command.

use std::path::PathBuf;

use serde::Serialize;

use crate::domain::delivery::DeliveryStatus;
use crate::domain::ids::{EntryId, RequestId};
use crate::domain::inbound::About;
use crate::domain::message::Attachment;
use crate::domain::time::Time;
use crate::platform::home::Home;
use crate::protocol::{Advice, InboxMessage, Progress, Report};

/// A result, with what else the agent should know.
#[derive(Serialize)]
pub struct Advised<T> {
    #[serde(flatten)]
    value: T,
    #[serde(skip_serializing_if = "Option::is_none")]
    unread: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    warning: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    next: Option<&'static str>,
}

impl<T> Advised<T> {
    pub fn new(value: T, advice: &Advice, next: Option<&'static str>) -> Self {
        let unread = Some(advice.unread).filter(|&count| count > 0);
        let warning = Some(advice.warnings.join(" ")).filter(|text| !text.is_empty());
        Self { value, unread, warning, next }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Question {
    question_id: RequestId,
    #[serde(flatten)]
    status: Status,
}

#[derive(Serialize)]
#[serde(tag = "status", rename_all = "lowercase")]
enum Status {
    Answered {
        answer: String,
        by: String,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        choices: Vec<String>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        files: Vec<File>,
    },
    Pending(Unanswered),
    Timeout(Unanswered),
    Closed {
        reason: String,
    },
}

/// For an unanswered question: the channels that delivered it, or the reason why none has.
#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Unanswered {
    Via(Vec<String>),
    Reason(String),
}

impl Question {
    pub fn new(report: &Report, home: &Home) -> Self {
        let unanswered = || match report.delivery.clone() {
            DeliveryStatus::Delivered { via } => Unanswered::Via(via),
            DeliveryStatus::Queued { reason } | DeliveryStatus::Refused { reason } => {
                Unanswered::Reason(reason)
            }
        };
        let status = match &report.progress {
            Progress::Answered { answer, .. } => Status::Answered {
                answer: answer.reply.text.clone(),
                by: answer.reply.from.name.clone(),
                choices: answer.picked.clone(),
                files: File::all(&answer.reply.files, home),
            },
            Progress::Pending => Status::Pending(unanswered()),
            Progress::Timeout => Status::Timeout(unanswered()),
            Progress::Closed { reason, .. } => Status::Closed { reason: reason.clone() },
        };
        Self { question_id: report.id.clone(), status }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct File {
    name: String,
    mime_type: String,
    size: u64,
    path: PathBuf,
}

impl File {
    fn all(files: &[Attachment], home: &Home) -> Vec<Self> {
        let view = |file: &Attachment| Self {
            name: file.name.clone(),
            mime_type: file.mime_type.clone(),
            size: file.size,
            path: home.file(file),
        };
        files.iter().map(view).collect()
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Message {
    id: EntryId,
    text: String,
    from: String,
    at: Time,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    files: Vec<File>,
    #[serde(flatten)]
    about: Option<Subject>,
}

#[derive(Serialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
enum Subject {
    Answer { question_id: RequestId, question: String },
    Quote { reply_to: String },
    Edit { edited: bool },
}

impl Message {
    pub fn new(message: &InboxMessage, home: &Home) -> Self {
        let reply = &message.item.reply;
        let about = match message.item.about.clone() {
            About::Answer { id, question } => Some(Subject::Answer { question_id: id, question }),
            About::Quote(reply_to) => Some(Subject::Quote { reply_to }),
            About::Edit => Some(Subject::Edit { edited: true }),
            About::Nothing | About::Bounce | About::Retry => None,
        };
        Self {
            id: message.id,
            text: reply.text.clone(),
            from: reply.from.name.clone(),
            at: reply.at,
            files: File::all(&reply.files, home),
            about,
        }
    }
}

/// A reply as plain text: its words, then the path of each file.
pub fn reply_text(reply: &crate::domain::inbound::Reply, home: &Home) -> String {
    let files: String =
        reply.files.iter().map(|file| format!("\n[file: {}]", home.file(file).display())).collect();
    format!("{}{files}", reply.text).trim().to_owned()
}
