//! Keeping the settings file in step with the window.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use crate::store::Settings;
use crate::ui::Panels;

/// Changes are saved once they have stood for this long, so that a crash loses little and a drag writes little.
const SETTLING_TIME: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Preferences {
    pub settings: Settings,
    /// Absent if the file must be left as it is.
    path: Option<PathBuf>,
    saved: Settings,
    changed: Option<Instant>,
    problem: Option<String>,
}

impl Preferences {
    pub fn load() -> Self {
        let Some(path) = Settings::usual_path() else { return Self::default() };
        match Settings::load(&path) {
            Ok(settings) => Self { saved: settings.clone(), settings, path: Some(path), ..Self::default() },
            Err(error) => {
                Self { problem: Some(format!("{error:#}. Until then, no settings are saved")), ..Self::default() }
            }
        }
    }

    /// When [`Self::update`] should be called again, if there is something to save.
    pub fn due(&self) -> Option<Instant> {
        self.changed.map(|changed| changed + SETTLING_TIME)
    }

    pub fn update(&mut self, panels: &mut Panels) {
        self.settings.panels = panels.appearance;
        if panels.recent_files != self.settings.recent_files {
            panels.recent_files.clone_from(&self.settings.recent_files);
        }
        if self.settings != self.saved {
            self.changed.get_or_insert_with(Instant::now);
        }
        if self.due().is_some_and(|due| due <= Instant::now()) {
            self.save();
        }
        if let Some(problem) = self.problem.take() {
            super::messages::warn(panels, &problem);
        }
    }

    /// After a failure it stops trying.
    pub fn save(&mut self) {
        if let Some(path) = &self.path
            && self.settings != self.saved
            && let Err(error) = self.settings.save_changes(&self.saved, path)
        {
            (self.problem, self.path) = (Some(format!("the settings are not saved: {error:#}")), None);
        }
        (self.saved, self.changed) = (self.settings.clone(), None);
    }
}
