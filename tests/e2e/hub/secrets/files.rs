//! Credential files are refused, and the secrets in other files are masked.

use std::fs;
use std::path::Path;

use reqwest::Method;
use serde_json::json;

use super::{GITHUB_MASK, call, github_token, private_key, request};
use crate::support::{Home, Phone, Serve, Telegram, assert_has, paired};

#[tokio::test]
async fn credential_files_are_refused_by_name_by_real_path_and_by_content() {
    let (phone, home) = paired::<Telegram>().await;
    let agent = home.agent("alpha").await;
    let link = home.file("notes.txt", "");
    let cluster = Path::new(&link).with_file_name(".kube");
    fs::create_dir(&cluster).unwrap();
    fs::write(cluster.join("config"), "clusters: []").unwrap();
    fs::remove_file(&link).unwrap();
    std::os::unix::fs::symlink(cluster.join("config"), &link).unwrap();
    let filler = "All green\n".repeat(100_000);

    for (path, reason) in [
        (home.file("id_rsa", private_key(3)), "private key"),
        (home.file(".env", "PORT=8080"), "credential file"),
        (link, "credential file"),
        (home.file("report.txt", format!("{filler}{}", private_key(3))), "private key"),
        (home.file("copy.txt", "PORT=8080\nDB_PASSWORD=madeUp1\n"), "credentials in it"),
        (home.file("core.bin", format!("\0\0{}\0", github_token())), "cannot be masked"),
        (home.file("debug.log", format!("{filler}using {}", Telegram::SECRET)), "farhail's own"),
    ] {
        let notice = json!({"message": "Look", "files": [path]});
        assert_has(agent.refused("notify_human", notice).await, reason);
        assert_has(home.farhail(&["ask", "Look?", "--file", &path]).exits(1).await.stderr, reason);
    }
    assert_eq!(phone.cards().await, []);
    assert_eq!(fs::read_dir(home.path.join("files")).unwrap().count(), 0);
}

#[tokio::test]
async fn an_uploaded_key_is_refused_too() {
    let (phone, home) = paired::<Telegram>().await;
    let serve = Serve::start(&home, &[]).await;
    let upload = request(&serve, Method::PUT, "files/report0123456789?name=report.txt").body(private_key(3));
    assert_eq!(upload.send().await.unwrap().status(), 200);
    let content = json!({"body": {"source": "Look"}, "files": ["report0123456789"]});
    let notice = call(&serve, "notify", json!({"id": "notice0123456789abcdef", "content": content}));
    assert_has(notice.send().await.unwrap().text().await.unwrap(), "private key");
    assert_eq!(phone.cards().await, []);
}

#[tokio::test]
async fn a_log_is_sent_with_its_secrets_masked_and_the_agent_is_told() {
    let (phone, home) = paired::<Telegram>().await;
    let log = |token: &str| format!("Starting\nPushing with {token}\nDone\n");
    let files = [home.file("build.log", log(&github_token())), home.file(".env.example", "API_KEY=\n")];
    let sent =
        home.agent("alpha").await.call("notify_human", json!({"message": "Look", "files": files})).await;
    assert_eq!(String::from_utf8(phone.file("build.log").await).unwrap(), log(GITHUB_MASK));
    assert_eq!(phone.file("env.example").await, b"API_KEY=\n");
    assert_has(sent, "build.log were masked");
}

#[tokio::test]
async fn only_the_hubs_own_settings_lift_the_refusal_and_never_for_its_own_credentials() {
    let phone = Telegram::start().await;
    let home = Home::with(&phone.settings());
    let mut allowing = phone.settings();
    allowing["files"] = json!({"allowCredentials": true});
    let (key, other) =
        (home.file("deploy.pem", private_key(3)), home.file("other.json", allowing.to_string()));

    home.farhail(&["notify", "Look", "--file", &key, "--config", &other]).exits(1).await;
    home.farhail(&["notify", "Look", "--file", &key]).env("FARHAIL_CONFIG", &other).exits(1).await;
    assert_eq!(phone.cards().await, []);

    home.configure(&allowing);
    home.farhail(&["notify", "Look", "--file", &key]).succeeds().await;
    assert_eq!(phone.file("deploy.pem").await, private_key(3).as_bytes());
    let env = home.file(".env", format!("BOT={}", Telegram::SECRET));
    assert_has(home.farhail(&["notify", "Look", "--file", &env]).exits(1).await.stderr, "farhail's own");
}
