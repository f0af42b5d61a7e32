//! A working day on ntfy.sh's free quota, with farhail's clock moved a minute at a time.

use futures_util::future::join_all;
use serde_json::json;

use crate::support::{Clock, Home, Ntfy, NtfyOptions, Phone};

const QUOTA: u64 = 250;
const DAY_SECONDS: i64 = 24 * 3600;

#[tokio::test]
async fn five_busy_agents_get_every_question_through_in_eight_hours() {
    // The server's clock cannot be moved, so its bucket is made to refill faster instead.
    let settings = vec![
        ("visitor-message-daily-limit", json!(QUOTA)),
        ("visitor-request-limit-replenish", json!("10ms")),
    ];
    let phone = Ntfy::with(NtfyOptions { shared_address: true, settings, ..NtfyOptions::default() }).await;
    let mut home = Home::with(&phone.settings());
    let clock = Clock::of(&mut home);
    // From eight in the morning, so that farhail expects no new quota on the way.
    let morning = DAY_SECONDS - jiff::Timestamp::now().as_second() % DAY_SECONDS + 8 * 3600;
    clock.set(&format!("+{morning}"));
    let agents = join_all(["ann", "ben", "cat", "dan", "eve"].map(|name| home.agent(name))).await;

    for minute in 0..8 * 60 {
        clock.set(&format!("+{}", morning + minute * 60));
        let progress = json!({"message": format!("Minute {minute}."), "key": "work"});
        join_all(agents.iter().map(|agent| agent.call("notify_human", progress.clone()))).await;
        // Each agent asks every half hour, the last of them in the day's last minute.
        if minute % 6 == 5 {
            let question = format!("Go on at {minute}?");
            let call = agents[minute as usize / 6 % 5].ask(&question, &["Go", "Stop"]).await;
            phone.tap(&phone.card(&question).await, "Go").await;
            assert_eq!(call.answer().await, "Go");
        }
    }

    let used = phone.messages_used().await;
    eprintln!("{used} of {QUOTA} messages were used");
    assert!(used < QUOTA);
    // Progress has kept coming too, from every agent and past the middle of the day.
    let progress = phone.cards_with("Minute ").await;
    assert_eq!(progress.len(), agents.len());
    for card in progress {
        let minute: u32 =
            card.text.split_once("Minute ").unwrap().1.split_once('.').unwrap().0.parse().unwrap();
        assert!(minute > 4 * 60, "{card:#?}");
    }
    assert_eq!(phone.cards_with("of 250 messages left").await.len(), 1);
}
