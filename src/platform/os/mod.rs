//! What differs between operating systems: the hub's socket, processes, signals and the terminal.
//! `unix` and `windows` have the same items, and `unix` says what each is for.

pub mod server;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;

/// The path by which to run farhail again, also once an upgrade has replaced the file.
pub fn own_program() -> std::io::Result<std::path::PathBuf> {
    let program = std::env::current_exe()?;
    // After an upgrade, Linux reports the path with this suffix.
    let replaced = program.to_str().and_then(|path| path.strip_suffix(" (deleted)")).map(Into::into);
    Ok(replaced.unwrap_or(program))
}
