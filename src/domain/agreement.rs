//! Tells plain agreement and plain refusal from other words, as people really type them.

const AGREEMENTS: &[&str] = &[
    "yes",
    "y",
    "yep",
    "yeah",
    "yup",
    "ok",
    "okay",
    "sure",
    "allow",
    "allowed",
    "approve",
    "approved",
    "confirm",
    "confirmed",
    "proceed",
    "lgtm",
    "go",
    "go ahead",
    "do it",
    "looks good",
    "sounds good",
    "👍",
    "👌",
    "🆗",
    "✅",
    "✔",
    "☑",
];
const REFUSALS: &[&str] = &["no", "n", "nope", "deny", "denied", "reject", "rejected", "👎", "❌", "✖", "🚫"];

/// `text` without what changes nothing of its meaning: its case, its spacing, quotation marks around
/// it, an emoji's skin tone, and final punctuation. A question mark stays, since "ok?" agrees to nothing.
pub fn plain(text: &str) -> String {
    let is_decoration = |c: &char| matches!(c, '\u{fe0e}' | '\u{fe0f}' | '\u{1f3fb}'..='\u{1f3ff}');
    let is_quote = |c: char| "\"'“”‘’«»„`".contains(c);
    let is_final = |c: char| c.is_whitespace() || is_quote(c) || ".!,;:…。！".contains(c);
    let words = text.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase();
    let words: String = words.chars().filter(|c| !is_decoration(c)).collect();
    match words.trim_start_matches(is_quote).trim_end_matches(is_final) {
        "" => words,
        trimmed => trimmed.to_owned(),
    }
}

/// Whether `text` is a plain yes. This and the next two functions take the output of `plain`.
pub fn agrees(text: &str) -> bool {
    AGREEMENTS.contains(&text)
}

pub fn refuses(text: &str) -> bool {
    REFUSALS.contains(&text)
}

/// Whether it starts with agreement, or with one of the `granting` labels, as "yes, but only staging" does.
pub fn starts_by_agreeing(text: &str, granting: &[String]) -> bool {
    let starts_with = |words: &str| {
        text.strip_prefix(words).is_some_and(|rest| {
            !(rest.starts_with(char::is_alphanumeric) && words.ends_with(char::is_alphanumeric))
        })
    };
    AGREEMENTS.iter().any(|words| starts_with(words))
        || granting.iter().any(|label| starts_with(&plain(label)))
}
