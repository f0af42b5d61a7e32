//! The usual places in which hosts keep their settings.

use std::env;
use std::path::PathBuf;

/// Returns the folder that an environment variable names. An empty variable counts as unset.
pub fn from_variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|path| !path.is_empty()).map(PathBuf::from)
}

pub fn in_home(path: &str) -> PathBuf {
    env::home_dir().unwrap_or_default().join(path)
}

/// Follows the XDG convention on every system, as many command-line programs do.
pub fn in_config(path: &str) -> PathBuf {
    from_variable("XDG_CONFIG_HOME").unwrap_or_else(|| in_home(".config")).join(path)
}

/// Follows each system's own convention, as desktop applications do.
pub fn in_application_data(path: &str) -> PathBuf {
    match env::consts::OS {
        "macos" => in_home("Library/Application Support").join(path),
        "windows" => {
            env::var_os("APPDATA").map_or_else(|| in_home("AppData/Roaming"), PathBuf::from).join(path)
        }
        _ => in_config(path),
    }
}
