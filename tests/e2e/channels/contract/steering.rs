//! Seeing and stopping agents with nothing typed but `/agents`.

use crate::hosts::hooks::{Session, feed, printed};
use crate::support::{Home, Phone, paired};

async fn start_work(home: &Home, project: &str) -> Session {
    let session = Session::CLAUDE.at(format!("/home/ada/{project}"));
    for event in [session.turn_start(), session.about_to_run("npm test")] {
        feed(session.hook(home, &[]), event).await.exits(0).await;
    }
    home.agent_in_state(project, "working").await;
    session
}

pub async fn an_agent_is_seen_and_stopped_by_buttons<P: Phone>() {
    let (phone, home) = paired::<P>().await;
    let (_, shop) = (start_work(&home, "bakery").await, start_work(&home, "shop").await);
    home.farhail(&["notify", "Listening"]).succeeds().await;
    phone.say("/agents").await;
    phone.tap(&phone.card("2. shop").await, "shop").await;
    let shown = phone.card_where("the agent's buttons", |card| card.labels().contains(&"Stop")).await;
    phone.say("/stpo shop").await;
    phone.card("not a command").await;
    phone.tap(&shown, "Log").await;
    phone.card("log of shop").await;
    phone.tap(&shown, "Stop").await;
    phone.card("is stopping").await;
    let next = feed(shop.hook(&home, &[]), shop.about_to_run("npm publish")).await.finish().await;
    assert_eq!(printed(&next)["continue"], false);
}

pub async fn the_last_of_many_agents_can_be_reached_by_buttons<P: Phone>() {
    let (phone, home) = paired::<P>().await;
    for project in ["p1", "p2", "p3", "p4", "p5"] {
        start_work(&home, project).await;
    }
    home.farhail(&["notify", "Listening"]).succeeds().await;
    phone.say("/agents").await;
    let mut page = phone.card("5. p5").await;
    let mut seen = Vec::new();
    while !page.labels().iter().any(|label| label.contains("p5")) {
        phone.tap(&page, "More").await;
        seen.push(page.id);
        page = phone
            .card_where("the next page", |card| !card.buttons.is_empty() && !seen.contains(&card.id))
            .await;
    }
    phone.tap(&page, "p5").await;
    phone
        .card_where("the last agent", |card| card.text.contains("p5") && card.labels().contains(&"Stop"))
        .await;
}
