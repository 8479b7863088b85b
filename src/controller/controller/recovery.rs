//! Going on after a failed step or a lost device.

use anyhow::{Result, anyhow};

use crate::controller::benchmarks::ActiveBenchmark;
use crate::controller::command::Notice;
use crate::controller::time_slicing::TimeSlicer;
use crate::gpu::{Gpu, LostDevice};
use crate::player::{Mode, Playback};
use crate::run::{Run, StepError};
use crate::select::{Backend, Policy};

use super::{Controller, batching_for_run};

impl Controller {
    /// Sends the run back to its last checkpoint. It goes on on the CPU if a GPU that the user did not insist on has
    /// failed, and otherwise it pauses.
    pub(super) fn recover_from(&mut self, error: &StepError) -> Result<()> {
        let Some(run) = &mut self.run else { return Ok(()) };
        let step = run.checkpoint().step;
        let has_gpu_failed = matches!(error, StepError::BackendFailed(_)) && run.backend() == Backend::Gpu;
        if has_gpu_failed {
            self.tuner.rule_out_gpu(error.to_string());
        }

        let notice = match (has_gpu_failed, self.tuner.insists_on_gpu()) {
            (true, false) => {
                Notice::Warning(format!("the GPU failed, so the run goes on from step {step} on the CPU: {error}"))
            }
            (true, true) => {
                self.tuner.set_policy(Policy::Rules);
                Notice::Error(error.stopped_at(step).context("the gpu backend failed"))
            }
            (false, _) => Notice::Error(error.stopped_at(step)),
        };
        if matches!(notice, Notice::Error(_)) {
            self.player.set_paused(true);
        }
        self.notices.push(notice);

        let decision = self.tuner.decision_to_follow(run, batching_for_run(&self.player, run));
        run.restart_after(error, decision.backend, &decision)
    }

    /// Returns whether work can go on. A headless run's lost device is replaced here. A window has to replace its own,
    /// since it draws with it.
    pub(super) fn check_device(&mut self) -> bool {
        if let (Ok(gpu), Some(step)) = (&self.machine.gpu(), self.run().map(Run::step)) {
            self.device_losses.destroy_if_planned(gpu, step);
        }
        if !self.machine.has_lost_device() {
            return true;
        }
        if matches!(self.player.mode(), Mode::Watched) {
            return false;
        }
        if let Some(lost) = self.release_device() {
            let reopened = self.device_losses.reopen_headless(&lost);
            self.replace_device(reopened);
        }
        true
    }

    /// Drops all that is on the lost device, so that its adapter can be opened again. [`Self::replace_device`] follows.
    pub fn release_device(&mut self) -> Option<LostDevice> {
        self.suspend_race();
        self.racing.release_device();
        self.time_slicer = TimeSlicer::default();
        self.benchmark = ActiveBenchmark::None;
        self.tuner.stop_measuring();
        if let Some(run) = &mut self.run {
            run.release_device();
        }
        self.machine.release_device()
    }

    /// Takes `reopened` in place of the lost device. A run that was on the GPU goes back to its last checkpoint, on
    /// the new device or else on the CPU.
    pub fn replace_device(&mut self, reopened: Result<Gpu>) {
        let loss = self.machine.replace_device(reopened);
        let Some(run) = &mut self.run else { return };
        self.tuner.reassess_gpu(run);

        let was_on_gpu = run.backend() == Backend::Gpu;
        let step = if was_on_gpu { run.checkpoint().step } else { run.step() };
        self.notices.push(match self.tuner.gpu_unavailable_reason() {
            None => Notice::Warning(format!("{loss}. It has been rebuilt, and the run goes on from step {step}")),
            Some(reason) if self.tuner.insists_on_gpu() => {
                let error = anyhow!("{reason}. The run stopped at its last good state, step {step}");
                self.tuner.set_policy(Policy::Rules);
                self.player.set_playback(Playback { paused: true, ..self.player.playback() }, Some(run));
                Notice::Error(error)
            }
            Some(reason) => Notice::Warning(format!("{reason}. The run goes on from step {step} on the CPU")),
        });

        if was_on_gpu {
            let decision = self.tuner.decision_to_follow(run, batching_for_run(&self.player, run));
            if let Err(error) = run.restart(decision.backend, &decision) {
                self.notices.push(Notice::Error(error));
            }
        }
    }
}
