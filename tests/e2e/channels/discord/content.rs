//! All that a person sends reaches the agent, or the person is told what did not.

use serde_json::json;

use super::in_channel;
use crate::support::discord::{CHANNEL, GUEST, OWNER};
use crate::support::{Agent, CHOOSER, Discord, Home, Phone, assert_has, paired};

/// An agent that has written last, so that bare text goes to its inbox.
async fn listening() -> (Discord, Home, Agent) {
    let (phone, home) = paired::<Discord>().await;
    let agent = home.agent("alpha").await;
    agent.notify("Listening").await;
    phone.connected().await;
    (phone, home, agent)
}

#[tokio::test]
async fn a_forward_arrives_whole_once_the_person_has_said_whom_it_is_for() {
    let (phone, _home, agent) = listening().await;
    let call = agent.ask("Which alert?", &[]).await;
    phone.card("Which alert?").await;
    let alert = json!({
        "type": "rich", "title": "Disk full", "url": "https://example.com/7",
        "fields": [{"name": "Host", "value": "db1"}],
    });
    phone.owner().forward(json!({"content": "Firing", "embeds": [alert]}), &[("df.txt", b"100%")]);
    let chooser = phone.card(CHOOSER).await;
    assert!(!call.has_returned());
    phone.tap(&chooser, chooser.labels()[0]).await;
    assert_eq!(call.answer().await, "Firing\n\nDisk full (https://example.com/7)\nHost: db1");
    assert_eq!(call.output().await["files"][0]["size"], 4);
}

#[tokio::test]
async fn a_long_paste_arrives_as_text_after_what_was_typed() {
    let (phone, _home, agent) = listening().await;
    let call = agent.ask("Which log?", &[]).await;
    let card = phone.card("Which log?").await;
    let log = "line\n".repeat(600) + "end";
    phone.owner().paste(&format!("#{} This one", card.code()), &log);
    assert_eq!(call.answer().await, format!("This one\n{log}"));
}

#[tokio::test]
async fn what_no_agent_can_be_given_is_named_and_the_rest_arrives() {
    let (phone, _home, agent) = listening().await;
    phone.owner().send_sticker("Thanks");
    assert_eq!(agent.next_message().await["text"], "Thanks");
    phone.card("a sticker").await;
    phone.owner().send_fields("", json!({"poll": {"question": {"text": "Lunch?"}, "answers": []}}));
    phone.card("a poll").await;
    phone.owner().send_fields("", json!({"attachments": [{"id": "1"}]}));
    phone.card("does not know").await;
}

#[tokio::test]
async fn a_reaction_in_direct_messages_arrives_with_its_senders_name() {
    let (phone, _home, agent) = listening().await;
    phone.owner().react(&phone.card("Listening").await, "👍").await;
    let message = agent.next_message().await;
    assert_has(&message["text"], "👍");
    assert_has(message, OWNER.name);
}

#[tokio::test]
async fn a_reaction_in_a_channel_arrives_only_from_someone_who_may_answer() {
    let (phone, home) = in_channel().await;
    let agent = home.agent("alpha").await;
    agent.notify("Listening").await;
    let card = phone.card("Listening").await;
    phone.in_chat(GUEST, CHANNEL).react(&card, "👎").await;
    phone.in_chat(OWNER, CHANNEL).react(&card, "👍").await;
    assert_has(&agent.next_message().await["text"], "👍");
}

#[tokio::test]
async fn an_update_that_changes_no_word_is_ignored() {
    let (phone, _home, agent) = listening().await;
    let id = phone.owner().say("Good");
    agent.next_message().await;
    phone.owner().touch(&id);
    phone.owner().edit(&id, "Good");
    phone.owner().edit(&id, "Better");
    assert_eq!(agent.next_message().await["text"], "Better");
    phone.owner().touch(&id);
    phone.owner().reply(&phone.card("Listening").await, "The end");
    assert_eq!(agent.next_message().await["text"], "The end");
}
