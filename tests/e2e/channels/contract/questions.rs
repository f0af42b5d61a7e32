//! A question gets its answer, and its card tells what became of it.

use futures_util::future::join_all;
use serde_json::json;

use crate::support::{Crowd, Phone, assert_has, assert_lacks, paired};

pub async fn a_button_answers<P: Phone>() {
    let (phone, home) = paired::<P>().await;
    let agent = home.agent("alpha").await;
    let call = agent.ask("Which colour?", &["Red", "Синий, 🔵"]).await;
    let card = phone.card("Which colour?").await;
    assert_eq!(card.heading(), format!("#{} alpha", card.code()));
    assert_eq!(card.labels(), ["Red", "Синий, 🔵"]);
    assert_lacks(format!("{card:?}"), P::SECRET);

    phone.tap(&card, "Синий, 🔵").await;
    assert_eq!(call.answer().await, "Синий, 🔵");
    let card = phone.edited(&card, "Answered by").await;
    assert!(card.text.ends_with(": Синий, 🔵"), "{card:#?}");
    assert_has(&card.text, "Which colour?");
    assert!(card.buttons.is_empty());
}

pub async fn a_typed_code_answers<P: Phone>() {
    let (phone, home) = paired::<P>().await;
    let agent = home.agent("alpha").await;
    let older = agent.ask("Which branch?", &[]).await;
    let older_card = phone.card("Which branch?").await;
    let newer = agent.ask("Which tag?", &[]).await;
    let newer_card = phone.card("Which tag?").await;

    phone.say_to(&older_card, "main, <please>").await;
    phone.say_to(&newer_card, "v2").await;
    assert_eq!(older.answer().await, "main, <please>");
    assert_eq!(newer.answer().await, "v2");
    phone.edited(&older_card, "main, <please>").await;
}

pub async fn typed_text_picks_by_label_then_by_number<P: Phone>() {
    let (phone, home) = paired::<P>().await;
    let agent = home.agent("alpha").await;
    for (typed, answer) in [("2", "2"), ("3", "Many"), ("7", "7"), ("none", "none")] {
        let question = format!("Workers, when {typed} is typed?");
        let call = agent.ask(&question, &["2", "4", "Many"]).await;
        phone.say_to(&phone.card(&question).await, typed).await;
        assert_eq!(call.answer().await, answer);
    }
}

pub async fn several_choices_can_be_typed<P: Phone>() {
    let (phone, home) = paired::<P>().await;
    let agent = home.agent("alpha").await;
    let choices = ["Linux", "macOS", "Windows"];
    let question = json!({"question": "Targets?", "choices": choices, "multiple": true});
    let call = agent.start("ask_human", question).await;
    phone.card("Targets?").await;
    phone.say("1, 3").await;
    assert_eq!(call.answer().await, "Linux, Windows");
    assert_eq!(call.output().await["choices"], json!(["Linux", "Windows"]));
}

pub async fn the_first_answer_wins<P: Phone>() {
    let (phone, home) = paired::<P>().await;
    let agent = home.agent("alpha").await;
    let first = agent.ask("Deploy?", &["Go", "Stop"]).await;
    let card = phone.card("Deploy?").await;
    phone.tap(&card, "Stop").await;
    assert_eq!(first.answer().await, "Stop");

    // Neither the old answer nor the old card's buttons count for the same question asked anew.
    let second = agent.ask("Deploy?", &["Go", "Stop"]).await;
    let fresh = phone.nth_card(1, "Deploy?").await;
    phone.tap(&card, "Go").await;
    phone.say_to(&fresh, "tomorrow").await;
    assert_eq!(second.answer().await, "tomorrow");
    let again = agent.wait_for(&first.output().await["questionId"]).await;
    assert_eq!(again.answer().await, "Stop");
}

pub async fn a_withdrawn_question_says_so<P: Phone>() {
    let (phone, home) = paired::<P>().await;
    let agent = home.agent("alpha").await;
    let call = agent.ask("Deploy?", &["Go"]).await;
    let card = phone.card("Deploy?").await;
    let id = json!({"questionId": home.question("Deploy?").await["id"]});
    let withdrawal = agent.call("withdraw_question", id).await;

    for output in [withdrawal, call.output().await] {
        assert_eq!(output["status"], "closed");
        assert!(output["reason"].is_string());
    }
    assert!(phone.edited(&card, "Withdrawn").await.buttons.is_empty());
}

pub async fn a_card_says_that_its_agent_left<P: Phone>() {
    let (phone, home) = paired::<P>().await;
    let agent = home.agent("alpha").await;
    agent.ask("Deploy?", &["Go"]).await;
    let card = phone.card("Deploy?").await;
    agent.kill().await;
    phone.edited(&card, "The agent has left").await;
    assert_eq!(home.question("Deploy?").await["waiting"], false);
}

pub async fn a_long_question_keeps_its_buttons<P: Phone>() {
    let (phone, home) = paired::<P>().await;
    let agent = home.agent("alpha").await;
    let question = "A sentence of background. ".repeat(P::TEXT_LIMIT * 3 / 40) + "Proceed?";
    let call = agent.ask(&question, &["Go"]).await;
    let card = phone.card("Proceed?").await;
    // The outcome must fit on the card however long the card and the answer are.
    let answer = "because ".repeat(400) + "reasons";
    assert_eq!(card.labels(), ["Go"]);
    phone.say_to(&card, &answer).await;
    assert_eq!(call.answer().await, answer);
    phone.edited(&card, "Answered by").await;
}

pub async fn another_agents_message_is_no_answer<P: Phone>() {
    let (phone, home) = paired::<P>().await;
    let (alpha, beta) = (home.agent("alpha").await, home.agent("beta").await);
    let call = alpha.ask("Deploy?", &["Go", "Stop"]).await;
    let card = phone.card("Deploy?").await;
    beta.notify(&format!("#{} Go", card.code())).await;
    beta.ask("Go", &[]).await;
    phone.nth_card(1, "beta").await;
    phone.tap(&card, "Stop").await;
    assert_eq!(call.answer().await, "Stop");
}

pub async fn fifty_agents_get_their_own_answers<P: Phone>() {
    let (phone, home) = paired::<P>().await;
    let crowd = Crowd::ask(&home, 50).await;
    for member in crowd.shuffled() {
        let card = phone.card(&member.question).await;
        phone.tap(&card, &member.answer).await;
    }
    crowd.assert_all_answered().await;
}

pub async fn an_answer_given_while_nothing_runs_arrives_once<P: Phone>() {
    let (phone, home) = paired::<P>().await;
    let agent = home.agent("alpha").await;
    agent.ask("Deploy?", &["Go"]).await;
    agent.ask("Which tag?", &[]).await;
    let (tapped, typed) = (phone.card("Deploy?").await, phone.card("Which tag?").await);
    let rows = join_all(["Deploy?", "Which tag?"].map(|text| home.question(text))).await;
    agent.kill().await;
    home.kill_hub().await;
    if P::KEEPS_TAPS {
        phone.tap(&tapped, "Go").await;
    } else {
        phone.say_to(&tapped, "Go").await;
    }
    phone.say_to(&typed, "v2").await;

    let agent = home.agent("alpha").await;
    assert_eq!(agent.wait_for(&rows[0]["id"]).await.answer().await, "Go");
    assert_eq!(agent.wait_for(&rows[1]["id"]).await.answer().await, "v2");
    assert!(agent.inbox().await.is_empty());
}

pub async fn a_waiting_call_outlives_the_hub<P: Phone>() {
    let (phone, home) = paired::<P>().await;
    let agent = home.agent("alpha").await;
    for round in 0..3 {
        let question = format!("Round {round}?");
        let call = agent.ask(&question, &[]).await;
        let card = phone.card(&question).await;
        home.kill_hub().await;
        phone.say_to(&card, &format!("answer {round}")).await;
        assert_eq!(call.answer().await, format!("answer {round}"));
    }
    // A reply that was read twice would be here, as text for a closed question.
    assert!(agent.inbox().await.is_empty());
}
