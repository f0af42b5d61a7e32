//! `farhail doctor` on a Slack app.

use serde_json::json;

use super::paired_with;
use crate::frontends::doctor::Report;
use crate::support::slack::{APP_TOKEN, CHANNEL, OWNER, UNJOINED};
use crate::support::{Phone, Slack, assert_has, assert_lacks, paired};

#[tokio::test]
async fn a_healthy_app_passes_and_no_phone_buzzes() {
    for chat in [OWNER.dm, OWNER.id, CHANNEL] {
        let (phone, home) = paired_with(json!({"chatId": chat, "allowedUsers": [OWNER.id]})).await;
        let report = Report::of(&home).await;
        assert_eq!(report.rows("fail"), "");
        assert_has(report.rows("ok"), "Orchard");
        assert!(phone.cards().await.is_empty());
    }
}

#[tokio::test]
async fn each_fault_comes_with_its_fix() {
    for (changes, fix) in [
        (json!({"botToken": "xoxb-1001-2002-Revoked"}), "slack.botToken"),
        (json!({"appToken": "xapp-1-A0FARHAIL-3003-revoked"}), "slack.appToken"),
        (json!({"botToken": APP_TOKEN, "appToken": Slack::SECRET}), "slack.appToken"),
        (json!({"chatId": UNJOINED, "allowedUsers": [OWNER.id]}), "/invite"),
        (json!({"chatId": "D0NOWHERE"}), "slack.chatId"),
    ] {
        let (_phone, home) = paired_with(changes).await;
        let failures = Report::of(&home).await.rows("fail");
        assert_has(&failures, fix);
        assert_lacks(failures.to_lowercase(), "onlyfortests");
    }
}

#[tokio::test]
async fn an_app_that_may_not_write_fails() {
    let (phone, home) = paired::<Slack>().await;
    phone.revoke_scope("chat:write");
    assert_has(Report::of(&home).await.rows("fail"), "chat:write");
}

/// A second socket would be dealt some of the hub's events.
#[tokio::test]
async fn it_opens_no_socket_beside_the_hubs() {
    let (phone, home) = paired::<Slack>().await;
    let agent = home.agent("alpha").await;
    agent.notify("Listening").await;
    phone.connected(1).await;
    assert_eq!(Report::of(&home).await.rows("fail"), "");
    assert_eq!(phone.sockets_opened(), 1);
}
