//! The home folder, or one of the hub's files in it, is deleted or replaced under a running hub.

use std::fs;

use rustix::process::Pid;
use serde_json::json;

use crate::support::{Agent, Home, Phone, Telegram, eventually, paired};

async fn assert_answered(agent: &Agent, phone: &Telegram, question: &str) {
    let call = agent.ask(question, &["Go"]).await;
    phone.tap(&phone.card(question).await, "Go").await;
    assert_eq!(call.answer().await, "Go");
}

/// The agent that was attached to the old hub starts the next one, with no call from anyone.
async fn replaced(home: &Home, old: Pid) {
    eventually("another hub", async || {
        let status = home.farhail(&["hub", "status", "--json"]).spawn().finish().await;
        let pid = serde_json::from_str::<serde_json::Value>(&status.stdout).ok()?["pid"].as_i64()?;
        (pid != i64::from(old.as_raw_nonzero().get())).then_some(())
    })
    .await;
}

async fn start_afresh(home: Home) {
    let phone = Telegram::start().await;
    home.configure(phone.settings());
    let agent = home.agent("alpha").await;
    agent.notify("Before").await;
    fs::remove_dir_all(&home.path).unwrap();
    home.configure(phone.settings());
    for round in 0..5 {
        let question = format!("Deploy {round}?");
        let confirm = home.farhail(&["confirm", &question]).spawn();
        phone.tap(&phone.card(&question).await, "Yes").await;
        confirm.exits(0).await;
    }
    assert_answered(&agent, &phone, "Still there?").await;
    assert_eq!(home.farhail(&["history"]).succeeds().await.stdout.matches("Still there?").count(), 1);
}

#[tokio::test]
async fn after_the_home_is_deleted_only_the_new_hub_takes_taps() {
    start_afresh(Home::unconfigured()).await;
}

#[tokio::test]
async fn an_agent_finds_the_new_hub_in_a_home_with_a_long_path() {
    start_afresh(Home::at(&"a rather long folder name/".repeat(8))).await;
}

#[tokio::test]
async fn a_deleted_socket_is_made_again_by_the_same_hub() {
    let (phone, home) = paired::<Telegram>().await;
    let confirm = home.farhail(&["confirm", "Deploy?"]).spawn();
    let (card, pid) = (phone.card("Deploy?").await, home.hub_pid().await);
    fs::remove_file(home.path.join("hub.sock")).unwrap();
    home.farhail(&["notify", "After"]).succeeds().await;
    assert_eq!(home.hub_pid().await, pid);
    phone.tap(&card, "Yes").await;
    confirm.exits(0).await;
}

#[tokio::test]
async fn a_hub_without_its_lock_or_journal_hands_its_questions_on() {
    let (phone, home) = paired::<Telegram>().await;
    let agent = home.agent("alpha").await;
    for name in ["hub.lock", "store.sqlite-wal"] {
        let call = agent.ask(name, &["Go"]).await;
        let (card, pid) = (phone.card(name).await, home.hub_pid().await);
        fs::remove_file(home.path.join(name)).unwrap();
        replaced(&home, pid).await;
        phone.tap(&card, "Go").await;
        assert_eq!(call.answer().await, "Go");
    }
}

#[tokio::test]
async fn a_hub_leaves_when_its_store_is_deleted_or_its_folder_is_moved() {
    let (phone, home) = paired::<Telegram>().await;
    let agent = home.agent("alpha").await;
    agent.notify("Before").await;
    let pid = home.hub_pid().await;
    fs::remove_file(home.path.join("store.sqlite")).unwrap();
    replaced(&home, pid).await;
    assert_answered(&agent, &phone, "With a new store?").await;

    let pid = home.hub_pid().await;
    fs::rename(&home.path, home.path.with_file_name("moved")).unwrap();
    home.configure(phone.settings());
    replaced(&home, pid).await;
    assert_answered(&agent, &phone, "In a new folder?").await;
}

#[tokio::test]
async fn a_store_restored_under_a_running_hub_opens_whole() {
    let home = Home::unconfigured();
    let (store, backup) = (home.path.join("store.sqlite"), home.path.with_file_name("backup"));
    home.farhail(&["notify", "In the backup"]).succeeds().await;
    rusqlite::Connection::open(&store).unwrap().execute("VACUUM INTO ?", [backup.to_str()]).unwrap();
    let agent = home.agent("alpha").await;
    agent.call("notify_human", json!({"message": "Later"})).await;
    let pid = home.hub_pid().await;
    fs::rename(backup, store).unwrap();
    replaced(&home, pid).await;
    let history = home.farhail(&["history"]).succeeds().await.stdout;
    assert!(history.contains("In the backup") && !history.contains("Later"), "{history}");
}

/// A user namespace has limits of its own, so this takes nothing from other programs.
#[cfg(target_os = "linux")]
#[tokio::test]
async fn the_hub_works_and_mends_its_socket_when_the_system_will_not_watch() {
    let (_phone, mut home) = paired::<Telegram>().await;
    let script = r#"echo 0 >/proc/sys/user/max_inotify_instances && exec "$@""#;
    let unshare = crate::support::tool("unshare");
    let words = [unshare.to_str().unwrap(), "--map-root-user", "sh", "-c", script, "sh"];
    home.program.splice(..0, words.map(Into::into));
    home.farhail(&["notify", "Before"]).succeeds().await;
    crate::support::assert_has(home.log(), "cannot watch");
    fs::remove_file(home.path.join("hub.sock")).unwrap();
    home.farhail(&["notify", "After"]).succeeds().await;
}
