//! A waiting question notifies those who may answer it, and nothing else mentions anyone.

use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use super::paired_with;
use crate::support::slack::{CHANNEL, OWNER, TEAMMATE};
use crate::support::{Home, Phone, Slack, assert_has};

#[tokio::test]
async fn in_a_channel_and_its_threads_a_question_mentions_those_who_may_answer_once() {
    for threads in [false, true] {
        let allowed = [OWNER.id, "a mistyped name", TEAMMATE.id];
        let (phone, home) =
            paired_with(json!({"chatId": CHANNEL, "allowedUsers": allowed, "threads": threads})).await;
        let agent = home.agent("alpha").await;
        agent.call("notify_human", json!({"message": "Urgent", "priority": "high"})).await;
        let call = agent.ask(&format!("{}\n\nDeploy?", "word ".repeat(Slack::TEXT_LIMIT / 4)), &["Go"]).await;
        let card = phone.card("Deploy?").await;
        assert_has(&card.text, &format!("@{} @{}", OWNER.id, TEAMMATE.id));
        phone.tap(&card, "Go").await;
        call.answer().await;
        phone.edited(&card, "Answered by").await;
        assert_eq!(phone.mentioned(), [OWNER.id, TEAMMATE.id]);
    }
}

#[tokio::test]
async fn in_direct_messages_only_a_question_in_a_thread_needs_a_mention() {
    for (threads, mentioned) in [(false, &[][..]), (true, &[OWNER.id])] {
        let (phone, home) = paired_with(json!({"threads": threads})).await;
        let agent = home.agent("alpha").await;
        agent.ask("Deploy?", &["Go"]).await;
        phone.card("Deploy?").await;
        assert_eq!(phone.mentioned(), mentioned);
    }
}

#[tokio::test]
async fn a_question_in_quiet_hours_mentions_no_one() {
    let phone = Slack::start().await;
    let mut settings = phone.settings_with(json!({"chatId": CHANNEL, "allowedUsers": [OWNER.id]}));
    let time = |hours| (Timestamp::now() + SignedDuration::from_hours(hours)).strftime("%H:%M").to_string();
    settings["quietHours"] = json!({"from": time(-1), "to": time(1), "timeZone": "UTC"});
    let home = Home::with(&settings);
    let agent = home.agent("alpha").await;
    agent.ask("Tidy up?", &[]).await;
    phone.card("Tidy up?").await;
    assert_eq!(phone.mentioned(), [""; 0]);
}
