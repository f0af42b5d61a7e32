//! A host of whose files one cannot be written.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use super::{User, files_of};
use crate::support::assert_has;

fn set_mode(user: &User, file: &str, mode: u32) {
    fs::set_permissions(user.folder.join(file), Permissions::from_mode(mode)).unwrap();
}

#[tokio::test]
async fn nothing_is_installed_and_what_is_printed_can_be_added_by_hand() {
    for host in ["claude-code", "codex", "cursor"] {
        let (user, hooks) = (User::new(), &files_of(host)[1]);
        user.write(hooks, "{}");
        set_mode(&user, hooks, 0o444);
        let before = user.files();
        let output = user.exits(1, &["install", host]).await;
        assert_eq!(user.files(), before);
        assert_has(&output.stderr, &format!("{hooks} is read-only"));
        assert_has(user.exits(0, &["doctor"]).await, "by hand");
        assert_has(user.exits(0, &["install", host, "--dry-run"]).await, "is read-only");

        set_mode(&user, hooks, 0o644);
        user.write(hooks, &output.stderr[output.stderr.find('{').unwrap()..]);
        set_mode(&user, hooks, 0o444);
        user.install(host).await;
        assert_has(user.exits(0, &["doctor"]).await, "It is wired to farhail");

        let installed = user.files();
        assert_has(user.exits(1, &["uninstall", host]).await, "take these entries out");
        assert_eq!(user.files(), installed);
    }
}

#[tokio::test]
async fn a_link_into_a_read_only_folder_counts_as_read_only() {
    let user = User::new();
    user.write("store/hooks.json", "{}");
    user.write(".cursor/mcp.json", "{}");
    symlink(user.folder.join("store/hooks.json"), user.folder.join(".cursor/hooks.json")).unwrap();
    set_mode(&user, "store", 0o555);
    let before = user.files();
    assert_has(user.exits(1, &["install", "cursor"]).await, "hooks.json is read-only");
    assert_eq!(user.files(), before);
    set_mode(&user, "store", 0o755);
}

#[tokio::test]
async fn a_write_that_fails_unforeseen_undoes_those_before_it() {
    let user = User::new();
    user.write(".pi/agent/mcp.json", "{}\n");
    // The folder for the second file cannot be made.
    symlink("nowhere/at/all", user.folder.join(".pi/agent/extensions")).unwrap();
    assert_has(user.exits(1, &["install", "pi"]).await, "nothing was changed");
    assert_eq!(user.read(".pi/agent/mcp.json"), "{}\n");
    assert_eq!(fs::read_dir(user.home.path.join("installed")).unwrap().count(), 0);
}
