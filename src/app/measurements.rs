//! Starts the window's size sweeps, and keeps what has been measured on this machine: in its profile, and in reports.

use super::messages::{report, warn};
use crate::benchmark::{Hardware, Sweep, SweepPurpose};
use crate::controller::{Command, Controller};
use crate::sims::{calibration_scenes, toured_scenes};
use crate::store::{IfExists, ProfileFile, Report, unused_path};
use crate::ui::Panels;

#[derive(Default)]
pub struct Measurements {
    profile_file: Option<ProfileFile>,
    /// The results of the last size sweep that covered several scenes, one for each scene.
    pub sweeps: Vec<Sweep>,
    /// Whether a size sweep has been started whose results have not been collected yet.
    awaits_sweep: bool,
}

impl Measurements {
    /// Reads this machine's profile file, and gives the profile to `controller`.
    pub fn load(controller: &mut Controller, panels: &mut Panels) -> Self {
        let on_problem = |problem: &str| warn(panels, problem);
        let (profile_file, profile) = ProfileFile::open(Hardware::from_machine(controller.machine()), on_problem);
        *controller.tuner_mut().profile_mut() = profile;
        let sweeps = profile_file.iter().flat_map(ProfileFile::sweeps).cloned().collect();
        Self { profile_file, sweeps, awaits_sweep: false }
    }

    /// Starts timing, over a range of sizes, the scenes that `purpose` needs.
    pub fn start_size_sweep(&mut self, purpose: SweepPurpose, controller: &mut Controller, panels: &mut Panels) {
        let scenes = match purpose {
            // The crossover chart is of the running scene.
            SweepPurpose::Crossover => Ok(Vec::new()),
            SweepPurpose::Tour => toured_scenes(),
            SweepPurpose::Calibration | SweepPurpose::Report => calibration_scenes(),
        };
        match scenes {
            Ok(scenes) => controller.send(Command::SweepSizes(purpose, scenes)),
            Err(error) => report(panels, Err(error)),
        }
        self.awaits_sweep = true;
    }

    /// Deletes all that has been measured on this machine, in memory and on disk.
    pub fn forget(&mut self, controller: &mut Controller, panels: &mut Panels) {
        controller.send(Command::ForgetProfile);
        self.sweeps.clear();
        let result = match &mut self.profile_file {
            Some(file) => file.forget(),
            None => Ok(()),
        };
        report(panels, result.map(|()| "forgot what was measured on this machine".to_owned()));
    }

    /// Saves and reports the results of a size sweep, once it has ended.
    pub fn update(&mut self, controller: &mut Controller, panels: &mut Panels) {
        let Some(size_sweep) = controller.size_sweep() else { return };
        if !self.awaits_sweep || !size_sweep.is_done() {
            return;
        }
        self.awaits_sweep = false;

        if size_sweep.purpose() != SweepPurpose::Crossover {
            self.sweeps = size_sweep.results().to_vec();
            if let Some(file) = &mut self.profile_file {
                file.record_sweeps(size_sweep.results());
            }
        }
        self.save_profile(controller, panels);

        let findings = Report::new(Hardware::from_machine(controller.machine()), size_sweep.results().to_vec());
        match size_sweep.purpose() {
            // The sweep stays open, since its chart is on show.
            SweepPurpose::Crossover => return,
            SweepPurpose::Tour => {}
            SweepPurpose::Calibration => report(panels, Ok(format!("calibrated. {}", findings.verdict()))),
            SweepPurpose::Report => {
                let path = unused_path("tandem-report", ".html");
                report(
                    panels,
                    findings.write(&path, None, IfExists::Keep).map(|_| format!("wrote {}", path.display())),
                );
            }
        }
        controller.send(Command::CloseBenchmark);
    }

    pub fn save_profile(&mut self, controller: &Controller, panels: &mut Panels) {
        if let Some(file) = &mut self.profile_file
            && let Err(error) = file.save(controller.tuner().profile())
        {
            report(panels, Err(error.context("the profile was not saved")));
        }
    }
}
