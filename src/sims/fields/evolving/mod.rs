//! Fields that are stepped in time. A [`Law`] says what a step is; painting, measuring and storing are shared.

mod brush;
mod clock;
mod cpu;
mod gpu;
mod setup;

use std::sync::Arc;

use anyhow::Result;
pub use brush::Paint;
pub use clock::{Schedule, Stride};
pub use setup::Evolving;

use super::domain::Domain;
use crate::gpu::{Gpu, Pending, Work};
use crate::model::{Metrics, Params, Task};
use crate::numerics::Threads;
use crate::numerics::sliced::{Slice, sliced};

/// The values that change. Species follow one another, each padded to whole slices.
/// A law that has a [`Law::reference`] has one species, which is followed by what rounding has left over of each value.
pub struct Sheet {
    pub values: Vec<Slice>,
    /// 0 where a value is held, and 1 elsewhere.
    pub free: Vec<Slice>,
}

impl Sheet {
    pub fn free(species: &[&[f32]]) -> Self {
        let values: Vec<Slice> = species.iter().flat_map(|values| sliced(values.iter().copied())).collect();
        Self { free: vec![Slice::default().map(|_| 1.0); values.len()], values }
    }

    /// One species and its remainders, with some vertices held.
    pub fn precise(values: &[f64], held: &[usize]) -> Self {
        let [rounded, remainders] = [0, 1].map(|part| Vec::from_iter(values.iter().map(|&value| split(value)[part])));
        let mut sheet = Self::free(&[&rounded, &remainders]);
        for &vertex in held {
            sheet.free.as_flattened_mut()[vertex] = 0.0;
        }
        sheet
    }
}

/// A value in `f32`, and its remainder.
pub fn split(value: f64) -> [f32; 2] {
    [value as f32, (value - f64::from(value as f32)) as f32]
}

/// A sheet on the device.
#[derive(Clone)]
pub struct SheetBuffers {
    pub values: wgpu::Buffer,
    pub free: wgpu::Buffer,
}

pub trait Law: Send + Sync {
    /// `params` have been checked.
    fn start(&self, domain: &Domain, params: &Params) -> Sheet;
    fn on_cpu(self: Arc<Self>, threads: Threads) -> Box<dyn CpuLaw>;
    fn on_gpu(self: Arc<Self>, gpu: &Gpu, sheet: &SheetBuffers) -> Result<Box<dyn GpuLaw>>;
    fn gpu_obstacle(&self, gpu: &Gpu) -> Option<String>;
    fn metrics(&self) -> Metrics;

    /// A value near the field's own, for a law whose values may lie far from 0, as temperatures in kelvin do.
    fn reference(&self) -> Option<f32> {
        None
    }

    /// Whether it can take a share of a step, and so report its state at exactly the time that was asked for.
    fn stops_between_steps(&self) -> bool {
        false
    }

    /// A hash of the starting values, where they come from a file of their own.
    fn start_fingerprint(&self) -> Option<u64> {
        None
    }

    /// As [`crate::model::Setup::automatic`].
    fn automatic(&self, _key: &str, _params: &Params) -> Option<f64> {
        None
    }
}

pub trait CpuLaw: Send {
    /// Whatever must come before the first step.
    fn prepare(&mut self, _task: &Task) {}

    /// Takes a stride of one step. Leaves `sheet` as it was if it fails or is cancelled.
    fn step(&mut self, sheet: &mut Sheet, stride: Stride, params: &Params, task: &Task) -> Result<()>;
}

pub trait GpuLaw: Send {
    /// As [`crate::model::Stepper::prepare`].
    fn prepare(&mut self) -> Option<Pending<()>> {
        None
    }

    fn encode(&mut self, work: &mut Work, stride: Stride, params: &Params) -> Result<()>;
}
