//! All that a person sends reaches the agent, or the person is told what did not.

use serde_json::{Value, json};

use crate::support::slack::TEAMMATE;
use crate::support::{Agent, CHOOSER, Home, Phone, Slack, assert_has, paired};

/// An agent that has written last, so that bare text goes to its inbox.
async fn listening() -> (Slack, Home, Agent) {
    let (phone, home) = paired::<Slack>().await;
    let agent = home.agent("alpha").await;
    agent.notify("Listening").await;
    phone.connected(1).await;
    (phone, home, agent)
}

fn bytes_of(file: &Value) -> Vec<u8> {
    std::fs::read(file["path"].as_str().unwrap()).unwrap()
}

#[tokio::test]
async fn emoji_arrive_as_characters_and_links_with_their_addresses() {
    let (phone, _home, agent) = listening().await;
    let typed = "👍🏽 go🇸🇪 at 00:ab:12, not `:x:`";
    phone.say(typed).await;
    assert_eq!(agent.next_message().await["text"], typed);
    phone.owner().send(json!({"text": "<https://example.com/docs|docs> :tada:", "subtype": "me_message"}));
    assert_eq!(agent.next_message().await["text"], "docs (https://example.com/docs) 🎉");
}

#[tokio::test]
async fn a_reaction_to_a_card_arrives_as_its_character() {
    let (phone, _home, agent) = listening().await;
    let own = phone.owner().say("Mine");
    agent.next_message().await;
    phone.owner().react(&own, "👎").await;
    let card = phone.card("Listening").await;
    for (emoji, text) in [("👍🏽", "👍🏽"), ("our-logo", ":our-logo:")] {
        phone.owner().react(&card.id, emoji).await;
        assert_has(&agent.next_message().await["text"], text);
    }
}

#[tokio::test]
async fn a_forwarded_message_arrives_with_its_comment_author_and_files() {
    let (phone, _home, agent) = listening().await;
    phone.owner().forward("Fix this", TEAMMATE, "Disk <full>\non db1 👀", &[("df.txt", b"100%")]);
    let message = agent.next_message().await;
    assert_has(
        message["text"].as_str().unwrap(),
        "Fix this\n\nForwarded from Grace (https://orchard.slack.com/",
    );
    assert_has(message["text"].as_str().unwrap(), "> Disk <full>\n> on db1 👀");
    assert_eq!(bytes_of(&message["files"][0]), b"100%");
}

#[tokio::test]
async fn someone_elses_words_alone_answer_nothing_unasked() {
    let (phone, _home, agent) = listening().await;
    let call = agent.ask("Deploy?", &["Go"]).await;
    let card = phone.card("Deploy?").await;
    phone.owner().forward("", TEAMMATE, &format!("#{} Go", card.code()), &[]);
    phone.card(CHOOSER).await;
    assert!(!call.has_returned());
}

#[tokio::test]
async fn a_pasted_table_arrives() {
    let (phone, _home, agent) = listening().await;
    phone.owner().paste_table("These", &[&["host", "load"], &["db1", "9"]]);
    assert_eq!(agent.next_message().await["text"], "These\n\n| host | load |\n| db1 | 9 |");
}

#[tokio::test]
async fn a_split_paste_is_one_answer() {
    let (phone, _home, agent) = listening().await;
    let call = agent.ask("Which log?", &[]).await;
    let card = phone.card("Which log?").await;
    let text = (0..900).map(|n| format!("line {n}")).collect::<Vec<_>>().join("\n");
    phone.owner().under(&card.id).paste(&text);
    assert_eq!(call.answer().await, text);
}

#[tokio::test]
async fn a_download_follows_redirects_and_the_token_stays_within_slack() {
    let (phone, _home, agent) = listening().await;
    phone.redirect_downloads().await;
    phone.owner().share("The report", &[("report.pdf", b"%PDF")]);
    let message = agent.next_message().await;
    assert_eq!(message["text"], "The report");
    assert_eq!(bytes_of(&message["files"][0]), b"%PDF");
}

#[tokio::test]
async fn files_with_no_name_or_no_address_arrive() {
    let (phone, _home, agent) = listening().await;
    let mut files = phone.owner().store(&[("a.txt", b"one"), ("b.txt", b"two")]);
    (files[0]["name"], files[0]["title"]) = (Value::Null, Value::Null);
    files[1] = json!({"id": files[1]["id"], "mode": "file_access", "file_access": "check_file_info"});
    files.push(
        json!({"id": "F1", "name": "Budget", "mode": "external", "url_private": "https://example.com/b"}),
    );
    files.push(json!({"id": "F2", "mode": "hidden_by_limit"}));
    phone.owner().share_described("These", files);
    let message = agent.next_message().await;
    assert_eq!(message["text"], "These\n\nBudget (https://example.com/b)");
    assert_eq!([0, 1].map(|index| bytes_of(&message["files"][index])), [b"one", b"two"]);
    phone.card("a file that Slack does not hand out").await;
}

#[tokio::test]
async fn a_message_of_an_unknown_shape_is_reported() {
    let (phone, _home, agent) = listening().await;
    phone.owner().send(json!({"text": "", "blocks": [{"type": "hologram"}]}));
    phone.card("does not know").await;
    phone.owner().send(json!({"text": "Still here", "files": 7}));
    assert_eq!(agent.next_message().await["text"], "Still here");
}

#[tokio::test]
async fn an_edit_arrives_as_typed_and_a_change_that_is_no_edit_does_not() {
    let (phone, _home, agent) = listening().await;
    let ts = phone.owner().say("Good");
    agent.next_message().await;
    phone.owner().touch(&ts);
    phone.owner().edit(&ts, "Good 👍");
    assert_eq!(agent.next_message().await["text"], "Good 👍");
    phone.owner().touch(&ts);
    phone.owner().under(&phone.card("Listening").await.id).say("The end");
    assert_eq!(agent.next_message().await["text"], "The end");
}

#[tokio::test]
async fn a_press_is_answered_while_a_download_hangs() {
    let (phone, _home, agent) = listening().await;
    let call = agent.ask("Deploy?", &["Go"]).await;
    let card = phone.card("Deploy?").await;
    phone.hold_downloads();
    phone.owner().under(&phone.card("Listening").await.id).share("The log", &[("log.txt", b"line")]);
    phone.download_started().await;
    phone.tap(&card, "Go").await;
    assert_eq!(call.answer().await, "Go");
    phone.release_downloads();
    assert_eq!(bytes_of(&agent.next_message().await["files"][0]), b"line");
}
