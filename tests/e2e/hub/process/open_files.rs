//! More agents come than the hub's limit of open files has room for.

use serde_json::json;

use crate::support::{Home, Phone, Telegram, assert_has, eventually, tool};

const LIMIT: usize = 80;

/// A home whose hub cannot raise its limit.
async fn cramped() -> (Telegram, Home) {
    let phone = Telegram::start().await;
    let mut home = Home::with(&phone.settings());
    home.program.splice(..0, [tool("prlimit").into(), format!("--nofile={LIMIT}").into()]);
    (phone, home)
}

#[track_caller]
fn assert_names_the_limit(told: impl ToString) {
    assert_has(told.to_string(), &format!("{LIMIT} open files"));
    assert_has(told, "ulimit");
}

#[tokio::test]
async fn agents_past_the_limit_are_told_and_the_others_keep_working() {
    let (phone, home) = cramped().await;
    let first = home.agent("first").await;
    first.inbox().await;
    let mut others = Vec::new();
    let refusal = loop {
        assert!(others.len() < LIMIT, "no agent was refused");
        let agent = home.agent("other").await;
        let result = agent.start("read_inbox", json!({})).await.result().await;
        if result["isError"] == true {
            break result;
        }
        agent.start("read_inbox", json!({"waitMs": 50_000})).await;
        others.push(agent);
    };
    assert_names_the_limit(refusal);
    let burst: Vec<_> = (0..LIMIT / 2).map(|_| home.farhail(&["confirm", "Too many?"]).spawn()).collect();
    for confirm in burst {
        assert_names_the_limit(confirm.exits(1).await);
    }

    let call = first.ask("Deploy?", &["Go"]).await;
    phone.tap(&phone.card("Deploy?").await, "Go").await;
    assert_eq!(call.answer().await, "Go");
    home.farhail(&["notify", "A short command"]).succeeds().await;

    drop(others);
    let late = home.agent("late").await;
    eventually("room again", async || {
        (late.start("read_inbox", json!({})).await.result().await["isError"] != true).then_some(())
    })
    .await;
}

#[tokio::test]
async fn calls_past_the_limit_are_told_at_once() {
    let (_phone, home) = cramped().await;
    let agent = home.agent("alpha").await;
    agent.inbox().await;
    let mut calls = Vec::new();
    for _ in 0..LIMIT * 3 / 4 {
        calls.push(agent.start("read_inbox", json!({"waitMs": 50_000})).await);
    }
    let refused =
        eventually("a call to return", async || calls.iter().position(|call| call.has_returned())).await;
    assert_names_the_limit(calls[refused].refusal().await);
}
