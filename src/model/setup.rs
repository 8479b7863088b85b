//! The contract of a built scene. It makes steppers, and hands out its other roles.

use std::sync::Arc;

use anyhow::Result;

use super::analysis::Analysis;
use super::experiments::Experiments;
use super::field_writer::FieldWriter;
use super::interaction::Interaction;
use super::params::Params;
use super::restore::Restore;
use super::results::{Metrics, Results};
use super::run_description::RunDescription;
use super::series::Series;
use super::series_overview::SeriesOverview;
use super::state::State;
use super::stepper::Stepper;
use crate::gpu::Gpu;
use crate::memory::format_bytes;
use crate::select::{Backend, Workload};

/// The immutable part of a run: wiring, operators, geometry. The scene, its input and its seed rebuild it.
///
/// A set-up that has one of the optional roles implements that trait, and returns `self` from the role's method.
pub trait Setup: Send + Sync {
    fn description(&self) -> &RunDescription;

    /// The state at step 0.
    fn initial_state(&self, params: &Params) -> State;

    /// Fails if new values of the parameters that need no rebuilding do not suit this set-up.
    fn check_params(&self, _params: &Params) -> Result<()> {
        Ok(())
    }

    /// Whether a run that starts with `params` would have this same set-up. If not, starting over builds it again.
    fn suits_start(&self, _params: &Params) -> bool {
        true
    }

    /// The work as the selector sees it, given the run's recent `series`.
    fn workload(&self, series: &Series) -> Workload;

    /// Why `gpu` cannot step this set-up, if it cannot.
    fn gpu_unavailable_reason(&self, gpu: &Gpu) -> Option<String>;

    /// A stepper for `Serial` or `Parallel`. The parallel one uses the rayon pool that it is called in.
    fn cpu_stepper(self: Arc<Self>, backend: Backend, state: &State, params: &Params) -> Box<dyn Stepper>;

    /// A stepper on `gpu`. Runs on a worker, so it must not use the queue.
    fn gpu_stepper(self: Arc<Self>, gpu: &Gpu, state: &State, params: &Params) -> Result<Box<dyn Stepper>>;

    /// The role that reads results from a state.
    fn results(&self) -> &dyn Results;

    /// The optional role that gives the panels their charts and sentences.
    fn analysis(&self) -> &dyn Analysis {
        &NoRole
    }

    /// The optional role that answers the pointer.
    fn interaction(&self) -> &dyn Interaction {
        &NoRole
    }

    /// The optional role that lets the window run experiments on the elements.
    fn experiments(&self) -> Option<&dyn Experiments> {
        None
    }

    /// The optional role that lets a script overwrite fields.
    fn field_writer(&self) -> Option<&dyn FieldWriter> {
        None
    }

    /// The optional role that vets a checkpoint.
    fn restore(&self) -> &dyn Restore {
        &NoRole
    }
}

impl dyn Setup {
    /// A run's figures: the peaks of its `series`, and then what is measured on `state`.
    pub fn metrics(&self, state: &State, series: &SeriesOverview, params: &Params) -> Metrics {
        let mut metrics = self.description().peak_metrics(series);
        metrics.extend(self.results().metrics(state, params));
        metrics
    }
}

/// Stands for a role that a set-up does not have, with that role's defaults.
struct NoRole;

impl Analysis for NoRole {}
impl Interaction for NoRole {}
impl Restore for NoRole {}

/// The reason to give if the array `what`, of so many `bytes`, is larger than `gpu` can bind. It suggests a size that
/// would fit, taking the array to grow in proportion to the present `size`.
pub fn binding_shortfall(gpu: &Gpu, what: &str, bytes: usize, size: usize) -> Option<String> {
    let needed = bytes as f64;
    let limit = gpu.max_binding_bytes() as f64;
    if needed <= limit {
        return None;
    }
    Some(format!(
        "{what} need {} in one buffer, but the adapter binds at most {}; a size of about {} would fit",
        format_bytes(needed),
        format_bytes(limit),
        (size as f64 * limit / needed) as u64
    ))
}
