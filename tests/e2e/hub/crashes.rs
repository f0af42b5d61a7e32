//! Processes die at awkward moments. The moments that any service has are in the contract.

use rustix::process::Signal;
use serde_json::json;

use crate::support::telegram::Fault;
use crate::support::{Phone, Telegram, paired};

#[tokio::test]
async fn a_question_not_yet_sent_survives_the_hub() {
    let (phone, home) = paired::<Telegram>().await;
    phone.fail("sendMessage", 1, Fault::HangBefore);
    let agent = home.agent("alpha").await;
    let call = agent.ask("Deploy?", &["Go"]).await;
    phone.called("sendMessage", 1).await;
    home.kill_hub().await;

    phone.tap(&phone.card("Deploy?").await, "Go").await;
    assert_eq!(call.answer().await, "Go");
    assert_eq!(phone.cards_with("Deploy?").await.len(), 1);
}

#[tokio::test]
async fn a_card_that_the_hub_never_learned_of_still_answers() {
    let (phone, home) = paired::<Telegram>().await;
    let agent = home.agent("alpha").await;
    for (question, by_tap) in [("Tap?", true), ("Quote?", false)] {
        phone.fail("sendMessage", 1, Fault::HangAfter);
        let call = agent.ask(question, &["Go"]).await;
        let orphan = phone.card(question).await;
        home.kill_hub().await;
        phone.nth_card(1, question).await;
        if by_tap {
            phone.owner().tap(&orphan, "Go");
        } else {
            phone.owner().quote(&orphan, "Go");
        }
        assert_eq!(call.answer().await, "Go");
    }
}

#[tokio::test]
async fn a_reply_stored_but_not_confirmed_arrives_once() {
    let (phone, home) = paired::<Telegram>().await;
    let agent = home.agent("alpha").await;
    agent.notify("Tests pass").await;
    let notice = phone.card("Tests pass").await;
    phone.polled().await;
    // The poll that would confirm the reply never gets through.
    phone.fail("getUpdates", 1, Fault::HangBefore);
    phone.owner().quote(&notice, "first");
    assert_eq!(agent.next_message().await["text"], "first");
    phone.faults_spent().await;
    home.kill_hub().await;

    phone.owner().quote(&notice, "second");
    assert_eq!(agent.next_message().await["text"], "second");
}

#[tokio::test]
async fn a_cards_outcome_survives_the_hub() {
    let (phone, home) = paired::<Telegram>().await;
    phone.fail("editMessageText", 1, Fault::HangBefore);
    let agent = home.agent("alpha").await;
    let call = agent.ask("Deploy?", &["Go"]).await;
    let card = phone.card("Deploy?").await;
    phone.tap(&card, "Go").await;
    let id = &call.output().await["questionId"];
    phone.faults_spent().await;
    home.kill_hub().await;

    assert_eq!(agent.wait_for(id).await.answer().await, "Go");
    phone.edited(&card, "Answered by").await;
}

#[tokio::test]
async fn an_answer_for_a_killed_front_reaches_its_successor_once() {
    let (phone, home) = paired::<Telegram>().await;
    let front = || home.farhail(&["mcp"]).in_session("one").connect();
    let agent = front().await;
    agent.ask("Deploy?", &["Go"]).await;
    let card = phone.card("Deploy?").await;
    agent.kill().await;
    phone.edited(&card, "The agent has left").await;
    phone.tap(&card, "Go").await;

    let agent = front().await;
    let message = agent.next_message().await;
    assert_eq!(message["text"], "Go");
    assert_eq!(message["question"], "Deploy?");
    assert!(agent.inbox().await.is_empty());
}

#[tokio::test]
async fn an_answer_that_the_front_never_passed_on_is_not_lost() {
    let (phone, home) = paired::<Telegram>().await;
    let front = || home.farhail(&["mcp"]).in_session("one").connect();
    let agent = front().await;
    agent.ask("Deploy?", &["Go"]).await;
    let card = phone.card("Deploy?").await;
    agent.process.signal(Signal::STOP);
    phone.tap(&card, "Go").await;
    phone.edited(&card, "Answered by").await;
    agent.kill().await;

    assert_eq!(front().await.next_message().await["text"], "Go");
}

#[tokio::test]
async fn a_waiting_command_outlives_the_hub() {
    let (phone, home) = paired::<Telegram>().await;
    let ask = home.farhail(&["ask", "Deploy?", "-c", "Go"]).spawn();
    let card = phone.card("Deploy?").await;
    home.kill_hub().await;
    phone.tap(&card, "Go").await;
    assert_eq!(ask.exits(0).await.stdout, "Go\n");
}

#[tokio::test]
async fn an_approval_closes_with_its_process() {
    let (phone, home) = paired::<Telegram>().await;
    let confirm = home.farhail(&["confirm", "Deploy?"]).spawn();
    phone.card("Deploy?").await;
    confirm.signal(Signal::KILL);
    let closed = phone.card_where("the buttons to go", |card| card.buttons.is_empty());
    closed.await;
    assert!(home.questions().await.is_empty());
}

#[tokio::test]
async fn a_front_goes_with_its_host_even_in_mid_call() {
    let (phone, home) = paired::<Telegram>().await;
    let agent = home.agent("alpha").await;
    agent.ask("Deploy?", &[]).await;
    let wait = json!({"waitMs": 40_000});
    agent.start("read_inbox", wait).await;
    let card = phone.card("Deploy?").await;
    agent.leave().await;
    phone.edited(&card, "The agent has left").await;
}

#[tokio::test]
async fn a_wait_outlives_a_hub_that_restarts_with_broken_settings() {
    let (phone, home) = paired::<Telegram>().await;
    let agent = home.agent("alpha").await;
    let call = agent.ask("Which tag?", &["v1"]).await;
    let card = phone.card("Which tag?").await;
    home.configure("{oops");
    home.kill_hub().await;
    let refusal = agent.refused("notify_human", serde_json::json!({ "message": "new" })).await;
    assert!(refusal.contains("not valid JSON"), "{refusal}");
    home.configure(phone.settings());
    agent.notify("mended").await;
    phone.tap(&card, "v1").await;
    assert_eq!(call.answer().await, "v1");
}
