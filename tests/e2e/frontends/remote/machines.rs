//! Several machines on one bot.

use rustix::process::Signal;
use serde_json::json;

use super::server::Server;
use crate::support::{Home, Phone, Serve, assert_has, assert_lacks};

/// A card can show before its asker hears that the hub has taken it, so this adds a round trip.
async fn settle(server: &Server, asker: &Home, question: &str) {
    server.phone.card(question).await;
    asker.farhail(&["notify", "Connected"]).succeeds().await;
}

#[tokio::test]
async fn each_machine_gets_its_own_answer() {
    let server = Server::start().await;
    let (laptop, desk) = (server.machine("laptop").await, server.machine("desk").await);
    let mut asks = Vec::new();
    // All else is alike, so that only the machine tells them apart.
    for (index, home) in [&server.home, &laptop, &desk].into_iter().enumerate() {
        asks.push(home.farhail(&["ask", "Which tag?", "--name", "alpha"]).in_session("same").spawn());
        server.phone.nth_card(index, "Which tag?").await;
    }
    let cards = server.phone.cards_with("Which tag?").await;
    assert_lacks(cards[0].heading(), " · ");
    assert_has(cards[1].heading(), "alpha · laptop");
    assert_has(cards[2].heading(), "alpha · desk");

    for (index, ask) in asks.into_iter().enumerate().rev() {
        server.phone.say_to(&cards[index], &format!("v{index}")).await;
        assert_eq!(ask.exits(0).await.stdout, format!("v{index}\n"));
    }
    assert_eq!(server.phone.conflicts(), 0);
}

#[tokio::test]
async fn files_travel_both_ways() {
    let server = Server::start().await;
    let laptop = server.machine("laptop").await;
    let agent = laptop.agent("alpha").await;
    let bytes: Vec<u8> = (0..=255).cycle().take(12_000_000).collect();
    let question = json!({"question": "Which log?", "files": [laptop.file("отчёт 1.bin", &bytes)]});
    let call = agent.start("ask_human", question).await;
    assert!(server.phone.file("отчёт 1.bin").await == bytes);

    server.phone.card("Which log?").await;
    server.phone.upload("server log.txt", b"line one\n").await;
    let answered = call.output().await;
    server.phone.upload("later.txt", b"line two\n").await;
    for (message, content) in [(answered, "line one\n"), (agent.next_message().await, "line two\n")] {
        let path = message["files"][0]["path"].as_str().unwrap();
        // Both homes are on one disk here, so a path on the server would open too.
        assert!(std::path::Path::new(path).starts_with(&laptop.path), "{path}");
        assert_eq!(std::fs::read_to_string(path).unwrap(), content);
    }
}

#[tokio::test]
async fn an_answer_crosses_a_link_that_was_cut() {
    let server = Server::start().await;
    let (mut link, laptop) = server.distant_machine("laptop").await;
    let (near, far) = (server.home.agent("alpha").await, laptop.agent("alpha").await);
    let (near_call, far_call) = (near.ask("Which tag?", &[]).await, far.ask("Which host?", &[]).await);
    settle(&server, &laptop, "Which host?").await;

    link.refuse().await;
    server.answer("Which host?", "staging").await;
    server.answer("Which tag?", "v2").await;
    assert_eq!(near_call.answer().await, "v2");
    // The wait must outlast the patience that a new call has.
    assert_has(laptop.farhail(&["notify", "Meanwhile"]).succeeds().await, "not available");

    link.recover();
    assert_eq!(far_call.answer().await, "staging");
    assert_eq!(server.phone.cards_with("Which host?").await.len(), 1);
    assert!(far.inbox().await.is_empty());
}

#[tokio::test]
async fn an_answer_crosses_a_link_that_went_silent() {
    let server = Server::start().await;
    let (mut link, laptop) = server.distant_machine("laptop").await;
    let agent = laptop.agent("alpha").await;
    let call = agent.ask("Which host?", &[]).await;
    settle(&server, &laptop, "Which host?").await;

    link.go_silent();
    server.answer("Which host?", "staging").await;
    link.recover();
    assert_eq!(call.answer().await, "staging");
    assert_eq!(server.phone.cards_with("Which host?").await.len(), 1);
    agent.notify("Back again").await;
}

/// A command's question closes when the command ends, and a lost link looks like that.
#[tokio::test]
async fn a_commands_question_outlives_a_cut() {
    let server = Server::start().await;
    let (mut link, laptop) = server.distant_machine("laptop").await;
    let ask = laptop.farhail(&["ask", "Which host?"]).spawn();
    settle(&server, &laptop, "Which host?").await;

    link.refuse().await;
    laptop.farhail(&["notify", "Meanwhile"]).succeeds().await;
    link.recover();
    server.answer("Which host?", "staging").await;
    assert_eq!(ask.exits(0).await.stdout, "staging\n");
}

#[tokio::test]
async fn a_wait_survives_the_death_of_the_servers_hub() {
    let server = Server::start().await;
    let laptop = server.machine("laptop").await;
    let agent = laptop.agent("alpha").await;
    let call = agent.ask("Which host?", &[]).await;
    settle(&server, &laptop, "Which host?").await;

    server.home.kill_hub().await;
    server.answer("Which host?", "staging").await;
    assert_eq!(call.answer().await, "staging");
}

#[tokio::test]
async fn a_wait_survives_a_restart_of_the_server() {
    let mut server = Server::start().await;
    let laptop = server.machine("laptop").await;
    let agent = laptop.agent("alpha").await;
    let call = agent.ask("Which host?", &[]).await;
    settle(&server, &laptop, "Which host?").await;

    let port = server.address().port().to_string();
    // A service manager stops it so, and an open wait must not hold that up.
    server.serve.process.signal(Signal::TERM);
    server.serve.process.finish().await;
    server.serve = Serve::start(&server.home, &["--port", &port]).await;
    server.answer("Which host?", "staging").await;
    assert_eq!(call.answer().await, "staging");
}

#[tokio::test]
async fn an_unreachable_hub_is_reported_and_not_replaced() {
    let server = Server::start().await;
    let (mut link, laptop) = server.distant_machine("laptop").await;
    // With the bot's settings at hand, the laptop could listen by itself.
    laptop.configure(server.phone.settings());
    let (near, far) = (server.home.agent("alpha").await, laptop.agent("beta").await);
    let _listening = near.ask("Which tag?", &[]).await;
    server.phone.polled().await;

    link.refuse().await;
    let (command, tool) = tokio::join!(
        laptop.farhail(&["notify", "Late"]).succeeds(),
        far.call("notify_human", json!({"message": "Later"}))
    );
    assert_eq!(tool["status"], "queued");
    for complaint in [command.stderr, tool.to_string()] {
        assert_has(&complaint, "held on this machine");
        assert_has(&complaint, &link.address().to_string());
    }
    assert!(!laptop.path.join("store.sqlite").exists(), "the laptop started a hub");
    assert_eq!(server.phone.conflicts(), 0);
    assert_eq!(server.phone.cards_with("Late").await, []);

    link.recover();
    server.phone.nth_card(1, "Late").await;
}

#[tokio::test]
async fn held_notices_hide_no_revoked_token_and_go_with_the_next_one() {
    let server = Server::start().await;
    let (mut link, laptop) = server.distant_machine("laptop").await;
    link.refuse().await;
    laptop.farhail(&["notify", "Late"]).succeeds().await;
    server.home.farhail(&["token", "revoke", "laptop"]).succeeds().await;
    link.recover();
    assert_has(laptop.farhail(&["notify", "Refused"]).exits(1).await, "token");
    let token = super::server::add_token(&server.home, &["laptop"]).await;
    laptop.farhail(&["connect", &server.serve.url]).env("FARHAIL_TOKEN", token).succeeds().await;
    server.phone.card("Late").await;
}

#[tokio::test]
async fn a_hub_that_never_answers_is_reported() {
    let server = Server::start().await;
    let (mut link, laptop) = server.distant_machine("laptop").await;
    link.go_silent();
    let file = laptop.file("plan.txt", "plan");
    let (text, upload) = tokio::join!(
        laptop.farhail(&["notify", "Late"]).succeeds(),
        laptop.farhail(&["notify", "Late", "--file", &file]).succeeds(),
    );
    assert_has(text.stderr, "not available");
    assert_has(upload.stderr, "not available");
    std::fs::remove_file(file).unwrap();
    link.recover();
    assert_eq!(server.phone.file("plan.txt").await, b"plan");
}

#[tokio::test]
async fn a_revoked_machine_does_not_get_the_answer_that_it_waits_for() {
    let server = Server::start().await;
    let laptop = server.machine("laptop").await;
    let agent = laptop.agent("alpha").await;
    let call = agent.ask("Which password?", &[]).await;
    let card = server.phone.card("Which password?").await;

    server.home.farhail(&["token", "revoke", "laptop"]).succeeds().await;
    server.phone.say_to(&card, "swordfish").await;
    let result = call.result().await;
    assert_eq!(result["isError"], true, "{result:#}");
    assert_has(result, "token");
}

#[tokio::test]
async fn revoking_closes_a_machines_approvals_and_no_others() {
    let server = Server::start().await;
    let (laptop, other) = (server.machine("laptop").await, server.machine("laptop2").await);
    let (revoked, kept) =
        (laptop.farhail(&["confirm", "Drop?"]).spawn(), other.farhail(&["confirm", "Ship?"]).spawn());
    let (dropping, shipping) = (server.phone.card("Drop?").await, server.phone.card("Ship?").await);

    server.home.farhail(&["token", "revoke", "laptop"]).succeeds().await;
    server.phone.card_where("a closed card", |card| card.is(&dropping) && card.buttons.is_empty()).await;
    revoked.exits(1).await;
    server.phone.tap(&shipping, "Yes").await;
    kept.exits(0).await;
}
