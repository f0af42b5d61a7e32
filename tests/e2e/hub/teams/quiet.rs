//! Quiet hours.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::two_services;
use crate::support::{Home, Phone, Priority, Telegram, assert_has};

/// Far from UTC, and with no summer time.
const ZONE: &str = "Asia/Tokyo";

/// From and to so many hours from now.
fn hours(from: i64, to: i64) -> Value {
    let time = |hours| {
        let then = Timestamp::now() + SignedDuration::from_hours(hours + 9);
        then.strftime("%H:%M").to_string()
    };
    json!({"from": time(from), "to": time(to), "timeZone": ZONE})
}

async fn priority_during(quiet_hours: Value) -> Priority {
    let phone = Telegram::start().await;
    let mut settings = phone.settings();
    settings["quietHours"] = quiet_hours;
    Home::with(&settings).farhail(&["notify", "Built"]).succeeds().await;
    phone.card("Built").await.priority
}

#[tokio::test]
async fn all_but_high_priority_is_silent() {
    let (telegram, ntfy, mut settings) = two_services("0s").await;
    settings["quietHours"] = hours(-1, 1);
    settings["remindAfter"] = json!("1s");
    let home = Home::with(&settings);
    let agent = home.agent("alpha").await;
    agent.notify("Built").await;
    agent.call("notify_human", json!({"message": "Fire", "priority": "high"})).await;
    agent.ask("Deploy?", &["Go"]).await;
    for phrase in ["Built", "Deploy?", "Not decided yet"] {
        assert_eq!(telegram.card(phrase).await.priority, Priority::Low, "{phrase}");
        assert_eq!(ntfy.card(phrase).await.priority, Priority::Low, "{phrase}");
    }
    assert_eq!(telegram.card("Fire").await.priority, Priority::Normal);
    assert_eq!(ntfy.card("Fire").await.priority, Priority::High);
}

/// Whatever the time is, some of these spans cross midnight.
#[tokio::test]
async fn the_hours_may_cross_midnight() {
    assert_eq!(priority_during(hours(-22, 1)).await, Priority::Low);
    assert_eq!(priority_during(hours(-1, 22)).await, Priority::Low);
    assert_eq!(priority_during(hours(1, 23)).await, Priority::Normal);
}

#[tokio::test]
async fn hours_that_make_no_sense_are_reported() {
    let phone = Telegram::start().await;
    for nonsense in [
        json!({"from": "25:00", "to": "07:00"}),
        json!({"from": "22:00", "to": "07:00", "timeZone": "Mars/Olympus"}),
        json!({"from": "22:00"}),
    ] {
        let mut settings = phone.settings();
        settings["quietHours"] = nonsense;
        let output = Home::with(&settings).farhail(&["notify", "Built"]).spawn().finish().await;
        assert_has(output, "quietHours");
    }
}
