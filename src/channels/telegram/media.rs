//! Reads the files and locations in a message, or in one block of a rich message.

use serde::Deserialize;
use serde_json::Value;

use crate::channels::chat::content::Content;
use crate::channels::{FileKind, RemoteFile};

/// Each field that holds one file, with a name for a file that has none.
const FIELDS: [(&str, &str, FileKind); 8] = [
    ("document", "file", FileKind::Other),
    ("animation", "animation.mp4", FileKind::Other),
    ("voice", "voice.ogg", FileKind::VoiceNote),
    ("voice_note", "voice.ogg", FileKind::VoiceNote),
    ("audio", "audio.mp3", FileKind::Other),
    ("video", "video.mp4", FileKind::Other),
    ("video_note", "video.mp4", FileKind::Other),
    ("live_photo", "live-photo.mp4", FileKind::Other),
];

#[derive(Deserialize)]
pub struct File {
    pub file_id: String,
    file_name: Option<String>,
    pub file_size: Option<u64>,
    pub width: Option<u64>,
    pub height: Option<u64>,
}

#[derive(Deserialize)]
pub struct Location {
    latitude: f64,
    longitude: f64,
}

impl Location {
    pub fn describe(self) -> String {
        format!("Location: {}, {}", self.latitude, self.longitude)
    }
}

pub fn add_files(holder: &Value, content: &mut Content) {
    let photo = largest(content.parse_each(&holder["photo"]));
    content.files.extend(photo.map(|file| remote(file, "photo.jpg", FileKind::Photo)));
    for (field, fallback, kind) in FIELDS {
        // For the sake of old bots, a message repeats its animation as a document.
        if field != "animation" || holder["document"].is_null() {
            let file = content.parse(&holder[field]);
            content.files.extend(file.map(|file| remote(file, fallback, kind)));
        }
    }
}

/// Picks the largest of the sizes in which Telegram offers a photo.
pub fn largest(sizes: Vec<File>) -> Option<File> {
    let area = |size: &File| size.width.zip(size.height).map(|(width, height)| width.saturating_mul(height));
    sizes.into_iter().max_by_key(|size| (size.file_size, area(size)))
}

/// Collects every `file_unique_id` within `value`. Unlike `file_id`, it stays the same over time.
pub fn unique_ids(value: &Value) -> Vec<&str> {
    match value {
        Value::Array(items) => items.iter().flat_map(unique_ids).collect(),
        Value::Object(fields) => match value["file_unique_id"].as_str() {
            Some(id) => vec![id],
            None => fields.values().flat_map(unique_ids).collect(),
        },
        _ => Vec::new(),
    }
}

fn remote(file: File, fallback: &str, kind: FileKind) -> RemoteFile {
    RemoteFile { handle: file.file_id, name: file.file_name.unwrap_or(fallback.into()), kind }
}
