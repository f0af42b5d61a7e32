//! The way to the service may be indirect, or broken for a while.

use serde_json::json;

use crate::support::{Home, Phone, Proxy, Relay, assert_lacks};

async fn behind_relay<P: Phone>() -> (P, Relay, Home) {
    let phone = P::start().await;
    let relay = Relay::to(phone.address());
    let home = Home::with(&relay.settings(&phone));
    (phone, relay, home)
}

pub async fn a_refused_connection_is_survived<P: Phone>() {
    let (phone, mut relay, home) = behind_relay::<P>().await;
    let agent = home.agent("alpha").await;
    let call = agent.ask("Which tag?", &[]).await;
    let card = phone.card("Which tag?").await;
    agent.notify("The card is recorded by now").await;

    relay.refuse().await;
    phone.say_to(&card, "v2").await;
    let notice = json!({"message": "Meanwhile"});
    let output = agent.call("notify_human", notice).await;
    assert_eq!(output["status"], "queued");
    assert!(output["reason"].is_string(), "{output:#}");

    relay.recover();
    assert_eq!(call.answer().await, "v2");
    phone.edited(&card, "Answered by").await;
    phone.card("Meanwhile").await;
    assert_eq!(phone.cards_with("Meanwhile").await.len(), 1);
}

pub async fn a_silent_connection_is_survived<P: Phone>() {
    let (phone, mut relay, home) = behind_relay::<P>().await;
    let agent = home.agent("alpha").await;
    let call = agent.ask("Which tag?", &[]).await;
    let card = phone.card("Which tag?").await;
    // A message in shows that there is a listening connection to lose.
    let warm_up = agent.ask("Ready?", &[]).await;
    phone.say_to(&phone.card("Ready?").await, "yes").await;
    warm_up.answer().await;

    relay.go_silent();
    relay.recover();
    phone.say_to(&card, "v2").await;
    assert_eq!(call.answer().await, "v2");
    phone.edited(&card, "Answered by").await;
}

pub async fn a_card_whose_confirmation_was_lost_gets_its_outcome<P: Phone>() {
    let (phone, mut relay, home) = behind_relay::<P>().await;
    let agent = home.agent("alpha").await;
    let warm_up = agent.ask("Ready?", &[]).await;
    phone.say_to(&phone.card("Ready?").await, "yes").await;
    warm_up.answer().await;
    agent.notify("Nothing is in flight by now").await;

    relay.lose_replies();
    let call = agent.ask("Which tag?", &[]).await;
    let card = phone.card("Which tag?").await;
    relay.refuse().await;
    phone.say_to(&card, "v2").await;
    relay.recover();
    assert_eq!(call.answer().await, "v2");
    phone
        .card_where("the outcome", |it| it.text.contains("Which tag?") && it.text.contains("Answered by"))
        .await;
}

pub async fn an_http_proxy_is_used<P: Phone>() {
    ask_through::<P>(Proxy::http().await).await;
}

pub async fn a_socks_proxy_is_used<P: Phone>() {
    ask_through::<P>(Proxy::socks5().await).await;
}

async fn ask_through<P: Phone>(proxy: Proxy) {
    let phone = P::start().await;
    let mut settings = phone.settings();
    settings["network"] = json!({"proxy": proxy.url});
    let home = Home::with(&settings);
    let agent = home.agent("alpha").await;
    let call = agent.ask("Deploy?", &["Go"]).await;
    phone.tap(&phone.card("Deploy?").await, "Go").await;
    assert_eq!(call.answer().await, "Go");
    assert!(proxy.has_reached(phone.address()));
}

/// Errors from an HTTP client quote the URL, which for some services holds the credential.
pub async fn an_outage_shows_no_secret<P: Phone>() {
    let (_phone, mut relay, home) = behind_relay::<P>().await;
    relay.refuse().await;
    let verbose = |args| home.farhail(args).env("FARHAIL_LOG", "trace");
    let agent = verbose(&["mcp"]).connect().await;
    let question = json!({"question": "Anyone?", "timeoutMs": 500});
    let output = agent.call("ask_human", question).await;
    assert_eq!(output["status"], "timeout");
    assert!(output["reason"].is_string(), "{output:#}");

    for args in [&["list", "--json"][..], &["history"], &["history", "--json"], &["hub", "status", "--json"]]
    {
        assert_lacks(verbose(args).succeeds().await, P::SECRET);
    }
    assert_lacks(agent.leave().await, P::SECRET);
    home.assert_keeps_secret(P::SECRET);
}
