//! The inputs to a decision that describe the work and the machine.

use super::{Backend, Each, Rule, Thresholds, Workload};

/// Whether a GPU could take the work, and of what kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GpuOffer {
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
    pub gpu: GpuOffer,
    /// The backend that the run is on, or `None` before it starts.
    pub running: Option<Backend>,
}

impl Situation {
    /// The backends that a policy may choose.
    pub fn allowed(&self, thresholds: &Thresholds) -> Each<bool> {
        let gpu = match self.gpu {
            GpuOffer::Hardware => true,
            GpuOffer::Software => thresholds[Rule::SoftwareGpu] != 0.0,
            GpuOffer::Unavailable => false,
        };
        [true, self.threads > 1, gpu]
    }
}
