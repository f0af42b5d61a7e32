//! A Telegram topic for each agent.

use serde_json::json;

use crate::support::telegram::{ADMIN, Fault, GUEST, SUPERGROUP};
use crate::support::{CHOOSER, Home, Phone, Telegram, assert_has};

async fn threaded() -> (Telegram, Home) {
    let phone = Telegram::start().await;
    phone.enable_topics();
    let mut settings = phone.settings();
    settings["telegram"]["threads"] = json!(true);
    (phone, Home::with(&settings))
}

async fn topic_with(phone: &Telegram, phrase: &str) -> i64 {
    phone.topic_of(&phone.card(phrase).await).unwrap_or_else(|| panic!("{phrase:?} is in no topic"))
}

#[tokio::test]
async fn bare_text_in_a_topic_is_for_its_agent() {
    let (phone, home) = threaded().await;
    let (alpha, beta, gamma) =
        (home.agent("alpha").await, home.agent("beta").await, home.agent("gamma").await);
    let first = alpha.ask("Which tag?", &[]).await;
    let alphas = topic_with(&phone, "Which tag?").await;
    let second = beta.ask("Which branch?", &[]).await;
    let betas = topic_with(&phone, "Which branch?").await;
    gamma.notify("Built").await;
    assert_eq!(phone.topic_names(), ["alpha", "beta", "gamma"]);

    phone.owner().in_topic(topic_with(&phone, "Built").await).say("well done");
    assert_eq!(gamma.next_message().await["text"], "well done");
    phone.owner().in_topic(alphas).say("v2");
    phone.owner().in_topic(betas).say("main");
    assert_eq!((first.answer().await, second.answer().await), ("v2".into(), "main".into()));
    assert_eq!(phone.cards_with(CHOOSER).await, []);
}

#[tokio::test]
async fn text_in_the_topic_of_an_agent_that_left_reaches_no_other() {
    let (phone, home) = threaded().await;
    let (alpha, beta) = (home.agent("alpha").await, home.agent("beta").await);
    alpha.notify("Built").await;
    alpha.leave().await;
    beta.notify("Started").await;
    let topic = topic_with(&phone, "Built").await;
    phone.owner().in_topic(topic).say("delete it all");
    assert_eq!(topic_with(&phone, "has left").await, topic);
    assert!(beta.inbox().await.is_empty());
}

#[tokio::test]
async fn bare_text_outside_the_topics_answers_no_question_inside_one() {
    let (phone, home) = threaded().await;
    let agent = home.agent("alpha").await;
    let call = agent.ask("Which tag?", &[]).await;
    let topic = topic_with(&phone, "Which tag?").await;
    phone.say("lunch?").await;
    phone.owner().in_topic(topic).say("v2");
    assert_eq!(call.answer().await, "v2");
}

#[tokio::test]
async fn a_code_reaches_its_question_from_any_topic() {
    let (phone, home) = threaded().await;
    let (alpha, beta) = (home.agent("alpha").await, home.agent("beta").await);
    let call = alpha.ask("Which tag?", &[]).await;
    let code = phone.card("Which tag?").await.code().to_owned();
    beta.notify("Built").await;
    phone.owner().in_topic(topic_with(&phone, "Built").await).say(&format!("#{code} v2"));
    assert_eq!(call.answer().await, "v2");
}

#[tokio::test]
async fn files_and_messages_sent_together_share_one_topic_across_a_restart() {
    let (phone, home) = threaded().await;
    let agent = home.agent("alpha").await;
    let with_file = json!({"message": "Plan", "files": [home.file("plan.txt", "plan")]});
    tokio::join!(agent.call("notify_human", with_file), agent.notify("Built"));
    phone.file("plan.txt").await;
    home.kill_hub().await;
    agent.notify("Again").await;
    let topic = topic_with(&phone, "Built").await;
    assert!(phone.cards().await.iter().all(|card| phone.topic_of(card) == Some(topic)));
    assert_eq!(phone.topic_names().len(), 1);
}

#[tokio::test]
async fn commands_from_one_folder_do_not_open_a_topic_each() {
    let (phone, home) = threaded().await;
    for text in ["One", "Two", "Three"] {
        home.farhail(&["notify", text]).succeeds().await;
    }
    assert!(phone.topic_names().len() <= 1, "{:?}", phone.topic_names());
}

async fn falls_back(spoil: fn(&Telegram, i64)) {
    let (phone, home) = threaded().await;
    let agent = home.agent("alpha").await;
    agent.notify("Built").await;
    spoil(&phone, topic_with(&phone, "Built").await);
    let call = agent.ask("Which tag?", &[]).await;
    assert_eq!(phone.topic_of(&phone.card("Which tag?").await), None);
    assert_eq!(phone.topic_of(&phone.card("thread").await), None);
    phone.say("v2").await;
    assert_eq!(call.answer().await, "v2");
}

#[tokio::test]
async fn a_deleted_topic_falls_back_visibly() {
    falls_back(Telegram::delete_topic).await;
}

#[tokio::test]
async fn a_closed_topic_falls_back_visibly() {
    falls_back(Telegram::close_topic).await;
}

#[tokio::test]
async fn a_question_deleted_with_its_topic_is_shown_again() {
    let (phone, home) = threaded().await;
    let agent = home.agent("alpha").await;
    let call = agent.ask("Deploy?", &["Go"]).await;
    phone.delete_topic(topic_with(&phone, "Deploy?").await);
    agent.notify("Still here").await;
    let card = phone.nth_card(1, "Deploy?").await;
    phone.tap(&card, "Go").await;
    assert_eq!(call.answer().await, "Go");
}

#[tokio::test]
async fn a_chat_with_no_topics_says_so_once() {
    let phone = Telegram::start().await;
    let mut settings = phone.settings();
    settings["telegram"]["threads"] = json!(true);
    let home = Home::with(&settings);
    let agent = home.agent("alpha").await;
    agent.notify("One").await;
    phone.card("thread").await;
    agent.notify("Two").await;
    agent.notify("Three").await;
    assert_eq!(phone.cards_with("thread").await.len(), 1);
}

#[tokio::test]
async fn a_passing_failure_does_not_cost_the_topic() {
    let (phone, home) = threaded().await;
    phone.fail("createForumTopic", 1, Fault::Status(502));
    let agent = home.agent(&"long name ".repeat(20)).await;
    agent.notify("Built").await;
    topic_with(&phone, "Built").await;
}

#[tokio::test]
async fn in_a_forum_guests_and_service_messages_answer_nothing() {
    let phone = Telegram::start().await;
    phone.upgrade_group();
    phone.enable_topics();
    let mut settings = phone.settings();
    settings["telegram"]["chatId"] = json!(SUPERGROUP);
    settings["telegram"]["threads"] = json!(true);
    let home = Home::with(&settings);
    let agent = home.agent("alpha").await;
    let call = agent.ask("Which tag?", &[]).await;
    let topic = topic_with(&phone, "Which tag?").await;
    phone.in_group(ADMIN).in_topic(topic).rename_topic("Releases");
    phone.in_group(GUEST).in_topic(topic).say("v1");
    phone.in_group(ADMIN).in_topic(topic).say("v2");
    assert_eq!(call.answer().await, "v2");
    assert_has(&call.output().await["by"], ADMIN.name);
    agent.notify("Tagged").await;
    assert_eq!(phone.cards().await.len(), 2);
}
