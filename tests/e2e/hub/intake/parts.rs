//! An app sends one message as several.

use serde_json::Value;

use crate::support::{CHOOSER, Phone, Telegram, assert_has, paired};

fn log(lines: usize) -> String {
    (0..lines).map(|line| format!("{line:04} the worker has restarted")).collect::<Vec<_>>().join("\n")
}

fn contents(files: &Value) -> Vec<Vec<u8>> {
    files
        .as_array()
        .unwrap()
        .iter()
        .map(|file| std::fs::read(file["path"].as_str().unwrap()).unwrap())
        .collect()
}

#[tokio::test]
async fn a_split_paste_is_one_answer_and_leaves_the_next_question_alone() {
    let (phone, home) = paired::<Telegram>().await;
    let agent = home.agent("alpha").await;
    let call = agent.ask("Paste the log", &[]).await;
    phone.card("Paste the log").await;
    let (pasted, owner) = (log(350), phone.owner());
    let asking = async {
        assert_eq!(call.answer().await, pasted);
        agent.ask("Drop the table?", &[]).await
    };
    let (_, next) = tokio::join!(owner.paste(&pasted), asking);

    phone.card("Drop the table?").await;
    phone.say("no").await;
    assert_eq!(next.answer().await, "no");
    assert_eq!(phone.cards_with(CHOOSER).await, []);
}

#[tokio::test]
async fn a_paste_that_is_cut_inside_a_word_follows_the_quote_on_its_first_part() {
    let (phone, home) = paired::<Telegram>().await;
    let (alpha, beta) = (home.agent("alpha").await, home.agent("beta").await);
    let call = alpha.ask("Paste the dump", &[]).await;
    let card = phone.card("Paste the dump").await;
    beta.ask("Which tag?", &[]).await;
    phone.card("Which tag?").await;
    let pasted = "0123456789".repeat(900);
    phone.owner().paste_quoting(&card, &pasted).await;
    assert_eq!(call.answer().await, pasted);
    assert_eq!(home.question("Which tag?").await["waiting"], true);
}

async fn a_late_rest_answers_no_other_question(head: usize) {
    let (phone, home) = paired::<Telegram>().await;
    let agent = home.agent("alpha").await;
    let call = agent.ask("Paste the log", &[]).await;
    phone.card("Paste the log").await;
    phone.say(&"x".repeat(head)).await;
    call.answer().await;
    agent.ask("Drop the table?", &[]).await;
    phone.card("Drop the table?").await;

    phone.say("yes it was the last line").await;
    phone.card(CHOOSER).await;
    assert_eq!(home.question("Drop the table?").await["waiting"], true);
}

#[tokio::test]
async fn the_rest_of_a_paste_that_comes_too_late_answers_no_other_question() {
    a_late_rest_answers_no_other_question(4096).await;
}

#[tokio::test]
async fn nor_does_it_when_the_paste_was_cut_between_paragraphs() {
    a_late_rest_answers_no_other_question(3400).await;
}

#[tokio::test]
async fn a_paste_outlives_a_crash_between_its_parts() {
    let (phone, home) = paired::<Telegram>().await;
    let agent = home.agent("alpha").await;
    let call = agent.ask("Paste the dump", &[]).await;
    phone.card("Paste the dump").await;
    let (hub, head) = (home.hub_pid().await, "x".repeat(4096));
    phone.say(&head).await;
    phone.polled().await;
    rustix::process::kill_process(hub, rustix::process::Signal::KILL).unwrap();
    phone.say("tail").await;
    assert_eq!(call.answer().await, head + "tail");
}

#[tokio::test]
async fn an_album_is_one_answer_with_all_its_files() {
    let (phone, home) = paired::<Telegram>().await;
    let agent = home.agent("alpha").await;
    let call = agent.ask("What do you see?", &[]).await;
    phone.card("What do you see?").await;
    let photos = [b"the first photo".as_slice(), b"the second photo", b"the third photo"];
    phone.owner().send_album(&photos, "three screens").await;

    let output = call.output().await;
    assert_eq!(output["answer"], "three screens");
    assert_eq!(contents(&output["files"]), photos);
    assert_eq!(phone.cards_with(CHOOSER).await, []);
    assert!(agent.inbox().await.is_empty());
    assert_has(home.farhail(&["history"]).succeeds().await, "three screens");
}
