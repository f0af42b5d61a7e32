//! What agents and people see of `tts_say` and `farhail say`.

use serde_json::json;

use super::{Desk, PROVIDERS, listing, status, tts_say};
use crate::support::{Home, assert_has, assert_lacks};

#[tokio::test]
async fn the_tool_is_listed_when_something_can_speak() {
    for (has_key, programs, is_listed) in [
        (true, &["mpv"][..], true),
        (false, &["mpv"], false),
        (false, &["mpv", "espeak-ng"], true),
        (false, &["termux-tts-speak"], true),
    ] {
        let mut desk = Desk::new("fal-minimax", programs).await;
        if !has_key {
            desk.set("keys.fal.apiKey", "");
        }
        let agent = desk.agent(&[]).await;
        assert_eq!(listing(&agent).await.is_some(), is_listed, "{programs:?}");
        assert_eq!(status(&agent).await["ttsAvailable"], is_listed, "{programs:?}");
        assert_eq!(listing(&desk.home.agent("alpha").await).await.is_some(), is_listed, "{programs:?}");
    }
}

#[tokio::test]
async fn only_openais_own_host_needs_a_key_to_be_listed() {
    let mut desk = Desk::new("openai", &["mpv"]).await;
    desk.set("keys.openai.apiKey", "");
    assert!(listing(&desk.agent(&[]).await).await.is_some());
    desk.set("keys.openai", json!({}));
    assert_eq!(listing(&desk.agent(&[]).await).await, None);
}

/// The original lists it whenever there is a key.
#[tokio::test]
async fn with_a_key_but_no_player_simple_notify_lists_it_and_a_call_says_why_not() {
    let desk = Desk::new("openai", &[]).await;
    let agent = desk.agent(&[]).await;
    assert!(listing(&agent).await.is_some());
    assert_has(agent.refused("tts_say", json!({"text": "Done"})).await, "player");
    assert!(desk.providers.requests().is_empty());
}

#[tokio::test]
async fn each_providers_markup_is_advertised() {
    let cues = ["laughs", "sighs", "coughs", "clears throat", "gasps", "sniffs", "groans", "yawns"];
    for provider in PROVIDERS {
        let desk = Desk::new(provider, &["mpv"]).await;
        let agent = desk.agent(&[]).await;
        let status = status(&agent).await;
        assert_eq!(status["ttsProvider"], provider);
        assert_eq!(status["ttsPromptHint"] == "", provider == "openai");
        for text in [&status["ttsPromptHint"], &listing(&agent).await.unwrap()["description"]] {
            let has = |phrase: &str| text.as_str().unwrap().contains(phrase);
            assert!(cues.iter().all(|cue| has(&format!("({cue})")) == (provider == "fal-minimax")), "{text}");
            assert!(
                cues.iter().all(|cue| has(&format!("[{cue}]")) == (provider == "fal-elevenlabs")),
                "{text}"
            );
            assert_eq!(has("<#"), provider == "fal-minimax", "{text}");
            assert_eq!(has("[giggles]"), provider == "fal-elevenlabs", "{text}");
        }
    }
}

#[tokio::test]
async fn a_sync_call_returns_once_the_speech_is_over() {
    let mut desk = Desk::new("openai", &["mpv"]).await;
    desk.set("misc.ttsAsyncByDefault", false);
    let agent = desk.agent(&[]).await;
    desk.programs.hold("mpv");
    let call = agent.start("tts_say", json!({"text": "Done"})).await;
    desk.programs.given("mpv", "Done").await;
    assert_eq!(status(&agent).await["ttsAsyncByDefault"], false);
    assert!(!call.has_returned());
    desk.programs.release("mpv");
    assert_eq!(call.output().await, json!({"accepted": true, "mode": "sync"}));

    desk.programs.break_down("mpv");
    desk.home.farhail(&["say", "The command waits too"]).exits(1).await;
}

#[tokio::test]
async fn blank_text_succeeds_without_a_request_and_no_text_is_refused() {
    let desk = Desk::new("openai", &["mpv"]).await;
    let agent = desk.agent(&["--no-tts-async-default"]).await;
    assert_eq!(tts_say(&agent, " \n ").await["accepted"], true);
    for arguments in [json!({}), json!({"text": ""}), json!({"text": 7})] {
        agent.refused("tts_say", arguments).await;
    }
    assert!(desk.providers.requests().is_empty() && desk.programs.started().is_empty());
}

#[tokio::test]
async fn the_limit_is_4096_characters() {
    let desk = Desk::new("openai", &["mpv"]).await;
    let too_long = "é".repeat(4097);
    let refusal = desk.agent(&[]).await.refused("tts_say", json!({"text": too_long})).await;
    assert_has(refusal.replace(',', ""), "4096");
    let say = desk.home.farhail(&["say", &too_long]).spawn();
    assert_ne!(say.finish().await.code, 0);
    assert!(desk.providers.requests().is_empty());
    desk.say(&"é".repeat(4096)).await;
}

#[tokio::test]
async fn say_reads_stdin_and_returns_while_it_is_spoken() {
    let desk = Desk::new("openai", &["mpv"]).await;
    desk.programs.hold("mpv");
    let say = desk.home.farhail(&["say"]).spawn();
    say.write_line("From a pipe").await;
    say.close_stdin().await;
    assert_eq!(say.exits(0).await.stdout, "");
    assert!(desk.programs.given("mpv", "From a pipe").await.is_alive());
    desk.programs.release("mpv");
}

#[tokio::test]
async fn with_nothing_set_up_say_names_what_to_install() {
    let output = Home::unconfigured().farhail(&["say", "Done"]).exits(1).await;
    assert_lacks(&output, "panicked");
    assert!(["espeak-ng", "player"].iter().any(|word| output.stderr.contains(word)), "{output}");
}
