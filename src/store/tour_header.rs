//! Telling a tour from a scene file. Both are TOML, and only a tour has the key `stop`.

use std::path::Path;

use serde::Deserialize;

use super::paths::has_extension;
use super::toml_file::read_toml;

/// The keys that identify a tour and its format. All others are ignored, so a newer format parses too.
#[derive(Deserialize)]
pub(super) struct TourHeader {
    pub format: Option<u32>,
    stop: Option<toml::Value>,
    /// Only a scene file has this.
    pub simulation: Option<toml::Value>,
}

/// Whether `path` is a TOML file with stops.
pub fn is_tour(path: &Path) -> bool {
    if !has_extension(path, "toml") {
        return false;
    }
    let Ok(text) = read_toml(path) else { return false };
    toml::from_str::<TourHeader>(&text).is_ok_and(|header| header.stop.is_some())
}
