//! Keeping what the window has measured: the profile, and reports.

use super::messages::{report, warn};
use crate::model::Sweep;
use crate::runner::{Aim, Command, Runner};
use crate::sims::{surveyed_scenes, toured_scenes};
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
    /// Gives `runner` the saved profile.
    pub fn open(runner: &mut Runner, panels: &mut Panels) -> Self {
        let warn = |problem: &str| warn(panels, problem);
        let (file, profile) = ProfileFile::open(runner.machine.hardware(), warn);
        runner.profile = profile;
        Self { sweeps: file.iter().flat_map(ProfileFile::sweeps).cloned().collect(), file, awaits_survey: false }
    }

    pub fn survey(&mut self, aim: Aim, runner: &mut Runner, panels: &mut Panels) {
        let scenes = match aim {
            Aim::Crossover => Ok(Vec::new()),
            Aim::Tour => toured_scenes(),
            Aim::Calibration | Aim::Report => surveyed_scenes(),
        };
        match scenes {
            Ok(scenes) => runner.send(Command::Survey(aim, scenes)),
            Err(error) => report(panels, Err(error)),
        }
        self.awaits_survey = true;
    }

    pub fn forget(&mut self, runner: &mut Runner, panels: &mut Panels) {
        runner.send(Command::Forget);
        self.sweeps.clear();
        let forgotten = self.file.as_mut().map_or(Ok(()), ProfileFile::forget);
        report(panels, forgotten.map(|()| "forgot what was measured on this machine".to_owned()));
    }

    /// Keeps what a survey has found, once it ends.
    pub fn update(&mut self, runner: &mut Runner, panels: &mut Panels) {
        let Some(survey) = runner.survey().filter(|survey| self.awaits_survey && survey.is_done()) else { return };
        self.awaits_survey = false;
        if survey.aim != Aim::Crossover {
            self.sweeps.clone_from(&survey.sweeps);
            self.file.iter_mut().for_each(|file| file.keep_sweeps(&survey.sweeps));
        }
        self.save(runner, panels);
        let found = Report::new(runner.machine.hardware(), survey.sweeps.clone());
        match survey.aim {
            Aim::Crossover => return,
            Aim::Tour => {}
            Aim::Calibration => report(panels, Ok(format!("calibrated. {}", found.verdict()))),
            Aim::Report => {
                let path = unused_path("tandem-report", ".html");
                report(panels, found.write(&path, None, Older::Keep).map(|_| format!("wrote {}", path.display())));
            }
        }
        runner.send(Command::CloseSurvey);
    }

    pub fn save(&mut self, runner: &Runner, panels: &mut Panels) {
        if let Some(Err(error)) = self.file.as_mut().map(|file| file.save(&runner.profile)) {
            report(panels, Err(error.context("the profile was not saved")));
        }
    }
}
