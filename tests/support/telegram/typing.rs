//! What Telegram's apps make of typed text before the bot sees it.

/// In UTF-16 code units.
const MESSAGE_LIMIT: usize = 4096;

/// Cuts a paste as the desktop app does: at the last blank line, line break or space in the second
/// half of what fits, or else at the limit. Telegram trims each part, so the blanks at a cut are lost.
pub fn split(mut text: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    while let Some(limit) = byte_offset(text, MESSAGE_LIMIT) {
        let half = byte_offset(text, MESSAGE_LIMIT / 2).unwrap();
        let gap = ["\n\n", "\n", " "].iter().find_map(|gap| text[half..limit].rfind(gap));
        let (part, rest) = text.split_at(gap.map_or(limit, |at| half + at));
        parts.push(part.trim());
        text = rest.trim_start();
    }
    parts.push(text.trim());
    parts
}

/// Where the first character starts that does not fit in `units`.
fn byte_offset(text: &str, units: usize) -> Option<usize> {
    let mut used = 0;
    text.find(|character: char| {
        used += character.len_utf16();
        used > units
    })
}
