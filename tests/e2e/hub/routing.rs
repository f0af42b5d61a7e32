//! Where a reply goes. The rules are shared by all services; Telegram has every way of replying.

use serde_json::json;

use crate::support::telegram::GUEST;
use crate::support::{CHOOSER, Card, Phone, Telegram, assert_has, paired};

#[tokio::test]
async fn a_quote_answers_the_quoted_question() {
    let (phone, home) = paired::<Telegram>().await;
    let (alpha, beta) = (home.agent("alpha").await, home.agent("beta").await);
    let call = alpha.ask("Which branch?", &[]).await;
    let card = phone.card("Which branch?").await;
    beta.ask("Which tag?", &[]).await;
    phone.card("Which tag?").await;

    phone.owner().quote(&card, "main");
    assert_eq!(call.answer().await, "main");
    assert_eq!(call.output().await["by"], "Ada");
    assert_eq!(home.question("Which tag?").await["waiting"], true);
}

#[tokio::test]
async fn text_for_a_closed_question_goes_to_its_agents_inbox() {
    let (phone, home) = paired::<Telegram>().await;
    let (alpha, beta) = (home.agent("alpha").await, home.agent("beta").await);
    beta.inbox().await;
    let call = alpha.ask("Deploy?", &["Go", "Stop"]).await;
    let card = phone.card("Deploy?").await;
    phone.tap(&card, "Go").await;
    call.answer().await;

    phone.owner().quote(&card, "wait, no");
    assert_eq!(alpha.next_message().await["text"], "wait, no");
    phone.card("already").await;
    assert!(beta.inbox().await.is_empty());
}

#[tokio::test]
async fn a_quoted_notice_goes_to_its_agents_inbox() {
    let (phone, home) = paired::<Telegram>().await;
    let (alpha, beta) = (home.agent("alpha").await, home.agent("beta").await);
    alpha.notify("Tests pass").await;
    beta.ask("Which tag?", &[]).await;
    phone.card("Which tag?").await;

    let notice = phone.card("Tests pass").await;
    phone.owner().quote(&notice, "ship it");
    let message = alpha.next_message().await;
    assert_eq!(message["text"], "ship it");
    assert_eq!(message["from"], "Ada");
    assert!(message.get("id").is_some() && message.get("at").is_some());
    assert!(alpha.inbox().await.is_empty());
    assert_eq!(home.question("Which tag?").await["waiting"], true);
}

#[tokio::test]
async fn bare_text_answers_the_sole_question_if_it_came_last() {
    let (phone, home) = paired::<Telegram>().await;
    let agent = home.agent("alpha").await;
    agent.notify("Nearly there").await;
    let call = agent.ask("Which tag?", &[]).await;
    phone.card("Which tag?").await;
    phone.say("v2").await;
    assert_eq!(call.answer().await, "v2");
}

#[tokio::test]
async fn bare_text_with_two_questions_waiting_asks_which() {
    let (phone, home) = paired::<Telegram>().await;
    let (alpha, beta) = (home.agent("alpha").await, home.agent("beta").await);
    let call = alpha.ask("Which branch?", &[]).await;
    let card = phone.card("Which branch?").await;
    beta.ask("Which tag?", &[]).await;
    phone.card("Which tag?").await;

    phone.say("main").await;
    let chooser = phone.card(CHOOSER).await;
    chooser.button("beta: Which tag?");
    let label = format!("#{} alpha: Which branch?", card.code());
    phone.tap(&chooser, &label).await;
    assert_eq!(call.answer().await, "main");
    assert_eq!(home.question("Which tag?").await["waiting"], true);
}

#[tokio::test]
async fn bare_text_after_another_agents_notice_asks_which() {
    let (phone, home) = paired::<Telegram>().await;
    let (alpha, beta) = (home.agent("alpha").await, home.agent("beta").await);
    alpha.ask("Drop the table?", &[]).await;
    phone.card("Drop the table?").await;
    beta.notify("Tests pass").await;

    phone.say("ok").await;
    phone.tap(&phone.card(CHOOSER).await, "beta (inbox)").await;
    assert_eq!(beta.next_message().await["text"], "ok");
    assert_eq!(home.question("Drop the table?").await["waiting"], true);
}

#[tokio::test]
async fn bare_text_with_nothing_waiting_goes_to_the_sole_agent() {
    let (phone, home) = paired::<Telegram>().await;
    let agent = home.agent("alpha").await;
    agent.inbox().await;
    // An agent that has never used farhail is not running.
    let _idle = home.agent("beta").await;
    phone.say("also update the docs").await;
    assert_eq!(agent.next_message().await["text"], "also update the docs");
}

#[tokio::test]
async fn bare_text_with_several_agents_running_asks_which() {
    let (phone, home) = paired::<Telegram>().await;
    let (alpha, beta) = (home.agent("alpha").await, home.agent("beta").await);
    alpha.inbox().await;
    beta.inbox().await;

    phone.say("never mind").await;
    let chooser = phone.card(CHOOSER).await;
    phone.owner().tap(&chooser, "Nobody").toast().await;
    phone.say("take a break").await;
    let is_new = |card: &Card| card.text.contains(CHOOSER) && !card.is(&chooser);
    let chooser = phone.card_where("a second chooser", is_new).await;
    phone.tap(&chooser, "beta (inbox)").await;
    assert_eq!(beta.next_message().await["text"], "take a break");
    assert!(alpha.inbox().await.is_empty());
}

#[tokio::test]
async fn bare_text_with_no_agent_is_kept_only_if_the_person_says_so() {
    let (phone, home) = paired::<Telegram>().await;
    home.farhail(&["notify", "All done"]).succeeds().await;
    phone.say("hello").await;
    phone.say("start with the parser").await;
    assert_has(phone.card("“hello”").await.text, "No agent was running");
    let chooser = phone.card("“start with the parser”").await;
    let agent = home.agent("beta").await;
    assert!(agent.inbox().await.is_empty());

    phone.tap(&chooser, "Keep it for the next agent").await;
    assert_eq!(agent.next_message().await["text"], "start with the parser");
}

#[tokio::test]
async fn text_for_an_agent_that_has_left_is_reported() {
    let (phone, home) = paired::<Telegram>().await;
    let agent = home.agent("alpha").await;
    agent.notify("All done").await;
    agent.leave().await;
    let notice = phone.card("All done").await;
    phone.owner().quote(&notice, "one more thing");
    phone.card("left").await;
}

#[tokio::test]
async fn a_late_answer_goes_to_the_inbox_with_its_question() {
    let (phone, home) = paired::<Telegram>().await;
    let agent = home.agent("alpha").await;
    let question = json!({"question": "Deploy?", "choices": ["Go"], "timeoutMs": 200});
    let output = agent.call("ask_human", question).await;
    assert_eq!(output["status"], "timeout");
    assert!(output.get("answer").is_none());

    phone.tap(&phone.card("stopped waiting").await, "Go").await;
    let message = agent.next_message().await;
    assert_eq!(message["text"], "Go");
    assert_eq!(message["question"], "Deploy?");
    assert_eq!(message["questionId"], output["questionId"]);
}

#[tokio::test]
async fn edits_commands_and_strangers_never_answer() {
    let (phone, home) = paired::<Telegram>().await;
    let agent = home.agent("alpha").await;
    agent.inbox().await;
    let earlier = phone.owner().say("hello");
    agent.next_message().await;
    let call = agent.ask("Which tag?", &[]).await;
    let card = phone.card("Which tag?").await;

    let coded = format!("#{} wrong", card.code());
    phone.owner().edit(&earlier, &coded);
    phone.owner().say("/start");
    phone.owner().quote(&card, "/help@farhail_test_bot");
    phone.stranger().say(&coded);
    phone.owner().quote(&card, "/usr/share/tags");
    assert_eq!(call.answer().await, "/usr/share/tags");
    let inbox = agent.inbox().await;
    assert_eq!(inbox.len(), 1);
    assert_eq!((&inbox[0]["edited"], inbox[0].get("questionId")), (&true.into(), None));
}

#[tokio::test]
async fn bare_text_never_decides_an_approval() {
    let (phone, home) = paired::<Telegram>().await;
    let confirm = home.farhail(&["confirm", "Deploy?"]).spawn();
    phone.card("Deploy?").await;
    phone.say("yes").await;
    phone.tap(&phone.nth_card(1, "Deploy?").await, "No").await;
    confirm.exits(4).await;
}

#[tokio::test]
async fn plain_agreement_grants_an_approval_and_other_text_refuses() {
    let (phone, home) = paired::<Telegram>().await;
    let granting = ["yes", "allow", "Yes.", "ok", "Y", "👍", "👍🏽"].map(|typed| (typed, 0));
    for (typed, code) in granting.into_iter().chain([("not before the backup", 4), ("1", 4), ("No", 4)]) {
        let question = format!("Is '{typed}' enough?");
        let confirm = home.farhail(&["confirm", &question]).spawn();
        phone.owner().quote(&phone.card(&question).await, typed);
        let output = confirm.exits(code).await;
        if code != 0 {
            assert_has(output, typed);
        }
    }
}

#[tokio::test]
async fn agreement_with_more_words_decides_nothing_and_shows_the_buttons() {
    let (phone, home) = paired::<Telegram>().await;
    let confirm = home.farhail(&["confirm", "Deploy?"]).spawn();
    phone.owner().quote(&phone.card("Deploy?").await, "Yes, but only to staging");
    phone.card("the agent has not seen them").await;
    assert_eq!(home.question("Deploy?").await["waiting"], true);
    phone.tap(&phone.nth_card(1, "Deploy?").await, "Yes").await;
    confirm.exits(0).await;
}

#[tokio::test]
async fn a_typed_choice_matches_whatever_its_case_and_final_punctuation() {
    let (phone, home) = paired::<Telegram>().await;
    let agent = home.agent("alpha").await;
    let call = agent.ask("Where to?", &["staging", "production"]).await;
    phone.owner().quote(&phone.card("Where to?").await, "Staging.");
    assert_eq!(call.output().await["choices"], json!(["staging"]));
}

#[tokio::test]
async fn two_waiting_calls_with_one_question_get_a_card_each() {
    let (phone, home) = paired::<Telegram>().await;
    let agent = home.agent("alpha").await;
    let first = agent.ask("Delete these files?", &["Delete", "Keep"]).await;
    let first_card = phone.card("Delete these files?").await;
    let second = agent.ask("Delete these files?", &["Delete", "Keep"]).await;
    let second_card = phone.nth_card(1, "Delete these files?").await;

    phone.tap(&first_card, "Delete").await;
    assert_eq!(first.answer().await, "Delete");
    phone.tap(&second_card, "Keep").await;
    assert_eq!(second.answer().await, "Keep");
}

#[tokio::test]
async fn approvals_never_merge() {
    let (phone, home) = paired::<Telegram>().await;
    let confirm = || home.farhail(&["confirm", "Deploy?"]).in_session("one");
    let first = confirm().spawn();
    let first_card = phone.card("Deploy?").await;
    let second = confirm().spawn();
    phone.tap(&phone.nth_card(1, "Deploy?").await, "No").await;
    phone.tap(&first_card, "Yes").await;
    first.exits(0).await;
    second.exits(4).await;
}

#[tokio::test]
async fn a_mistyped_code_answers_nothing_and_a_known_one_needs_no_hash() {
    let (phone, home) = paired::<Telegram>().await;
    let agent = home.agent("alpha").await;
    let call = agent.ask("Drop the database?", &[]).await;
    let card = phone.card("Drop the database?").await;
    phone.say("#9svb yes").await;
    phone.card("Which is this for?").await;
    phone.say(&format!("{} never", card.code())).await;
    assert_eq!(call.answer().await, "never");
}

#[tokio::test]
async fn a_refusal_by_text_says_so_on_the_card() {
    let (phone, home) = paired::<Telegram>().await;
    let confirm = home.farhail(&["confirm", "Deploy?"]).spawn();
    let card = phone.card("Deploy?").await;
    phone.owner().quote(&card, "Back up first.");
    confirm.exits(4).await;
    phone.edited(&card, "Refused").await;
}

#[tokio::test]
async fn a_forwarded_code_grants_nothing() {
    let (phone, home) = paired::<Telegram>().await;
    let confirm = home.farhail(&["confirm", "Deploy?"]).spawn();
    let card = phone.card("Deploy?").await;
    phone.owner().forward(GUEST, &format!("#{} yes", card.code()));
    phone.card(CHOOSER).await;
    phone.tap(&card, "No").await;
    confirm.exits(4).await;
}

#[tokio::test]
async fn text_from_just_before_an_agent_started_the_hub_is_not_for_that_agent() {
    let (phone, home) = paired::<Telegram>().await;
    phone.say("hello").await;
    let agent = home.agent("alpha").await;
    assert!(agent.inbox().await.is_empty());
    assert_has(phone.card(CHOOSER).await.text, "No agent was running");
}
