//! What the apps really get: pushes of 4,000 bytes, which wake a phone only from priority 4 up.

use serde_json::json;

use crate::support::{Home, Nginx, Ntfy, NtfyOptions, Phone, Priority, assert_has, paired};

const PUSH_BYTES: usize = 4000;

#[tokio::test]
async fn allow_stands_only_beside_a_command_that_arrived_whole() {
    let (phone, home) = paired::<Ntfy>().await;
    for (length, fits) in [(400, true), (1500, false), (3000, false)] {
        let command = format!("{} ends-{length}", "make all; ".repeat(length / 10));
        let confirm = home.farhail(&["confirm", &command]).spawn();
        let card = phone.card(&format!("ends-{length}")).await;
        assert_eq!(card.text.contains(&command), fits, "{card:#?}");
        assert_eq!(card.buttons.len(), if fits { 2 } else { 1 }, "{card:#?}");
        phone.say_to(&card, "yes").await;
        confirm.exits(0).await;
    }
    assert!(phone.largest_push() <= PUSH_BYTES);
}

/// Long text fills each part to the limit, and a long answer fills the footer.
async fn no_push_is_cut(phone: &Ntfy, home: &Home) {
    let agent = home.agent(&"n".repeat(64)).await;
    for (round, filler) in ["x", "<&>", "漢", "\"\\", "a\n", "😀", "\u{2028}x"].into_iter().enumerate() {
        for count in [0, 1, 3] {
            for size in [700, 2600, 9000] {
                let mark = format!("End {round}-{count}-{size}.");
                let choices: Vec<_> =
                    (0..count).map(|it| format!("{it}{}", filler.trim().repeat(23))).collect();
                let question = filler.repeat(size / filler.len());
                let mut arguments = json!({"question": question + &mark, "title": "t".repeat(120)});
                if count > 0 {
                    arguments["choices"] = json!(choices);
                }
                let call = agent.start("ask_human", arguments).await;
                let card = phone.card("and your answer.").await;
                phone.say_to(&card, &filler.repeat(200)).await;
                call.answer().await;
                phone.edited(&card, "Answered by").await;
                assert!(phone.largest_push() <= PUSH_BYTES, "{mark} {}", phone.largest_push());
            }
        }
    }
}

async fn unlimited() -> Ntfy {
    Ntfy::with(NtfyOptions { unlimited: true, ..NtfyOptions::default() }).await
}

#[tokio::test]
async fn every_message_fits_a_push() {
    let phone = unlimited().await;
    no_push_is_cut(&phone, &Home::with(&phone.settings())).await;
    assert!(phone.largest_push() > PUSH_BYTES * 85 / 100, "room is wasted: {}", phone.largest_push());
}

#[tokio::test]
async fn every_message_fits_a_push_with_a_long_topic_and_address() {
    let mut phone = unlimited().await;
    let (path, topic) = ("p".repeat(150), "t".repeat(58));
    let locations = format!("location /{path}/ {{ proxy_pass UPSTREAM/; proxy_buffering off; }}");
    let nginx = Nginx::before(&phone, "http", &locations).await;
    phone.subscribe(&topic).await;
    phone.type_in(&topic);
    let home = Home::with(&json!({"ntfy": {"serverUrl": format!("{}/{path}", nginx.url), "topic": topic}}));
    no_push_is_cut(&phone, &home).await;
}

#[tokio::test]
async fn an_open_question_wakes_an_idle_phone() {
    let (phone, home) = paired::<Ntfy>().await;
    let agent = home.agent("alpha").await;
    agent.notify("Built").await;
    agent.ask("Deploy?", &["Go"]).await;
    assert_eq!(phone.card("Built").await.priority, Priority::Normal);
    let card = phone.card("Deploy?").await;
    assert_eq!(phone.message(&card)["priority"], 4);
    phone.tap(&card, "Go").await;
    assert_eq!(phone.edited(&card, "Answered by").await.priority, Priority::Low);
}

#[tokio::test]
async fn a_card_that_needs_typing_opens_the_web_app() {
    let (phone, home) = paired::<Ntfy>().await;
    let agent = home.agent("alpha").await;
    agent.ask("Which tag?", &[]).await;
    agent.ask("Which way?", &["North", "East", "South", "West"]).await;
    let _confirm = home.farhail(&["confirm", &("make all; ".repeat(150) + "Too long?")]).spawn();
    for phrase in ["Which tag?", "Which way?", "Too long?"] {
        let card = phone.card(phrase).await;
        assert_has(&phone.message(&card)["click"], &format!("{}/{}", phone.url(), Ntfy::TOPIC));
    }

    // The rest open the app, as usual.
    agent.ask("Deploy?", &["Go"]).await;
    agent.notify("Built").await;
    for phrase in ["Deploy?", "Built"] {
        assert!(phone.message(&phone.card(phrase).await)["click"].is_null());
    }
}
