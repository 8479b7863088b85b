//! What a benchmark found, and the statistics of its batches.

use std::time::Duration;

use serde::Serialize;

use super::sweep::Point;
use crate::model::{Cost, Passes, Snapshot, step_quantile};
use crate::run::{Machine, Prepared};
use crate::select::{Auto, Backend, Policy, Thresholds, decide};

/// The steps in a batch that the rules assume of a run that goes flat out.
pub const NOMINAL_BATCH_STEPS: u64 = 100;

/// One pass's part of a step.
#[derive(Clone, Debug, Serialize)]
pub struct PassCost {
    pub name: &'static str,
    pub ms_per_step: f64,
}

impl PassCost {
    /// The name under which a run lists the time outside its passes.
    pub(super) const REST: &str = "other";
}

pub struct Measurement {
    /// The batches that were timed.
    costs: Vec<Cost>,
    pass_times: Passes,
    /// The time from the benchmark's start until the backend could step.
    pub ready_after: Duration,
    /// The run at its goal, for a benchmark that had one.
    pub end: Option<Snapshot>,
}

impl Measurement {
    /// Leaves out the warm-up batch, unless it is the only one.
    pub(super) fn new(mut costs: Vec<Cost>, pass_times: Passes, ready_after: Duration, end: Option<Snapshot>) -> Self {
        if costs.len() > 1 {
            costs.retain(|cost| cost.warm);
        }
        Self { costs, pass_times, ready_after, end }
    }

    /// The time per step that `fraction` of the steps stayed under: 0.5 gives the median. NaN if none was timed.
    pub fn quantile_ms(&self, fraction: f64) -> f64 {
        step_quantile(self.costs.iter().copied(), fraction).map_or(f64::NAN, |seconds| 1e3 * seconds)
    }

    pub fn median_ms(&self) -> f64 {
        self.quantile_ms(0.5)
    }

    /// The sum of all timed batches.
    pub fn total(&self) -> Cost {
        let mut total = Cost::default();
        for cost in &self.costs {
            total.add(*cost);
        }
        total
    }

    /// Each pass's part of the median step, in order of first use.
    /// Timing the passes apart slows them, so only their proportions are used.
    pub fn passes(&self) -> Vec<PassCost> {
        let total: Duration = self.pass_times.iter().map(|(_, time)| *time).sum();
        let mut costs: Vec<PassCost> = Vec::new();
        for (path, time) in &self.pass_times {
            let name = path.rsplit('/').next().unwrap_or(path).trim_end_matches(".wgsl");
            let ms_per_step = self.median_ms() * time.div_duration_f64(total);
            match costs.iter_mut().find(|cost| cost.name == name) {
                Some(cost) => cost.ms_per_step += ms_per_step,
                None => costs.push(PassCost { name, ms_per_step }),
            }
        }
        costs
    }

    /// This measurement of `prepared` on `backend`, as a point of a sweep over sizes.
    pub fn point(&self, machine: &Machine, prepared: &Prepared, backend: Backend) -> Point {
        let Prepared { setup, start } = prepared;
        let description = setup.description();
        let situation = machine.situation(setup.workload(start.series.recent()), NOMINAL_BATCH_STEPS, true);
        let knows_nothing = Auto::new([None; _], 0.0);
        Point {
            size: description.size as u64,
            backend,
            ms_per_step: self.median_ms(),
            ms_low: self.quantile_ms(0.1),
            ms_high: self.quantile_ms(0.9),
            live_steps: description.pace(&start.scene) / description.time.step_time,
            by_rules: Some(decide(Policy::Rules, &situation, &Thresholds::default(), &knows_nothing).backend),
            situation: Some(situation),
        }
    }
}
