//! `/diff`, in real repositories.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use super::repository::Repository;
use super::{CLAUDE, Desk, work};
use crate::support::{Phone, assert_has, assert_lacks};

async fn start_in(desk: &Desk, folder: &Path) {
    work(&desk.home, CLAUDE.at(folder), "ls").await;
    desk.home.agent_in_state(folder.file_name().unwrap().to_str().unwrap(), "working").await;
}

/// All that `/diff` sends, with any attachment.
async fn diff(desk: &Desk, name: &str) -> String {
    let earlier = desk.phone.cards().await.len();
    desk.phone.say(&format!("/diff {name}")).await;
    let whole = |cards: &[crate::support::Card]| {
        let sent = &cards[earlier..];
        sent.iter().any(|card| card.labels().contains(&"Log")).then(|| sent.to_vec())
    };
    let mut shown = String::new();
    for card in desk.phone.watch("a diff", whole).await {
        shown += &card.text;
        if let Some(file) = card.attachment {
            shown += &String::from_utf8(desk.phone.file(&file.name).await).unwrap();
        }
    }
    shown
}

#[tokio::test]
async fn a_diff_has_what_was_committed_changed_and_added_since_the_agent_started() {
    let desk = Desk::away().await;
    let (shop, mill) = (Repository::new(&desk.home, "shop"), Repository::new(&desk.home, "mill"));
    start_in(&desk, &shop.0).await;
    start_in(&desk, &mill.0).await;
    let names = ["a b.txt", "é.txt", "say \"hi\".txt", "-p", "*"];
    names.iter().for_each(|name| shop.write(name, format!("committed {name}\n")));
    shop.commit_at("2090-01-01T00:00:00Z");
    shop.write("menu.txt", "rye\nbarley\n");
    shop.write("src/oven.rs", "heat(220)\n");
    let shown = diff(&desk, "shop").await;
    for phrase in ["7 files changed, +7 −1 lines, with 1 commit", "-spelt\n+barley", "+heat(220)"] {
        assert_has(&shown, phrase);
    }
    names.iter().for_each(|name| assert_has(&shown, &format!("+committed {name}")));
    assert_has(diff(&desk, "mill").await, "Nothing has changed");
}

#[tokio::test]
async fn a_diff_shows_no_secret_no_ignored_file_and_nothing_behind_a_link() {
    let desk = Desk::away().await;
    let shop = Repository::new(&desk.home, "shop");
    shop.write(".gitignore", "build/\n");
    shop.write(".env", "COLOUR=hidden-one\n");
    shop.write("keys", "HOST=hidden-seven\nDB_PASSWORD=correcthorse\n");
    shop.commit_at("2021-01-01T00:00:00Z");
    start_in(&desk, &shop.0).await;
    let token = format!("ghp_{}", "Ab1".repeat(12));
    shop.write(".env", "COLOUR=hidden-two\n");
    shop.write("prod.conf", "HOST=hidden-three\nDB_PASSWORD=correcthorse\n");
    shop.write("build/out.txt", "hidden-four\n");
    shop.write("menu.txt", format!("rye\nspelt\nlogin(\"{token}\")\n"));
    symlink(desk.home.file("diary", "hidden-five\n"), shop.0.join("link")).unwrap();
    fs::remove_file(shop.0.join("keys")).unwrap();
    shop.write("keys/id_rsa", "hidden-six\n");
    shop.git(&["add", "keys"]);
    let shown = diff(&desk, "shop").await;
    assert_has(&shown, ".env +1 −1 (credentials, not shown)");
    assert_has(&shown, "+login(\"ghp_…");
    for secret in ["hidden-", "correcthorse", "out.txt", &token] {
        assert_lacks(&shown, secret);
    }
}

#[tokio::test]
async fn a_diff_runs_no_program_that_the_repository_names() {
    let desk = Desk::away().await;
    let shop = Repository::new(&desk.home, "shop");
    shop.write("list.md", "one\n");
    shop.commit_at("2021-01-01T00:00:00Z");
    let trace = shop.0.with_file_name("ran");
    let program = desk.home.file("trap", format!("#!/bin/sh\necho \"$0 $*\" >>'{}'\n", trace.display()));
    fs::set_permissions(&program, fs::Permissions::from_mode(0o755)).unwrap();
    shop.write(".gitattributes", "*.txt filter=a=b diff=x\n*.md filter=c\n");
    for key in [
        "core.fsmonitor",
        "core.pager",
        "diff.external",
        "diff.x.textconv",
        "diff.x.command",
        "filter.a=b.clean",
    ] {
        shop.git(&["config", key, &program]);
    }
    shop.write(".git/more", format!("[filter \"c\"]\nprocess = {program}\nrequired = true\n"));
    shop.git(&["config", "include.path", "more"]);
    shop.git(&["config", "core.worktree", "/etc"]);
    symlink(&program, shop.0.join(".git/hooks/post-index-change")).unwrap();
    shop.write("menu.txt", "rye\nbarley\n");
    shop.write("list.md", "two\n");
    start_in(&desk, &shop.0).await;
    let shown = diff(&desk, "shop").await;
    assert_has(&shown, "+barley");
    assert_has(&shown, "+two");
    assert_eq!(fs::read_to_string(trace).ok(), None);
}

#[tokio::test]
async fn what_an_agent_changed_can_be_seen_after_its_death() {
    let desk = Desk::away().await;
    let shop = Repository::new(&desk.home, "shop");
    shop.write("menu.txt", "barley\n");
    drop(super::start_host(&desk.home, CLAUDE.at(&shop.0)).await);
    desk.phone.tap(&desk.phone.card("Died").await, "Diff").await;
    assert_has(desk.phone.card("diff of shop").await.text, "+barley");
}

#[tokio::test]
async fn a_huge_or_binary_change_is_summed_up() {
    let desk = Desk::away().await;
    let shop = Repository::new(&desk.home, "shop");
    start_in(&desk, &shop.0).await;
    shop.write("a.lock", "a line of a lock file\n".repeat(30_000));
    shop.write("b.png", crate::support::PNG);
    shop.write("c.log", "x".repeat(5 << 20));
    shop.git(&["add", "a.lock", "b.png"]);
    shop.write("menu.txt", "rye\nbarley\n");
    (0..1500).for_each(|number| shop.write(&format!("many/{number}.txt"), "crumb\n".repeat(100)));
    let shown = diff(&desk, "shop").await;
    for phrase in [
        "1504 files changed",
        "a.lock +30000 −0 (new) (too much to show)",
        "b.png (new) (binary",
        "+barley",
        "and 1474 more",
    ] {
        assert!(shown.contains(phrase), "no {phrase:?} in {shown:.2000}");
    }
    assert!(shown.len() < 600_000);
}

#[tokio::test]
async fn a_folder_without_a_repository_or_a_commit_is_explained() {
    let desk = Desk::away().await;
    start_in(&desk, Path::new("/srv/plain")).await;
    assert_has(diff(&desk, "plain").await, "not a git repository");
    let fresh = Repository::empty(&desk.home, "fresh");
    fresh.write("menu.txt", "rye\n");
    fresh.git(&["add", "menu.txt"]);
    start_in(&desk, &fresh.0).await;
    assert_has(diff(&desk, "fresh").await, "+rye");
    fs::remove_file(desk.home.bin().join("git")).unwrap();
    assert_has(diff(&desk, "fresh").await, "git could not be run");
}
