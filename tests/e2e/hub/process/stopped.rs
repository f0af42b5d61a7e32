//! The hub is alive but does not answer.

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use crate::support::{Home, Phone, Serve, Telegram, assert_has, paired};

/// A hub under SIGSTOP, until this is dropped.
struct Stopped(Pid);

impl Stopped {
    async fn hub_of(home: &Home) -> Self {
        let pid = home.hub_pid().await;
        kill_process(pid, Signal::STOP).unwrap();
        Self(pid)
    }

    #[track_caller]
    fn assert_named(&self, told: impl ToString) {
        assert_has(told.to_string(), "does not answer");
        assert_has(told, &format!("process {}", self.0.as_raw_nonzero()));
    }
}

impl Drop for Stopped {
    fn drop(&mut self) {
        kill_process(self.0, Signal::CONT).unwrap();
    }
}

#[tokio::test]
async fn every_front_soon_names_a_stopped_hub_and_nothing_is_sent_later() {
    let (phone, home) = paired::<Telegram>().await;
    let (agent, newcomer) = (home.agent("alpha").await, home.agent("beta").await);
    agent.notify("Before").await;
    let stopped = Stopped::hub_of(&home).await;

    let commands: [&[&str]; 5] = [
        &["confirm", "Given up?", "--timeout", "3s"],
        &["notify", "Given up"],
        &["doctor"],
        &["hub", "status"],
        &["hub", "stop"],
    ];
    let commands = commands.map(|command| home.farhail(command).spawn());
    let calls = [agent.ask("Given up?", &[]).await, newcomer.start("read_inbox", json!({})).await];
    let hook = home.farhail(&["hook", "claude-code"]).spawn();
    let event = json!({
        "session_id": "one", "hook_event_name": "PermissionRequest", "cwd": "/",
        "tool_name": "Bash", "tool_input": {"command": "echo Given up"},
    });
    hook.write(&event.to_string()).await;
    hook.close_stdin().await;
    for command in commands {
        stopped.assert_named(command.exits(1).await);
    }
    for call in calls {
        stopped.assert_named(call.refusal().await);
    }
    let hook = hook.exits(0).await;
    assert_eq!(hook.stdout, "");
    stopped.assert_named(hook.stderr);

    drop(stopped);
    agent.notify("After").await;
    assert_eq!(phone.cards_with("Given up").await, []);
    assert_eq!(home.questions().await.len(), 0);
}

#[tokio::test]
async fn a_timeout_holds_when_the_hub_stops_under_a_question_and_a_late_tap_approves_nothing() {
    let (phone, home) = paired::<Telegram>().await;
    let confirm = home.farhail(&["confirm", "Deploy?", "--timeout", "5s"]).spawn();
    let card = phone.card("Deploy?").await;
    home.farhail(&["notify", "The card is recorded by now"]).succeeds().await;
    let stopped = Stopped::hub_of(&home).await;
    stopped.assert_named(confirm.exits(1).await);

    phone.owner().tap(&card, "Yes");
    drop(stopped);
    let closed = phone.card_where("the card to close", |now| now.is(&card) && now.buttons.is_empty()).await;
    assert!(!closed.text.contains("Answered"), "{closed:#?}");
}

#[tokio::test]
async fn a_connected_machine_is_told_too() {
    let (home, laptop) = (Home::unconfigured(), Home::unconfigured());
    let serve = Serve::start(&home, &[]).await;
    laptop.farhail(&["connect", &serve.url]).env("FARHAIL_TOKEN", &serve.token).succeeds().await;
    let agent = laptop.agent("alpha").await;
    agent.inbox().await;
    let stopped = Stopped::hub_of(&home).await;
    stopped.assert_named(agent.ask("Deploy?", &[]).await.refusal().await);
    stopped.assert_named(laptop.farhail(&["confirm", "Deploy?", "--timeout", "3s"]).exits(1).await);
}

#[tokio::test]
async fn a_hub_that_runs_but_stays_silent_is_given_up_on() {
    let home = Home::with(&json!({}));
    let _silent = tokio::net::UnixListener::bind(home.path.join("hub.sock")).unwrap();
    assert_has(home.farhail(&["confirm", "Deploy?"]).exits(1).await.stderr, "does not answer");
}
