//! `/agents`, `/log` and `/pending`, and who may use them.

use serde_json::json;

use super::repository::Repository;
use super::{CLAUDE, CODEX, Desk, Session, command, play, start_host, with, work};
use crate::support::telegram::{GROUP, GUEST, OWNER};
use crate::support::{Home, Phone, Telegram, assert_has, assert_lacks, eventually};

#[tokio::test]
async fn each_agent_shows_its_true_state() {
    let desk = Desk::away().await;
    desk.configure(json!({"stallAfter": "1s"}));
    let [busy, asking, done, stuck, dead] =
        ["busy", "asking", "done", "stuck", "dead"].map(|it| CLAUDE.at(format!("/srv/{it}")));
    work(&desk.home, busy, "cargo build").await;
    work(&desk.home, asking, "touch one").await;
    let _prompt = desk.prompt(asking, "touch one").await;
    desk.unheeding_turn(done, "Baked").await;
    desk.play(stuck, stuck.turn_start()).await;
    drop(start_host(&desk.home, dead).await);
    desk.phone.card("stuck · claude-code: Stalled").await;
    desk.configure(json!({}));
    desk.play(busy, busy.about_to_run("cargo build")).await;
    let states = [
        ("stuck", "stalled"),
        ("dead", "ended"),
        ("busy", "working"),
        ("asking", "waiting"),
        ("done", "idle"),
    ];
    for (name, state) in states {
        desk.home.agent_in_state(name, state).await;
    }
    let list = desk.command("/agents", "1. asking").await;
    for phrase in
        ["busy · claude-code: working", "Task: Get on with it", "$ cargo build", "stalled", "killed"]
    {
        assert_has(&list.text, phrase);
    }
    assert_has(desk.run("agents").await.stdout, "done · claude-code: idle");
}

#[tokio::test]
async fn a_log_has_the_calls_and_the_last_message_without_secrets() {
    let desk = Desk::away().await;
    work(&desk.home, CLAUDE, "DB_PASSWORD=correcthorse ./migrate").await;
    desk.play(CLAUDE, CLAUDE.ran("DB_PASSWORD=correcthorse ./migrate")).await;
    desk.play(CLAUDE, CLAUDE.turn_end("The loaf is baked")).await;
    desk.phone.card("Finished").await;
    let log = desk.command("/log", "log of bakery").await;
    assert_has(&log.text, "./migrate");
    assert_has(&log.text, "The loaf is baked");
    assert_lacks(&log.text, "correcthorse");
    let mut records = std::fs::read_dir(desk.home.path.join("monitor/local/agents")).unwrap();
    assert_lacks(std::fs::read_to_string(records.next().unwrap().unwrap().path()).unwrap(), "correcthorse");
}

#[tokio::test]
async fn pending_includes_what_waits_at_the_desk() {
    let desk = Desk::occupied(json!({})).await;
    let input = json!({"questions": [{"question": "Which flour?"}]});
    desk.play(
        CODEX,
        CODEX.event("PreToolUse", json!({"tool_name": "request_user_input", "tool_input": input})),
    )
    .await;
    let hook = desk.start(CLAUDE, CLAUDE.request_to_run("touch one")).await;
    desk.home.agent_in_state("codex", "waiting").await;
    desk.home.agent_in_state("claude", "waiting").await;
    let pending = desk.command("/pending", "waits at the desk").await;
    assert_has(&pending.text, "Which flour?");
    desk.phone.tap(&pending, "touch one").await;
    desk.phone
        .tap(&desk.phone.card_where("the card", |card| card.labels().contains(&"Allow")).await, "Allow")
        .await;
    crate::hosts::hooks::assert_allows(&hook.finish().await);
}

#[tokio::test]
async fn an_agent_is_named_by_its_project_and_branch_or_worktree() {
    let desk = Desk::away().await;
    let shop = Repository::new(&desk.home, "shop");
    shop.git(&["worktree", "add", "-b", "fix-cart", "../calm-otter"]);
    shop.git(&["worktree", "add", "--detach", "../brave-heron"]);
    shop.write("src/.git/.keep", "");
    for (folder, name) in [
        (shop.0.join("src"), "shop (main) · claude-code"),
        (shop.0.with_file_name("calm-otter"), "shop (fix-cart) · claude-code"),
        (shop.0.with_file_name("brave-heron"), "shop (brave-heron) · claude-code"),
    ] {
        work(&desk.home, CLAUDE.at(folder), "ls").await;
        assert_eq!(desk.home.agent_in_state(name, "working").await["name"], name);
    }
}

#[tokio::test]
async fn threads_that_have_ended_are_gone_though_their_server_runs() {
    let desk = Desk::away().await;
    let server = desk.home.farhail(&["mcp"]).connect().await;
    let threads = ["one", "two", "three"].map(|id| Session { id, ..CODEX });
    for thread in threads {
        desk.play(thread, thread.turn_start()).await;
        let call = json!({"name": "notify_human", "arguments": {"message": thread.id}, "_meta": {"threadId": thread.id}});
        server.request("tools/call", call).await.result().await;
        desk.play(thread, thread.turn_end("Done")).await;
    }
    assert_eq!(desk.home.agents().await.len(), 3);
    for thread in &threads[..2] {
        desk.play(*thread, thread.end()).await;
    }
    eventually("one agent", async || (desk.home.agents().await.len() == 1).then_some(())).await;
    desk.phone.say("Thanks").await;
    assert!(desk.queued_for_codex().await.starts_with("three"));
}

#[tokio::test]
async fn the_hub_stays_up_while_a_hooked_agent_runs_and_no_longer() {
    let phone = Telegram::start().await;
    let home = Home::with(&with(
        phone.settings(),
        json!({"hub": {"idleExit": "300ms"}, "hooks": {"stallAfter": "3s"}}),
    ));
    let host = start_host(&home, CLAUDE).await;
    let hub = home.hub_pid().await;
    phone.card("Stalled").await;
    assert_eq!(home.hub_pid().await, hub);
    assert_has(phone.called("setMyCommands", 1).await, "agents");
    drop(host);
    let has_gone = async || (home.farhail(&["hub", "status"]).spawn().finish().await.code == 3).then_some(());
    eventually("the hub to exit", has_gone).await;
    phone.card("Died").await;
}

#[tokio::test]
async fn a_guest_sees_and_stops_nothing() {
    let phone = Telegram::start().await;
    let home = Home::with(&phone.group_settings());
    work(&home, CLAUDE, "cargo build").await;
    home.agent_in_state("bakery", "working").await;
    phone.polled().await;
    phone.in_group(OWNER).say("/agents");
    let list = phone.card("bakery").await;
    phone.in_group(GUEST).tap(&list, "Stop").toast().await;
    for text in ["/agents", "/log", "/diff", "/stop all", "/grants"] {
        phone.in_group(GUEST).say(text);
        phone.stranger().say(text);
    }
    phone.in_group(OWNER).say("/pending");
    phone.card("Nothing is waiting").await;
    assert_eq!(phone.cards_with("bakery").await.len(), 1);
    assert_eq!(play(&home, CLAUDE, CLAUDE.about_to_run("ls")).await, json!({}));
}

#[tokio::test]
async fn a_further_recipient_sees_and_stops_nothing() {
    let phone = Telegram::start().await;
    let mut settings = phone.settings();
    settings["telegram"]["also"] = json!([{"chatId": GROUP.to_string(), "after": "1h"}]);
    let home = Home::with(&settings);
    work(&home, CLAUDE, "cargo build").await;
    home.agent_in_state("bakery", "working").await;
    phone.polled().await;
    for (index, text) in ["/agents", "/log bakery", "/diff", "/stop all", "/grants"].into_iter().enumerate() {
        phone.in_group(OWNER).say(text);
        phone.nth_card(index, "only from the main chat").await;
    }
    assert_eq!(phone.cards_with("bakery").await, []);
    assert_eq!(play(&home, CLAUDE, CLAUDE.about_to_run("ls")).await, json!({}));
    command(&phone, "/agents", "bakery").await;
}
