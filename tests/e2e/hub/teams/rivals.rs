//! Several people reach for one question.

use serde_json::json;

use super::two_services;
use crate::support::telegram::{ADMIN, GROUP, GUEST, OWNER};
use crate::support::{Home, Phone, Telegram, assert_has, assert_lacks};

#[tokio::test]
async fn of_opposite_presses_on_two_services_one_wins_and_both_cards_name_it() {
    let (telegram, ntfy, settings) = two_services("0s").await;
    let home = Home::with(&settings);
    let agent = home.agent("alpha").await;
    for round in 0..6 {
        let question = format!("Round {round}?");
        let call = agent.ask(&question, &["Ship", "Hold"]).await;
        let (first, second) = (telegram.card(&question).await, ntfy.card(&question).await);
        // A tap on ntfy takes a request, so each order gives the other side a start.
        if round % 2 == 0 {
            tokio::join!(telegram.tap(&first, "Ship"), ntfy.tap(&second, "Hold"));
        } else {
            ntfy.tap(&second, "Hold").await;
            telegram.tap(&first, "Ship").await;
        }
        let winner = call.answer().await;
        for card in [telegram.edited(&first, "Answered").await, ntfy.edited(&second, "Answered").await] {
            let ending = card.text.split_once("Answered").unwrap().1;
            assert_has(ending, &winner);
            assert_lacks(ending, if winner == "Ship" { "Hold" } else { "Ship" });
            assert_eq!(ending.contains(OWNER.name), winner == "Ship", "{ending}");
        }
    }
    assert!(agent.inbox().await.is_empty());
}

#[tokio::test]
async fn each_recipient_has_its_own_allowed_users() {
    let phone = Telegram::start().await;
    let mut settings = phone.settings();
    settings["telegram"]["also"] = json!([{"chatId": GROUP, "allowedUsers": [GUEST.id]}]);
    let home = Home::with(&settings);
    let agent = home.agent("alpha").await;
    let call = agent.ask("Deploy?", &["Ship", "Hold"]).await;
    let card = phone.card_where("the group's card", |card| card.chat == GROUP.to_string()).await;
    assert_has(phone.in_group(ADMIN).tap(&card, "Ship").toast().await, "not allowed");
    phone.in_group(GUEST).tap(&card, "Hold");
    assert_eq!(call.answer().await, "Hold");
}

#[tokio::test]
async fn a_chat_named_twice_gets_one_card() {
    let phone = Telegram::start().await;
    let mut settings = phone.settings();
    settings["telegram"]["also"] = json!([{"chatId": OWNER.id}]);
    Home::with(&settings).farhail(&["notify", "Built"]).succeeds().await;
    assert_eq!(phone.cards_with("Built").await.len(), 1);
}
