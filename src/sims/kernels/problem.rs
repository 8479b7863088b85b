//! What a kernel simulation supplies: an operation with a CPU and a GPU version, and the inputs to run it on.

use anyhow::Result;

use super::picture::Picture;
use crate::gpu::{Gpu, Kernel};
use crate::model::{RunDescription, Task};
use crate::numerics::Threads;
use crate::select::Workload;

/// The range of the colour map for a result whose entries are of the order of 1, with either sign.
pub const SIGNED_COLOUR_RANGE: [f32; 2] = [-1.6, 1.6];

/// A function from some arrays of inputs to one array of results.
pub trait Operation: Send + Sync {
    /// Computes `result` on the CPU. It may stop early once `task` is cancelled.
    fn run(&self, inputs: &[Vec<f32>], result: &mut [f32], threads: Threads, task: &Task);

    /// The dispatches that compute `result` on the GPU, in order.
    fn dispatches(&self, gpu: &Gpu, inputs: &[wgpu::Buffer], result: &wgpu::Buffer) -> Result<Vec<Dispatch>>;

    /// The size, in 32-bit words, of the largest buffer that [`Self::dispatches`] allocates on `gpu`.
    fn scratch_words(&self, _gpu: &Gpu) -> usize {
        0
    }

    /// The largest error in `result`, relative to the result's magnitude, as measured in `f64` on the host.
    fn max_error(&self, inputs: &[Vec<f32>], result: &[f32]) -> f64;

    /// The metric's name and value, for an operation that reduces its inputs to one number.
    fn scalar_result(&self, _result: &[f32]) -> Option<(&'static str, f32)> {
        None
    }
}

pub struct Dispatch {
    pub kernel: Kernel,
    pub workgroups: usize,
}

/// One dimension of a result, which is a column of indices in its exported table.
pub struct Axis {
    pub name: &'static str,
    pub length: usize,
    /// The distance in the result between neighbours along this axis.
    pub stride: usize,
}

/// An operation, its inputs, and how to show its result.
pub struct Problem {
    pub operation: Box<dyn Operation>,
    pub inputs: Vec<Vec<f32>>,
    /// The number of entries in the result, padding included.
    pub result_length: usize,
    /// The result's dimensions, from the one whose index varies slowest to the fastest.
    pub axes: Vec<Axis>,
    pub picture: Picture,
    /// The values at the two ends of the colour map.
    pub colour_range: [f32; 2],
    /// The work as the backend selector sees it, if the data stay on the GPU.
    pub workload: Workload,
    /// A kernel sets only the size, work, variant, throughput and finding. The set-up fills in the rest.
    pub description: RunDescription,
}

/// The larger of two errors. Unlike in `f64::max`, NaN is not ignored, but counts as infinite.
pub fn larger_error(a: f64, b: f64) -> f64 {
    if a.is_nan() || b.is_nan() { f64::INFINITY } else { a.max(b) }
}
