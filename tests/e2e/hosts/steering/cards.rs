//! Cards that can be judged at a glance.

use serde_json::json;

use super::repository::Repository;
use super::{CLAUDE, Desk, Session};
use crate::support::{Phone, assert_has, assert_lacks};

const GEMINI: Session = Session::GEMINI;

#[tokio::test]
async fn the_end_of_a_turn_leads_with_its_question_and_counts_the_changes() {
    let desk = Desk::away().await;
    let shop = Repository::new(&desk.home, "shop");
    shop.write("menu.txt", "rye\nbarley\noats\n");
    let table = "| Loaf | Price |\n|-|-|\n| rye | 4 |\n| sourdough | 12 |";
    desk.unheeding_turn(
        CLAUDE.at(&shop.0),
        &format!("I have changed the menu.\n\n{table}\n\nShall I publish it?"),
    )
    .await;
    let card = desk.phone.card("Finished").await;
    let lines: Vec<_> = card.text.lines().filter(|line| !line.is_empty()).collect();
    assert_eq!(lines[1..3], ["❓ Shall I publish it?", "📝 1 file changed, +2 −1 lines"]);
    let column = |start: &str, cell: &str| lines.iter().find(|line| line.contains(start)).unwrap().find(cell);
    assert_eq!(column("Loaf", "Price"), column("sourdough", "12"));
    desk.phone.tap(&card, "Diff").await;
    assert_has(desk.phone.card("diff of shop").await.text, "+barley");
}

#[tokio::test]
async fn a_command_in_another_repository_says_where_it_runs_and_gets_no_rule() {
    let desk = Desk::away().await;
    let (shop, live) = (Repository::new(&desk.home, "shop"), Repository::new(&desk.home, "live"));
    let session = Session::CODEX.at(&shop.0);
    desk.play(session, session.turn_start()).await;
    let _hook =
        desk.start(session, super::with(session.request_to_run("npm test"), json!({"cwd": live.0}))).await;
    let card = desk.phone.card(&format!("in {}", live.0.display())).await;
    assert_has(card.heading(), "shop (main)");
    assert!(!card.labels().contains(&"Allow npm test *"));
}

#[tokio::test]
async fn a_tools_input_has_no_escapes_and_no_empty_fields() {
    let desk = Desk::away().await;
    let input = json!({"url": "https://flour.example/a", "prompt": "Sum \"it\" up,\nbriefly", "note": "", "fresh": false});
    let _hook = desk.start(CLAUDE, CLAUDE.request("WebFetch", &input)).await;
    let card = desk.phone.card("Sum \"it\" up,\n").await;
    assert_lacks(&card.text, "note");
    assert_lacks(&card.text, "fresh");
}

#[tokio::test]
async fn gemini_repeats_no_earlier_turn_and_its_alert_has_the_command() {
    let desk = Desk::away().await;
    let stop = desk.turn(GEMINI, "The loaf is baked.").await;
    desk.phone.owner().quote(&desk.phone.card("The loaf is baked.").await, "Now the rolls");
    stop.exits(0).await;
    let details = json!({"type": "exec", "command": "rm crumbs"});
    let fields = json!({"notification_type": "ToolPermission", "message": "Tool Shell requires execution", "details": details});
    desk.play(GEMINI, GEMINI.event("Notification", fields)).await;
    assert_has(desk.phone.card("waiting at the desk").await.text, "rm crumbs");
    desk.play(GEMINI, GEMINI.turn_end("The loaf is baked.\nThe rolls are baked.")).await;
    assert_lacks(desk.phone.card("The rolls are baked.").await.text, "The loaf");
}
