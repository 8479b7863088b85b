//! The one implementation of [`Simulation`] that all kernels share. Each kernel is a value of it.

use std::sync::Arc;

use anyhow::{Result, ensure};

use super::problem::Problem;
use super::setup::KernelSetup;
use crate::model::{Param, Scene, Setup, Simulation, SimulationInfo, Task, choice};

choice! {
    /// Where a kernel's data are between steps, when it runs on the GPU.
    pub enum DataResidence { Resident = "resident", Streamed = "streamed" }
}

pub const DATA: Param<DataResidence> = Param::choice("data", "The data is")
    .help("Whether the GPU keeps the data, or is sent the inputs and returns the result at every step.");

/// The facts that all kernels have in common.
pub const COMMON_INFO: SimulationInfo = SimulationInfo {
    family: "Kernels",
    gpu_memory_factor: 1.2,
    items: "elements",
    item: "Sample",
    default_size: 1 << 20,
    default_end: 20.0,
    default_pace: 60.0,
    comparison_steps: 10,
    ..SimulationInfo::BLANK
};

/// The number of `f32` entries in a problem's arrays. They are floats so that no scene can overflow them.
pub struct EntryCounts {
    /// The sum over all inputs.
    pub inputs: f64,
    pub result: f64,
}

pub struct KernelSimulation {
    pub(super) info: SimulationInfo,
    /// Gives the sizes of a scene's arrays without building them.
    pub(super) entry_counts: fn(&Scene) -> EntryCounts,
    pub(super) build_problem: fn(&Scene) -> Problem,
    /// Implements [`Simulation::shrink`].
    pub(super) shrink: fn(&mut Scene) -> Result<()>,
}

impl Simulation for KernelSimulation {
    fn info(&self) -> &SimulationInfo {
        &self.info
    }

    fn shrink(&self, scene: &mut Scene) -> Result<()> {
        (self.shrink)(scene)
    }

    fn bytes_needed(&self, scene: &Scene) -> f64 {
        /// The run's stepper and a probe's stepper hold two copies each, and snapshots hold three.
        const RESULT_COPIES: f64 = 7.0;
        let EntryCounts { inputs, result } = (self.entry_counts)(scene);
        (inputs + RESULT_COPIES * result) * size_of::<f32>() as f64
    }

    fn build(&self, scene: &Scene, task: &Task) -> Result<Arc<dyn Setup>> {
        let result_entries = (self.entry_counts)(scene).result;
        ensure!(result_entries < u32::MAX.into(), "the result would have over {} entries; lower the size", u32::MAX);

        task.begin("Making the inputs")?;
        let is_streamed = scene.params.get(DATA) == DataResidence::Streamed;
        Ok(Arc::new(KernelSetup::new((self.build_problem)(scene), is_streamed)))
    }
}
