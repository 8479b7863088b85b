//! A run that steps by itself, and replaces a lost device on the way.

use std::sync::Arc;

use anyhow::Result;

use super::{MAX_BATCH_TIME, Run, RunEvent, StepError};
use crate::model::{Goal, State};
use crate::run::machine::gpu_refusal;
use crate::select::Backend;

impl Run {
    /// Whether the run is on a GPU that has been lost. It asks the device, so it suits the moment after an error.
    pub fn has_lost_its_device(&self) -> bool {
        self.backend() == Backend::Gpu && self.machine.probe_finds_device_lost()
    }

    /// Drops all that the run has on a lost device. A run on the GPU must then [`Self::restart`].
    pub fn release_device(&mut self) {
        self.engine.release_device();
        // The frame may hold buffers of the old device, even after a switch to the CPU.
        self.latest.frame = None;
        self.latest.is_current = false;
    }

    /// Opens a device in place of the lost one, and goes back to the last checkpoint if the run was on it.
    fn recover_from_lost_device(&mut self) -> Result<()> {
        self.release_device();
        let Some(lost) = self.machine.release_device() else { return Ok(()) };
        let loss = self.machine.replace_device(self.device_losses.reopen_headless(&lost));
        match (self.backend(), self.machine.gpu()) {
            (Backend::Gpu, Ok(_)) => self.restart(Backend::Gpu, &loss),
            (Backend::Gpu, Err(_)) => self.restart(Backend::Serial, &loss),
            (Backend::Serial | Backend::Parallel, _) => Ok(()),
        }
    }

    /// One round of [`Self::advance`], for an owner that has other work: polls, switches and starts batches.
    /// Call it until it fails or [`Self::is_busy`] is false. It blocks only to replace a lost device.
    pub fn step_towards(&mut self, backend: Backend, goal: Goal, observe: impl FnMut(RunEvent)) -> Result<()> {
        if self.machine.has_lost_device() {
            self.recover_from_lost_device()?;
        }
        match self.poll(observe) {
            Ok(()) => {}
            Err(_) if self.has_lost_its_device() => self.recover_from_lost_device()?,
            Err(error) => {
                let has_failed = matches!(error, StepError::BackendFailed(_));
                self.restart_after(&error, if has_failed { Backend::Serial } else { self.backend() }, &error)?;
                return Err(error.stopped_at(self.checkpoint().step));
            }
        }

        let moves_to_gpu = backend == Backend::Gpu && self.backend() != Backend::Gpu && !self.is_switching;
        if moves_to_gpu && let Some(reason) = self.machine.gpu_unavailable_reason(&self.scene, &*self.setup) {
            return Err(gpu_refusal(&reason));
        }
        self.switch_to(backend, &"asked for")?;
        let goal = goal.with_max_steps(self.description().time.last_step);
        while self.start_batch(goal, u64::MAX, MAX_BATCH_TIME) > 0 {}
        Ok(())
    }

    /// Steps on `backend` until `goal` is reached or the problem is solved. Blocks.
    ///
    /// A lost device is replaced. After any other failure the run stands at its last checkpoint, and can go on.
    pub fn advance(&mut self, backend: Backend, goal: Goal, mut observe: impl FnMut(RunEvent)) -> Result<()> {
        self.step_towards(backend, goal, &mut observe)?;
        while self.is_busy() {
            self.wait();
            self.step_towards(backend, goal, &mut observe)?;
        }
        Ok(())
    }

    /// The state at the present step. Blocks.
    pub fn fetch_state(&mut self) -> Result<Arc<State>> {
        let backend = self.backend();
        let goal = Goal::steps(self.step());
        // A lost device takes the request with it, and the run then takes its steps since the checkpoint again.
        while !self.has_fresh_checkpoint() {
            self.request_checkpoint();
            self.advance(backend, goal, drop)?;
        }
        Ok(Arc::clone(self.checkpoint()))
    }
}
