//! Markdown, on the services that farhail renders it for with the same result.

use crate::support::{Discord, Phone, Style, Telegram, paired};

async fn markdown_becomes_formatting<P: Phone>() {
    let (phone, home) = paired::<P>().await;
    let text = "**Bold** *slanted* `a<b>` [docs](https://example.com/?a=1&b=2)\n\n\
                ```sh\necho \"**kept**\" && ls\n```";
    home.agent("alpha").await.notify(text).await;
    let card = phone.card("Bold slanted a<b> docs").await;
    for (phrase, style) in [
        ("Bold", Style::Bold),
        ("slanted", Style::Italic),
        ("a<b>", Style::Code),
        ("docs", Style::Link("https://example.com/?a=1&b=2".into())),
        ("echo \"**kept**\" && ls", Style::Code),
    ] {
        assert!(card.shows(phrase, &style), "{phrase} in {card:#?}");
    }
}

#[tokio::test]
async fn on_telegram() {
    markdown_becomes_formatting::<Telegram>().await;
}

#[tokio::test]
async fn on_discord() {
    markdown_becomes_formatting::<Discord>().await;
}
