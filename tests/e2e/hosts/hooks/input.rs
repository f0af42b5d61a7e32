//! The JSON that hosts really write, and the text that is too long to hand back to them.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde_json::json;

use super::desk::Desk;
use super::{Session, assert_allows, printed};
use crate::support::{Phone, assert_has, eventually};

const CLAUDE: Session = Session::CLAUDE;

async fn is_relayed(json: &str, shown: &str) {
    let desk = Desk::away().await;
    let hook = desk.hook(CLAUDE).spawn();
    hook.write_line(json).await;
    hook.close_stdin().await;
    desk.phone.tap(&desk.phone.card(shown).await, "Allow").await;
    assert_allows(&hook.finish().await);
}

#[tokio::test]
async fn an_event_may_start_with_a_byte_order_mark() {
    is_relayed(&format!("\u{feff}{}", CLAUDE.request_to_run("touch one")), "touch one").await;
}

#[tokio::test]
async fn an_event_may_hold_half_of_an_emoji() {
    let json = CLAUDE.request_to_run("echo HALF done").to_string().replace("HALF", r"\ud83d");
    is_relayed(&json, "echo \u{fffd} done").await;
}

/// Has the person write at length, and returns the file that the hook points its host to.
async fn written_out(desk: &Desk, session: Session) -> PathBuf {
    let earlier = desk.phone.cards_with("Baked").await.len();
    desk.run("away").await;
    desk.unheeding_turn(session, "Baked").await;
    let card = desk.phone.nth_card(earlier, "Baked").await;
    desk.start(session, session.turn_start()).await.exits(0).await;
    desk.phone.owner().quote(&card, &"パン".repeat(1600));
    let context = eventually("the text to be handed over", async || {
        let output = printed(&desk.finish(session, session.ran("ls")).await);
        output["hookSpecificOutput"]["additionalContext"].as_str().map(str::to_owned)
    });
    let path = PathBuf::from(
        context.await.split_once("Read ").unwrap().1.lines().next().unwrap().trim_end_matches('.'),
    );
    assert_has(fs::read_to_string(&path).unwrap(), "パンパン");
    path
}

fn make_old(path: &Path) {
    let long_ago = SystemTime::now() - Duration::from_secs(31 * 24 * 3600);
    File::open(path).unwrap().set_modified(long_ago).unwrap();
}

#[tokio::test]
async fn long_text_that_was_written_to_a_file_goes_when_it_is_old_or_its_conversation_ends() {
    let desk = Desk::away().await;
    let first = written_out(&desk, CLAUDE).await;
    make_old(&first);
    let second = written_out(&desk, CLAUDE).await;
    assert!(!first.exists());
    desk.tell(CLAUDE, CLAUDE.end()).await;
    assert!(!second.exists());
}

#[tokio::test]
async fn long_text_that_an_earlier_version_left_is_pruned() {
    let desk = Desk::away().await;
    let folders =
        ["old0123456789abcdefghi", "new0123456789abcdefghi"].map(|id| desk.home.path.join("files").join(id));
    for folder in &folders {
        fs::create_dir_all(folder).unwrap();
        fs::write(folder.join("messages.txt"), "Long ago").unwrap();
    }
    make_old(&folders[0]);
    let mut settings = desk.phone.settings();
    settings["hub"] = json!({"idleExit": "2s"});
    desk.home.configure(settings);
    desk.home.kill_hub().await;
    let agent = desk.home.agent("alpha").await;
    agent.notify("Here").await;
    eventually("the old folder to go", async || (!folders[0].exists()).then_some(())).await;
    assert!(folders[1].exists());
}
