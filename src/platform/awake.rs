//! Keeps the machine from falling asleep for want of use. Shutting its lid still puts it to sleep.

use std::process::Stdio;

use crate::platform::child::Supervised;
use crate::platform::os;
use crate::platform::session_environment::SessionEnvironment;

const REASON: &str = "An agent is working or waiting";

/// Each holds off sleep for as long as the command after it runs. GNOME and KDE have their own, because they
/// do not heed systemd's.
const INHIBITORS: &[&[&str]] = &[
    &["caffeinate", "-i"],
    &["systemd-inhibit", "--what=idle", "--who=farhail", "--why", REASON],
    &["gnome-session-inhibit", "--inhibit", "suspend", "--app-id", "farhail", "--reason", REASON],
    &["kde-inhibit", "--power"],
];

/// The machine stays awake until this is dropped.
pub struct Vigil {
    _inhibitors: Vec<Supervised>,
}

impl Vigil {
    pub fn begin() -> Self {
        os::hold_awake(true);
        let environment = SessionEnvironment::here();
        let start = |words: &&[&str]| {
            let mut command = environment.command(&environment.find(words[0])?);
            // `cat` ends when its input closes, so the hold ends even if this process is killed.
            Supervised::spawn(command.args(&words[1..]).arg("cat").stdin(Stdio::piped())).ok()
        };
        Self { _inhibitors: INHIBITORS.iter().filter_map(start).collect() }
    }
}

impl Drop for Vigil {
    fn drop(&mut self) {
        os::hold_awake(false);
    }
}
