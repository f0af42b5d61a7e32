//! The three values of `parse_mode`.

use serde_json::json;

use super::{connected, send};
use crate::compat::sets::{assert_all_refused, body};
use crate::support::telegram::Fault;
use crate::support::{Phone, Style, assert_has};

#[tokio::test]
async fn plain_is_the_default_and_changes_only_line_ends() {
    let (phone, _home, agent) = connected().await;
    let text = "# **a** _b_ `c`\r\n<b>d</b> &amp; \\* [e](https://example.com)";
    for input in [json!({"text": text}), json!({"text": text, "parse_mode": "plain"})] {
        let card = send(&phone, &agent, input).await;
        assert_eq!(body(&card), text.replace("\r\n", "\n"));
        assert!(card.styled.iter().all(|(_, text)| text == "alpha"), "{card:#?}");
    }
}

#[tokio::test]
async fn markdown_becomes_telegrams_styles() {
    let (phone, _home, agent) = connected().await;
    for (text, style) in [
        ("**word**", Style::Bold),
        ("*word*", Style::Italic),
        ("_word_", Style::Italic),
        ("~~word~~", Style::Other),
        ("`word`", Style::Code),
        ("```\nword\n```", Style::Code),
        ("[word](https://example.com/?a=1&b=2)", Style::Link("https://example.com/?a=1&b=2".into())),
        ("[word](http://example.com/a_b_c)", Style::Link("http://example.com/a_b_c".into())),
        ("# word", Style::Bold),
        ("###### word", Style::Bold),
    ] {
        let card = send(&phone, &agent, json!({"text": text, "parse_mode": "markdown"})).await;
        assert_eq!(body(&card), "word", "{text}");
        assert!(card.shows("word", &style), "{text}: {card:#?}");
    }
}

#[tokio::test]
async fn markdown_leaves_the_rest_as_written() {
    let (phone, _home, agent) = connected().await;
    for (text, shown) in [
        ("a & b < c > \"d\" <b>e</b> &amp;", None),
        ("[word](ftp://example.com)", None),
        ("####### word", None),
        ("#word", None),
        ("snake_case_name", None),
        ("one\r\ntwo", Some("one\ntwo")),
        ("`**word**`", Some("**word**")),
    ] {
        let card = send(&phone, &agent, json!({"text": text, "parse_mode": "markdown"})).await;
        assert_eq!(body(&card), shown.unwrap_or(text));
    }
}

#[tokio::test]
async fn markdown_that_telegram_refuses_is_sent_again_as_its_source() {
    let (phone, _home, agent) = connected().await;
    phone.fail("sendMessage", 1, Fault::BadMarkup);
    let card = send(&phone, &agent, json!({"text": "**a** < b", "parse_mode": "markdown"})).await;
    assert_eq!(body(&card), "**a** < b");
    assert!(!card.shows("**a**", &Style::Bold));
}

#[tokio::test]
async fn allowed_html_keeps_its_styles() {
    let (phone, _home, agent) = connected().await;
    for (tags, style) in [
        ("b strong", Style::Bold),
        ("i em", Style::Italic),
        ("code pre", Style::Code),
        ("blockquote del ins s strike tg-spoiler u", Style::Other),
    ] {
        for tag in tags.split(' ') {
            let input = json!({"text": format!("<{tag}>1 &lt; 2</{tag}>"), "parse_mode": "html"});
            let card = send(&phone, &agent, input).await;
            assert_eq!(body(&card), "1 < 2", "{tag}");
            assert!(card.shows("1 < 2", &style), "{tag}: {card:#?}");
        }
    }
    let text = "<a href=\"https://example.com/?a=1&amp;b=2\">the <b>log</b></a>\r\nonly=this";
    let card = send(&phone, &agent, json!({"text": text, "parse_mode": "html"})).await;
    assert_eq!(body(&card), "the log\nonly=this");
    assert!(card.shows("the log", &Style::Link("https://example.com/?a=1&b=2".into())));
}

#[tokio::test]
async fn other_html_is_refused_before_it_is_sent() {
    let (phone, _home, agent) = connected().await;
    let texts = [
        "<div>a</div>",
        "a<br>b",
        "<span class=\"tg-spoiler\">a</span>",
        "<code class=\"language-rust\">a</code>",
        "<b onclick=\"x\">a</b>",
        "<a>a</a>",
        "<a href='https://example.com'>a</a>",
        "<a href=https://example.com>a</a>",
        "<a href=\"tg://user?id=1\">a</a>",
        "<a href=\"https://example.com\" title=\"b\">a</a>",
        "1 < 2",
    ];
    let inputs = texts.map(|text| json!({"text": text, "parse_mode": "html"}));
    assert_all_refused(&agent, "telegram_notify", inputs).await;
    assert!(!phone.methods_called().contains(&"sendMessage".into()));
}

#[tokio::test]
async fn unbalanced_html_is_an_error() {
    let (phone, _home, agent) = connected().await;
    let inputs = ["<b>a", "a</b>", "<b><i>a</b></i>"].map(|text| json!({"text": text, "parse_mode": "html"}));
    assert_all_refused(&agent, "telegram_notify", inputs).await;
    // It does not matter whether farhail or Telegram notices.
    phone.take_mistakes();
    assert_eq!(phone.cards().await, []);
}

#[tokio::test]
async fn html_that_telegram_refuses_is_not_sent_again() {
    let (phone, _home, agent) = connected().await;
    phone.fail("sendMessage", 1, Fault::BadMarkup);
    let told = agent.refused("telegram_notify", json!({"text": "<b>a</b>", "parse_mode": "html"})).await;
    assert_has(told, "parse entities");
    assert_eq!(phone.cards().await, []);
}

#[tokio::test]
async fn long_text_is_split() {
    let (phone, _home, agent) = connected().await;
    for (mode, letter) in [("plain", "x"), ("markdown", "🙂")] {
        send(&phone, &agent, json!({"text": letter.repeat(4097), "parse_mode": mode})).await;
        let cards = phone.cards().await;
        assert_eq!(cards.iter().map(|card| card.text.matches(letter).count()).sum::<usize>(), 4097);
    }
}

#[tokio::test]
async fn html_is_limited_to_4096_visible_utf16_units() {
    let (phone, _home, agent) = connected().await;
    let bold = |text: String| json!({"text": format!("<b>{text}</b>"), "parse_mode": "html"});
    assert_all_refused(&agent, "telegram_notify", [bold("x".repeat(4097)), bold("🙂".repeat(2049))]).await;
    send(&phone, &agent, bold("&lt;".repeat(4096))).await;
    let cards = phone.cards().await;
    assert_eq!(cards.iter().map(|card| card.text.matches('<').count()).sum::<usize>(), 4096);
}

#[tokio::test]
async fn a_spoiler_tag_is_sent_as_the_one_that_telegram_knows() {
    let (phone, _home, agent) = connected().await;
    let card = send(&phone, &agent, json!({"text": "<spoiler>twist</spoiler>", "parse_mode": "html"})).await;
    assert!(card.shows("twist", &Style::Other));
}

#[tokio::test]
async fn html_with_no_visible_text_is_refused() {
    let (_phone, _home, agent) = connected().await;
    agent.refused("telegram_notify", json!({"text": "<b> </b>", "parse_mode": "html"})).await;
}
