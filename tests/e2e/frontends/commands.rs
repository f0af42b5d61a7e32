//! The command line: output and exit codes.

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::{Home, Phone, Priority, Telegram, assert_has, assert_lacks, binary, paired};

#[tokio::test]
async fn every_command_has_help() {
    let home = Home::unconfigured();
    let overview = home.farhail(&["--help"]).succeeds().await;
    for command in "mcp notify ask confirm run list answer history hub".split(' ') {
        assert_has(&overview, command);
        let help = home.farhail(&[command, "--help"]).succeeds().await;
        assert_has(help.stdout, &format!("farhail {command}"));
    }
}

#[tokio::test]
async fn bad_usage_exits_2() {
    let home = Home::unconfigured();
    for args in [
        &["frobnicate"][..],
        &["ask"],
        &["ask", "Deploy?", "--timeout", "soon"],
        &["notify", "Hi", "--priority", "shrill"],
        &["run"],
    ] {
        assert_eq!(home.farhail(args).exits(2).await.stdout, "");
    }
}

#[tokio::test]
async fn notify_takes_a_title_a_priority_and_files() {
    let (phone, home) = paired::<Telegram>().await;
    home.file("notes.txt", "notes");
    let args = "notify Done --title Build --priority low --file notes.txt";
    let args: Vec<_> = args.split(' ').collect();
    home.farhail(&args).succeeds().await;
    let card = phone.card("Done").await;
    assert!(card.heading().starts_with(Home::PROJECT), "{card:#?}");
    assert!(card.heading().ends_with(": Build"), "{card:#?}");
    assert_eq!(card.priority, Priority::Low);
    assert_eq!(phone.file("notes.txt").await, b"notes");
}

#[tokio::test]
async fn notify_reads_stdin() {
    let (phone, home) = paired::<Telegram>().await;
    let notify = home.farhail(&["notify"]).spawn();
    notify.write_line("From a pipe").await;
    notify.close_stdin().await;
    notify.exits(0).await;
    phone.card("From a pipe").await;
}

#[tokio::test]
async fn a_key_edits_across_commands() {
    let (phone, home) = paired::<Telegram>().await;
    for text in ["Step 1", "Step 2"] {
        let notify = home.farhail(&["notify", text, "--key", "build"]);
        notify.succeeds().await;
    }
    phone.card("Step 2").await;
    assert_eq!(phone.cards().await.len(), 1);
}

#[tokio::test]
async fn a_missing_file_is_a_failure() {
    let (phone, home) = paired::<Telegram>().await;
    for command in ["notify", "ask"] {
        let invocation = home.farhail(&[command, "Look", "--file", "absent.txt"]);
        assert_has(invocation.exits(1).await.stderr, "absent.txt");
    }
    assert!(phone.cards().await.is_empty());
}

#[tokio::test]
async fn ask_prints_only_the_answer() {
    let (phone, home) = paired::<Telegram>().await;
    let args = ["ask", "Targets?", "-c", "Arm", "-c", "Intel", "--multiple"];
    let ask = home.farhail(&args).spawn();
    phone.say_to(&phone.card("Targets?").await, "1, 2").await;
    assert_eq!(ask.exits(0).await.stdout, "Arm, Intel\n");
}

#[tokio::test]
async fn silence_exits_3_and_closes_the_question() {
    let (_phone, home) = paired::<Telegram>().await;
    for command in ["ask", "confirm"] {
        let invocation = home.farhail(&[command, "Deploy?", "--timeout", "200ms"]);
        assert_eq!(invocation.exits(3).await.stdout, "");
        assert!(home.questions().await.is_empty());
    }
}

#[tokio::test]
async fn an_interrupted_ask_withdraws_its_question() {
    let (phone, home) = paired::<Telegram>().await;
    let ask = home.farhail(&["ask", "Deploy?"]).spawn();
    let card = phone.card("Deploy?").await;
    ask.signal(Signal::INT);
    assert_ne!(ask.finish().await.code, 0);
    phone.edited(&card, "Withdrawn").await;
}

#[tokio::test]
async fn confirm_exits_0_on_yes_and_4_on_no() {
    let (phone, home) = paired::<Telegram>().await;
    for (question, label, code) in [("Build?", "Yes", 0), ("Deploy?", "No", 4)] {
        let confirm = home.farhail(&["confirm", question]).spawn();
        let card = phone.card(question).await;
        assert_eq!(card.labels(), ["Yes", "No"]);
        phone.tap(&card, label).await;
        confirm.exits(code).await;
    }
}

#[tokio::test]
async fn with_no_settings_ask_is_answered_on_its_terminal() {
    let home = Home::unconfigured();
    let ask = home.farhail(&["ask", "Colour?", "-c", "Red", "-c", "Blue"]);
    let ask = ask.spawn_on_terminal();
    for phrase in ["Colour?", "Blue", "> "] {
        ask.stderr.shows(phrase).await;
    }
    ask.write_line("2").await;
    assert_eq!(ask.exits(0).await.stdout, "Blue\n");
}

#[tokio::test]
async fn a_pipe_cannot_confirm() {
    let home = Home::unconfigured();
    let args = ["confirm", "Deploy?", "--timeout", "500ms"];
    let confirm = home.farhail(&args).spawn();
    confirm.write_line("yes").await;
    confirm.exits(3).await;
}

#[tokio::test]
async fn run_passes_streams_and_status_through_and_reports() {
    let (phone, home) = paired::<Telegram>().await;
    let script = "read word; echo \"out $word\"; echo \"err $word\" >&2; exit 7";
    let run = home.farhail(&["run", "--", "sh", "-c", script]).spawn();
    run.write_line("<piped>").await;
    let output = run.exits(7).await;
    assert_eq!(output.stdout, "out <piped>\n");
    assert_has(output.stderr, "err <piped>\n");
    assert_has(phone.card("out <piped>").await.text, "err <piped>");
}

#[tokio::test]
async fn run_reports_only_the_last_lines() {
    let (phone, home) = paired::<Telegram>().await;
    let run = home.farhail(&["run", "--", "seq", "1000", "9000"]);
    assert_eq!(run.succeeds().await.stdout.lines().count(), 8001);
    assert_lacks(phone.card("8999\n9000").await.text, "5000");
    assert_eq!(phone.cards().await.len(), 1);
}

#[tokio::test]
async fn run_keeps_the_commands_status_when_the_report_fails() {
    let (phone, home) = paired::<Telegram>().await;
    phone.set_blocked(true);
    let output = home.farhail(&["run", "--", "true"]).succeeds().await;
    assert_has(output.stderr.to_lowercase(), "unblock");
}

#[tokio::test]
async fn run_names_a_command_that_cannot_start() {
    let (_phone, home) = paired::<Telegram>().await;
    let run = home.farhail(&["run", "--", "./absent"]).spawn();
    let output = run.finish().await;
    assert_ne!(output.code, 0);
    assert_has(output.stderr, "absent");
}

#[tokio::test]
async fn a_listed_question_is_answered_by_id_or_code() {
    let (phone, home) = paired::<Telegram>().await;
    let agent = home.agent("alpha").await;
    for handle in ["id", "code"] {
        let question = format!("By {handle}?");
        let call = agent.ask(&question, &["Go", "Stop"]).await;
        let card = phone.card(&question).await;
        let row = home.question(&question).await;
        assert_eq!(row["code"], card.code());
        assert_eq!(row["agent"], "alpha");
        assert_eq!(row["choices"], json!(["Go", "Stop"]));
        assert_has(home.farhail(&["list"]).succeeds().await, &question);

        let answer = home.farhail(&["answer", row[handle].as_str().unwrap(), "2"]);
        answer.spawn_on_terminal().exits(0).await;
        assert_eq!(call.answer().await, "Stop");
        phone.edited(&card, "Answered by").await;
        assert!(home.questions().await.is_empty());
    }
}

#[tokio::test]
async fn answer_needs_a_terminal_and_an_open_question() {
    let home = Home::unconfigured();
    let agent = home.agent("alpha").await;
    let call = agent.ask("Deploy?", &[]).await;
    let row = home.question("Deploy?").await;
    let id = row["id"].as_str().unwrap();
    let answer = |id, text| home.farhail(&["answer", id, text]);

    assert_has(answer(id, "from a script").exits(1).await, "terminal");
    answer("unknown", "lost").spawn_on_terminal().exits(1).await;
    answer(id, "first").spawn_on_terminal().exits(0).await;
    answer(id, "second").spawn_on_terminal().exits(1).await;
    assert_eq!(call.answer().await, "first");
}

#[tokio::test]
async fn history_tells_what_happened() {
    let (phone, home) = paired::<Telegram>().await;
    let agent = home.agent("alpha").await;
    agent.notify("Tests pass").await;
    let call = agent.ask("Which tag?", &[]).await;
    phone.say_to(&phone.card("Which tag?").await, "v2.7").await;
    call.answer().await;

    let plain = home.farhail(&["history"]).succeeds().await.stdout;
    let json = home.farhail(&["history", "--json"]).succeeds().await.stdout;
    assert!(serde_json::from_str::<Value>(&json).unwrap().is_array());
    for phrase in ["alpha", "Tests pass", "Which tag?", "v2.7"] {
        assert_has(&plain, phrase);
        assert_has(&json, phrase);
    }
}

#[tokio::test]
async fn run_leaves_an_ignored_hangup_ignored_and_fails_when_output_is_lost() {
    let home = Home::unconfigured();
    let inner = binary();
    let shell = |script| home.farhail(&["run", "--", "/bin/sh", "-c", script, &inner]);
    let survived = shell("trap '' HUP; $0 run -- /bin/sh -c 'kill -HUP $$; echo survived'").succeeds().await;
    assert_eq!(survived.stdout, "survived\n");
    let lost = shell("$0 run -- /bin/sh -c 'echo x' > /dev/full").exits(1).await;
    assert!(lost.stderr.contains("cannot write"), "{}", lost.stderr);
}

#[tokio::test]
async fn text_that_starts_like_the_help_flag_is_no_approval() {
    let home = Home::unconfigured();
    assert_has(home.farhail(&["confirm", "-hotfix to production?"]).exits(2).await.stderr, "--");
    home.farhail(&["confirm", "-h"]).succeeds().await;
}
