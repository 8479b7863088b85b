//! The inputs to a decision that describe the work and the machine.

use super::{Backend, PerBackend, Rule, Thresholds, Workload};

/// Whether a GPU could take the work, and of what kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GpuAvailability {
    Hardware,
    /// The only adapter emulates a GPU on the CPU.
    Software,
    Unavailable,
}

/// Everything besides thresholds and timings that a decision depends on.
#[derive(Clone, Copy, Debug)]
pub struct Situation {
    pub workload: Workload,
    /// The steps that one submission is meant to hold.
    pub batch_steps: u64,
    pub threads: usize,
    pub gpu: GpuAvailability,
    /// The backend that the run is on, or `None` before it starts.
    pub running: Option<Backend>,
}

impl Situation {
    /// The backends that a policy may choose.
    pub fn allowed(&self, thresholds: &Thresholds) -> PerBackend<bool> {
        let gpu = match self.gpu {
            GpuAvailability::Hardware => true,
            GpuAvailability::Software => thresholds[Rule::SoftwareGpu] != 0.0,
            GpuAvailability::Unavailable => false,
        };
        [true, self.threads > 1, gpu]
    }
}
