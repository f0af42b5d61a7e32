//! Text and files arrive as they were sent.

use serde_json::json;

use crate::support::{Card, Phone, Priority, assert_has, assert_lacks, paired};

pub async fn a_notice_names_its_agent<P: Phone>() {
    let (phone, home) = paired::<P>().await;
    let agent = home.agent("alpha").await;
    let notice = json!({"message": "All green", "title": "Сборка готова 🎉"});
    let output = agent.call("notify_human", notice).await;
    assert_eq!(output["status"], "delivered");
    assert_eq!(output["via"], json!([P::SERVICE]));
    let card = phone.card("All green").await;
    assert_eq!(card.heading(), "alpha: Сборка готова 🎉");
}

pub async fn a_key_edits_the_notice<P: Phone>() {
    let (phone, home) = paired::<P>().await;
    let (alpha, beta) = (home.agent("alpha").await, home.agent("beta").await);
    let progress = |message| json!({"message": message, "key": "build"});
    alpha.call("notify_human", progress("Step 1")).await;
    let card = phone.card("Step 1").await;
    for _ in 0..2 {
        let output = alpha.call("notify_human", progress("Step 2")).await;
        assert_eq!(output["status"], "delivered");
    }
    assert_lacks(phone.edited(&card, "Step 2").await.text, "Step 1");

    beta.call("notify_human", progress("Same key")).await;
    assert!(!phone.card("Same key").await.is(&card));
    assert_eq!(phone.cards().await.len(), 2);
}

pub async fn a_low_priority_is_quiet<P: Phone>() {
    let (phone, home) = paired::<P>().await;
    let agent = home.agent("alpha").await;
    let quiet = json!({"message": "Whisper", "priority": "low"});
    agent.call("notify_human", quiet).await;
    agent.notify("Speak").await;
    let lowest = if P::HAS_QUIET_MESSAGES { Priority::Low } else { Priority::Normal };
    assert_eq!(phone.card("Whisper").await.priority, lowest);
    assert_eq!(phone.card("Speak").await.priority, Priority::Normal);
}

pub async fn awkward_text_arrives_whole<P: Phone>() {
    let (phone, home) = paired::<P>().await;
    let agent = home.agent("alpha").await;
    for text in [
        "if a < b && c > d",
        "Vec<String> <b>open </i> <br> <!-- note",
        "AT&T &notanentity; &",
        "snake_case_name and a lone _ or _one",
        "2 * 3 * 4 and src/*.rs",
        r#"{"key": [1, 2], "nested": {"ok": true, "path": "C:\temp"}}"#,
        "👩‍👩‍👧 🇺🇦 привет 你好 مرحبا",
        "a lone ` and [brackets] and [half](a link",
        "first line\nsecond line",
    ] {
        agent.notify(text).await;
        phone.card(text).await;
    }
    agent.notify("Unclosed:\n```rust\nlet x = a<b>(&c);").await;
    assert_has(phone.card("Unclosed:").await.text, "let x = a<b>(&c);");
}

/// Paragraphs of 100 characters, counting the blank line after each.
fn paragraphs(count: usize) -> Vec<String> {
    let paragraph = |number| format!("Paragraph {number:03} {}", "x".repeat(84));
    (0..count).map(paragraph).collect()
}

/// Sends a notice, and returns all that the phone then shows.
async fn shown<P: Phone>(text: &str) -> String {
    let (phone, home) = paired::<P>().await;
    let agent = home.agent("alpha").await;
    agent.notify(text).await;
    // One agent's messages keep their order, so this one comes after the last part.
    agent.notify("The end").await;
    phone.card("The end").await;
    let cards = phone.cards().await;
    cards.into_iter().map(|card| card.text + "\n").collect()
}

pub async fn long_text_is_split_in_order<P: Phone>() {
    let sent = paragraphs(3 * P::TEXT_LIMIT / 100);
    let shown = shown::<P>(&sent.join("\n\n")).await;
    let received = shown.lines().filter(|line| line.starts_with("Paragraph"));
    assert_eq!(received.collect::<Vec<_>>(), sent);
}

pub async fn a_long_line_is_split_between_characters<P: Phone>() {
    let count = P::TEXT_LIMIT * 3 / 10;
    let shown = shown::<P>(&"ж<😀&".repeat(count)).await;
    for character in "ж<😀&".chars() {
        assert_eq!(shown.matches(character).count(), count, "{character}");
    }
}

pub async fn very_long_text_is_attached<P: Phone>() {
    let (phone, home) = paired::<P>().await;
    let text = paragraphs(400).join("\n\n");
    home.agent("alpha").await.notify(&text).await;
    assert!(phone.file("message.md").await == text.as_bytes());
}

pub async fn files_are_sent_before_the_question<P: Phone>() {
    let (phone, home) = paired::<P>().await;
    let agent = home.agent("alpha").await;
    let bytes: Vec<u8> = (0..=255).cycle().take(300_000).collect();
    let files = [home.file("отчёт 1.bin", &bytes)];
    let question = json!({"question": "Send it?", "choices": ["Send"], "files": files});
    let call = agent.start("ask_human", question).await;

    let has_buttons = |card: &Card| !card.buttons.is_empty();
    let card = phone.card_where("the question", has_buttons).await;
    assert!(phone.cards().await[0].attachment.is_some());
    assert!(phone.file("отчёт 1.bin").await == bytes);
    phone.tap(&card, "Send").await;
    assert_eq!(call.answer().await, "Send");
}

pub async fn a_file_reaches_the_agent<P: Phone>() {
    let (phone, home) = paired::<P>().await;
    let agent = home.agent("alpha").await;
    let call = agent.ask("Which log?", &[]).await;
    phone.card("Which log?").await;
    phone.upload("server.txt", b"line one\n").await;

    let file = &call.output().await["files"][0];
    assert_eq!(file["name"], "server.txt");
    assert_eq!(file["size"], 9);
    assert_has(&file["mimeType"], "text/plain");
    let saved = std::fs::read(file["path"].as_str().unwrap()).unwrap();
    assert_eq!(saved, b"line one\n");
}

pub async fn an_agent_cannot_leak_the_credential<P: Phone>() {
    let shown = shown::<P>(&format!("Found {} in the settings", P::SECRET)).await;
    assert_has(&shown, "in the settings");
    assert_lacks(&shown, P::SECRET);
}
