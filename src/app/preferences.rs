//! Loads the user's settings, and saves them shortly after each change.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::messages::warn;
use crate::store::Settings;
use crate::ui::Panels;

/// Settings are saved this long after the first unsaved change, so that a crash loses little and a drag writes little.
const SAVE_DELAY: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Preferences {
    pub settings: Settings,
    /// The settings file. Absent if it could not be read or written, and so must be left as it is.
    path: Option<PathBuf>,
    /// The settings as last loaded or saved. Only what differs from these is written.
    saved: Settings,
    changed_at: Option<Instant>,
    /// A warning that the user has yet to see.
    warning: Option<String>,
}

impl Preferences {
    pub fn load() -> Self {
        let Some(path) = Settings::default_path() else { return Self::default() };
        match Settings::load(&path) {
            Ok(settings) => Self { saved: settings.clone(), settings, path: Some(path), ..Self::default() },
            Err(error) => {
                Self { warning: Some(format!("{error:#}. Until then, no settings are saved")), ..Self::default() }
            }
        }
    }

    /// When [`Self::update`] should be called again, if there is something to save.
    pub fn save_due(&self) -> Option<Instant> {
        self.changed_at.map(|changed_at| changed_at + SAVE_DELAY)
    }

    /// Keeps the settings and the panels in step, and saves the settings when that is due.
    pub fn update(&mut self, panels: &mut Panels) {
        self.settings.panels = panels.appearance;
        if panels.recent_files != self.settings.recent_files {
            panels.recent_files.clone_from(&self.settings.recent_files);
        }

        if self.settings != self.saved {
            self.changed_at.get_or_insert_with(Instant::now);
        }
        if self.save_due().is_some_and(|due| due <= Instant::now()) {
            self.save();
        }
        if let Some(warning) = self.warning.take() {
            warn(panels, &warning);
        }
    }

    /// Writes the settings that have changed. After one failure, nothing more is written.
    pub fn save(&mut self) {
        if let Some(path) = &self.path
            && self.settings != self.saved
            && let Err(error) = self.settings.save_changes(&self.saved, path)
        {
            self.warning = Some(format!("the settings are not saved: {error:#}"));
            self.path = None;
        }
        self.saved = self.settings.clone();
        self.changed_at = None;
    }
}
