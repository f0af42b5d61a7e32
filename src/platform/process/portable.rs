//! The table of processes on macOS and Windows.

use std::ffi::OsString;

use sysinfo::{Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

use super::Details;

fn read<T>(pid: u32, wanted: ProcessRefreshKind, read: impl FnOnce(&sysinfo::Process) -> T) -> Option<T> {
    let (mut system, pid) = (System::new(), Pid::from_u32(pid));
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), true, wanted);
    system.process(pid).filter(|process| process.status() != ProcessStatus::Zombie).map(read)
}

/// The start time and the parent's id.
pub fn look_up(pid: u32) -> Option<(u64, u32)> {
    read(pid, ProcessRefreshKind::nothing(), |it| (it.start_time(), it.parent().map_or(0, Pid::as_u32)))
}

pub fn namespace() -> u64 {
    0
}

pub fn ids() -> Vec<u32> {
    let mut system = System::new();
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, ProcessRefreshKind::nothing());
    system.processes().keys().map(|pid| pid.as_u32()).collect()
}

pub fn arguments(pid: u32) -> Vec<String> {
    let wanted = ProcessRefreshKind::nothing().with_cmd(UpdateKind::Always);
    read(pid, wanted, |process| texts(process.cmd())).unwrap_or_default()
}

pub fn details(pid: u32) -> Details {
    let always = UpdateKind::Always;
    let wanted = ProcessRefreshKind::nothing().with_cwd(always).with_environ(always);
    let details = |process: &sysinfo::Process| Details {
        folder: process.cwd().map(Into::into),
        environment: texts(process.environ()),
    };
    read(pid, wanted, details).unwrap_or_default()
}

fn texts(words: &[OsString]) -> Vec<String> {
    words.iter().map(|word| word.to_string_lossy().into_owned()).collect()
}
