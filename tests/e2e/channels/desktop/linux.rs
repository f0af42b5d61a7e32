//! A real notification daemon on a private session bus.

use serde_json::json;

use super::long_question;
use crate::support::dunst::{Bus, Dunst};
use crate::support::{Agent, Home, Phone, Telegram, assert_has, assert_lacks, paired};

async fn agent_on(bus: &Bus, home: &Home, name: &str) -> Agent {
    home.farhail(&["mcp", "--name", name]).on(bus).connect().await
}

#[tokio::test]
async fn a_button_answers_with_no_settings_at_all() {
    let (dunst, home) = (Dunst::start().await, Home::unconfigured());
    let agent = agent_on(&dunst.bus, &home, "alpha").await;
    let call = agent.ask("Deploy?", &["Go", "Later", "Stop"]).await;
    let shown = dunst.notification("Deploy?").await;
    assert_has(&shown.summary, "alpha");
    assert_eq!(shown.buttons, ["Go", "Later", "Stop"]);
    dunst.press(&shown, "Stop").await;
    assert_eq!(call.answer().await, "Stop");
    assert_eq!(call.output().await["by"], "desktop");
    dunst.shows_exactly(0).await;
}

#[tokio::test]
async fn each_button_answers_its_own_question() {
    let (dunst, home) = (Dunst::start().await, Home::unconfigured());
    let alpha = agent_on(&dunst.bus, &home, "alpha").await;
    let beta = agent_on(&dunst.bus, &home, "beta").await;
    let first = alpha.ask("Build?", &["Go", "Stop"]).await;
    let build = dunst.notification("Build?").await;
    let second = beta.ask("Deploy?", &["Go", "Stop"]).await;
    let deploy = dunst.notification("Deploy?").await;
    dunst.press(&build, "Go").await;
    assert_eq!(first.answer().await, "Go");
    dunst.press(&deploy, "Stop").await;
    assert_eq!(second.answer().await, "Stop");
    assert_eq!(dunst.notifications().len(), 2);
}

#[tokio::test]
async fn buttons_decide_an_approval() {
    let (dunst, home) = (Dunst::start().await, Home::unconfigured());
    for (question, label, code) in [("Build?", "Yes", 0), ("Deploy?", "No", 4)] {
        let confirm = home.farhail(&["confirm", question]).on(&dunst.bus).spawn();
        dunst.press(&dunst.notification(question).await, label).await;
        confirm.exits(code).await;
    }
}

#[tokio::test]
async fn the_desktop_and_the_phone_close_each_other() {
    let dunst = Dunst::start().await;
    let (phone, home) = paired::<Telegram>().await;
    let agent = agent_on(&dunst.bus, &home, "alpha").await;
    agent.ask("Build?", &["Go"]).await;
    let card = phone.card("Build?").await;
    dunst.press(&dunst.notification("Build?").await, "Go").await;
    phone.edited(&card, "Answered by desktop: Go").await;

    agent.ask("Deploy?", &["Go"]).await;
    dunst.notification("Deploy?").await;
    dunst.shows_exactly(1).await;
    phone.tap(&phone.card("Deploy?").await, "Go").await;
    dunst.shows_exactly(0).await;
}

#[tokio::test]
async fn a_withdrawn_question_leaves_the_screen() {
    let (dunst, home) = (Dunst::start().await, Home::unconfigured());
    let ask = home.farhail(&["ask", "Deploy?", "-c", "Go"]).on(&dunst.bus).spawn();
    dunst.shows_exactly(1).await;
    drop(ask);
    dunst.shows_exactly(0).await;
}

#[tokio::test]
async fn dismissing_is_no_answer() {
    let dunst = Dunst::start().await;
    let (phone, home) = paired::<Telegram>().await;
    let agent = agent_on(&dunst.bus, &home, "alpha").await;
    let call = agent.ask("Deploy?", &["Go", "Stop"]).await;
    dunst.shows_exactly(1).await;
    dunst.dismiss_all().await;
    phone.tap(&phone.card("Deploy?").await, "Stop").await;
    assert_eq!(call.answer().await, "Stop");
}

#[tokio::test]
async fn a_question_still_has_working_buttons_after_the_hub_is_killed() {
    let (dunst, home) = (Dunst::start().await, Home::unconfigured());
    let agent = agent_on(&dunst.bus, &home, "alpha").await;
    let call = agent.ask("Deploy?", &["Go"]).await;
    dunst.notification("Deploy?").await;
    home.kill_hub().await;
    agent.call("notify_human", json!({"message": "Back again"})).await;
    dunst.notification("Back again").await;
    let latest = dunst.notifications().into_iter().rfind(|it| it.body.contains("Deploy?"));
    dunst.press(&latest.unwrap(), "Go").await;
    assert_eq!(call.answer().await, "Go");
}

#[tokio::test]
async fn what_cannot_be_read_whole_has_no_buttons() {
    let (dunst, home) = (Dunst::start().await, Home::unconfigured());
    let agent = agent_on(&dunst.bus, &home, "alpha").await;
    agent.ask(&long_question(), &["Go", "Stop"]).await;
    let files = [home.file("change.diff", "+1")];
    agent.start("ask_human", json!({"question": "Merge this?", "choices": ["Go"], "files": files})).await;
    for phrase in ["Apply this plan?", "Merge this?"] {
        let shown = dunst.notification(phrase).await;
        assert!(shown.buttons.is_empty(), "{shown:#?}");
        assert_has(shown.body, "farhail open");
    }
}

#[tokio::test]
async fn a_question_that_buttons_cannot_cover_says_where_to_answer() {
    let (dunst, home) = (Dunst::start().await, Home::unconfigured());
    let agent = agent_on(&dunst.bus, &home, "alpha").await;
    for (question, choices) in [("Which way?", &["North", "East", "South", "West"][..]), ("Which tag?", &[])]
    {
        agent.ask(question, choices).await;
        let shown = dunst.notification(question).await;
        assert!(shown.buttons.len() <= 3, "{shown:#?}");
        assert_has(shown.body, "farhail open");
    }
}

#[tokio::test]
async fn markup_is_shown_as_text() {
    let (dunst, home) = (Dunst::start().await, Home::unconfigured());
    let agent = agent_on(&dunst.bus, &home, "alpha").await;
    agent.ask("Keep <b>this</b> & that?", &["Go"]).await;
    let body = dunst.notification("Keep").await.body;
    assert_has(&body, "&lt;b&gt;this&lt;/b&gt; &amp; that?");
    assert_lacks(body, "<b>");
}

#[tokio::test]
async fn a_notice_is_shown_but_the_desktop_is_not_a_phone() {
    let dunst = Dunst::start().await;
    let (_phone, home) = paired::<Telegram>().await;
    let agent = agent_on(&dunst.bus, &home, "alpha").await;
    let output = agent.call("notify_human", json!({"message": "Built", "priority": "low"})).await;
    assert_eq!(output["via"], json!(["telegram"]));
    let shown = dunst.notification("Built").await;
    assert_eq!(shown.urgency, "LOW");
    assert!(shown.buttons.is_empty(), "{shown:#?}");
}

#[tokio::test]
async fn it_can_be_turned_off() {
    let (dunst, home) = (Dunst::start().await, Home::with(&json!({"desktop": {"enabled": false}})));
    let notify = |text| home.farhail(&["notify", text]).on(&dunst.bus).succeeds();
    notify("While off").await;
    home.configure("{}");
    notify("While on").await;
    dunst.notification("While on").await;
    assert_eq!(dunst.notifications().len(), 1);
}

#[tokio::test]
async fn a_hub_started_without_a_desktop_learns_of_one() {
    let (dunst, home) = (Dunst::start().await, Home::unconfigured());
    let early = home.agent("early").await;
    early.inbox().await;
    let agent = agent_on(&dunst.bus, &home, "alpha").await;
    let call = agent.ask("Deploy?", &["Go"]).await;
    dunst.press(&dunst.notification("Deploy?").await, "Go").await;
    assert_eq!(call.answer().await, "Go");
}

#[tokio::test]
async fn a_bus_with_no_daemon_troubles_nobody() {
    let bus = Bus::start().await;
    let (phone, home) = paired::<Telegram>().await;
    let agent = agent_on(&bus, &home, "alpha").await;
    let notice = agent.notify("Built").await;
    let call = agent.ask("Deploy?", &["Go"]).await;
    phone.tap(&phone.card("Deploy?").await, "Go").await;
    for output in [notice, call.output().await] {
        assert!(output.get("warning").is_none(), "{output:#}");
    }
}
