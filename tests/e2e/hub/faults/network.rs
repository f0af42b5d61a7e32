//! What a busy hub makes of a network that breaks. The simple cases are in the contract.

use crate::support::telegram::Fault;
use crate::support::{Crowd, Home, Phone, Relay, Telegram, in_time, paired};

/// A burst of presses leaves many idle connections, and a change of network kills them all.
#[tokio::test]
async fn dead_connections_are_not_tried_one_by_one() {
    const BURST: usize = 15;
    let phone = Telegram::start().await;
    let mut relay = Relay::to(phone.address());
    let home = Home::with(&relay.settings(&phone));
    let crowd = Crowd::ask(&home, BURST).await;
    phone.nth_card(BURST - 1, "Question").await;
    for member in crowd.shuffled() {
        phone.tap(&phone.card(&member.question).await, &member.answer).await;
    }
    phone.nth_card(BURST - 1, "Answered by").await;

    relay.go_silent();
    relay.recover();
    let agent = home.agent("alpha").await;
    agent.ask("Deploy?", &[]).await;
    phone.card("Deploy?").await;
}

/// Were the wait to grow with each failure, these would take more than a minute in all.
#[tokio::test]
async fn a_link_that_works_between_failures_is_picked_up_promptly() {
    let (phone, home) = paired::<Telegram>().await;
    let agent = home.agent("alpha").await;
    agent.inbox().await;
    let flapping = async {
        for round in 0..14 {
            phone.polled().await;
            phone.fail("getUpdates", 1, Fault::Status(502));
            phone.say(&format!("Round {round}")).await;
            agent.next_message().await;
            phone.faults_spent().await;
        }
    };
    in_time("a flapping link", flapping).await;
}
