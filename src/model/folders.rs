//! The folders in which Tandem keeps files of its own.

use std::path::{Path, PathBuf};

use directories::ProjectDirs;

fn folder(variable: &str, usual: fn(&ProjectDirs) -> &Path) -> Option<PathBuf> {
    let chosen = std::env::var_os(variable).filter(|folder| !folder.is_empty()).map(PathBuf::from);
    chosen.or_else(|| Some(usual(&ProjectDirs::from("", "", "tandem")?).to_owned()))
}

pub fn cache_folder() -> Option<PathBuf> {
    folder("TANDEM_CACHE_DIR", ProjectDirs::cache_dir)
}

pub fn config_folder() -> Option<PathBuf> {
    folder("TANDEM_CONFIG_DIR", ProjectDirs::config_dir)
}
