//! Nuclei on the GPU. Every stage is a kernel, so a batch of iterations is one compute pass and one small readback.

use std::sync::Arc;

use anyhow::Result;

use super::hybrid::Hybrid;
use super::kernels::{COUNT_SLOTS, Device, Part};
use super::setup::Roster;
use crate::gpu::{Gpu, Pending};
use crate::model::{Batch, Edit, Frame, Params, Report, State, Stepper, Task, Values};

pub struct GpuNuclei {
    roster: Arc<Roster>,
    device: Arc<Device>,
    /// Present where the eigensolve is left to the CPU.
    hybrid: Option<Arc<Hybrid>>,
}

impl GpuNuclei {
    pub fn new(roster: Arc<Roster>, gpu: &Gpu, state: &State, params: &Params) -> Result<Self> {
        let device = Arc::new(Device::new(gpu, &roster, state, params)?);
        Ok(Self { hybrid: Hybrid::chosen(&device, params)?.map(Arc::new), roster, device })
    }
}

impl Stepper for GpuNuclei {
    fn advance(&mut self, batch: &Batch, _: &Task) -> Pending<Report> {
        let batch = Batch { steps: batch.fixed_steps(batch.first_step, 1.0), ..*batch };
        if let Some(hybrid) = &self.hybrid {
            return Pending::staged(Arc::clone(hybrid).advance(batch));
        }
        let mut work = self.device.gpu.work("nuclei iterations");
        for _ in 0..batch.steps {
            self.device.build_matrices(&mut work, Part::All, batch.goes_on);
            self.device.eigensolve(&mut work, batch.goes_on);
            self.device.use_orbitals(&mut work, Part::All, batch.goes_on);
        }
        self.device.report(work, batch.first_step)
    }

    fn apply(&mut self, edit: &Edit) {
        if let Edit::Params(params) = edit {
            self.device.gpu.write(&self.device.buffers.cut, &[params.cut_corner()]);
        }
    }

    fn state(&mut self) -> Pending<State> {
        let device = Arc::clone(&self.device);
        match self.hybrid {
            // A batch that was ordered earlier may not have been submitted yet.
            Some(_) => Pending::staged(async move { device.state().arrival().await }),
            None => device.state(),
        }
    }

    fn frame(&mut self) -> Frame {
        self.device.draw();
        self.hybrid.iter().for_each(|hybrid| hybrid.draw_again());
        let buffers = &self.device.buffers;
        let fields = buffers.shown_fields.iter().cloned().map(Values::Device).collect();
        self.roster.frame(Values::Device(buffers.drawn.clone()), fields)
    }

    fn largest_batch(&self, _: bool) -> u64 {
        COUNT_SLOTS as u64
    }
}
