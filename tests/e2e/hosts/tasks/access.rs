//! Who may start a task, and where.

use std::os::unix::fs::symlink;

use serde_json::json;

use super::{Workshop, command, in_home, listen, with_tasks};
use crate::support::telegram::{GROUP, GUEST, OWNER};
use crate::support::{Access, Home, Ntfy, NtfyOptions, Phone, Telegram, assert_has, paired};

#[tokio::test]
async fn by_default_nothing_starts_and_no_other_file_turns_it_on() {
    let (phone, home) = paired::<Telegram>().await;
    let own = home.file("own.json", with_tasks(&home, phone.settings()).to_string());
    let agent = home.farhail(&["mcp"]).env("FARHAIL_CONFIG", own).connect().await;
    agent.notify("Here").await;
    home.agents().await;
    command(&phone, "/new shop bake", "tasks.folders").await;
    assert!(!in_home(&home, "pids").exists());
}

#[tokio::test]
async fn a_folder_outside_the_list_is_refused_however_it_is_named() {
    let shop = Workshop::open().await;
    symlink(in_home(&shop.home, Home::PROJECT), in_home(&shop.home, "code/link")).unwrap();
    for folder in ["/etc", "~/orchard", "~/code/shop/../../orchard", "shop/..", "~/code/link"] {
        shop.command(&format!("/new {folder} bake"), "is not a folder that tasks.folders lists").await;
    }
    // The machine checks again, since a folder can be replaced after the hub has heard of it.
    let chooser = shop.command("/new bake", "In which folder?").await;
    std::fs::remove_dir(in_home(&shop.home, "code/shop")).unwrap();
    symlink(in_home(&shop.home, Home::PROJECT), in_home(&shop.home, "code/shop")).unwrap();
    shop.phone.tap(&chooser, "shop").await;
    shop.phone.card("Nothing was started").await;
    assert_eq!(shop.hosts(), []);
}

#[tokio::test]
async fn a_guest_and_a_further_recipient_start_nothing() {
    let shop = Workshop::with(|settings| {
        settings["telegram"]["also"] = json!([{"chatId": GROUP.to_string(), "after": "1h"}])
    })
    .await;
    shop.phone.stranger().say("/new shop bake");
    shop.phone.in_group(GUEST).say("/new shop bake");
    shop.phone.in_group(OWNER).say("/new shop bake");
    shop.phone.card("only from the main chat").await;
    shop.command("/new shop knead", "Did [knead]").await;
    assert_eq!(shop.hosts().len(), 1);
}

#[tokio::test]
async fn an_agents_token_can_neither_start_a_task_nor_take_one() {
    let shop = Workshop::with(|settings| {
        settings["tasks"]["hosts"]["baker"] = json!(["sh", "-c", "while read -r line; do :; done"])
    })
    .await;
    let serve = crate::support::Serve::start(&shop.home, &[]).await;
    let token = shop.home.farhail(&["token", "add", "rogue"]).succeeds().await.stdout;
    let post = async |path: &str, body| {
        let request =
            crate::support::http().post(format!("{}/v1/{path}", serve.url)).bearer_auth(token.trim());
        request.json(&body).send().await.unwrap().text().await.unwrap()
    };
    shop.phone.say("/new shop a secret recipe").await;
    let id = crate::support::eventually("the order", async || {
        let store = rusqlite::Connection::open(shop.home.path.join("store.sqlite")).ok()?;
        store
            .query_row("SELECT id FROM tasks WHERE launch IS NOT NULL", [], |row| row.get::<_, String>(0))
            .ok()
    });
    let id = id.await;
    assert_has(
        post("orders", json!({"machine": {"id": "here", "hostname": "x"}, "holdMs": 0})).await,
        r#""launches":[]"#,
    );
    assert_has(post("started", json!({"task": id, "start": {"Ok": null}})).await, r#""wanted":false"#);
}

#[tokio::test]
async fn ntfy_starts_a_task_only_from_a_topic_that_needs_a_login() {
    for (access, answer) in [(Access::Open, "needs a login"), (Access::PrivateWithButtons, "Did [bake]")] {
        let (phone, home) =
            (Ntfy::with(NtfyOptions { access, ..NtfyOptions::default() }).await, Home::unconfigured());
        home.configure(with_tasks(&home, phone.settings()));
        listen(&home, &home).await;
        home.farhail(&["notify", "Listening"]).succeeds().await;
        phone.say("/new shop bake").await;
        phone.card(answer).await;
        assert_eq!(in_home(&home, "pids").exists(), answer.starts_with("Did"));
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_request_that_has_waited_long_is_confirmed_first() {
    let (phone, mut home) = (Telegram::start().await, Home::unconfigured());
    let clock = crate::support::Clock::of(&mut home);
    home.configure(with_tasks(&home, phone.settings()));
    listen(&home, &home).await;
    phone.polled().await;
    clock.set("+3h");
    phone
        .owner()
        .send_fields(json!({"text": "/new shop bake", "date": jiff::Timestamp::now().as_second() - 3600}));
    let card = phone.card("Is it still wanted?").await;
    assert!(!in_home(&home, "pids").exists());
    phone.tap(&card, "Start").await;
    phone.card("Did [bake]").await;
}

#[tokio::test]
async fn a_task_ends_once_its_folder_is_no_longer_listed() {
    let shop = Workshop::open().await;
    let done = shop.command("/new shop bake", "Did [bake]").await;
    shop.home.configure(shop.phone.settings());
    shop.phone.owner().quote(&done, "knead");
    shop.phone.card("is not a folder that tasks.folders lists").await;
    shop.phone.card("shop · baker has").await;
    shop.assert_no_host_is_left().await;
    crate::support::assert_lacks(shop.read("heard"), "knead");
}

async fn starts_a_task<P: Phone>() {
    let (phone, home) = (P::start().await, Home::unconfigured());
    home.configure(with_tasks(&home, phone.settings()));
    listen(&home, &home).await;
    home.farhail(&["notify", "Listening"]).succeeds().await;
    phone.say("!new bake").await;
    phone.tap(&phone.card("In which folder?").await, "shop").await;
    phone.card("Did [bake]").await;
}

#[tokio::test]
async fn slack_and_discord_start_a_task() {
    starts_a_task::<crate::support::Slack>().await;
    starts_a_task::<crate::support::Discord>().await;
}
