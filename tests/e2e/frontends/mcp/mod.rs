//! `farhail mcp`: the protocol, and the tools' results.

mod arguments;
mod malformed;

use serde_json::{Value, json};

use crate::support::speech::Programs;
use crate::support::{Agent, Home, Phone, REVISIONS, Telegram, assert_has, paired};

#[tokio::test]
async fn every_revision_can_ask() {
    let (phone, home) = paired::<Telegram>().await;
    for revision in REVISIONS {
        let agent = home.farhail(&["mcp"]).connect_as(revision).await;
        let server = &agent.server;
        let versions = server.get("protocolVersion");
        assert_has(versions.unwrap_or(&server["supportedVersions"]), revision);
        assert!(server["instructions"].is_string(), "{server:#}");
        assert_eq!(agent.tools().await.len(), 5);

        let call = agent.ask(&format!("On {revision}?"), &["Go"]).await;
        phone.tap(&phone.card(revision).await, "Go").await;
        assert_eq!(call.answer().await, "Go");
        if revision >= "2025-06-18" {
            assert!(call.result().await["structuredContent"].is_object());
        }
    }
}

#[tokio::test]
async fn what_the_model_reads_is_small_and_reviewed() {
    let home = Home::unconfigured();
    let _programs = Programs::install(&home, &["espeak-ng", "aplay"]);
    let agent = home.agent("alpha").await;
    let tools = agent.tools().await;
    assert!(tools.iter().any(|tool| tool["name"] == "tts_say"));
    assert!(tools.iter().all(|tool| tool["annotations"].is_object()));
    let surface = json!({"instructions": agent.server["instructions"], "tools": tools});
    let size = surface.to_string().len();
    assert!(size < 4000, "{size} bytes");
    insta::assert_json_snapshot!("tools_and_instructions", surface);
}

#[tokio::test]
async fn an_agent_is_named_after_its_project_and_host() {
    let (phone, home) = paired::<Telegram>().await;
    let name = format!("{} · {}", Home::PROJECT, Agent::HOST);
    let first = home.farhail(&["mcp"]).connect().await;
    let second = home.farhail(&["mcp"]).connect().await;
    first.notify("First").await;
    second.notify("Second").await;
    assert_eq!(phone.card("First").await.heading(), name);
    let clashing = phone.card("Second").await;
    assert_has(clashing.heading(), &name);
    assert_ne!(clashing.heading(), name);
}

#[tokio::test]
async fn fronts_in_one_conversation_share_an_inbox() {
    let (phone, home) = paired::<Telegram>().await;
    let agent = home.farhail(&["mcp"]).in_session("one").connect().await;
    agent.inbox().await;
    let notify = home.farhail(&["notify", "From a script"]).in_session("one");
    notify.succeeds().await;
    let notice = phone.card("From a script").await;
    phone.owner().quote(&notice, "thanks");
    assert_eq!(agent.next_message().await["text"], "thanks");
}

#[tokio::test]
async fn a_wait_sends_progress() {
    let home = Home::unconfigured();
    let agent = home.agent("alpha").await;
    let call = agent.ask("Deploy?", &[]).await;
    assert!(call.progress().await["progress"].is_number());
}

#[tokio::test]
async fn a_cancelled_call_leaves_its_question_open() {
    let (phone, home) = paired::<Telegram>().await;
    let agent = home.agent("alpha").await;
    let call = agent.ask("Deploy?", &["Go"]).await;
    let card = phone.card("Deploy?").await;
    agent.cancel(&call).await;
    let row = home.question("Deploy?").await;

    phone.tap(&card, "Go").await;
    assert_eq!(agent.wait_for(&row["id"]).await.answer().await, "Go");
    assert!(!call.has_returned());
}

#[tokio::test]
async fn a_call_returns_pending_before_its_host_would_cut_it() {
    let (phone, home) = paired::<Telegram>().await;
    let agent = home.farhail(&["mcp", "--max-wait", "1s"]).connect().await;
    let output = agent.ask("Deploy?", &["Go"]).await.output().await;
    assert_eq!(output["status"], "pending");
    assert_has(&output["next"], "wait_for_answer");

    let card = phone.card("Deploy?").await;
    phone.owner().tap(&card, "Go").toast().await;
    let call = agent.wait_for(&output["questionId"]).await;
    assert_eq!(call.answer().await, "Go");
    assert!(agent.inbox().await.is_empty());
}

#[tokio::test]
async fn a_question_can_be_waited_for_after_its_timeout() {
    let (phone, home) = paired::<Telegram>().await;
    let agent = home.agent("alpha").await;
    let question = json!({"question": "Deploy?", "choices": ["Go"], "timeoutMs": 100});
    let output = agent.call("ask_human", question).await;
    assert_eq!(output["status"], "timeout");
    assert!(output["next"].is_string(), "{output:#}");
    assert_eq!(home.question("Deploy?").await["waiting"], false);

    let call = agent.wait_for(&output["questionId"]).await;
    phone.tap(&phone.card("Deploy?").await, "Go").await;
    assert_eq!(call.answer().await, "Go");
}

#[tokio::test]
async fn a_repeated_question_joins_only_the_same_agents() {
    let (phone, home) = paired::<Telegram>().await;
    let (alpha, beta) = (home.agent("alpha").await, home.agent("beta").await);
    let impatient = json!({"question": "Deploy?", "choices": ["Go"], "timeoutMs": 100});
    let ask = async |agent: &Agent| agent.call("ask_human", impatient.clone()).await;
    let id = &ask(&alpha).await["questionId"];
    assert_eq!(&ask(&alpha).await["questionId"], id);
    assert_ne!(&ask(&beta).await["questionId"], id);
    phone.card("beta").await;
    assert_eq!(phone.cards_with("Deploy?").await.len(), 2);
}

#[tokio::test]
async fn results_mention_unread_messages() {
    let (phone, home) = paired::<Telegram>().await;
    let agent = home.agent("alpha").await;
    assert!(agent.notify("One").await.get("unread").is_none());
    phone.say("psst").await;
    phone.polled().await;
    assert_eq!(agent.notify("Two").await["unread"], 1);
    assert_eq!(agent.inbox().await.len(), 1);
    assert!(agent.notify("Three").await.get("unread").is_none());
}

#[tokio::test]
async fn with_no_phone_results_say_how_to_pair_one() {
    let home = Home::unconfigured();
    let agent = home.agent("alpha").await;
    let notice = agent.call("notify_human", json!({"message": "Hi"})).await;
    assert_eq!(notice["status"], "queued");
    assert_has(notice["reason"].to_string().to_lowercase(), "no phone");
    let question = json!({"question": "Hi?", "timeoutMs": 100});
    let output = agent.call("ask_human", question).await;
    assert_has(output["reason"].to_string().to_lowercase(), "no phone");
}

#[tokio::test]
async fn a_refusal_names_the_limit() {
    let (phone, home) = paired::<Telegram>().await;
    let agent = home.agent("alpha").await;
    let huge = home.file("huge.bin", "");
    let file = std::fs::File::options().write(true).open(&huge).unwrap();
    file.set_len(60 << 20).unwrap();
    let choices: Vec<_> = (0..21).map(|number| format!("c{number}")).collect();
    let files = vec![home.file("notes.txt", "notes"); 11];
    for (field, value, limit) in [
        ("question", json!("x".repeat(1_100_000)), "1 MB"),
        ("question", json!(" "), "empty"),
        ("choices", json!(choices), "20"),
        ("choices", json!(["x".repeat(201)]), "200"),
        ("files", json!(files), "10"),
        ("files", json!([huge]), "50 MB"),
    ] {
        let mut question = json!({"question": "Deploy?"});
        question[field] = value;
        assert_has(agent.refused("ask_human", question).await, limit);
    }
    assert!(phone.cards().await.is_empty());
}

#[tokio::test]
async fn an_agent_has_at_most_100_open_questions() {
    let home = Home::unconfigured();
    let agent = home.agent("alpha").await;
    let question = |number| json!({"question": format!("Number {number}?"), "timeoutMs": 1});
    for number in 0..100 {
        agent.call("ask_human", question(number)).await;
    }
    assert_has(agent.refused("ask_human", question(100)).await, "100");
    let other = home.agent("beta").await;
    other.call("ask_human", question(100)).await;
}

#[tokio::test]
async fn farhails_own_files_are_refused() {
    let (phone, home) = paired::<Telegram>().await;
    let agent = home.agent("alpha").await;
    let settings = home.path.join("config.json");
    let link = home.file("innocent.txt", "");
    std::fs::remove_file(&link).unwrap();
    std::os::unix::fs::symlink(&settings, &link).unwrap();
    for path in [json!(settings), json!(link), json!("../.farhail/config.json")] {
        let notice = json!({"message": "Look", "files": [path]});
        agent.refused("notify_human", notice).await;
    }
    assert!(phone.cards().await.is_empty());
}

#[tokio::test]
async fn bad_calls_fail_and_the_server_carries_on() {
    let home = Home::unconfigured();
    let agent = home.agent("alpha").await;
    let failed = |it: &Value| it["error"].is_object() || it["result"]["isError"] == true;
    for (tool, arguments) in [
        ("answer_question", json!({})),
        ("ask_human", json!({})),
        ("ask_human", json!({"question": "Hi?", "timeoutMs": "soon"})),
        ("wait_for_answer", json!({"questionId": "unknown"})),
        ("withdraw_question", json!({"questionId": "unknown"})),
    ] {
        let response = agent.start(tool, arguments).await.response().await;
        assert!(failed(&response), "{response:#}");
    }
    assert!(agent.inbox().await.is_empty());
}

#[tokio::test]
async fn an_unknown_tool_is_a_protocol_error() {
    let home = Home::unconfigured();
    let agent = home.agent("alpha").await;
    let response = agent.start("ask_robot", json!({})).await.response().await;
    assert_eq!(response["error"]["code"], -32602, "{response:#}");
}
