//! What is particular to ntfy: no senders, three buttons, and logins.

#[cfg(target_os = "linux")]
mod day;
mod limits;
mod phones;
mod proxies;
mod topics;

use serde_json::json;

use crate::support::{
    Access, CHOOSER, Home, Ntfy, NtfyOptions, Phone, Priority, Relay, assert_has, assert_lacks, paired,
};

async fn server(access: Access) -> Ntfy {
    Ntfy::with(NtfyOptions { access, ..NtfyOptions::default() }).await
}

#[tokio::test]
async fn markdown_is_sent_as_its_source() {
    let (phone, home) = paired::<Ntfy>().await;
    let agent = home.agent("alpha").await;
    let text = "# Done\n\n**Bold** `code`\n\n- one\n- two";
    let notice = json!({"message": text, "priority": "high"});
    agent.call("notify_human", notice).await;
    assert_eq!(phone.card(text).await.priority, Priority::High);
}

#[tokio::test]
async fn more_than_three_choices_are_a_numbered_list() {
    let (phone, home) = paired::<Ntfy>().await;
    let agent = home.agent("alpha").await;
    let call = agent.ask("Way?", &["North", "East", "South", "West"]).await;
    assert_has(phone.card("Way?").await.text, "4. West");
    phone.say("4").await;
    assert_eq!(call.answer().await, "West");
    assert_eq!(call.output().await["by"], "ntfy");
}

#[tokio::test]
async fn old_and_titled_messages_are_no_answers() {
    let (phone, home) = paired::<Ntfy>().await;
    phone.say("from before").await;
    let agent = home.agent("alpha").await;
    let call = agent.ask("Which tag?", &[]).await;
    let card = phone.card("Which tag?").await;
    phone.publish_titled("Backup", "finished").await;
    phone.say_to(&card, "v2").await;
    assert_eq!(call.answer().await, "v2");
}

#[tokio::test]
async fn a_new_card_does_not_overtake_text_at_the_end_of_a_long_replay() {
    let (phone, home) = paired::<Ntfy>().await;
    home.farhail(&["notify", "Starting"]).succeeds().await;
    home.farhail(&["hub", "stop"]).succeeds().await;
    for _ in 0..500 {
        phone.publish_titled("Backup", &"still going ".repeat(300)).await;
    }
    phone.say("from before").await;

    let ask = home.farhail(&["ask", "Which tag?"]).spawn();
    phone.say_to(&phone.card("Which tag?").await, "v2").await;
    assert_eq!(ask.exits(0).await.stdout, "v2\n");
}

#[tokio::test]
async fn the_chooser_is_answered_by_number() {
    let (phone, home) = paired::<Ntfy>().await;
    let (alpha, beta) = (home.agent("alpha").await, home.agent("beta").await);
    let call = alpha.ask("Which branch?", &[]).await;
    phone.card("Which branch?").await;
    beta.ask("Which tag?", &[]).await;
    phone.card("Which tag?").await;

    phone.say("main").await;
    let chooser = phone.card(CHOOSER).await.text;
    let line = chooser.lines().find(|it| it.contains("alpha: Which branch?"));
    phone.say(line.unwrap().split_once('.').unwrap().0).await;
    assert_eq!(call.answer().await, "main");
    assert_eq!(home.question("Which tag?").await["waiting"], true);
}

#[tokio::test]
async fn buttons_need_no_credential_on_a_private_server() {
    let phone = server(Access::PrivateWithButtons).await;
    let home = Home::with(&phone.settings());
    let agent = home.agent("alpha").await;
    let call = agent.ask("Deploy?", &["Go"]).await;
    let card = phone.card("Deploy?").await;
    assert_lacks(format!("{card:?}"), Ntfy::SECRET);
    phone.tap(&card, "Go").await;
    assert_eq!(call.answer().await, "Go");
}

#[tokio::test]
async fn where_buttons_cannot_post_the_card_asks_for_its_code() {
    let phone = server(Access::Private).await;
    let home = Home::with(&json!({"ntfy": {
        "serverUrl": phone.url(),
        "topic": Ntfy::TOPIC,
        "user": Ntfy::USER,
        "password": Ntfy::PASSWORD,
    }}));
    let agent = home.agent("alpha").await;
    let call = agent.ask("Deploy?", &["Go", "Stop"]).await;
    let card = phone.card("Deploy?").await;
    assert!(card.buttons.is_empty(), "{card:#?}");
    assert_has(card.text.split_once('\n').unwrap().1, card.code());
    phone.say_to(&card, "2").await;
    assert_eq!(call.answer().await, "Stop");
    home.assert_keeps_secret(Ntfy::PASSWORD);
}

#[tokio::test]
async fn a_bad_login_is_an_error_that_names_the_setting() {
    let wrong = "tk_wr0ngwr0ngwr0ngwr0ngwr0ng1234";
    let phone = server(Access::Private).await;
    for token in [json!(wrong), json!(null)] {
        let mut settings = phone.settings();
        settings["ntfy"]["token"] = token;
        let home = Home::with(&settings);
        let output = home.farhail(&["notify", "Hi"]).exits(1).await;
        assert_has(output.stderr.to_lowercase(), "token");
        assert_lacks(output, wrong);
    }
}

#[tokio::test]
async fn a_server_without_attachments_refuses_only_files() {
    let phone = Ntfy::with(NtfyOptions { without_attachments: true, ..NtfyOptions::default() }).await;
    let home = Home::with(&phone.settings());
    let agent = home.agent("alpha").await;
    let notice = json!({"message": "Look", "files": [home.file("notes.txt", "notes")]});
    assert_has(agent.refused("notify_human", notice).await, "attachment");
    agent.notify("Plain text").await;
}

#[tokio::test]
async fn a_typed_answer_too_long_for_ntfy_arrives_as_text() {
    let (phone, home) = paired::<Ntfy>().await;
    let agent = home.agent("alpha").await;
    let call = agent.ask("Paste the log", &[]).await;
    let long = "line ".repeat(1000) + "end";
    phone.say_to(&phone.card("Paste the log").await, &long).await;
    assert_eq!(call.answer().await, long);
}

#[tokio::test]
async fn a_request_that_arrives_long_after_its_retry_does_not_reopen_the_card() {
    let phone = Ntfy::start().await;
    let relay = Relay::to(phone.address());
    let mut settings = relay.settings(&phone);
    // A stream that reconnects would make a `POST` of its own.
    settings["ntfy"]["keepaliveSeconds"] = json!(45);
    let home = Home::with(&settings);
    let agent = home.agent("alpha").await;
    agent.notify("Starting").await;

    relay.delay_next_post();
    let call = agent.ask("Deploy?", &["Go"]).await;
    let card = phone.card("Deploy?").await;
    phone.tap(&card, "Go").await;
    call.answer().await;
    phone.edited(&card, "Answered by").await;
    agent.notify("The outcome is recorded by now").await;

    relay.release();
    let versions = phone.versions(&card, 4).await;
    let is_closed: Vec<_> = versions.iter().map(|version| version.text.contains("Answered by")).collect();
    assert_eq!(is_closed, [false, true, false, true]);
}

#[tokio::test]
async fn what_cannot_be_passed_on_is_explained() {
    let (phone, home) = paired::<Ntfy>().await;
    let agent = home.agent("alpha").await;
    let call = agent.ask("Which tag?", &[]).await;
    let card = phone.card("Which tag?").await;
    phone.publish_titled("Answer", &format!("#{} v1", card.code())).await;
    phone.card("Send it again without").await;
    phone.say("").await;
    phone.card("was empty").await;
    phone.say_to(&card, "v2").await;
    assert_eq!(call.answer().await, "v2");
}
