//! `--tools ping-a-human`.

use serde_json::json;

use super::{
    PING_A_HUMAN_FILE, assert_all_refused, assert_inputs, body, front, listed, ping_a_human_settings,
    write_user_file,
};
use crate::support::telegram::{Fault, GROUP, GUEST, OWNER};
use crate::support::{Agent, Home, Ntfy, Phone, Telegram, assert_has, assert_lacks};

const SET: &str = "ping-a-human";

async fn connected() -> (Telegram, Home, Agent) {
    let (phone, home) = (Telegram::start().await, Home::unconfigured());
    write_user_file(&home, PING_A_HUMAN_FILE, phone.settings());
    let agent = front(&home, SET, &[]).connect().await;
    (phone, home, agent)
}

async fn notify(agent: &Agent, message: &str) -> String {
    agent.start("notify_human", json!({"message": message})).await.text().await
}

#[tokio::test]
async fn both_tools_are_listed_even_with_no_settings() {
    let home = Home::unconfigured();
    let agent = front(&home, SET, &[]).connect().await;
    assert_eq!(agent.tool_names().await, ["ask_human", "notify_human"]);
    assert_inputs(&agent, "notify_human", &["message"], &[]).await;
    assert_inputs(&agent, "ask_human", &["question"], &["choices", "timeoutMs"]).await;
    assert_has(&listed(&agent, "notify_human").await["description"], "ask_human");
    assert_has(listed(&agent, "ask_human").await, "300000");
}

#[tokio::test]
async fn a_notice_is_plain_text_and_returns_telegrams_id() {
    let (phone, _home, agent) = connected().await;
    phone.owner().say("to move the ids along");
    let told = notify(&agent, "**Built** <b>").await;
    let card = phone.card("Built").await;
    assert_eq!(body(&card), "**Built** <b>");
    assert_has(told, &format!("(ref: {})", card.id));
}

#[tokio::test]
async fn a_tap_answers_with_the_choice_and_who_chose() {
    let (phone, _home, agent) = connected().await;
    let long = "Not yet, because the label is longer than what a button can carry as its data";
    let call = agent.ask("Deploy **now**?", &["Go", long]).await;
    let card = phone.card("Deploy **now**?").await;
    phone.owner().tap(&card, "Not yet").toast().await;
    assert_eq!(call.text().await, format!("Human (Ada (1001)) answered: {long}"));
}

#[tokio::test]
async fn typed_text_answers_but_commands_strangers_and_old_buttons_do_not() {
    let (phone, _home, agent) = connected().await;
    let earlier = agent.ask("Ready?", &["Go"]).await;
    let old = phone.card("Ready?").await;
    phone.tap(&old, "Go").await;
    earlier.text().await;

    let call = agent.ask("Deploy?", &["Go"]).await;
    phone.card("Deploy?").await;
    phone.owner().tap(&old, "Go").toast().await;
    phone.stranger().say("yes");
    phone.owner().say("/start");
    phone.owner().say("/help@farhail_test_bot me");
    phone.owner().say_with_profile("/srv/app first", &[("last_name", "Lovelace"), ("username", "ada")]);
    assert_eq!(call.text().await, "Human (Ada (1001)) answered: /srv/app first");
}

#[tokio::test]
async fn empty_choices_make_no_buttons() {
    let (phone, _home, agent) = connected().await;
    let call = agent.start("ask_human", json!({"question": "Which tag?", "choices": [], "unknown": 1})).await;
    assert_eq!(phone.card("Which tag?").await.buttons, []);
    phone.say("v2").await;
    assert_eq!(call.text().await, "Human (Ada (1001)) answered: v2");
}

#[tokio::test]
async fn a_timeout_is_no_error_and_closes_the_question() {
    let (_phone, home, agent) = connected().await;
    let told = agent.start("ask_human", json!({"question": "Deploy?", "timeoutMs": 300})).await.text().await;
    assert!(told.starts_with("Timed out after 300ms"), "{told}");
    assert!(home.questions().await.is_empty());
}

#[tokio::test]
async fn a_call_outlasts_max_wait_since_nothing_could_resume_it() {
    let (phone, home, _agent) = connected().await;
    let agent = front(&home, SET, &["--max-wait", "1s"]).connect().await;
    let call = agent.ask("Deploy?", &["Go"]).await;
    let card = phone.card("Deploy?").await;
    let later = agent.start("ask_human", json!({"question": "Later?", "timeoutMs": 1500})).await;
    assert_has(later.text().await, "Timed out after 1500ms");
    phone.tap(&card, "Go").await;
    assert_has(call.text().await, "answered: Go");
}

#[tokio::test]
async fn a_cancelled_call_closes_its_question() {
    let (phone, home, agent) = connected().await;
    let call = agent.ask("Deploy?", &["Go"]).await;
    let card = phone.card("Deploy?").await;
    agent.cancel(&call).await;
    phone.card_where("the buttons to go", |now| now.is(&card) && now.buttons.is_empty()).await;
    assert!(home.questions().await.is_empty());
}

#[tokio::test]
async fn bad_input_is_an_error() {
    let (_phone, _home, agent) = connected().await;
    assert_all_refused(&agent, "notify_human", [json!({}), json!({"message": 1}), json!({"message": ""})])
        .await;
    let waits = [json!(0), json!(-1), json!(1.5), json!("soon")]
        .map(|it| json!({"question": "Go?", "timeoutMs": it}));
    let others = [json!({}), json!({"question": "Go?", "choices": "yes"})];
    assert_all_refused(&agent, "ask_human", waits.into_iter().chain(others)).await;
}

#[tokio::test]
async fn a_failed_send_quotes_telegram() {
    let (phone, _home, agent) = connected().await;
    phone.set_blocked(true);
    for (tool, input) in
        [("notify_human", json!({"message": "Hi"})), ("ask_human", json!({"question": "Go?"}))]
    {
        let told = agent.refused(tool, input).await;
        assert!(told.starts_with("Failed"), "{told}");
        assert_has(&told, "bot was blocked by the user");
        assert_lacks(told, Telegram::SECRET);
    }
}

#[tokio::test]
async fn a_failed_poll_is_not_passed_off_as_silence() {
    let (phone, _home, agent) = connected().await;
    phone.set_webhook("https://example.com/hook");
    let call = agent.start("ask_human", json!({"question": "Go?", "timeoutMs": 1500})).await;
    assert_has(call.result().await, "webhook");
}

#[tokio::test]
async fn both_variables_beat_the_named_file_which_beats_the_default() {
    let (phone, home, _agent) = connected().await;
    let named = home.file("named.json", ping_a_human_settings(&phone, GROUP).to_string());
    let in_xdg = write_user_file(&home, "xdg/ping-a-human/config.json", ping_a_human_settings(&phone, GROUP));
    let xdg = in_xdg.strip_suffix("/ping-a-human/config.json").unwrap();
    let guest = GUEST.id.to_string();
    let (file, token, chat) = (
        ("PING_A_HUMAN_CONFIG", &*named),
        ("TELEGRAM_BOT_TOKEN", Telegram::SECRET),
        ("TELEGRAM_CHAT_ID", &*guest),
    );
    for (variables, reached) in [
        (vec![("XDG_CONFIG_HOME", xdg)], OWNER.id),
        (vec![file], GROUP),
        (vec![file, token, chat], GUEST.id),
        (vec![chat], OWNER.id),
        (vec![chat, ("TELEGRAM_BOT_TOKEN", "")], OWNER.id),
    ] {
        let command = front(&home, SET, &[]).env("TELEGRAM_API_URL", phone.url());
        let command = variables.iter().fold(command, |command, (name, value)| command.env(name, value));
        notify(&command.connect().await, "Where?").await;
        assert_eq!(phone.cards().await.pop().unwrap().chat, reached.to_string(), "{variables:?}");
    }
}

#[tokio::test]
async fn missing_or_bad_settings_are_errors_until_they_are_mended() {
    let (phone, home) = (Telegram::start().await, Home::unconfigured());
    let agent = front(&home, SET, &[]).connect().await;
    assert_has(agent.refused("notify_human", json!({"message": "Hi"})).await, "config.json");
    agent.refused("ask_human", json!({"question": "Go?", "timeoutMs": 100})).await;

    let mut no_chat = phone.settings();
    no_chat["telegram"]["chatId"] = json!("");
    let cut_short = format!("{{\"telegram\": {{\"botToken\": \"{}", Telegram::SECRET);
    for (content, named) in [(no_chat.to_string(), "chatId"), (cut_short, PING_A_HUMAN_FILE)] {
        write_user_file(&home, PING_A_HUMAN_FILE, content);
        let told = agent.refused("notify_human", json!({"message": "Hi"})).await;
        assert_has(&told, named);
        assert_lacks(told, Telegram::SECRET);
    }
    write_user_file(&home, PING_A_HUMAN_FILE, phone.settings());
    assert_has(notify(&agent, "Hi").await, "(ref: ");
}

#[tokio::test]
async fn other_arguments_still_start_the_server() {
    let home = Home::unconfigured();
    assert_eq!(front(&home, SET, &["serve", "--stdio"]).connect().await.tools().await.len(), 2);
}

#[tokio::test]
async fn a_failed_poll_is_tried_again_and_a_typed_number_picks_a_choice() {
    let (phone, _home, agent) = connected().await;
    phone.fail("getUpdates", 1, Fault::Status(502));
    let call = agent.ask("Deploy?", &["Go", "Wait"]).await;
    phone.card("Deploy?").await;
    let keyboard = phone.called("sendMessage", 1).await["reply_markup"]["inline_keyboard"].take();
    assert_eq!(keyboard.as_array().unwrap().len(), 1);
    phone.say("2").await;
    assert_eq!(call.text().await, "Human (Ada (1001)) answered: Wait");
}

#[tokio::test]
async fn a_file_in_an_answer_is_named_by_its_path() {
    let (phone, home, agent) = connected().await;
    let call = agent.ask("Which log?", &[]).await;
    phone.card("Which log?").await;
    phone.upload("build.log", b"failed").await;
    assert_has(call.text().await, home.path.to_str().unwrap());
    assert_has(call.text().await, "build.log");
}

#[tokio::test]
async fn a_queued_notice_has_a_pending_reference() {
    let (phone, _home, agent) = connected().await;
    phone.fail("sendMessage", 1, Fault::RetryAfter(600));
    assert_has(notify(&agent, "Built").await, "(ref: pending)");
}

#[tokio::test]
async fn messages_go_to_every_channel() {
    let (telegram, ntfy) = (Telegram::start().await, Ntfy::start().await);
    let mut settings = telegram.settings();
    settings["ntfy"] = ntfy.settings()["ntfy"].take();
    let home = Home::with(&settings);
    notify(&front(&home, SET, &[]).connect().await, "Built").await;
    telegram.card("Built").await;
    ntfy.card("Built").await;
}
