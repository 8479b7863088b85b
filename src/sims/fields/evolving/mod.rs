//! Fields that are stepped in time. A [`Law`] says what a step is; painting, measuring and storing are shared.

mod brush;
mod cpu;
mod gpu;
mod setup;

use std::sync::Arc;

use anyhow::Result;
pub use brush::Paint;
pub use setup::Evolving;

use super::domain::Domain;
use crate::gpu::{Gpu, Pending, Work};
use crate::model::{Cancelled, Metrics, Params, Task};
use crate::numerics::Threads;
use crate::numerics::sliced::{Slice, sliced};

/// The values that change. Species follow one another, each padded to whole slices.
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

    /// One species, with some vertices held.
    pub fn precise(values: &[f64], held: &[usize]) -> Self {
        let mut sheet = Self::free(&[&values.iter().map(|&value| value as f32).collect::<Vec<_>>()]);
        for &vertex in held {
            sheet.free.as_flattened_mut()[vertex] = 0.0;
        }
        sheet
    }
}

/// A sheet on the device.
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

    /// Leaves `sheet` as it was if it is cancelled.
    fn step(&mut self, sheet: &mut Sheet, params: &Params, task: &Task) -> Result<(), Cancelled>;
}

pub trait GpuLaw: Send {
    /// As [`crate::model::Stepper::prepare`].
    fn prepare(&mut self) -> Option<Pending<()>> {
        None
    }

    fn encode(&mut self, work: &mut Work, steps: u64, params: &Params);
}
