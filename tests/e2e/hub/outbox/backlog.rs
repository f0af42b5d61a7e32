//! Messages that pile up in an outage.

use serde_json::json;

use super::notify_many;
use crate::support::telegram::Fault;
use crate::support::{Home, Phone, Priority, Relay, Telegram, assert_has, assert_lacks, paired};

#[tokio::test]
async fn questions_and_high_priority_pass_queued_notices() {
    let (phone, home) = paired::<Telegram>().await;
    let (alpha, beta) = (home.agent("alpha").await, home.agent("beta").await);
    phone.fail("sendMessage", 1, Fault::RetryAfter(5));
    notify_many(&alpha, 8).await;
    alpha.ask("Which tag?", &[]).await;
    home.question("Which tag?").await;
    beta.start("notify_human", json!({"message": "The disk is full", "priority": "high"})).await;
    beta.ask("Which branch?", &[]).await;

    phone.nth_card(7, "is done").await;
    let cards = phone.cards().await;
    for (card, text) in cards.iter().zip(["Which tag?", "Which branch?", "The disk is full"]) {
        assert_has(&card.text, text);
    }
}

#[tokio::test]
async fn a_full_queue_becomes_one_digest_and_its_agent_can_still_ask() {
    let phone = Telegram::start().await;
    let mut link = Relay::to(phone.address());
    let home = Home::with(&link.settings(&phone));
    let serve = crate::support::Serve::start(&home, &[]).await;
    let token = home.farhail(&["token", "add", "ci"]).succeeds().await.stdout;
    let post = |path: &str, body| {
        crate::support::http()
            .post(format!("{}/v1/{path}", serve.url))
            .bearer_auth(token.trim())
            .json(&body)
            .send()
    };
    let saying = |text: String| json!({"content": {"body": {"source": text}}});
    link.refuse().await;
    for batch in 0..4 {
        let notices =
            (0..250).map(|index| post("notify", saying(format!("Step {:04} is done", batch * 250 + index))));
        for response in futures_util::future::join_all(notices).await {
            assert_eq!(response.unwrap().status(), 200);
        }
    }
    assert_eq!(post("notify", saying("One too many".into())).await.unwrap().status(), 400);
    assert_eq!(post("ask", saying("Go on?".into())).await.unwrap().status(), 200);

    link.recover();
    let digest = phone.card("These were held up").await;
    assert_has(digest.heading(), "1000 notices");
    assert_has(&digest.text, " s ago] Step");
    let all = digest.text + &String::from_utf8(phone.file("message.md").await).unwrap();
    assert_eq!(all.matches("is done").count(), 1000);
    let cards = phone.cards().await;
    assert_has(&cards[0].text, "Go on?");
    assert_eq!((cards.len(), cards.iter().filter(|card| card.priority != Priority::Low).count()), (3, 2));
    let history = crate::support::eventually("the digest to be recorded", async || {
        let history = home.farhail(&["history", "--json", "--limit", "2000"]).succeeds().await.stdout;
        (!history.contains("Queued")).then_some(history)
    });
    assert_eq!(history.await.matches("Delivered.").count(), 1000);
}

#[tokio::test]
async fn a_reply_to_a_digest_reaches_its_agent() {
    let (phone, home) = paired::<Telegram>().await;
    let (alpha, beta) = (home.agent("alpha").await, home.agent("beta").await);
    beta.inbox().await;
    phone.fail("sendMessage", 1, Fault::RetryAfter(4));
    notify_many(&alpha, 12).await;
    let digest = phone.card("12 notices").await;
    assert_eq!(digest.text.matches("is done").count(), 12);
    assert_lacks(&digest.text, "message.md");

    phone.owner().quote(&digest, "thanks");
    assert_eq!(alpha.next_message().await["text"], "thanks");
    assert_eq!(phone.cards().await.len(), 1);
}

#[tokio::test]
async fn a_digest_whose_file_is_refused_comes_without_it() {
    let (phone, home) = paired::<Telegram>().await;
    let agent = home.agent("alpha").await;
    phone.fail("sendDocument", 1, Fault::Status(413));
    phone.fail("sendMessage", 1, Fault::RetryAfter(4));
    for number in 0..30 {
        agent
            .start("notify_human", json!({"message": format!("Step {number} {}", "word ".repeat(150))}))
            .await;
    }
    assert_has(phone.card("30 notices").await.text, "The others are in `farhail history`");
}
