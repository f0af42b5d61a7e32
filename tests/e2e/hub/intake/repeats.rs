//! Events that say nothing new, and reactions.

use crate::support::{Ntfy, Phone, Telegram, assert_has, paired};

#[tokio::test]
async fn an_edit_that_changes_nothing_is_ignored() {
    let (phone, home) = paired::<Telegram>().await;
    let agent = home.agent("alpha").await;
    let call = agent.ask("Which tag?", &[]).await;
    let card = phone.card("Which tag?").await;
    let answer = phone.owner().say(&format!("#{} v2", card.code()));
    call.answer().await;
    let note = phone.owner().say("and update the docs");
    agent.next_message().await;

    phone.owner().touch(&answer);
    phone.owner().react_to_own(&note, "👍");
    phone.owner().touch(&note);
    phone.owner().edit(&note, "and the changelog");
    assert_eq!(agent.next_message().await["text"], "and the changelog");
    // Changing it back is news again.
    phone.owner().edit(&note, "and update the docs");
    assert_eq!(agent.next_message().await["text"], "and update the docs");
    assert_eq!(phone.cards_with("An edit").await, []);
}

#[tokio::test]
async fn repeated_taps_get_one_confirmation() {
    let (phone, home) = paired::<Ntfy>().await;
    let agent = home.agent("alpha").await;
    let call = agent.ask("Deploy?", &["Go", "Stop"]).await;
    let card = phone.card("Deploy?").await;
    for label in ["Go", "Go", "Go"] {
        phone.tap(&card, label).await;
    }
    assert_eq!(call.answer().await, "Go");
    phone.say("/pending").await;
    phone.card("Nothing is waiting").await;
    assert_eq!(phone.cards_with("already closed").await, []);

    // Another button is a change of mind, and the person must learn that it came too late.
    phone.tap(&card, "Stop").await;
    assert_has(phone.card("already closed").await.text, "Go");
}

#[tokio::test]
async fn a_reaction_reaches_the_agent_and_answers_nothing() {
    let (phone, home) = paired::<Telegram>().await;
    let agent = home.agent("alpha").await;
    agent.notify("Tests pass").await;
    phone.polled().await;
    phone.owner().react(&phone.card("Tests pass").await, "👍").await;
    let message = agent.next_message().await;
    assert_has(&message["text"], "👍");
    assert_eq!(message["replyTo"], "Tests pass");

    let confirm = home.farhail(&["confirm", "Deploy?"]).spawn();
    let card = phone.card("Deploy?").await;
    phone.owner().react(&card, "👍").await;
    phone.card("A reaction does not answer").await;
    phone.tap(&card, "No").await;
    confirm.exits(4).await;
}
