//! Twenty agents ask over every service, while processes are killed and the services misbehave.
//!
//! `FARHAIL_SOAK=long` asks 10,000 questions, and 300 under the limits of ntfy. `FARHAIL_SOAK_SEED`
//! decides the questions and faults, though not the order in which the system schedules them.

mod asker;
mod footprint;
mod person;
mod script;

use futures_util::future::{join_all, select_all};
use rand::RngExt;
use rand::rngs::StdRng;
use serde_json::json;

use self::asker::Asker;
use self::footprint::Footprint;
use self::person::Team;
use self::script::Script;
use crate::support::telegram::Fault;
use crate::support::{Discord, Home, Ntfy, NtfyOptions, Phone, Slack, Telegram};

const AGENTS: usize = 20;
/// The shortest that the server allows.
const NTFY_KEEPALIVE_SECONDS: u64 = 5;

#[tokio::test]
async fn no_answer_is_wrong_lost_or_doubled() {
    soak(Script::from_environment(), true).await;
}

/// Once the bucket is empty, each card and each reconnection waits its turn, in real time.
#[tokio::test]
async fn nor_is_one_under_the_default_limits_of_ntfy() {
    soak(Script::from_environment().for_a_slow_service(), false).await;
}

async fn soak(script: Script, unlimited: bool) {
    let settings = vec![("keepalive-interval", json!(format!("{NTFY_KEEPALIVE_SECONDS}s")))];
    let ntfy = Ntfy::with(NtfyOptions { unlimited, settings, ..NtfyOptions::default() }).await;
    let mut team = Team::new(&script);
    team.add(Telegram::start().await, upset_telegram);
    team.add(ntfy, |_, _| {});
    team.settings["ntfy"]["keepaliveSeconds"] = json!(NTFY_KEEPALIVE_SECONDS);
    team.add(Slack::start().await, |_, _| {});
    team.add(Discord::start().await, |_, _| {});

    let home = Home::with(&team.settings);
    tokio::select! {
        () = work(&home, &script) => {}
        _ = select_all(team.people) => unreachable!("people never tire"),
    }
}

async fn work(home: &Home, script: &Script) {
    let mut askers = join_all((0..AGENTS).map(|number| Asker::start(home, script, number))).await;
    let each = script.questions / AGENTS;
    tokio::select! {
        _ = join_all(askers.iter_mut().map(|asker| asker.ask(each / 2, true))) => {}
        () = kill_hubs(home, script) => {}
    }

    // A leak shows only in processes that live, so from here on just the services misbehave.
    let warm_up = each / 5;
    join_all(askers.iter_mut().map(|asker| asker.ask(warm_up, false))).await;
    let before = footprints(home, &askers).await;
    join_all(askers.iter_mut().map(|asker| asker.ask(each - each / 2 - warm_up, false))).await;
    let after = footprints(home, &askers).await;
    eprintln!("hub: {:?}, then {:?}\na front: {:?}, then {:?}", before[0], after[0], before[1], after[1]);
    for (before, after) in before.iter().zip(&after) {
        after.assert_level_with(before);
    }

    join_all(askers.iter_mut().map(Asker::finish)).await;
    let open = home.questions().await;
    assert!(open.is_empty(), "{open:#?}");
}

/// The hub's comes first.
async fn footprints(home: &Home, askers: &[Asker<'_>]) -> Vec<Footprint> {
    [home.hub_pid().await].into_iter().chain(askers.iter().map(Asker::pid)).map(Footprint::of).collect()
}

async fn kill_hubs(home: &Home, script: &Script) {
    let mut dice = script.dice("hub");
    loop {
        script.calm_passes(&mut dice).await;
        // An answer from the last hub may still be on its way while the next one starts.
        home.questions().await;
        home.kill_hub().await;
    }
}

fn upset_telegram(telegram: &Telegram, dice: &mut StdRng) {
    let faults = [Fault::RetryAfter(1), Fault::Status(502), Fault::HangBefore, Fault::HangAfter];
    let methods = ["sendMessage", "editMessageText", "getUpdates", "answerCallbackQuery"];
    telegram.fail(
        methods[dice.random_range(0..methods.len())],
        1,
        faults[dice.random_range(0..faults.len())],
    );
    telegram.fail("getUpdates", 1, Fault::Repeat);
}
