//! The traits by which a simulation says how its field starts and how it takes a step.

use std::sync::Arc;

use anyhow::Result;
use glam::Vec3;

use super::clock::Steps;
use super::data::{FieldBuffers, FieldData};
use crate::gpu::{Gpu, Pending, Work};
use crate::model::{LayoutExample, LayoutTable, Metrics, Params, Task, Verdict};
use crate::numerics::Threads;
use crate::sims::fields::domain::Domain;

/// What a scheme says about one state, beyond its series.
#[derive(Default)]
pub struct Findings {
    pub metrics: Metrics,
    /// Lines of text for the panel.
    pub readings: Vec<String>,
    pub verdict: Verdict,
}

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

    /// What the scheme makes of the field `data`, whose row of the series is `row`.
    fn findings(&self, _data: &FieldData, _row: &[f64], _params: &Params) -> Findings {
        Findings::default()
    }

    /// Fails if new values of the live parameters cannot be used.
    fn check_params(&self, _params: &Params) -> Result<()> {
        Ok(())
    }

    /// Whether the scheme would be the same if it were built for a run that starts with `params`.
    fn suits_start(&self, _params: &Params) -> bool {
        true
    }

    /// What to tell the user if the field holds NaN or infinity.
    fn fault_message(&self) -> &'static str {
        "the field blew up; move the rates back towards their defaults"
    }

    /// What a click at `point`, in world coordinates, adds to the layout with the `tool` of this index.
    fn addition_at(&self, _domain: &Domain, _tool: usize, _point: Vec3, _is_on_cut: bool) -> Option<LayoutTable> {
        None
    }

    /// What the layout's editor offers to add.
    fn layout_examples(&self, _domain: &Domain) -> Vec<LayoutExample> {
        Vec::new()
    }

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
