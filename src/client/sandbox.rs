//! Explains the failures of a command that an agent runs inside its host's sandbox.
//!
//! Codex's sandbox makes the home folder read-only, and unless it allows the network it refuses every
//! `connect`, even to a local socket. MCP servers and hooks run outside it.

use std::error::Error;
use std::{env, io, iter};

/// Codex sets the first when it cuts off the network, and the second on macOS.
const CODEX_VARIABLES: [&str; 2] = ["CODEX_SANDBOX_NETWORK_DISABLED", "CODEX_SANDBOX"];
const WAY_OUT: &str =
    "use farhail's MCP tools, such as ask_human and notify_human, or run the command outside the sandbox";

/// Whether the operating system denied the operation, so that a retry is pointless.
pub fn is_denial(error: &(dyn Error + 'static)) -> bool {
    iter::successors(Some(error), |&error| error.source())
        .filter_map(|error| error.downcast_ref::<io::Error>())
        .any(|error| {
            matches!(error.kind(), io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem)
        })
}

/// A sentence to add to a failure, if this process is known to be in a sandbox.
pub fn advice() -> Option<String> {
    let is_inside =
        CODEX_VARIABLES.iter().any(|name| env::var_os(name).is_some_and(|value| !value.is_empty()));
    is_inside.then(|| format!("This command runs in Codex's sandbox, which blocks farhail: {WAY_OUT}."))
}

/// Like [`advice`], for a denied operation, which suggests a sandbox even if no variable says so.
pub fn advice_on_denial() -> String {
    advice().unwrap_or_else(|| format!("If an agent ran this in a sandbox, such as Codex's: {WAY_OUT}."))
}
