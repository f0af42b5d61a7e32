//! Checks the subset of HTML that an agent may send to Telegram unchanged, as simple-notify-mcp allows.

const TAGS: [&str; 15] = [
    "a",
    "b",
    "blockquote",
    "code",
    "del",
    "em",
    "i",
    "ins",
    "pre",
    "s",
    "spoiler",
    "strike",
    "strong",
    "tg-spoiler",
    "u",
];

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refused {
    #[error("The HTML tag <{0}> is not allowed. These are: {tags}.", tags = TAGS.join(", "))]
    Tag(String),
    #[error(
        "The HTML tag <{0}> has an attribute that is not allowed. Only <a> has one: a double-quoted http(s) href."
    )]
    Attribute(String),
    #[error("The HTML has a < that opens no tag. Write it as &lt;.")]
    Unclosed,
}

/// Returns the text without its tags, or an error if a tag is not allowed.
pub fn visible(source: &str) -> Result<String, Refused> {
    let mut pieces = source.split('<');
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (tag, after) = piece.split_once('>').ok_or(Refused::Unclosed)?;
        check(tag.trim_end())?;
        text.push_str(after);
    }
    Ok(html_escape::decode_html_entities(&text).into_owned())
}

fn check(tag: &str) -> Result<(), Refused> {
    let (name, attributes) = tag.split_once(char::is_whitespace).unwrap_or((tag, ""));
    let bare = name.strip_prefix('/').unwrap_or(name).to_ascii_lowercase();
    if !TAGS.contains(&bare.as_str()) {
        return Err(Refused::Tag(super::excerpt(&bare, 40)));
    }
    let href = attributes.trim().strip_prefix("href=\"").and_then(|rest| rest.strip_suffix('"'));
    let is_link = href.is_some_and(|href| {
        !href.contains('"')
            && ["http://", "https://"].iter().any(|scheme| href.to_ascii_lowercase().starts_with(scheme))
    });
    let is_valid = if name.eq_ignore_ascii_case("a") { is_link } else { attributes.is_empty() };
    is_valid.then_some(()).ok_or(Refused::Attribute(bare))
}
