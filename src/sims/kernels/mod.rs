//! Plain operations, to show where the crossover lies. Each step computes the same result again.

mod bench;
mod eigh;
mod matmul;
mod picture;
mod steppers;
mod validate;
mod vector;

use std::sync::Arc;

use anyhow::Result;

use self::bench::{Bench, Problem};
pub use self::eigh::EIGH;
pub use self::matmul::MATMUL;
pub use self::vector::VECTOR;
use crate::gpu::{Gpu, Kernel};
use crate::model::{ParamSpec, Scene, Setup, Simulation, SimulationInfo, Task};
use crate::numerics::Threads;

/// From some vectors of inputs to one of results.
trait Operation: Send + Sync {
    /// It may stop early once `task` is cancelled.
    fn run(&self, inputs: &[Vec<f32>], result: &mut [f32], threads: Threads, task: &Task);

    /// In order, each with its workgroups.
    fn passes(&self, gpu: &Gpu, inputs: &[wgpu::Buffer], result: &wgpu::Buffer) -> Result<Vec<(Kernel, usize)>>;

    /// The words of the largest buffer of its own that it needs on `gpu`.
    fn scratch_length(&self, _gpu: &Gpu) -> usize {
        0
    }

    /// Against `f64` on the host, relative to the result's size.
    fn largest_error(&self, inputs: &[Vec<f32>], result: &[f32]) -> f64;

    /// The name and value of a result that is one number.
    fn total(&self, _result: &[f32]) -> Option<(&'static str, f32)> {
        None
    }
}

const DATA: ParamSpec = ParamSpec::choice(
    "data",
    "Data",
    &["resident", "streamed"],
    "Whether the GPU keeps the data, or is sent the inputs and returns the result at every step.",
);

/// What the three have in common.
const KERNEL: SimulationInfo = SimulationInfo {
    family: "Kernels",
    gpu_memory_share: 1.2,
    items: "elements",
    item: "Sample",
    default_size: 1 << 20,
    default_end: 20.0,
    default_pace: 60.0,
    comparison_steps: 10,
    ..SimulationInfo::BLANK
};

pub struct KernelScene {
    info: SimulationInfo,
    /// The words of its inputs and of its result.
    words: fn(&Scene) -> [f64; 2],
    problem: fn(&Scene) -> Problem,
    shrink: fn(&mut Scene) -> Result<()>,
}

impl Simulation for KernelScene {
    fn info(&self) -> &SimulationInfo {
        &self.info
    }

    fn shrink(&self, scene: &mut Scene) -> Result<()> {
        (self.shrink)(scene)
    }

    fn bytes_needed(&self, scene: &Scene) -> f64 {
        /// The two of a stepper and of a probe, and three snapshots.
        const RESULTS: f64 = 7.0;
        let [inputs, result] = (self.words)(scene);
        (inputs + RESULTS * result) * size_of::<f32>() as f64
    }

    fn build(&self, scene: &Scene, task: &Task) -> Result<Arc<dyn Setup>> {
        anyhow::ensure!(
            (self.words)(scene)[1] < u32::MAX.into(),
            "the result would have over {} entries; lower the size",
            u32::MAX
        );
        task.begin("Making the inputs")?;
        Ok(Arc::new(Bench::new((self.problem)(scene), scene.params.is(&DATA, "streamed"))))
    }
}

/// The largest of some errors. One that is not a number counts as infinite.
fn worst(a: f64, b: f64) -> f64 {
    if a.is_nan() || b.is_nan() { f64::INFINITY } else { a.max(b) }
}
