//! A post as Telegram's HTML.

use crate::domain::ids::Code;
use crate::domain::layout::Post;
use crate::domain::text::markdown::{Style, Token, tokens};
use crate::domain::text::{Format, Text};

/// Telegram drops formatting beyond 100 spans, and with a link its address.
const MOST_SPANS: usize = 80;

pub fn html(post: &Post) -> String {
    let mut html = String::new();
    // Formatted as code, `#k7qa` can be copied with a tap and does not become a hashtag.
    let name = match Code::leading(&post.heading) {
        Some((code, name)) => {
            html.push_str(&format!("<code>#{code}</code> "));
            name
        }
        None => &post.heading,
    };
    if !name.is_empty() {
        html.push_str("<b>");
        prose(name, &mut html);
        html.push_str(if post.body.is_empty() { "</b>" } else { "</b>\n" });
    }
    for (index, text) in post.body.iter().enumerate() {
        html.push_str(if index == 0 { "" } else { "\n\n" });
        body(text, &mut html);
    }
    if let Some(footer) = &post.footer {
        html.push_str("\n\n<i>");
        prose(footer, &mut html);
        html.push_str("</i>");
    }
    html
}

fn body(text: &Text, html: &mut String) {
    match text.format {
        Format::Plain => return prose(&text.source, html),
        // simple-notify-mcp accepts `<spoiler>`, which Telegram does not know.
        Format::Html => {
            return html.push_str(
                &text.source.replace("<spoiler>", "<tg-spoiler>").replace("</spoiler>", "</tg-spoiler>"),
            );
        }
        Format::Markdown => {}
    }
    // Counts the open code spans and links. Telegram finds no mentions there, so escaping is enough.
    let mut shielded = 0;
    let mut is_in_link = false;
    for token in tokens(&text.source, MOST_SPANS) {
        let shields =
            |style: &Style| usize::from(matches!(style, Style::Code | Style::Block { .. } | Style::Link(_)));
        match token {
            Token::Text(text) if shielded > 0 => escape(text, html),
            Token::Text(text) => prose(text, html),
            // Drop code formatting inside a link, or Telegram would keep it and drop the address.
            Token::Open(Style::Code) | Token::Close(Style::Code) if is_in_link => {}
            Token::Open(style) => {
                is_in_link |= matches!(style, Style::Link(_));
                shielded += shields(&style);
                html.push_str(&tags(&style).0);
            }
            Token::Close(style) => {
                is_in_link &= !matches!(style, Style::Link(_));
                shielded -= shields(&style);
                html.push_str(tags(&style).1);
            }
        }
    }
}

fn tags(style: &Style) -> (String, &'static str) {
    match style {
        Style::Bold => ("<b>".into(), "</b>"),
        Style::Italic => ("<i>".into(), "</i>"),
        Style::Strike => ("<s>".into(), "</s>"),
        Style::Code => ("<code>".into(), "</code>"),
        Style::Block { language: None } => ("<pre>".into(), "</pre>"),
        Style::Block { language: Some(language) } => {
            (format!("<pre><code class=\"language-{language}\">"), "</code></pre>")
        }
        Style::Link(address) => {
            let mut tag = "<a href=\"".to_owned();
            escape(address, &mut tag);
            (tag + "\">", "</a>")
        }
    }
}

/// Shows `@name` and `/word` as code, so that neither pings someone nor sends a command on a tap.
fn prose(text: &str, html: &mut String) {
    text.split_inclusive(char::is_whitespace).for_each(|word| prose_word(word, html));
}

fn prose_word(text: &str, html: &mut String) {
    let address_start = text.find("://").map(|at| at + "://".len());
    let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let mut done = 0;
    for (start, _) in text.match_indices(['@', '/']) {
        let (before, after) = (&text[..start], &text[start + 1..]);
        let in_address = address_start.is_some_and(|at| at <= start);
        let joined = before.ends_with(|c: char| c.is_alphanumeric() || "_/<>".contains(c));
        if start < done || in_address || joined || !after.starts_with(is_word) {
            continue;
        }
        let length = after.find(|c: char| !is_word(c) && !"/@".contains(c)).unwrap_or(after.len());
        escape(&text[done..start], html);
        done = start + 1 + length;
        html.push_str(&format!("<code>{}</code>", &text[start..done]));
    }
    escape(&text[done..], html);
}

fn escape(text: &str, html: &mut String) {
    html_escape::encode_double_quoted_attribute_to_string(text, html);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mentions_and_commands_become_code_but_addresses_do_not() {
        let text = Text::markdown("ask @ann to /stop, a@b.org https://x.org/?a=/b `@c` 1 < 2");
        assert_eq!(
            html(&Post::quiet("shop".into(), vec![text])),
            "<b>shop</b>\nask <code>@ann</code> to <code>/stop</code>, a@b.org https://x.org/?a=/b <code>@c</code> 1 &lt; 2"
        );
    }
}
