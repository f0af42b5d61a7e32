//! `farhail self-test`, apart from speech.

use super::{SIMPLE_NOTIFY_FILE, body, silent, simple_notify_settings, write_user_file};
use crate::support::telegram::{Fault, GROUP, OWNER};
use crate::support::{
    Card, Home, Invocation, Ntfy, PNG, Phone, Style, Telegram, assert_has, assert_lacks, paired,
};

fn self_test(home: &Home, flags: &[&str]) -> Invocation {
    silent(home, &[&["self-test"], flags].concat())
}

async fn tap_a_button(phone: &impl Phone) {
    let card = phone.card_where("a card with buttons", |card| !card.buttons.is_empty()).await;
    phone.tap(&card, card.labels()[0]).await;
}

#[tokio::test]
async fn it_sends_each_sample_and_waits_for_a_tap() {
    let (phone, home) = (Telegram::start().await, Home::unconfigured());
    write_user_file(&home, SIMPLE_NOTIFY_FILE, simple_notify_settings(&phone, OWNER.id));
    let process = self_test(&home, &[]).spawn();
    tap_a_button(&phone).await;
    let output = process.exits(0).await;
    for step in ["plain", "markdown", "html", "photo", "button", "ada"] {
        assert_has(output.stderr.to_lowercase(), step);
    }
    assert_lacks(output, Telegram::SECRET);
    let cards = phone.cards().await;
    assert_eq!(cards.len(), 5);
    assert!(cards[3].attachment.as_ref().unwrap().shown_as_image);
}

#[tokio::test]
async fn it_works_over_ntfy() {
    let (phone, home) = paired::<Ntfy>().await;
    let process = self_test(&home, &[]).spawn();
    tap_a_button(&phone).await;
    process.exits(0).await;
}

const CONTENT: [&str; 9] = [
    "--no-buttons",
    "--text",
    "**one**",
    "--telegram-markdown-text",
    "**two**",
    "--telegram-html-text=<b>three</b>",
    "--telegram-photo-caption",
    "**four**",
    "--no-tts",
];

#[tokio::test]
async fn flags_give_the_content_and_the_account() {
    let (phone, home) = (Telegram::start().await, Home::unconfigured());
    let (photo, chat) = (home.file("mine.png", PNG), GROUP.to_string());
    let flags = [
        "--telegram-photo-path",
        &photo,
        "--telegram-bot-token",
        Telegram::SECRET,
        "--telegram-chat-id",
        &chat,
    ];
    self_test(&home, &[&CONTENT[..], &flags].concat()).env("TELEGRAM_API_URL", phone.url()).succeeds().await;
    let cards = phone.cards().await;
    assert_eq!(cards.iter().map(body).collect::<Vec<_>>(), ["**one**", "two", "three", "four"]);
    assert!(cards[1..].iter().all(|card| card.shows(body(card), &Style::Bold) && card.chat == chat));
    assert_eq!(phone.file("mine.png").await, PNG);
}

#[tokio::test]
async fn each_switch_skips_its_step() {
    for (switch, sent) in [
        ("--no-telegram-markdown", ["**one**", "three", "four"]),
        ("--no-telegram-html", ["**one**", "two", "four"]),
        ("--no-telegram-photo", ["**one**", "two", "three"]),
    ] {
        let (phone, home) = paired::<Telegram>().await;
        self_test(&home, &[&CONTENT[..], &[switch]].concat()).succeeds().await;
        assert_eq!(phone.cards().await.iter().map(body).collect::<Vec<_>>(), sent);
    }
}

#[tokio::test]
async fn a_failed_step_fails_the_run_but_does_not_stop_it() {
    for flags in [["--telegram-html-text", "<div>no</div>"], ["--telegram-photo-path", "absent.png"]] {
        let (phone, home) = paired::<Telegram>().await;
        let process = self_test(&home, &flags).spawn();
        tap_a_button(&phone).await;
        process.exits(1).await;
        assert_eq!(phone.cards().await.len(), 4);
    }
}

#[tokio::test]
async fn a_sample_that_is_only_queued_has_not_passed() {
    let (phone, home) = paired::<Telegram>().await;
    phone.fail("sendMessage", 1, Fault::RetryAfter(600));
    let only_plain = ["--no-buttons", "--no-telegram-markdown", "--no-telegram-html", "--no-telegram-photo"];
    self_test(&home, &only_plain).exits(1).await;
}

#[tokio::test]
async fn no_tap_in_time_is_a_failure_and_leaves_no_question() {
    let (phone, home) = paired::<Telegram>().await;
    self_test(&home, &["--timeout", "1s"]).exits(1).await;
    let settled = |cards: &[Card]| (cards.len() == 5 && cards[4].buttons.is_empty()).then_some(());
    phone.watch("the buttons to go", settled).await;
    assert!(home.questions().await.is_empty());
}

#[tokio::test]
async fn testing_nothing_is_a_failure() {
    let (phone, home) = paired::<Telegram>().await;
    let unconfigured = Home::unconfigured();
    for command in [self_test(&unconfigured, &[]), self_test(&home, &["--no-tts", "--no-telegram"])] {
        assert_has(command.exits(1).await.stderr.to_lowercase(), "nothing was tested");
    }
    assert_eq!(phone.cards().await, []);
}
