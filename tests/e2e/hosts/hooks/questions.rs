//! Claude Code's multiple-choice questions and plans, and prompts that only the desk can answer.

use serde_json::{Value, json};

use super::desk::Desk;
use super::{PLAN_CHOICES, SETTLED, Session, assert_undecided, decision, printed};
use crate::support::{Phone, assert_has};

const CLAUDE: Session = Session::CLAUDE;
const AT_THE_DESK: &str = "waiting at the desk";

fn question(text: &str, labels: &[&str], multiple: bool) -> Value {
    let option = |label| json!({"label": label, "description": format!("All about {label}")});
    let options: Vec<_> = labels.iter().map(option).collect();
    json!({"question": text, "header": "Baking", "options": options, "multiSelect": multiple})
}

/// Claude Code sends this once a dialog has been open for a few seconds.
fn reminder() -> Value {
    let fields = json!({"notification_type": "permission_prompt", "message": "Claude needs your permission"});
    CLAUDE.event("Notification", fields)
}

fn plan() -> Value {
    json!({"plan": "# Bake\n\n1. Mix the dough\n2. Let it rise", "planFilePath": "/home/ada/plans/bake.md"})
}

#[tokio::test]
async fn several_questions_are_answered_by_button_by_ticks_and_in_words() {
    let desk = Desk::away().await;
    let questions = json!([
        question("Which flour?", &["Rye", "Spelt"], false),
        question("Which seeds?", &["Poppy", "Sesame", "Flax"], true),
        question("Which shape?", &["Round", "Long"], false),
    ]);
    let hook = desk.start(CLAUDE, CLAUDE.request("AskUserQuestion", &json!({"questions": questions}))).await;

    let flour = desk.phone.card("Which flour?").await;
    assert_has(&flour.text, "All about Spelt");
    desk.phone.tap(&flour, "Spelt").await;
    let seeds = desk.phone.card("Which seeds?").await;
    for label in ["Poppy", "Flax", "Done"] {
        desk.phone.tap(&seeds, label).await;
    }
    desk.phone.owner().quote(&desk.phone.card("Which shape?").await, "A plait, please");

    let answers =
        json!({"Which flour?": "Spelt", "Which seeds?": "Poppy, Flax", "Which shape?": "A plait, please"});
    let expected = json!({"behavior": "allow", "updatedInput": {"questions": questions, "answers": answers}});
    assert_eq!(decision(&hook.finish().await), expected);
}

#[tokio::test]
async fn earlier_answers_are_kept_when_a_later_question_times_out() {
    let desk = Desk::away().await;
    let questions =
        json!([question("Which flour?", &["Rye"], false), question("Which shape?", &["Long"], false)]);
    let hook = desk.start(CLAUDE, CLAUDE.request("AskUserQuestion", &json!({"questions": questions}))).await;
    let flour = desk.phone.card("Which flour?").await;
    desk.configure(json!({"promptTimeout": "300ms"}));
    desk.phone.tap(&flour, "Rye").await;

    let answers = &decision(&hook.finish().await)["updatedInput"]["answers"];
    assert_eq!(answers["Which flour?"], "Rye");
    assert_has(answers["Which shape?"].as_str().unwrap(), "No answer");
}

#[tokio::test]
async fn a_question_answered_at_the_desk_is_settled() {
    let desk = Desk::away().await;
    let mut input = json!({"questions": [question("Which flour?", &["Rye", "Spelt"], false)]});
    let hook = desk.start(CLAUDE, CLAUDE.request("AskUserQuestion", &input)).await;
    let card = desk.phone.card("Which flour?").await;
    // The host reports the input with the answers added.
    input["answers"] = json!({"Which flour?": "Rye"});
    desk.tell(CLAUDE, CLAUDE.used("AskUserQuestion", &input)).await;
    assert_undecided(&hook.finish().await);
    desk.phone.edited(&card, SETTLED).await;
}

#[tokio::test]
async fn a_different_answer_at_the_desk_overrides_the_phones() {
    let desk = Desk::away().await;
    let mut input = json!({"questions": [question("Which flour?", &["Rye", "Spelt"], false)]});
    let hook = desk.start(CLAUDE, CLAUDE.request("AskUserQuestion", &input)).await;
    let card = desk.phone.card("Which flour?").await;
    desk.phone.tap(&card, "Spelt").await;
    hook.exits(0).await;
    input["answers"] = json!({"Which flour?": "Rye"});
    desk.tell(CLAUDE, CLAUDE.used("AskUserQuestion", &input)).await;
    desk.phone.edited(&card, "overrode").await;
}

#[tokio::test]
async fn an_approved_plan_echoes_its_input() {
    let desk = Desk::away().await;
    // Before a plan file exists, the input is empty.
    for (index, input) in [plan(), json!({})].into_iter().enumerate() {
        let hook = desk.start(CLAUDE, CLAUDE.request("ExitPlanMode", &input)).await;
        let card = desk.phone.watch("the plan", |cards| cards.get(index).cloned()).await;
        assert_eq!(card.labels(), PLAN_CHOICES);
        desk.phone.tap(&card, "Approve").await;
        assert_eq!(decision(&hook.finish().await), json!({"behavior": "allow", "updatedInput": input}));
    }
}

#[tokio::test]
async fn a_plan_is_sent_back_by_button_or_with_remarks() {
    let desk = Desk::away().await;
    let hook = desk.start(CLAUDE, CLAUDE.request("ExitPlanMode", &plan())).await;
    desk.phone.tap(&desk.phone.card("Let it rise").await, "Keep planning").await;
    assert_eq!(decision(&hook.finish().await)["behavior"], "deny");

    let hook = desk.start(CLAUDE, CLAUDE.request("ExitPlanMode", &plan())).await;
    desk.phone.owner().quote(&desk.phone.nth_card(1, "Let it rise").await, "Add salt");
    let decision = decision(&hook.finish().await);
    assert_eq!(decision["behavior"], "deny");
    assert_has(&decision["message"], "Add salt");
}

#[tokio::test]
async fn geminis_permission_prompt_is_announced() {
    let desk = Desk::away().await;
    let fields = json!({
        "notification_type": "ToolPermission", "message": "Tool Shell requires execution",
        "details": {"type": "exec", "command": "rm crumbs"},
    });
    desk.tell(Session::GEMINI, Session::GEMINI.event("Notification", fields)).await;
    let card = desk.phone.card(AT_THE_DESK).await;
    assert_has(&card.text, "Tool Shell requires execution");
    assert!(card.buttons.is_empty());
}

#[tokio::test]
async fn codexs_question_is_answered_while_away_and_announced_once_its_dialog_is_open() {
    let desk = Desk::away().await;
    let input = json!({"questions": [question("Which flour?", &["Rye", "Spelt"], false)]});
    let event =
        Session::CODEX.event("PreToolUse", json!({"tool_name": "request_user_input", "tool_input": input}));
    let hook = desk.start(Session::CODEX, event.clone()).await;
    desk.phone.tap(&desk.phone.card("All about Spelt").await, "Spelt").await;
    let output = &printed(&hook.finish().await)["hookSpecificOutput"];
    assert_eq!(output["permissionDecision"], "deny");
    assert_has(&output["permissionDecisionReason"], "“Which flour?”: Spelt");

    desk.tell(Session::CODEX, Session::CODEX.turn_start()).await;
    desk.home.agent_in_state("bakery", "working").await;
    desk.run("back").await;
    desk.tell(Session::CODEX, event).await;
    desk.run("away").await;
    assert_has(desk.phone.card(AT_THE_DESK).await.text, "Which flour?");
}

fn server_form(properties: Value) -> Value {
    let schema = json!({"type": "object", "properties": properties, "required": ["flour", "loaves"]});
    CLAUDE.event(
        "Elicitation",
        json!({"mcp_server_name": "mill", "message": "Your order", "requested_schema": schema}),
    )
}

#[tokio::test]
async fn a_servers_form_takes_only_what_its_schema_allows() {
    let desk = Desk::away().await;
    let properties = json!({
        "flour": {"type": "string", "oneOf": [{"const": "r", "title": "Rye"}]},
        "loaves": {"type": "integer", "maximum": 9},
        "sliced": {"type": "boolean"},
        "note": {"type": "string"},
    });
    let hook = desk.start(CLAUDE, server_form(properties)).await;
    desk.phone.owner().quote(&desk.phone.card("flour").await, "oats");
    desk.phone.tap(&desk.phone.card("only the choices").await, "Rye").await;
    desk.phone.owner().quote(&desk.phone.card("loaves").await, "12");
    desk.phone.owner().quote(&desk.phone.card("not a number").await, "1");
    desk.phone.tap(&desk.phone.card("sliced").await, "No").await;
    desk.phone.tap(&desk.phone.card("note").await, "Skip").await;
    let output = &printed(&hook.finish().await)["hookSpecificOutput"];
    assert_eq!(
        (&output["action"], &output["content"]),
        (&json!("accept"), &json!({"flour": "r", "loaves": 1, "sliced": false}))
    );

    let hook = desk.start(CLAUDE, server_form(json!({}))).await;
    desk.phone
        .tap(
            &desk.phone.card_where("a confirmation", |card| card.labels().contains(&"Accept")).await,
            "Decline",
        )
        .await;
    assert_eq!(printed(&hook.finish().await)["hookSpecificOutput"]["action"], "decline");
}

#[tokio::test]
async fn what_auto_mode_refuses_is_told() {
    let desk = Desk::away().await;
    let fields = json!({"tool_name": "Bash", "tool_input": {"command": "git push -f"}, "reason": "Blocked by classifier"});
    desk.tell(CLAUDE, CLAUDE.event("PermissionDenied", fields)).await;
    assert_has(desk.phone.card("refused without asking").await.text, "$ git push -f\nBlocked by classifier");
}

#[tokio::test]
async fn questions_in_an_unknown_shape_are_announced_and_not_decided() {
    let desk = Desk::away().await;
    desk.tell(CLAUDE, CLAUDE.request("AskUserQuestion", &json!({"form": {"fields": 3}}))).await;
    desk.tell(CLAUDE, reminder()).await;
    desk.phone.card(AT_THE_DESK).await;
}

#[tokio::test]
async fn the_hosts_own_reminder_of_a_prompt_adds_no_message() {
    let desk = Desk::away().await;
    let _prompt = desk.prompt(CLAUDE, "touch one").await;
    desk.tell(CLAUDE, reminder()).await;
    desk.assert_alerts(1).await;
}
