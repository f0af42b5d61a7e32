//! Asks the desktop how long the keyboard and mouse have been idle.

use std::time::Duration;

use crate::platform::child;
use crate::platform::session_environment::SessionEnvironment;

const PATIENCE: Duration = Duration::from_secs(2);

struct Probe {
    command: &'static [&'static str],
    /// A variable that must be set. Without it, the command would ask the wrong desktop, or none.
    needs: &'static str,
    /// The text that comes before the number in the command's output.
    label: &'static str,
    unit: fn(u64) -> Duration,
}

const PROBES: [Probe; 3] = [
    Probe {
        command: &["ioreg", "-c", "IOHIDSystem", "-r", "-d", "1"],
        needs: "PATH",
        label: "\"HIDIdleTime\" = ",
        unit: Duration::from_nanos,
    },
    Probe {
        command: &[
            "gdbus",
            "call",
            "--session",
            "--dest",
            "org.gnome.Mutter.IdleMonitor",
            "--object-path",
            "/org/gnome/Mutter/IdleMonitor/Core",
            "--method",
            "org.gnome.Mutter.IdleMonitor.GetIdletime",
        ],
        needs: "DBUS_SESSION_BUS_ADDRESS",
        label: "uint64 ",
        unit: Duration::from_millis,
    },
    Probe { command: &["xprintidle"], needs: "DISPLAY", label: "", unit: Duration::from_millis },
];

pub async fn idle(environment: &SessionEnvironment) -> Option<Duration> {
    // Over SSH the person types on another machine's keyboard.
    if environment.is_over_ssh() {
        return None;
    }
    // Under Wayland, X11 sees only the typing in X11 windows.
    let is_blind = |probe: &Probe| probe.needs == "DISPLAY" && environment.get("WAYLAND_DISPLAY").is_some();
    for probe in PROBES.iter().filter(|probe| environment.get(probe.needs).is_some() && !is_blind(probe)) {
        if let Some(idle) = ask(probe, environment).await {
            return Some(idle);
        }
    }
    None
}

async fn ask(probe: &Probe, environment: &SessionEnvironment) -> Option<Duration> {
    let (program, arguments) = probe.command.split_first()?;
    let output = child::run(environment.command(&environment.find(program)?).args(arguments), &[], PATIENCE)
        .await
        .ok()?;
    let output = String::from_utf8_lossy(&output);
    output
        .split_once(probe.label)?
        .1
        .split(|c: char| !c.is_ascii_digit())
        .next()?
        .parse()
        .ok()
        .map(probe.unit)
}
