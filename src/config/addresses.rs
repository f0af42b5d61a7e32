//! Prevents a saved credential from being sent to a different server that a flag or a variable names.

use super::{GUIDES, Layer};
use crate::channels::guide::Link;
use crate::channels::ntfy;

/// Each speech provider's address, and the keys that are sent there.
pub const SPEECH_SERVERS: [(&str, &[&str]); 2] = [
    ("keys.openai.baseUrl", &["keys.openai.apiKey", "transcribe.apiKey"]),
    ("keys.fal.baseUrl", &["keys.fal.apiKey"]),
];

/// Returns whether `overrides` and `file` give different addresses for the setting `key`.
pub(super) fn is_moved(key: &str, file: &Layer, overrides: &Layer) -> bool {
    let address = |layer: &Layer| Some(layer.at(key)?.as_str()?.trim().trim_end_matches('/').to_owned());
    let default = || (key == "ntfy.serverUrl").then(|| ntfy::DEFAULT_SERVER.to_owned());
    address(overrides).is_some_and(|new| Some(new) != address(file).or_else(default))
}

/// Returns `file` without the credentials that `overrides` would send to another server.
pub(super) fn withhold_credentials(file: &Layer, overrides: &Layer) -> Layer {
    let speech = SPEECH_SERVERS
        .map(|(address, keys)| (address.to_owned(), keys.iter().map(|&key| key.to_owned()).collect()));
    let channels = GUIDES.iter().map(|guide| {
        let secrets = guide.fields.iter().filter(|field| field.is_secret).map(|field| field.key);
        // If a recipient's name is itself a secret, as a topic is, then so are the names under `also`.
        let further = matches!(guide.link, Link::Secret { .. }).then_some("also");
        (guide.key(guide.address_key), secrets.chain(further).map(|key| guide.key(key)).collect::<Vec<_>>())
    });
    let mut kept = file.clone();
    for (_, credentials) in channels.chain(speech).filter(|(address, _)| is_moved(address, file, overrides)) {
        credentials.iter().for_each(|key| kept.put(key, None));
    }
    kept
}
