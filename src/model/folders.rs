//! The folders in which Tandem keeps files of its own.

use std::path::{Path, PathBuf};

use directories::ProjectDirs;

/// The folder for what can be made again, such as the machine's profile: `TANDEM_CACHE_DIR`, or else the platform's
/// usual one. `None` if the user has no home folder.
pub fn cache_folder() -> Option<PathBuf> {
    folder("TANDEM_CACHE_DIR", ProjectDirs::cache_dir)
}

/// The folder for the user's settings: `TANDEM_CONFIG_DIR`, or else the platform's usual one. `None` if the user has
/// no home folder.
pub fn config_folder() -> Option<PathBuf> {
    folder("TANDEM_CONFIG_DIR", ProjectDirs::config_dir)
}

/// The folder that the environment `variable` names, or the platform's default if that is unset or empty.
fn folder(variable: &str, platform_default: fn(&ProjectDirs) -> &Path) -> Option<PathBuf> {
    if let Some(chosen) = std::env::var_os(variable)
        && !chosen.is_empty()
    {
        return Some(chosen.into());
    }
    let folders = ProjectDirs::from("", "", "tandem")?;
    Some(platform_default(&folders).to_owned())
}
