//! What each backend's steps have cost in wall time, and when the run switched between backends.
//!
//! Batches that follow each other closely are merged into one sample, and old samples move to a [`Spool`], so that a
//! long run's record stays small.

use super::spool::Spool;
use crate::gpu::Traffic;
use crate::select::Backend;

/// A batch that ends within this many seconds of a sample's first batch is merged into that sample.
const SAMPLE_SECONDS: f64 = 0.1;
/// The running backend's present cost is taken from the samples of this many seconds.
const RECENT_SECONDS: f64 = 0.8;
/// When a list of samples, switches or probes reaches this length, its older half leaves the memory.
const MAX_IN_MEMORY: usize = 100_000;

/// What some batches of steps have cost.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    pub steps: u64,
    pub batches: u64,
    /// The wall time until the steps' result could be drawn.
    pub seconds: f64,
    /// The part of `seconds` in which the device was not computing: encoding, transfers and the round trip.
    pub waiting: f64,
    /// The GPU's submissions, dispatches and transfers.
    pub traffic: Traffic,
    /// Whether a frame was drawn meanwhile that could not be kept out of the time.
    pub includes_drawing: bool,
    /// False for a stepper's first batch, which also pays for cold caches and lazy compilation. Also false for a
    /// solver's last batches, which have little left to do.
    pub warm: bool,
}

impl Cost {
    pub fn ms_per_step(self) -> f64 {
        1e3 * self.seconds / self.steps as f64
    }

    /// Adds the counts and times of `other`. The flags `warm` and `includes_drawing` stay as they are.
    pub fn add(&mut self, other: Self) {
        self.steps += other.steps;
        self.batches += other.batches;
        self.seconds += other.seconds;
        self.waiting += other.waiting;
        self.traffic += other.traffic;
    }
}

/// The seconds per step that `fraction` of the steps of `costs` stayed under: 0.5 gives the median step.
pub fn step_quantile(costs: impl IntoIterator<Item = Cost>, fraction: f64) -> Option<f64> {
    let mut costs = Vec::from_iter(costs);
    costs.sort_by(|a, b| a.ms_per_step().total_cmp(&b.ms_per_step()));

    let mut steps_left = fraction * costs.iter().map(|cost| cost.steps).sum::<u64>() as f64;
    for cost in costs {
        steps_left -= cost.steps as f64;
        if steps_left <= 0.0 {
            return Some(cost.seconds / cost.steps as f64);
        }
    }
    None
}

/// The cost of one or more consecutive batches on one backend.
#[derive(Clone, Copy, Debug)]
pub struct TimingSample {
    /// When the sample's first batch ended, in wall seconds since the scene opened.
    pub at: f64,
    pub backend: Backend,
    /// How many steps of the run were done at the sample's end.
    pub step: u64,
    pub cost: Cost,
}

/// What is exported of a [`TimingSample`]: `at`, the backend's index, `step`, the number of steps and the milliseconds
/// per step.
pub type TimingRow = [f64; 5];

impl TimingSample {
    pub fn row(&self) -> TimingRow {
        [self.at, self.backend as usize as f64, self.step as f64, self.cost.steps as f64, self.cost.ms_per_step()]
    }

    /// Whether `next` may be merged into this sample: both are warm, on one backend and close in time.
    fn can_absorb(&self, next: &Self) -> bool {
        self.backend == next.backend && self.cost.warm && next.cost.warm && next.at - self.at < SAMPLE_SECONDS
    }
}

/// A move of the run to another backend.
#[derive(Clone, Copy, Debug)]
pub struct Switch {
    /// Wall seconds since the scene opened.
    pub at: f64,
    pub to: Backend,
}

/// One measurement of a backend's cost.
#[derive(Clone, Copy, Debug)]
pub struct KnownCost {
    /// When it was measured, in wall seconds since the scene opened.
    pub at: f64,
    pub ms_per_step: f64,
}

/// A run's record of costs and switches.
#[derive(Clone, Debug, Default)]
pub struct Timings {
    /// The latest samples. The last may still grow.
    pub samples: Vec<TimingSample>,
    /// A [`TimingRow`] for each sample that has left `samples`.
    pub earlier_samples: Spool,
    /// How many samples there have been, including those in `earlier_samples`.
    pub sample_count: usize,
    /// The latest switches.
    pub switches: Vec<Switch>,
    /// The latest costs of idle backends, which were timed on a copy of the run.
    pub probes: Vec<(Backend, KnownCost)>,
    /// How many switches there have been, including those that have left `switches`.
    pub switch_count: u64,
    /// The wall time of all steps so far.
    pub total_seconds: f64,
    /// The most recent measurement of each backend, by its index.
    known: [Option<KnownCost>; Backend::ALL.len()],
}

impl Timings {
    /// Notes the cost of a batch, either as a new sample or as more of the last one.
    pub fn record(&mut self, sample: TimingSample) {
        self.total_seconds += sample.cost.seconds;
        match self.samples.last_mut() {
            Some(last) if last.can_absorb(&sample) => {
                last.step = sample.step;
                last.cost.add(sample.cost);
            }
            _ => self.push_sample(sample),
        }
        if let Some(cost) = self.latest_cost() {
            self.set_known_cost(sample.backend, sample.at, cost.ms_per_step());
        }
    }

    /// Appends `sample`, after moving the older half of a full list to the spool.
    fn push_sample(&mut self, sample: TimingSample) {
        if self.samples.len() == MAX_IN_MEMORY {
            let rows: Vec<TimingRow> = self.samples.drain(..MAX_IN_MEMORY / 2).map(|sample| sample.row()).collect();
            // The spool remembers a failure, and an export reports it.
            let _ = self.earlier_samples.append(rows.as_flattened());
        }
        self.samples.push(sample);
        self.sample_count += 1;
    }

    /// The median of the running backend's last few warm samples, which is steady enough to read.
    pub fn latest_cost(&self) -> Option<Cost> {
        let last = self.samples.last()?;
        let is_recent = |sample: &&TimingSample| {
            sample.backend == last.backend && sample.cost.warm && last.at - sample.at < RECENT_SECONDS
        };
        let mut costs: Vec<Cost> = self.samples.iter().rev().take_while(is_recent).map(|sample| sample.cost).collect();
        costs.sort_by(|a, b| a.ms_per_step().total_cmp(&b.ms_per_step()));
        let median_index = costs.len().checked_sub(1)? / 2;
        Some(costs[median_index])
    }

    /// Notes a cost that was measured on a copy of the run.
    pub fn record_probe(&mut self, backend: Backend, at: f64, ms_per_step: f64) {
        self.set_known_cost(backend, at, ms_per_step);
        push_bounded(&mut self.probes, (backend, KnownCost { at, ms_per_step }));
    }

    fn set_known_cost(&mut self, backend: Backend, at: f64, ms_per_step: f64) {
        self.known[backend as usize] = Some(KnownCost { at, ms_per_step });
    }

    /// The most recent measurement of `backend`, from running on it or from a probe.
    pub fn known(&self, backend: Backend) -> Option<KnownCost> {
        self.known[backend as usize]
    }

    pub fn record_switch(&mut self, switch: Switch) {
        self.switch_count += 1;
        push_bounded(&mut self.switches, switch);
    }
}

/// Appends `item`, after dropping the older half of a list that is full.
fn push_bounded<T>(list: &mut Vec<T>, item: T) {
    if list.len() == MAX_IN_MEMORY {
        list.drain(..MAX_IN_MEMORY / 2);
    }
    list.push(item);
}
