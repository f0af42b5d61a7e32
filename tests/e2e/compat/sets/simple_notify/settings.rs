//! The settings file, the flags and the variables.

use std::fs;

use serde_json::{Value, json};

use super::{SET, chat_reached, status};
use crate::compat::sets::{SIMPLE_NOTIFY_FILE, front, simple_notify_settings, write_user_file};
use crate::support::telegram::{GROUP, GUEST, OWNER};
use crate::support::{Home, Phone, Telegram, assert_has, assert_lacks};

async fn status_with(home: &Home, flags: &[&str]) -> Value {
    status(&front(home, SET, flags).connect().await).await
}

#[tokio::test]
async fn the_file_is_found_by_flag_then_xdg_then_default_and_never_written() {
    let phone = Telegram::start().await;
    let home = Home::unconfigured();
    let write = |path, chat| write_user_file(&home, path, simple_notify_settings(&phone, chat));
    let default = write(SIMPLE_NOTIFY_FILE, OWNER.id);
    let in_xdg = write("xdg/simple-notify-mcp/config.json", GROUP);
    let named = write("named.json", GUEST.id);
    let xdg = in_xdg.strip_suffix("/simple-notify-mcp/config.json").unwrap();
    for (flags, xdg, path, chat) in [
        (vec![], "", &default, OWNER.id),
        (vec![], xdg, &in_xdg, GROUP),
        (vec!["--config", &named], xdg, &named, GUEST.id),
        (vec![&format!("--config={named}")], "", &named, GUEST.id),
    ] {
        let agent = front(&home, SET, &flags).env("XDG_CONFIG_HOME", xdg).connect().await;
        assert_eq!(chat_reached(&phone, &agent).await, chat);
        assert_eq!(&status(&agent).await["configPath"], path);
        assert_eq!(fs::read_to_string(path).unwrap(), simple_notify_settings(&phone, chat).to_string());
    }
}

#[tokio::test]
async fn a_named_file_that_is_missing_means_defaults_and_a_warning() {
    let home = Home::unconfigured();
    let agent = front(&home, SET, &["--config", "absent.json"]).connect().await;
    assert_eq!(status(&agent).await["telegramAvailable"], false);
    assert_has(agent.leave().await, "absent.json does not exist");
}

#[tokio::test]
async fn a_file_that_is_broken_at_the_start_is_named_but_not_quoted() {
    let home = Home::unconfigured();
    let path = write_user_file(&home, SIMPLE_NOTIFY_FILE, "{\"keys\": \"hush-hush");
    let output = front(&home, SET, &[]).exits(1).await;
    assert_has(&output, &path);
    assert_lacks(&output, "hush-hush");
}

#[tokio::test]
async fn the_file_is_read_before_each_call_and_a_broken_edit_changes_nothing() {
    let phone = Telegram::start().await;
    let home = Home::unconfigured();
    write_user_file(&home, SIMPLE_NOTIFY_FILE, simple_notify_settings(&phone, OWNER.id));
    let agent = front(&home, SET, &[]).connect().await;
    assert_eq!(chat_reached(&phone, &agent).await, OWNER.id);
    write_user_file(&home, SIMPLE_NOTIFY_FILE, simple_notify_settings(&phone, GROUP));
    assert_eq!(chat_reached(&phone, &agent).await, GROUP);
    write_user_file(&home, SIMPLE_NOTIFY_FILE, "{\"telegram\": ");
    assert_eq!(chat_reached(&phone, &agent).await, GROUP);
    assert_eq!(status(&agent).await["telegramAvailable"], true);
}

#[tokio::test]
async fn flags_alone_make_an_account() {
    let phone = Telegram::start().await;
    let home = Home::unconfigured();
    let (token, group) = (Telegram::SECRET, GROUP.to_string());
    let joined = [format!("--telegram-bot-token={token}"), format!("--telegram-chat-id={group}")];
    for flags in
        [vec!["--telegram-bot-token", token, "--telegram-chat-id", &group], vec![&joined[0], &joined[1]]]
    {
        let agent = front(&home, SET, &flags).env("TELEGRAM_API_URL", phone.url()).connect().await;
        assert_eq!(chat_reached(&phone, &agent).await, GROUP);
    }
    home.assert_keeps_secret(token);
}

#[tokio::test]
async fn one_flag_beats_the_file_and_leaves_the_rest() {
    let phone = Telegram::start().await;
    let home = Home::unconfigured();
    write_user_file(&home, SIMPLE_NOTIFY_FILE, simple_notify_settings(&phone, OWNER.id));
    let agent = front(&home, SET, &["--telegram-chat-id", &GUEST.id.to_string()]).connect().await;
    assert_eq!(chat_reached(&phone, &agent).await, GUEST.id);
}

#[tokio::test]
async fn the_telegram_variables_do_not_beat_the_file() {
    let phone = Telegram::start().await;
    let home = Home::unconfigured();
    write_user_file(&home, SIMPLE_NOTIFY_FILE, simple_notify_settings(&phone, OWNER.id));
    let command = front(&home, SET, &[]).env("TELEGRAM_BOT_TOKEN", Telegram::SECRET);
    let agent = command.env("TELEGRAM_CHAT_ID", GUEST.id).connect().await;
    assert_eq!(chat_reached(&phone, &agent).await, OWNER.id);
}

#[tokio::test]
async fn every_form_of_a_boolean_flag_beats_the_file() {
    for (value, words, bare) in [
        (true, ["1", "true", "YES", "On"], "--tts-async-default"),
        (false, ["0", "False", "no", "OFF"], "--no-tts-async-default"),
    ] {
        let home = Home::with(&json!({"misc": {"ttsAsyncByDefault": !value}}));
        let effect = async |flags: &[&str]| status_with(&home, flags).await["ttsAsyncByDefault"].take();
        for word in words {
            assert_eq!(effect(&["--tts-async-default", word]).await, value, "{word}");
            assert_eq!(effect(&[&format!("--tts-async-default={word}")]).await, value, "={word}");
        }
        assert_eq!(effect(&[bare]).await, value);
        assert_eq!(effect(&[bare, "--tts-provider", "openai"]).await, value);
        assert_eq!(effect(&[]).await, !value);
        assert_eq!(effect(&["--tts-async-default=maybe"]).await, !value);
    }
}

#[tokio::test]
async fn unknown_flags_stray_words_and_invalid_values_are_ignored() {
    let home = Home::with(&json!({"tts": {"provider": "fal-minimax"}}));
    for flags in [
        &["--colour", "blue"][..],
        &["--colour=blue", "--no-colour"],
        &["stray", "-x"],
        &["--tts-provider", "nobody"],
        &["--tts-provider"],
        &["--openai-speed", "fast"],
        &["--setup-host", "localhost", "--setup-port", "99999", "--setup-token", "abc"],
    ] {
        let status = status_with(&home, &[flags, &["--no-tts-async-default"]].concat()).await;
        assert_eq!(status["ttsProvider"], "fal-minimax", "{flags:?}");
        assert_eq!(status["ttsAsyncByDefault"], false, "{flags:?}");
    }
}

#[tokio::test]
async fn farhails_own_flags_work_after_the_originals() {
    let phone = Telegram::start().await;
    let home = Home::unconfigured();
    let path = home.file("mine.json", simple_notify_settings(&phone, GROUP).to_string());
    let agent =
        front(&home, SET, &["--colour", "blue", "--tts-async-default", "--config", &path]).connect().await;
    assert_eq!(chat_reached(&phone, &agent).await, GROUP);
}

#[tokio::test]
async fn the_status_follows_the_chosen_provider() {
    let home = Home::with(&json!({"tts": {"provider": "nobody"}}));
    assert_eq!(status_with(&home, &[]).await["ttsProvider"], "openai");
    for (provider, hint) in [("fal-minimax", "<#"), ("fal-elevenlabs", "[giggles]")] {
        let status = status_with(&home, &["--tts-provider", provider]).await;
        assert_eq!(status["ttsProvider"], provider);
        assert_eq!(status["missingConfig"][0], "keys.fal.apiKey");
        assert_has(&status["ttsPromptHint"], hint);
    }
}

#[tokio::test]
async fn a_key_from_any_source_is_not_missing_and_is_not_shown() {
    let key = "not-a-real-key";
    for (provider, owner, variables) in
        [("openai", "openai", &["OPENAI_API_KEY"][..]), ("fal-minimax", "fal", &["FAL_KEY", "FAL_API_KEY"])]
    {
        let bare = Home::with(&json!({"tts": {"provider": provider}}));
        let keyed = Home::with(&json!({"tts": {"provider": provider}, "keys": {owner: {"apiKey": key}}}));
        let by_variable = variables.iter().map(|name| front(&bare, SET, &[]).env(name, key));
        let others = [front(&keyed, SET, &[]), front(&bare, SET, &[&format!("--{owner}-api-key"), key])];
        for command in by_variable.chain(others) {
            let status = status(&command.connect().await).await;
            assert_eq!(status["missingConfig"], json!(["keys.telegram.botToken", "telegram.chatId"]));
            assert_lacks(status, key);
        }
    }
}

#[tokio::test]
async fn the_telegram_variables_apply_when_nothing_else_names_a_bot() {
    let phone = Telegram::start().await;
    let home = Home::unconfigured();
    let command = front(&home, SET, &[]).env("TELEGRAM_API_URL", phone.url());
    let command = command.env("TELEGRAM_BOT_TOKEN", Telegram::SECRET).env("TELEGRAM_CHAT_ID", GUEST.id);
    assert_eq!(chat_reached(&phone, &command.connect().await).await, GUEST.id);
}

#[tokio::test]
async fn an_ignored_flag_is_named_without_its_value() {
    let home = Home::unconfigured();
    let flags = ["--opnai-api-key", "hush-hush", "--fall-api-key=hush-hush", "--tts-provider", "nobody"];
    let stderr = front(&home, SET, &flags).succeeds().await.stderr;
    for flag in ["--opnai-api-key", "--fall-api-key", "--tts-provider"] {
        assert_has(&stderr, flag);
    }
    assert_lacks(stderr, "hush-hush");
}

#[tokio::test]
async fn a_wrongly_typed_setting_breaks_the_file_unless_it_is_a_speech_parameter() {
    let home = Home::with(&json!({"misc": {"ttsAsyncByDefault": [1]}}));
    assert_has(front(&home, SET, &[]).exits(1).await, "ttsAsyncByDefault");
    home.configure(json!({"tts": {"params": {"openai": {"speed": [1]}}}}));
    assert_eq!(status_with(&home, &[]).await["ok"], true);
}
