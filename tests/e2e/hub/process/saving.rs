//! The settings file changes under a running hub, and is empty or missing while an editor saves it.

use std::fs;
use std::path::Path;

use serde_json::json;

use crate::support::{Agent, Home, Phone, Telegram, eventually, paired};

/// The moments that a save can leave a file in.
const GAPS: [fn(&Path); 3] = [
    |file| fs::write(file, "").unwrap(),
    |file| fs::write(file, " \n").unwrap(),
    |file| fs::remove_file(file).unwrap(),
];

async fn assert_saves_change_nothing(agent: &Agent, phone: &Telegram, file: &Path) {
    for (round, gap) in GAPS.into_iter().enumerate() {
        let question = format!("Deploy {round}?");
        let call = agent.ask(&question, &["Go"]).await;
        let card = phone.card(&question).await;
        gap(file);
        let during = agent.call("notify_human", json!({"message": "During"})).await;
        fs::write(file, phone.settings().to_string()).unwrap();
        assert!(!during.to_string().contains("No phone"), "{during}");
        phone.tap(&card, "Go").await;
        assert_eq!(call.answer().await, "Go");
    }
}

#[tokio::test]
async fn a_save_of_the_hubs_file_changes_nothing() {
    let (phone, home) = paired::<Telegram>().await;
    assert_saves_change_nothing(&home.agent("alpha").await, &phone, &home.path.join("config.json")).await;
}

#[tokio::test]
async fn a_save_of_an_agents_own_file_changes_nothing() {
    let (phone, home) = (Telegram::start().await, Home::unconfigured());
    let file = home.file("own.json", phone.settings().to_string());
    let agent = home.farhail(&["mcp", "--config", &file]).connect().await;
    assert_saves_change_nothing(&agent, &phone, file.as_ref()).await;
}

#[tokio::test]
async fn a_file_that_stays_empty_or_deleted_takes_effect() {
    let (phone, home) = paired::<Telegram>().await;
    for gap in [GAPS[0], GAPS[2]] {
        home.configure(phone.settings());
        home.farhail(&["notify", "Paired"]).succeeds().await;
        gap(&home.path.join("config.json"));
        eventually("the phone to be dropped", async || {
            home.farhail(&["hub", "status"])
                .succeeds()
                .await
                .stdout
                .contains("No phone is paired")
                .then_some(())
        })
        .await;
    }
}

#[tokio::test]
async fn an_edit_takes_effect_with_no_call_even_through_a_link() {
    let (first, second, home) = (Telegram::start().await, Telegram::start().await, Home::unconfigured());
    let agent = home.agent("alpha").await;
    agent.inbox().await;
    let file = home.file("dotfile.json", first.settings().to_string());
    std::os::unix::fs::symlink(&file, home.path.join("config.json")).unwrap();
    first.polled().await;
    fs::write(file, second.settings().to_string()).unwrap();
    second.polled().await;
}
