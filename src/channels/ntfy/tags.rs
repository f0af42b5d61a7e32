//! The tags by which farhail knows its own messages and taps when they come back.

use std::collections::BTreeMap;

use crate::domain::ids::Nonce;

/// Marks every message that any farhail publishes.
pub const FARHAIL: &str = "farhail";
/// Marks a card that shows how its question ended.
pub const CLOSED: &str = "closed";
/// Marks a message from farhail itself, which expects no answer.
pub const REMARK: &str = "note";
/// Carries the post's token through a server that has no sequence ids.
const TOKEN_PREFIX: &str = "id:";
const APP: &str = "app";

pub fn for_token(token: &Nonce) -> String {
    format!("{TOKEN_PREFIX}{token}")
}

pub fn token_in(tags: &[String]) -> Option<Nonce> {
    tags.iter().find_map(|tag| tag.strip_prefix(TOKEN_PREFIX)).map(|token| Nonce(token.into()))
}

/// Headers that reveal a tap from a browser: one name, spelt in two ways. The Android app sends both, of
/// which the server reads the first, and the iOS app sends one. A browser joins the two values, as the Fetch
/// standard demands, so its tap arrives with the tag twice.
pub fn app_only_headers() -> BTreeMap<&'static str, &'static str> {
    BTreeMap::from([("X-Tags", APP), ("x-tags", APP)])
}

pub fn is_from_browser(tags: &[String]) -> bool {
    tags == [APP, APP]
}
