//! Keeping what the window has measured: the profile, and reports.

use super::messages::{report, warn};
use crate::benchmark::{Hardware, Sweep, SweepPurpose};
use crate::controller::{Command, Controller};
use crate::sims::{calibration_scenes, toured_scenes};
use crate::store::{Older, ProfileFile, Report, unused_path};
use crate::ui::Panels;

#[derive(Default)]
pub struct Records {
    file: Option<ProfileFile>,
    /// Of the last survey of several scenes.
    pub sweeps: Vec<Sweep>,
    awaits_survey: bool,
}

impl Records {
    /// Gives `controller` the saved profile.
    pub fn open(controller: &mut Controller, panels: &mut Panels) -> Self {
        let warn = |problem: &str| warn(panels, problem);
        let (file, profile) = ProfileFile::open(Hardware::of(controller.machine()), warn);
        *controller.tuner_mut().profile_mut() = profile;
        Self { sweeps: file.iter().flat_map(ProfileFile::sweeps).cloned().collect(), file, awaits_survey: false }
    }

    pub fn survey(&mut self, aim: SweepPurpose, controller: &mut Controller, panels: &mut Panels) {
        let scenes = match aim {
            SweepPurpose::Crossover => Ok(Vec::new()),
            SweepPurpose::Tour => toured_scenes(),
            SweepPurpose::Calibration | SweepPurpose::Report => calibration_scenes(),
        };
        match scenes {
            Ok(scenes) => controller.send(Command::SweepSizes(aim, scenes)),
            Err(error) => report(panels, Err(error)),
        }
        self.awaits_survey = true;
    }

    pub fn forget(&mut self, controller: &mut Controller, panels: &mut Panels) {
        controller.send(Command::ForgetProfile);
        self.sweeps.clear();
        let forgotten = self.file.as_mut().map_or(Ok(()), ProfileFile::forget);
        report(panels, forgotten.map(|()| "forgot what was measured on this machine".to_owned()));
    }

    /// Keeps what a survey has found, once it ends.
    pub fn update(&mut self, controller: &mut Controller, panels: &mut Panels) {
        let Some(survey) = controller.size_sweep().filter(|survey| self.awaits_survey && survey.is_done()) else {
            return;
        };
        self.awaits_survey = false;
        if survey.purpose() != SweepPurpose::Crossover {
            self.sweeps = survey.results().to_vec();
            self.file.iter_mut().for_each(|file| file.keep_sweeps(survey.results()));
        }
        self.save(controller, panels);
        let found = Report::new(Hardware::of(controller.machine()), survey.results().to_vec());
        match survey.purpose() {
            SweepPurpose::Crossover => return,
            SweepPurpose::Tour => {}
            SweepPurpose::Calibration => report(panels, Ok(format!("calibrated. {}", found.verdict()))),
            SweepPurpose::Report => {
                let path = unused_path("tandem-report", ".html");
                report(panels, found.write(&path, None, Older::Keep).map(|_| format!("wrote {}", path.display())));
            }
        }
        controller.send(Command::CloseSizeSweep);
    }

    pub fn save(&mut self, controller: &Controller, panels: &mut Panels) {
        if let Some(Err(error)) = self.file.as_mut().map(|file| file.save(controller.tuner().profile())) {
            report(panels, Err(error.context("the profile was not saved")));
        }
    }
}
