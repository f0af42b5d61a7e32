//! The program's file is replaced or removed under running processes.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use rustix::process::{Signal, kill_process};
use serde_json::json;
use tempfile::TempDir;

use crate::support::{Crowd, Home, Phone, Telegram, assert_has, binary, paired, tool};

struct Installation(TempDir);

impl Installation {
    fn for_home(home: &mut Home) -> Self {
        let installation = Self(TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap());
        installation.install();
        home.program = vec![installation.program().into()];
        installation
    }

    fn program(&self) -> PathBuf {
        self.0.path().join("farhail")
    }

    /// As package managers do it: a new file, renamed over the old.
    fn install(&self) {
        let staged = self.0.path().join("staged");
        // Were this process to write it, another test's child could inherit it open, and keep it from running.
        let copied = Command::new(tool("cp")).arg(binary()).arg(&staged).status();
        assert!(copied.unwrap().success());
        fs::rename(staged, self.program()).unwrap();
    }
}

async fn installed() -> (Installation, Telegram, Home) {
    let (phone, mut home) = paired::<Telegram>().await;
    (Installation::for_home(&mut home), phone, home)
}

#[tokio::test]
async fn open_questions_outlive_an_upgrade() {
    let (installation, phone, home) = installed().await;
    let crowd = Crowd::ask(&home, 3).await;
    let confirm = home.farhail(&["confirm", "Release?"]).spawn();
    let approval = phone.card("Release?").await;
    phone.nth_card(2, "Question").await;

    installation.install();
    home.farhail(&["hub", "stop"]).succeeds().await;
    for member in crowd.shuffled() {
        phone.tap(&phone.card(&member.question).await, &member.answer).await;
    }
    crowd.assert_all_answered().await;
    phone.tap(&approval, "Yes").await;
    confirm.exits(0).await;
}

#[tokio::test]
async fn a_front_first_used_after_an_upgrade_starts_the_hub() {
    let (installation, _phone, home) = installed().await;
    let agent = home.agent("alpha").await;
    installation.install();
    agent.notify("Hello").await;
}

/// Some installers remove the old file well before they write the new one.
#[tokio::test]
async fn a_question_outlives_a_spell_with_no_program() {
    let (installation, phone, home) = installed().await;
    let agent = home.agent("alpha").await;
    let question = json!({"question": "Deploy?", "choices": ["Go"], "timeoutMs": 1});
    let asked = agent.call("ask_human", question).await;
    let card = phone.card("Deploy?").await;
    let hub = home.hub_pid().await;
    fs::remove_file(installation.program()).unwrap();
    kill_process(hub, Signal::KILL).unwrap();
    let refusal = agent.wait_for(&asked["questionId"]).await.refusal().await;
    assert_has(refusal, installation.program().to_str().unwrap());

    installation.install();
    let call = agent.wait_for(&asked["questionId"]).await;
    phone.tap(&card, "Go").await;
    assert_eq!(call.answer().await, "Go");
}
