//! Several sets in one server, and several replaced servers on one machine.

use serde_json::json;

use super::{
    PING_A_HUMAN_FILE, SIMPLE_NOTIFY_FILE, front, ping_a_human_settings, simple_notify_settings,
    write_user_file,
};
use crate::support::telegram::{GROUP, GUEST, OWNER};
use crate::support::{Home, Ntfy, Phone, Telegram, assert_has, paired};

/// The chats that the `simple-notify` and `ping-a-human` sets send to.
async fn chats_reached(phone: &Telegram, home: &Home) -> [i64; 2] {
    let mut chats = Vec::new();
    for (set, tool, field) in
        [("simple-notify", "telegram_notify", "text"), ("ping-a-human", "notify_human", "message")]
    {
        front(home, set, &[]).connect().await.start(tool, json!({field: set})).await.text().await;
        chats.push(phone.cards_with(set).await.pop().unwrap().chat.parse().unwrap());
    }
    chats.try_into().unwrap()
}

#[tokio::test]
async fn a_set_prefers_its_own_file_until_farhail_has_one() {
    let (phone, home) = (Telegram::start().await, Home::unconfigured());
    write_user_file(&home, PING_A_HUMAN_FILE, ping_a_human_settings(&phone, GROUP));
    assert_eq!(chats_reached(&phone, &home).await, [GROUP, GROUP]);
    write_user_file(&home, SIMPLE_NOTIFY_FILE, simple_notify_settings(&phone, OWNER.id));
    assert_eq!(chats_reached(&phone, &home).await, [OWNER.id, GROUP]);
    home.configure(ping_a_human_settings(&phone, GUEST.id));
    assert_eq!(chats_reached(&phone, &home).await, [GUEST.id, GUEST.id]);
}

#[tokio::test]
async fn a_set_keeps_its_own_bot_when_the_other_file_names_another() {
    let (phone, home) = (Telegram::start().await, Home::unconfigured());
    let mut other = simple_notify_settings(&phone, GROUP);
    other["keys"]["telegram"]["botToken"] = json!("7000002:another-bot");
    write_user_file(&home, SIMPLE_NOTIFY_FILE, other);
    write_user_file(&home, PING_A_HUMAN_FILE, phone.settings());
    let agent = front(&home, "ping-a-human", &[]).connect().await;
    let call = agent.ask("Deploy?", &["Go"]).await;
    phone.tap(&phone.card("Deploy?").await, "Go").await;
    assert_has(call.text().await, "answered: Go");
}

#[tokio::test]
async fn sets_add_up_and_each_keeps_to_its_own_service() {
    let (telegram, ntfy) = (Telegram::start().await, Ntfy::start().await);
    let mut settings = telegram.settings();
    settings["ntfy"] = ntfy.settings()["ntfy"].take();
    let home = Home::with(&settings);
    let agent = front(&home, "simple-notify,ntfy,ping-a-human", &[]).connect().await;
    assert_eq!(agent.tools().await.len(), 5 + 1 + 2);
    assert_has(&agent.server["instructions"], "ntfy");

    agent.call("telegram_notify", json!({"text": "For Telegram"})).await;
    let call = agent.start("notify", json!({"message": "For ntfy"})).await;
    ntfy.say_to(&ntfy.card("For ntfy").await, "seen").await;
    assert_eq!(call.output().await["reply"], "seen");
    assert_eq!(ntfy.cards_with("For Telegram").await, []);
    assert_eq!(telegram.cards_with("For ntfy").await, []);
}

#[tokio::test]
async fn an_answer_is_not_also_incoming_text() {
    let (phone, home) = paired::<Telegram>().await;
    let agent = front(&home, "core,simple-notify,core", &[]).connect().await;
    assert_eq!(agent.tools().await.len(), 5 + 5);
    let call = agent.ask("Which tag?", &[]).await;
    phone.card("Which tag?").await;
    phone.say("v2").await;
    assert_eq!(call.answer().await, "v2");
    phone.say("thanks").await;
    let output = agent.call("telegram_read_incoming", json!({"timeoutSeconds": 15})).await;
    assert_eq!((&output["matched"], &output["messages"][0]["text"]), (&json!(1), &json!("thanks")));
}

#[tokio::test]
async fn two_replaced_servers_share_one_bot() {
    let (phone, home) = paired::<Telegram>().await;
    let reader = front(&home, "simple-notify", &[]).connect().await;
    let asker = front(&home, "ping-a-human", &[]).connect().await;
    reader.call("telegram_notify", json!({"text": "Built"})).await;
    let read = reader.start("telegram_read_incoming", json!({"timeoutSeconds": 50})).await;
    let ask = asker.ask("Which tag?", &[]).await;
    let question = phone.card("Which tag?").await;
    phone.owner().quote(&question, "v2");
    phone.owner().quote(&phone.card("Built").await, "thanks");
    assert_has(ask.text().await, "answered: v2");
    assert_eq!(read.output().await["messages"][0]["text"], "thanks");
    assert_eq!(phone.conflicts(), 0);
}

#[tokio::test]
async fn clashing_or_unknown_sets_are_usage_errors() {
    let home = Home::unconfigured();
    assert_has(front(&home, "core,ping-a-human", &[]).exits(2).await, "ping-a-human");
    assert_has(front(&home, "simple_notify", &[]).exits(2).await, "simple-notify");
}
