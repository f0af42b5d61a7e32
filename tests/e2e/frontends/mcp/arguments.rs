//! Arguments as models really write them.

use serde_json::json;

use crate::support::{Phone, Priority, Telegram, assert_has, assert_lacks, paired};

#[tokio::test]
async fn what_has_one_meaning_is_accepted() {
    let (phone, home) = paired::<Telegram>().await;
    let agent = home.agent("alpha").await;
    for (question, mut arguments) in [
        ("Text?", json!({"choices": r#"["1", "2"]"#, "timeoutMs": "60000", "multiple": "False"})),
        ("Numbers?", json!({"choices": [1, 2], "timeoutMs": 60000.0, "files": null})),
        ("Names?", json!({"Choices": ["1", "2"], "timeout_ms": "6e4", "files": "", "multiple": "null"})),
    ] {
        arguments["question"] = json!(question);
        let call = agent.start("ask_human", arguments).await;
        phone.tap(&phone.card(question).await, "2").await;
        assert_eq!(call.answer().await, "2");
        assert_eq!(call.output().await.get("warning"), None);
    }
    let hasty = agent.call("ask_human", json!({"question": "Soon?", "TIMEOUT-MS": "1"})).await;
    assert_eq!(hasty["status"], "timeout");
    agent.call("notify_human", json!({"message": "[1]", "priority": "LOW"})).await;
    assert_eq!(phone.card("[1]").await.priority, Priority::Low);
    agent.call("notify_human", json!(r#"{"message": "All as text"}"#)).await;
    phone.card("All as text").await;
}

#[tokio::test]
async fn the_rest_is_named_in_plain_words_and_nothing_is_sent() {
    let (phone, home) = paired::<Telegram>().await;
    let agent = home.agent("alpha").await;
    for (mut arguments, words) in [
        (
            json!({"timeoutMs": "soon"}),
            r#"timeoutMs must be a whole number of 0 or more, not the text "soon""#,
        ),
        (json!({"timeoutMs": 1.5}), "timeoutMs must be a whole number"),
        (json!({"timeoutMs": -1}), "not -1"),
        (json!({"choices": "Yes, No"}), "choices must be a JSON list in which each item is text"),
        (json!({"choices": [{"label": "Yes"}]}), "each item is text"),
        (json!({"multiple": "maybe"}), "multiple must be true or false"),
        (json!({"choises": ["Yes"]}), r#"no argument "choises". Did you mean choices?"#),
        (json!({"timeout": 60}), "Did you mean timeoutMs?"),
        (json!({"timeoutMs": 1, "timeout_ms": 2}), "timeoutMs is given twice"),
    ] {
        arguments["question"] = json!("Deploy?");
        assert_has(agent.refused("ask_human", arguments).await, words);
    }
    let told = agent.refused("notify_human", json!({"text": "Hi", "priority": "urgent"})).await;
    for words in ["message is missing", r#""text""#, r#"one of "low", "normal", "high""#] {
        assert_has(&told, words);
    }
    assert_eq!(phone.cards().await, []);
}

#[tokio::test]
async fn an_argument_like_no_other_is_named_in_the_warning() {
    let (_phone, home) = paired::<Telegram>().await;
    let output =
        home.agent("alpha").await.call("notify_human", json!({"message": "Hi", "colour": "red"})).await;
    assert_eq!(output["status"], "delivered");
    assert_has(&output["warning"], "colour");
}

#[tokio::test]
async fn the_replaced_servers_tools_are_as_lenient_and_keep_their_results() {
    let (phone, home) = paired::<Telegram>().await;
    let agent = home.farhail(&["mcp", "--tools", "ping-a-human,simple-notify,android"]).connect().await;
    let question = json!({"question": "Deploy?", "choices": r#"["Go"]"#, "timeoutMs": "60000", "extra": 1});
    let call = agent.start("ask_human", question).await;
    phone.tap(&phone.card("Deploy?").await, "Go").await;
    let result = call.result().await;
    assert_eq!(result["content"].as_array().unwrap().len(), 1);
    assert_lacks(result, "extra");
    agent.process.stderr.shows(r#""extra""#).await;

    agent.call("telegram_read_media", json!({"limit": "5", "include_data": "false"})).await;
    assert_has(agent.refused("telegram_read_media", json!({"limit": "500"})).await, "from 1 to 100");
    let misspelt = agent.start("getCurrentNotifications", json!({"limt": 5})).await.response().await;
    assert_eq!(misspelt["error"]["code"], -32602);
    assert_has(&misspelt["error"]["message"], "Did you mean limit?");
}
