//! What a save does to the file.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::json;

use super::{OLD_SETTINGS, home_with_old_settings, saved, settings_path, settings_text};
use crate::support::telegram::OWNER;
use crate::support::{Home, Ntfy, Phone, Process, Telegram, assert_has, assert_lacks};

fn save(home: &Home, phone: &Ntfy) -> Process {
    let url = phone.url();
    let flags = ["--yes", "--no-test", "--ntfy-topic", Ntfy::TOPIC, "--ntfy-server-url", &url];
    home.farhail(&[&["setup", "ntfy"][..], &flags].concat()).spawn_on_terminal()
}

#[tokio::test]
async fn comments_and_other_keys_stay_and_the_mode_is_tightened() {
    let (phone, home) = (Ntfy::start().await, Home::unconfigured());
    let url = phone.url();
    home.configure(format!(
        "\u{feff}// Mine\n{{\n  \"ntfy\": {{\n    \"serverUrl\": \"{url}\",\n    \
         \"topic\": \"old\", // On the tablet\n    \"after\": \"1m\",\n  }},\n  /* Later */ \"future\": [1],\n}}\n"
    ));
    let before = settings_text(&home);
    fs::set_permissions(settings_path(&home), Permissions::from_mode(0o644)).unwrap();
    save(&home, &phone).exits(0).await;
    let expected = before.replace("\"old\"", &format!("\"{}\"", Ntfy::TOPIC));
    assert_eq!(settings_text(&home).trim_start_matches('\u{feff}'), expected.trim_start_matches('\u{feff}'));
    assert_eq!(fs::metadata(settings_path(&home)).unwrap().permissions().mode() & 0o777, 0o600);
}

#[tokio::test]
async fn a_broken_file_is_not_overwritten() {
    let (phone, home) = (Ntfy::start().await, Home::unconfigured());
    let broken = "{\"keys\": {\"openai\": {\"apiKey\": \"only-copy";
    home.configure(broken);
    let output = save(&home, &phone).exits(1).await;
    assert_has(&output.stderr, "config.json");
    assert_lacks(output, "only-copy");
    assert_eq!(settings_text(&home), broken);
}

#[tokio::test]
async fn a_linked_file_stays_linked() {
    let (phone, home) = (Ntfy::start().await, home_with_old_settings());
    let target = home.file("dotfiles.json", OLD_SETTINGS);
    fs::remove_file(settings_path(&home)).unwrap();
    symlink(&target, settings_path(&home)).unwrap();
    save(&home, &phone).exits(0).await;
    assert!(settings_path(&home).is_symlink());
    assert_has(fs::read_to_string(target).unwrap(), Ntfy::TOPIC);
}

#[tokio::test]
async fn a_login_does_not_follow_to_another_server() {
    let (old, new) = (Ntfy::start().await, Ntfy::start().await);
    let home = Home::with(&old.settings());
    save(&home, &new).exits(0).await;
    assert_eq!(saved(&home)["ntfy"], json!({"serverUrl": new.url(), "topic": Ntfy::TOPIC}));
}

#[tokio::test]
async fn the_first_save_imports_the_replaced_servers_files() {
    let (ntfy, telegram, home) = (Ntfy::start().await, Telegram::start().await, Home::unconfigured());
    let speech = json!({"keys": {"openai": {"apiKey": "sk-only-for-tests"}}});
    let files =
        [("simple-notify-mcp", speech), ("ping-a-human", telegram.settings())].map(|(server, content)| {
            let folder = home.path.with_file_name(".config").join(server);
            fs::create_dir_all(&folder).unwrap();
            fs::write(folder.join("config.json"), content.to_string()).unwrap();
            (folder.join("config.json"), content.to_string())
        });
    save(&home, &ntfy).exits(0).await;
    assert_eq!(saved(&home)["keys"]["openai"]["apiKey"], "sk-only-for-tests");
    home.farhail(&["notify", "Both"]).succeeds().await;
    assert_eq!(telegram.card("Both").await.chat, OWNER.id.to_string());
    ntfy.card("Both").await;
    for (path, content) in files {
        assert_eq!(fs::read_to_string(path).unwrap(), content);
    }
}
