//! What brings each kind of card about.
//!
//! Every scenario has its own server and hub, so that none sees another's cards or uses up ntfy's
//! rate limit.

use serde_json::{Value, json};

use super::screen::Screen;
use crate::hosts::hooks::Session;
use crate::support::{CHOOSER, Phone};

/// The cards that the commands send, which need no typing and no edits.
pub async fn on_any_screen<S: Screen>() -> String {
    let notice = "**All green** on `main`: 3 < 4 & *no* [warnings](https://example.org/build)";
    let titled = ["notify", "See the report", "--title", "Build finished", "--file", "report.txt"];
    let choices = ["ask", "Deploy where?", "-c", "Staging", "-c", "Production"];
    let picks = ["ask", "Which targets?", "--multiple", "-c", "Linux", "-c", "macOS", "-c", "Windows"];
    sections([
        ("A notice", command::<S>(&["notify", notice], "All green").await),
        ("A notice with a title and a file", command::<S>(&titled, "See the report").await),
        ("A free-text question", command::<S>(&["ask", "Which branch?"], "Which branch?").await),
        ("A question with choices", command::<S>(&choices, "Deploy where?").await),
        ("A question with several picks", command::<S>(&picks, "Which targets?").await),
        ("A confirmation", command::<S>(&["confirm", "Deploy now?"], "Deploy now?").await),
        ("An approval too long for an Allow button", command::<S>(&["confirm", &long_plan()], "Apply").await),
    ])
}

pub async fn on_a_phone<P: Phone + Screen>() -> String {
    let run = Session::CLAUDE.request_to_run("make clean && make all");
    let edit = json!({"file_path": "/home/ada/bakery/oven.rs", "old_string": "heat(180)", "new_string": "heat(220)"});
    let edit = Session::CLAUDE.request("Edit", &edit);
    let choices = ["ask", "Deploy?", "-c", "Staging", "-c", "Production"];
    on_any_screen::<P>().await
        + &sections([
            ("Permission to run a command", permission::<P>(run, "make all").await),
            ("Permission to edit a file", permission::<P>(edit, "heat(220)").await),
            ("A reply that fits no question", misdirected_reply::<P>().await),
            ("An answered question", tapped::<P>(&choices, "Staging").await),
            ("An allowed confirmation", tapped::<P>(&["confirm", "Deploy?"], "Yes").await),
            ("A refused confirmation", tapped::<P>(&["confirm", "Deploy?"], "No").await),
            ("A withdrawn question", withdrawn::<P>().await),
        ])
}

fn sections<const N: usize>(sections: [(&str, String); N]) -> String {
    sections.map(|(title, shown)| format!("=== {title} ===\n\n{shown}")).concat()
}

/// Longer than any channel shows, even in several messages.
fn long_plan() -> String {
    let step =
        |number| format!("Step {number}: drop a table that nobody has read since the last migration.\n");
    format!("Apply this plan?\n\n{}", (1..=300).map(step).collect::<String>())
}

/// Runs a command whose last message contains `phrase`.
async fn command<S: Screen>(args: &[&str], phrase: &str) -> String {
    let (screen, home) = S::open().await;
    home.file("report.txt", "12 tests passed\n");
    let _command = screen.reach(home.farhail(&[args, &["--name", "alpha"]].concat())).spawn();
    screen.transcript_after(phrase).await
}

async fn permission<P: Phone + Screen>(request: Value, phrase: &str) -> String {
    let (phone, home) = P::open().await;
    home.farhail(&["away"]).succeeds().await;
    let hook = home.farhail(&["hook", Session::CLAUDE.host]).env("CLAUDE_CODE_ENTRYPOINT", "cli").spawn();
    hook.write_line(&request.to_string()).await;
    hook.close_stdin().await;
    phone.transcript_after(phrase).await
}

async fn misdirected_reply<P: Phone + Screen>() -> String {
    let (phone, home) = P::open().await;
    let agent = home.agent("alpha").await;
    agent.ask("Which branch?", &[]).await;
    phone.card("Which branch?").await;
    phone.say("#9svb main").await;
    phone.transcript_after(CHOOSER).await
}

async fn tapped<P: Phone + Screen>(args: &[&str], label: &str) -> String {
    let (phone, home) = P::open().await;
    let _command = home.farhail(&[args, &["--name", "alpha"]].concat()).spawn();
    let card = phone.card_where("a card with buttons", |card| !card.buttons.is_empty()).await;
    phone.tap(&card, label).await;
    phone.transcript_after("Answered by").await
}

async fn withdrawn<P: Phone + Screen>() -> String {
    let (phone, home) = P::open().await;
    let agent = home.agent("alpha").await;
    agent.ask("Deploy?", &["Staging", "Production"]).await;
    phone.card("Deploy?").await;
    agent.call("withdraw_question", json!({"questionId": home.question("Deploy?").await["id"]})).await;
    phone.transcript_after("Withdrawn").await
}
