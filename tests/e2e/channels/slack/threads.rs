//! Replies in a card's thread, and a thread for each agent.

use serde_json::json;

use super::paired_with;
use crate::support::{CHOOSER, Phone, Slack, assert_has, paired};

#[tokio::test]
async fn a_reply_in_a_cards_thread_is_for_that_card() {
    let (phone, home) = paired::<Slack>().await;
    let (alpha, beta) = (home.agent("alpha").await, home.agent("beta").await);
    let call = alpha.ask("Which branch?", &[]).await;
    let card = phone.card("Which branch?").await;
    beta.notify("Tests pass").await;
    beta.ask("Which tag?", &[]).await;
    phone.card("Which tag?").await;
    phone.connected(1).await;

    // With "Also send to the conversation" ticked.
    phone.owner().under(&card.id).send(json!({"text": "main", "subtype": "thread_broadcast"}));
    assert_eq!(call.answer().await, "main");
    assert_eq!(call.output().await["by"], "Ada");
    phone.owner().under(&phone.card("Tests pass").await.id).say("ship it");
    assert_eq!(beta.next_message().await["text"], "ship it");
    assert_eq!(home.question("Which tag?").await["waiting"], true);
}

#[tokio::test]
async fn bare_text_in_an_agents_thread_is_for_that_agent() {
    let (phone, home) = paired_with(json!({"threads": true})).await;
    let (alpha, beta) = (home.agent("alpha").await, home.agent("beta").await);
    let (branch, tag) = (alpha.ask("Which branch?", &[]).await, beta.ask("Which tag?", &[]).await);
    let alphas = phone.root_of(&phone.card("Which branch?").await).unwrap();
    let betas = phone.root_of(&phone.card("Which tag?").await).unwrap();
    assert_has(phone.card_where("the root", |card| card.id == alphas).await.text, "alpha");
    phone.connected(1).await;

    phone.owner().under(&alphas).say("main");
    assert_eq!(branch.answer().await, "main");
    phone.owner().under(&alphas).say("and hurry");
    assert_eq!(alpha.next_message().await["text"], "and hurry");
    phone.cut_sockets();
    phone.owner().under(&betas).say("v2");
    assert_eq!(tag.answer().await, "v2");
    assert!(phone.cards_with(CHOOSER).await.is_empty());
}

#[tokio::test]
async fn an_agent_keeps_its_thread_for_files_and_across_a_crash() {
    let (phone, home) = paired_with(json!({"threads": true})).await;
    let agent = home.agent("alpha").await;
    agent.notify("First").await;
    let root = phone.root_of(&phone.card("First").await);
    assert!(root.is_some());
    home.kill_hub().await;
    agent.call("notify_human", json!({"message": "Second", "files": [home.file("a.txt", "a")]})).await;
    assert_eq!(phone.root_of(&phone.card("Second").await), root);
    assert_eq!(phone.root_of(&phone.card_where("the file", |it| it.attachment.is_some()).await), root);
}

#[tokio::test]
async fn a_deleted_thread_falls_back_visibly() {
    let (phone, home) = paired_with(json!({"threads": true})).await;
    let agent = home.agent("alpha").await;
    agent.notify("First").await;
    phone.delete_thread(&phone.cards().await[0]);

    let call = agent.ask("Deploy?", &["Go"]).await;
    phone.card("thread").await;
    phone.say_to(&phone.card("Deploy?").await, "Go").await;
    assert_eq!(call.answer().await, "Go");
    phone.card("Answered by").await;
    assert_eq!(phone.cards_with("Deploy?").await.len(), 1);
}
