//! Starts the real ntfy server.

use std::net::SocketAddr;
use std::path::Path;
use std::process::Stdio;

use serde_json::{Value, json};
use tokio::process::{Child, Command};

use super::Ntfy;
use crate::support::{Phone, tool};

/// The server takes a visitor's address from `X-Forwarded-For`. farhail sends none, and so is at the first.
pub const HUB_ADDRESS: &str = "127.0.0.1";
pub const PHONE_ADDRESS: &str = "127.0.0.2";
/// For the test's own looks at the server, which must cost neither of them anything.
pub const EXEMPT_ADDRESS: &str = "127.0.0.3";
/// `ntfy user hash` of [`Ntfy::PASSWORD`].
const PASSWORD_HASH: &str = "$2a$10$HiC6QAPkl78ChT7vDe.YcuGhJQLjFbdSSTaGUG7PpVfzGqK8UIX9.";

#[derive(Default)]
pub struct NtfyOptions {
    pub access: Access,
    pub without_attachments: bool,
    /// Frees farhail and the phone from the server's limits, which are otherwise in force.
    pub unlimited: bool,
    /// The phone is on farhail's Wi-Fi, and so spends from the same limits.
    pub shared_address: bool,
    /// Further settings of the server.
    pub settings: Vec<(&'static str, Value)>,
}

#[derive(Default, PartialEq)]
pub enum Access {
    /// No accounts. The server ignores credentials.
    #[default]
    Open,
    /// Only [`Ntfy::USER`] may read or write.
    Private,
    /// The same, but anyone may write to the reply topic, which is what buttons need.
    PrivateWithButtons,
}

pub fn serve(address: SocketAddr, folder: &Path, options: &NtfyOptions) -> Child {
    let mut config = json!({
        "listen-http": address,
        "base-url": format!("http://{address}"),
        "behind-proxy": true,
        "visitor-request-limit-exempt-hosts": if options.unlimited { "127.0.0.0/8" } else { EXEMPT_ADDRESS },
        // The cache in memory fails a write that meets a long read, with "database table is locked".
        "cache-file": folder.join("cache.db"),
        "cache-startup-queries": "pragma journal_mode = WAL; pragma synchronous = off;",
    });
    for (key, value) in &options.settings {
        config[key] = value.clone();
    }
    if !options.without_attachments {
        config["attachment-cache-dir"] = json!(folder.join("attachments"));
    }
    if options.access != Access::Open {
        let (user, topic) = (Ntfy::USER, Ntfy::TOPIC);
        let mut rules = vec![format!("{user}:{topic}*:read-write")];
        if options.access == Access::PrivateWithButtons {
            rules.push(format!("everyone:{topic}-reply:write-only"));
        }
        config["auth-file"] = json!(folder.join("users.db"));
        config["auth-default-access"] = json!("deny-all");
        config["auth-users"] = json!([format!("{user}:{PASSWORD_HASH}:user")]);
        config["auth-tokens"] = json!([format!("{user}:{}", Ntfy::SECRET)]);
        config["auth-access"] = json!(rules);
    }
    // JSON is YAML, and naming a file keeps the machine's own server.yml out.
    std::fs::write(folder.join("server.yml"), config.to_string()).unwrap();
    Command::new(tool("ntfy"))
        .args(["serve", "--config", "server.yml"])
        .current_dir(folder)
        .env_clear()
        // It writes to each subscriber from a goroutine. On several threads, a reply that comes
        // faster than any person's can overtake its card, and is then rightly not taken for an answer.
        .env("GOMAXPROCS", "1")
        .stdout(Stdio::null())
        .stderr(std::fs::File::create(folder.join("log")).unwrap())
        .kill_on_drop(true)
        .spawn()
        .unwrap()
}
