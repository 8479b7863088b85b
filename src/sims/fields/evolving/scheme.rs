//! The traits by which a simulation says how its field starts and how it takes a step.

use std::sync::Arc;

use anyhow::Result;

use super::clock::Steps;
use super::data::{FieldBuffers, FieldData};
use crate::gpu::{Gpu, Pending, Work};
use crate::model::{Metrics, Params, Task};
use crate::numerics::Threads;
use crate::sims::fields::domain::Domain;

/// A time-stepping scheme: the part that never changes, which all steppers of a run share.
pub trait Scheme: Send + Sync {
    /// The field at time 0. `params` have been checked.
    fn initial_data(&self, domain: &Domain, params: &Params) -> FieldData;

    fn on_cpu(self: Arc<Self>, threads: Threads) -> Box<dyn CpuScheme>;

    /// Builds kernels that step `field` in place.
    fn on_gpu(self: Arc<Self>, gpu: &Gpu, field: &FieldBuffers) -> Result<Box<dyn GpuScheme>>;

    /// Why `gpu` cannot run this scheme, if it cannot.
    fn gpu_unavailable_reason(&self, gpu: &Gpu) -> Option<String>;

    /// The metrics that do not depend on the state.
    fn metrics(&self) -> Metrics;

    /// A value near the field's own, for a scheme whose values may lie far from 0, as temperatures in kelvin do.
    /// With one, each value carries its rounding remainder, and statistics are summed as differences from it.
    fn reference_value(&self) -> Option<f32> {
        None
    }

    /// Whether the scheme can take a fraction of a step, and so report its state at exactly the time asked for.
    fn stops_between_steps(&self) -> bool {
        false
    }

    /// A hash of the initial values, where they come from a file of their own.
    fn initial_fingerprint(&self) -> Option<u64> {
        None
    }

    /// The value that `auto` stands for in the parameter `key`, where the scheme knows it.
    fn automatic_value(&self, _key: &str, _params: &Params) -> Option<f64> {
        None
    }
}

/// A [`Scheme`] with one CPU stepper's workspace.
pub trait CpuScheme: Send {
    /// Does any slow work that must come before the first step.
    fn prepare(&mut self, _task: &Task) {}

    /// Takes one step, so `step.count` is 1. Leaves `field` as it was if it fails or is cancelled.
    fn step(&mut self, field: &mut FieldData, step: Steps, params: &Params, task: &Task) -> Result<()>;
}

/// A [`Scheme`] with one GPU stepper's kernels.
pub trait GpuScheme: Send {
    /// Submits the next piece of any work that must come before the first step. `None` once there is no more.
    fn prepare(&mut self) -> Option<Pending<()>> {
        None
    }

    /// Records the dispatches of `steps` in `work`.
    fn encode(&mut self, work: &mut Work, steps: Steps, params: &Params) -> Result<()>;
}
