//! Termux, where a button runs a shell command.

use serde_json::json;

use super::long_question;
use crate::support::shade::Shade;
use crate::support::{Home, Phone, Telegram, assert_has, paired};

#[tokio::test]
async fn a_button_answers_from_an_empty_environment() {
    let home = Home::at("Ada's settings");
    let shade = Shade::install(&home);
    let agent = home.agent("alpha").await;
    let call = agent.ask("Deploy?", &["Go", "Later", "Stop"]).await;
    let shown = shade.notification("Deploy?").await;
    assert_has(shown.text(), "alpha");
    assert_eq!(shown.buttons(), ["Go", "Later", "Stop"]);
    shade.press(&shown, "Later").await;
    assert_eq!(call.answer().await, "Later");
    assert_eq!(call.output().await["by"], "desktop");
    shade.empties().await;
}

#[tokio::test]
async fn labels_reach_the_agent_as_written() {
    let home = Home::unconfigured();
    let shade = Shade::install(&home);
    let agent = home.agent("alpha").await;
    let labels = ["Don't; $HOME", "--force", "$REPLY"];
    for (round, label) in labels.into_iter().enumerate() {
        let question = format!("Round {round}?");
        let call = agent.ask(&question, &labels).await;
        shade.press(&shade.notification(&question).await, label).await;
        assert_eq!(call.answer().await, label);
    }
}

#[tokio::test]
async fn a_button_works_after_the_hub_is_killed() {
    let home = Home::unconfigured();
    let shade = Shade::install(&home);
    let agent = home.agent("alpha").await;
    let call = agent.ask("Deploy?", &["Go"]).await;
    let shown = shade.notification("Deploy?").await;
    home.kill_hub().await;
    shade.press(&shown, "Go").await;
    assert_eq!(call.answer().await, "Go");
}

#[tokio::test]
async fn an_answer_elsewhere_removes_it_and_a_late_press_answers_nothing() {
    let (phone, home) = paired::<Telegram>().await;
    let shade = Shade::install(&home);
    let agent = home.agent("alpha").await;
    agent.ask("Build?", &["Go", "Stop"]).await;
    let old = shade.notification("Build?").await;
    phone.tap(&phone.card("Build?").await, "Go").await;
    shade.empties().await;

    let call = agent.ask("Deploy?", &["Go", "Stop"]).await;
    let new = shade.notification("Deploy?").await;
    shade.press(&old, "Go").await;
    shade.press(&new, "Stop").await;
    assert_eq!(call.answer().await, "Stop");
}

#[tokio::test]
async fn a_long_question_has_no_buttons() {
    let home = Home::unconfigured();
    let shade = Shade::install(&home);
    let agent = home.agent("alpha").await;
    agent.ask(&long_question(), &["Go", "Stop"]).await;
    let shown = shade.notification("Apply this plan?").await;
    assert!(shown.buttons().is_empty(), "{shown:#?}");
    assert_has(shown.text(), "farhail open");
}

#[tokio::test]
async fn a_notice_is_shown_and_still_waits_for_a_phone() {
    let home = Home::unconfigured();
    let shade = Shade::install(&home);
    let agent = home.agent("alpha").await;
    let output = agent.call("notify_human", json!({"message": "Built"})).await;
    assert_has(output, "farhail setup");
    assert!(shade.notification("Built").await.buttons().is_empty());
}
