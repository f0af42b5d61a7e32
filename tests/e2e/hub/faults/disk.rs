//! The home folder is on a disk that fills up, or turns read-only.

use std::process::Stdio;

use serde_json::json;
use tokio::io::AsyncReadExt;
use tokio::process::{Child, Command};

use super::LeftOpen;
use crate::support::{Home, Phone, Telegram, assert_has, in_time, tool};

/// A small file system over `FARHAIL_HOME`, in namespaces that need no privilege. The home's
/// commands run inside them.
struct Disk {
    enter: Vec<String>,
    path: String,
    _keeper: Child,
}

impl Disk {
    async fn under(home: &mut Home) -> Self {
        let path = home.path.to_str().unwrap().to_owned();
        let script = r#"settings=$(cat "$0/config.json") && mount -t tmpfs -o size=8m,mode=700 tmpfs "$0" &&
            umask 077 && printf %s "$settings" >"$0/config.json" && echo && read -r _"#;
        let mut keeper = Command::new(tool("unshare"))
            .args(["--map-root-user", "--mount", "sh", "-c", script, &path])
            .current_dir(home.path.with_file_name(Home::PROJECT))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .kill_on_drop(true)
            .spawn()
            .unwrap();
        let mounted = in_time("a disk", keeper.stdout.as_mut().unwrap().read_u8()).await;
        mounted.expect("these tests need unprivileged user namespaces");
        let (nsenter, target) = (tool("nsenter"), format!("--target={}", keeper.id().unwrap()));
        let enter =
            [nsenter.to_str().unwrap(), &target, "--user", "--mount", "--preserve-credentials", "--wd"];
        home.program.splice(..0, enter.map(Into::into));
        Self { enter: enter.map(Into::into).into(), path, _keeper: keeper }
    }

    async fn fill(&self) {
        self.run(r#"! cat /dev/zero >"$0/ballast""#).await;
    }

    async fn free(&self) {
        self.run(r#"rm "$0/ballast""#).await;
    }

    async fn run(&self, script: &str) -> String {
        let mut command = Command::new(&self.enter[0]);
        let output = command.args(&self.enter[1..]).args(["sh", "-c", script, &self.path]).output();
        let output = output.await.unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }
}

/// Fields drop in order, and the hub is stopped from inside the namespaces.
struct Machine {
    home: Home,
    disk: Disk,
    phone: Telegram,
}

async fn machine() -> Machine {
    let phone = Telegram::start().await;
    let mut home = Home::with(&phone.settings());
    Machine { disk: Disk::under(&mut home).await, home, phone }
}

#[track_caller]
fn assert_blames_space(told: impl ToString) {
    let told = told.to_string();
    assert!(["disk is full", "No space left"].iter().any(|it| told.contains(it)), "no cause in: {told}");
}

#[tokio::test]
async fn a_full_disk_refuses_new_messages_and_then_recovers() {
    let Machine { home, disk, phone } = &machine().await;
    let agent = home.agent("alpha").await;
    agent.notify("Before").await;
    disk.fill().await;
    let refusal = agent.refused("notify_human", json!({"message": "During"})).await;
    let failure = home.farhail(&["ask", "During?"]).exits(1).await;

    disk.free().await;
    agent.notify("After").await;
    assert!(phone.cards_with("During").await.is_empty());
    assert_blames_space(refusal);
    assert_blames_space(failure);
}

#[tokio::test]
async fn an_answer_given_while_the_disk_is_full_reaches_the_waiting_call() {
    let Machine { home, disk, phone } = &machine().await;
    let agent = home.agent("alpha").await;
    let call = agent.ask("Deploy?", &["Go"]).await;
    let card = phone.card("Deploy?").await;
    agent.notify("The card is recorded by now").await;
    disk.fill().await;
    phone.tap(&card, "Go").await;
    agent.refused("notify_human", json!({"message": "During"})).await;

    disk.free().await;
    assert_eq!(call.answer().await, "Go");
    phone.edited(&card, "Answered by").await;
}

#[tokio::test]
async fn a_hub_that_cannot_start_on_a_full_disk_says_why() {
    let Machine { home, disk, phone } = &machine().await;
    let open = LeftOpen::ask(phone, home).await;
    disk.fill().await;
    let failure = home.farhail(&["notify", "During"]).exits(1).await;

    disk.free().await;
    open.assert_answerable(phone, home).await;
    assert_blames_space(failure);
}

#[tokio::test]
async fn a_file_that_does_not_fit_leaves_nothing_behind() {
    let Machine { home, disk, .. } = &machine().await;
    let file = home.file("large.bin", vec![7; 12 << 20]);
    let failure = home.farhail(&["notify", "Here", "--file", &file]).exits(1).await;
    assert_eq!(disk.run(r#"find "$0/files" -type f"#).await, "");
    home.farhail(&["notify", "After"]).succeeds().await;
    assert_blames_space(failure);
}

#[tokio::test]
async fn a_read_only_home_is_named() {
    let Machine { home, disk, phone } = &machine().await;
    let open = LeftOpen::ask(phone, home).await;
    disk.run(r#"mount -o remount,bind,ro "$0""#).await;
    let agent = home.agent("beta").await;
    let told = [
        agent.refused("notify_human", json!({"message": "During"})).await,
        home.farhail(&["confirm", "During?"]).exits(1).await.stderr,
        home.farhail(&["doctor"]).exits(1).await.to_string(),
    ];

    disk.run(r#"mount -o remount,bind,rw "$0""#).await;
    agent.notify("After").await;
    open.assert_answerable(phone, home).await;
    for told in told {
        assert_has(&told, "Read-only");
        assert_has(&told, ".farhail");
    }
}

#[tokio::test]
async fn an_approval_whose_process_dies_on_a_full_disk_is_closed_once_there_is_space() {
    let Machine { home, disk, phone } = &machine().await;
    let confirm = home.farhail(&["confirm", "Deploy?"]).spawn();
    let card = phone.card("Deploy?").await;
    home.farhail(&["notify", "The card is recorded by now"]).succeeds().await;
    disk.fill().await;
    confirm.signal(rustix::process::Signal::KILL);
    confirm.finish().await;
    home.farhail(&["notify", "During"]).exits(1).await;
    let tap = phone.owner().tap(&card, "Yes");

    disk.free().await;
    assert_eq!(phone.edited(&card, "Withdrawn").await.buttons, []);
    assert_has(tap.toast().await, "already closed");
}
