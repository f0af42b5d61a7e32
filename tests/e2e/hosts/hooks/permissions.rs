//! Permission requests: what the card names, and what each answer grants.

use serde_json::{Value, json};

use super::desk::Desk;
use super::{ALLOW_SAME, Session, assert_allows, decision};
use crate::support::{Phone, assert_has};

const CLAUDE: Session = Session::CLAUDE;
const BOTH: [Session; 2] = [Session::CLAUDE, Session::CODEX];

fn edit(path: &str, old: &str, new: &str) -> Value {
    CLAUDE.request("Edit", &json!({"file_path": path, "old_string": old, "new_string": new}))
}

#[tokio::test]
async fn the_card_names_the_project_the_host_and_the_command() {
    let desk = Desk::away().await;
    for (session, host) in BOTH.into_iter().zip(["claude", "codex"]) {
        let (_hook, card) = desk.prompt(session, "make clean && make all").await;
        assert_has(card.heading().to_lowercase(), host);
        assert_has(card.heading(), "bakery");
        assert_eq!(card.text.lines().nth(1), Some("make clean && make all"));
        assert_eq!(card.labels(), ["Allow", ALLOW_SAME, "Deny", "Deny and stop"]);
    }
}

#[tokio::test]
async fn a_button_allows_or_denies() {
    let desk = Desk::away().await;
    for session in BOTH {
        let (hook, card) = desk.prompt(session, "touch one").await;
        desk.phone.tap(&card, "Allow").await;
        assert_allows(&hook.finish().await);
        // Allowing once is not allowing again.
        let (hook, card) = desk.prompt(session, "touch one").await;
        desk.phone.tap(&card, "Deny").await;
        assert_eq!(decision(&hook.finish().await)["behavior"], "deny");
    }
}

#[tokio::test]
async fn a_quoted_reason_denies_and_reaches_the_agent() {
    let desk = Desk::away().await;
    for session in BOTH {
        let (hook, card) = desk.prompt(session, "git push --force").await;
        desk.phone.owner().quote(&card, "do \"rebase\" first");
        let decision = decision(&hook.finish().await);
        assert_eq!(decision["behavior"], "deny");
        assert_has(decision["message"].as_str().unwrap(), "do \"rebase\" first");
    }
}

#[tokio::test]
async fn a_quoted_yes_allows() {
    let desk = Desk::away().await;
    let (hook, card) = desk.prompt(CLAUDE, "touch one").await;
    desk.phone.owner().quote(&card, "Yes");
    assert_allows(&hook.finish().await);
}

#[tokio::test]
async fn bare_text_grants_nothing() {
    let desk = Desk::away().await;
    let (hook, card) = desk.prompt(CLAUDE, "touch one").await;
    for text in ["yes", "Allow", "1"] {
        desk.phone.say(text).await;
    }
    desk.phone.tap(&card, "Deny").await;
    assert_eq!(decision(&hook.finish().await)["behavior"], "deny");
}

#[tokio::test]
async fn each_of_several_requests_gets_its_own_answer() {
    let desk = Desk::away().await;
    let (first, first_card) = desk.prompt(CLAUDE, "touch one").await;
    let (second, second_card) = desk.prompt(CLAUDE, "touch two").await;
    let (twin, twin_card) = desk.prompt(CLAUDE.another(), "touch one").await;
    desk.phone.tap(&twin_card, "Deny").await;
    desk.phone.tap(&first_card, "Allow").await;
    desk.phone.tap(&second_card, "Deny").await;
    assert_allows(&first.finish().await);
    for hook in [second, twin] {
        assert_eq!(decision(&hook.finish().await)["behavior"], "deny");
    }
}

#[tokio::test]
async fn allowing_the_same_covers_that_command_in_that_conversation_only() {
    let desk = Desk::away().await;
    for session in BOTH {
        let (hook, card) = desk.prompt(session, "npm test").await;
        desk.phone.tap(&card, ALLOW_SAME).await;
        assert_allows(&hook.finish().await);
        assert_allows(&desk.finish(session, session.request_to_run("npm test")).await);

        let mut elsewhere = session.request_to_run("npm test");
        elsewhere["cwd"] = json!("/home/ada/elsewhere");
        for (session, request) in [
            (session, session.request_to_run("npm test && npm publish")),
            (session, session.request_to_run("npm test\nnpm publish")),
            (session, elsewhere),
            (
                session,
                session.request("Bash", &json!({"command": "npm test", "dangerouslyDisableSandbox": true})),
            ),
            (session.another(), session.another().request_to_run("npm test")),
        ] {
            let earlier = desk.phone.cards_with("npm test").await.len();
            let hook = desk.start(session, request).await;
            desk.phone.tap(&desk.phone.nth_card(earlier, "npm test").await, "Deny").await;
            assert_eq!(decision(&hook.finish().await)["behavior"], "deny");
        }
    }
}

#[tokio::test]
async fn a_grant_ends_with_its_conversation() {
    let desk = Desk::away().await;
    let (hook, card) = desk.prompt(CLAUDE, "npm test").await;
    desk.phone.tap(&card, ALLOW_SAME).await;
    assert_allows(&hook.finish().await);
    desk.tell(CLAUDE, CLAUDE.end()).await;
    desk.prompt(CLAUDE, "npm test").await;
}

#[tokio::test]
async fn a_grant_outlasts_the_hub_but_not_a_conversation_that_ends_while_no_hub_runs() {
    let desk = Desk::away().await;
    let (hook, card) = desk.prompt(CLAUDE, "npm test").await;
    desk.phone.tap(&card, ALLOW_SAME).await;
    assert_allows(&hook.finish().await);
    desk.home.farhail(&["hub", "stop"]).succeeds().await;
    assert_allows(&desk.finish(CLAUDE, CLAUDE.request_to_run("npm test")).await);
    assert_has(desk.home.farhail(&["history"]).succeeds().await.stdout, "Allowed by the grant");

    desk.home.farhail(&["hub", "stop"]).succeeds().await;
    desk.tell(CLAUDE, CLAUDE.end()).await;
    let (hook, card) = desk.prompt(CLAUDE, "npm test").await;
    desk.phone.tap(&card, "Deny").await;
    assert_eq!(decision(&hook.finish().await)["behavior"], "deny");
}

#[tokio::test]
async fn the_hub_keeps_a_request_as_data_and_never_its_credentials() {
    let desk = Desk::away().await;
    let request = || CLAUDE.request_to_run("mysql -pstaging0123456789 shop");
    let hook = desk.start(CLAUDE, request()).await;
    let card = desk.phone.card("mysql").await;
    let stored = |sql: &str| -> String {
        let store = rusqlite::Connection::open(desk.home.path.join("store.sqlite")).unwrap();
        store.query_row(sql, [], |row| row.get(0)).unwrap()
    };
    desk.phone.tap(&card, ALLOW_SAME).await;
    assert_allows(&hook.finish().await);
    assert_allows(&desk.finish(CLAUDE, request()).await);
    desk.home.farhail(&["hub", "stop"]).succeeds().await;

    assert_eq!(stored("SELECT request ->> 'kind' FROM questions"), "command");
    assert_eq!(stored("SELECT request ->> '$.command.text' FROM questions"), "mysql -pstag…[17-chars] shop");
    assert_has(stored("SELECT summary FROM grant_uses"), "mysql -pstag…[17-chars] shop");
}

#[tokio::test]
async fn commands_that_differ_only_in_a_masked_part_are_not_the_same() {
    let desk = Desk::away().await;
    let hook = desk.start(CLAUDE, CLAUDE.request_to_run("API_TOKEN=staging0123456789 ./deploy")).await;
    desk.phone.tap(&desk.phone.card("./deploy").await, ALLOW_SAME).await;
    assert_allows(&hook.finish().await);
    let _hook = desk.start(CLAUDE, CLAUDE.request_to_run("API_TOKEN=production0123456 ./deploy")).await;
    desk.phone.nth_card(1, "./deploy").await;
}

#[tokio::test]
async fn an_edit_shows_its_diff_and_a_grant_covers_that_file_only() {
    let desk = Desk::away().await;
    let hook = desk.start(CLAUDE, edit("/home/ada/bakery/oven.rs", "heat(180)", "heat(220)")).await;
    let card = desk.phone.card("oven.rs").await;
    assert_has(&card.text, "-heat(180)");
    assert_has(&card.text, "+heat(220)");
    desk.phone.tap(&card, "Allow edits to this file").await;
    assert_allows(&hook.finish().await);

    assert_allows(&desk.finish(CLAUDE, edit("/home/ada/bakery/oven.rs", "fan(1)", "fan(2)")).await);
    let _hook = desk.start(CLAUDE, edit("/home/ada/bakery/oven.rs.bak", "fan(1)", "fan(2)")).await;
    desk.phone.card("oven.rs.bak").await;
    desk.prompt(CLAUDE, "rm /home/ada/bakery/oven.rs").await;
}

#[tokio::test]
async fn two_different_edits_to_one_file_each_get_a_card() {
    let desk = Desk::away().await;
    let _first = desk.start(CLAUDE, edit("/home/ada/bakery/oven.rs", "heat(180)", "heat(220)")).await;
    desk.phone.card("heat(220)").await;
    let _second = desk.start(CLAUDE, edit("/home/ada/bakery/oven.rs", "fan(1)", "fan(2)")).await;
    desk.phone.card("fan(2)").await;
}

#[tokio::test]
async fn every_input_that_changes_the_effect_is_shown() {
    let desk = Desk::away().await;
    for (tool, input, phrases) in [
        ("Write", json!({"file_path": "/srv/menu.txt", "content": "rye\nspelt"}), ["menu.txt", "spelt"]),
        ("mcp__shop__refund", json!({"order": 4711, "to": {"iban": "XX99"}}), ["4711", "XX99"]),
        (
            "WebFetch",
            json!({"url": "https://flour.example/a", "prompt": "Sum up"}),
            ["flour.example/a", "Sum up"],
        ),
        ("Bash", json!({"command": "knead", "dangerouslyDisableSandbox": true}), ["knead", "andbox"]),
        (
            "Edit",
            json!({"file_path": "/srv/salt.txt", "old_string": "1", "new_string": "2", "replace_all": true}),
            ["salt.txt", "replace_all"],
        ),
    ] {
        let _hook = desk.start(CLAUDE, CLAUDE.request(tool, &input)).await;
        assert_has(desk.phone.card(phrases[0]).await.text, phrases[1]);
    }
}
