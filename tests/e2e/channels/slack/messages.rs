//! Slack's markup and files, both ways.

use serde_json::json;

use super::paired_with;
use crate::support::slack::{APP_TOKEN, CHANNEL, OWNER};
use crate::support::{Phone, Slack, Style, assert_lacks, paired};

const MENTIONS: &str = "@everyone @here <!channel> <!subteam^S01> <@U000GRACE>";

/// The fake fails any test in which a message has a stray mention.
#[tokio::test]
async fn an_agents_mentions_are_shown_and_ping_nobody() {
    let (phone, home) =
        paired_with(json!({"chatId": CHANNEL, "allowedUsers": [OWNER.id], "threads": true})).await;
    let agent = home.agent("<!here>").await;
    let files = [home.file("<!channel>.txt", "x")];
    agent.call("notify_human", json!({"message": MENTIONS, "title": "<!everyone>", "files": files})).await;
    phone.card(MENTIONS).await;
    let call = agent.ask("Tell `<!channel>`?", &["<@U000GRACE>"]).await;
    let card = phone.card("Tell").await;
    phone.tap(&card, "<@U000GRACE>").await;
    assert_eq!(call.answer().await, "<@U000GRACE>");
    phone.edited(&card, "Answered by Ada: <@U000GRACE>").await;
    assert_eq!(phone.mentioned(), [OWNER.id]);
}

#[tokio::test]
async fn markdown_becomes_rich_text_and_links_are_not_fetched() {
    let (phone, home) = paired::<Slack>().await;
    let text = "**Bold** `code` [the log](https://example.com/log?a=1&b=2)\n```\nlet x;\n```\n```\n```";
    home.agent("alpha").await.notify(text).await;
    let card = phone.card("Bold").await;
    let link = Style::Link("https://example.com/log?a=1&b=2".into());
    for (phrase, style) in
        [("Bold", Style::Bold), ("code", Style::Code), ("let x;", Style::Code), ("the log", link)]
    {
        assert!(card.shows(phrase, &style), "{phrase} in {card:#?}");
    }
    let call = phone.called("chat.postMessage", 1).await;
    assert_eq!((&call["unfurl_links"], &call["unfurl_media"]), (&json!("false"), &json!("false")));
}

#[tokio::test]
async fn text_that_grows_when_escaped_can_still_be_edited() {
    let (phone, home) = paired::<Slack>().await;
    let agent = home.agent("alpha").await;
    agent.ask(&("& ".repeat(1200) + "Proceed?"), &["Go", &"long ".repeat(19)]).await;
    let card = phone.card("Proceed?").await;
    phone.tap(&card, "Go").await;
    phone.edited(&card, "Answered by").await;
}

#[tokio::test]
async fn an_answer_arrives_as_it_was_typed() {
    let (phone, home) = paired::<Slack>().await;
    let agent = home.agent("alpha").await;
    let call = agent.ask("Where?", &[]).await;
    phone.card("Where?").await;
    let marked_up = "<https://example.com/?a=1&amp;b=2> <http://main.rs|main.rs> \
        <mailto:ada@example.com|ada@example.com> &amp;lt; &lt;b&gt;";
    phone.owner().send(json!({"text": marked_up}));
    assert_eq!(call.answer().await, "https://example.com/?a=1&b=2 main.rs ada@example.com &lt; <b>");
}

#[tokio::test]
async fn an_edit_is_no_answer_to_a_later_question() {
    let (phone, home) = paired::<Slack>().await;
    let agent = home.agent("alpha").await;
    agent.notify("Listening").await;
    phone.connected(1).await;
    let earlier = phone.owner().say("Helo");
    agent.next_message().await;
    let call = agent.ask("Which tag?", &[]).await;
    let card = phone.card("Which tag?").await;
    phone.owner().edit(&earlier, "Hello");
    phone.say_to(&card, "v2").await;
    assert_eq!(call.answer().await, "v2");
}

#[tokio::test]
async fn several_files_arrive_with_their_comment() {
    let (phone, home) = paired::<Slack>().await;
    let agent = home.agent("alpha").await;
    let call = agent.ask("Which logs?", &[]).await;
    let card = phone.card("Which logs?").await;
    let files: [(&str, &[u8]); 2] = [("a.txt", b"one"), ("report.html", b"<!DOCTYPE html>two")];
    phone.owner().under(&card.id).share("These", &files);
    assert_eq!(call.answer().await, "These");
    let output = call.output().await;
    for (index, (_, bytes)) in files.into_iter().enumerate() {
        assert_eq!(std::fs::read(output["files"][index]["path"].as_str().unwrap()).unwrap(), bytes);
    }
}

#[tokio::test]
async fn the_sign_in_page_is_not_taken_for_a_file() {
    let (phone, home) = paired::<Slack>().await;
    phone.revoke_scope("files:read");
    let agent = home.agent("alpha").await;
    let call = agent.ask("Which log?", &[]).await;
    phone.card("Which log?").await;
    phone.owner().share("This", &[("server.txt", b"line")]);
    phone.card("files:read").await;
    assert_eq!(call.answer().await, "This");
    assert_lacks(call.output().await, "server.txt");
}

#[tokio::test]
async fn a_user_id_names_the_direct_conversation() {
    let (phone, home) = paired_with(json!({"chatId": OWNER.id})).await;
    let agent = home.agent("alpha").await;
    let call =
        agent.start("ask_human", json!({"question": "Fine?", "files": [home.file("a.txt", "a")]})).await;
    let card = phone.card("Fine?").await;
    assert_eq!(phone.file("a.txt").await, b"a");
    phone.say("yes").await;
    assert_eq!(call.answer().await, "yes");
    phone.edited(&card, "Answered by Ada").await;
}

#[tokio::test]
async fn an_agent_cannot_leak_the_app_token() {
    let (phone, home) = paired::<Slack>().await;
    home.agent("alpha").await.notify(&format!("Found {APP_TOKEN} there")).await;
    assert_lacks(phone.called("chat.postMessage", 1).await, APP_TOKEN);
}
