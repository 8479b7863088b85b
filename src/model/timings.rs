//! What each backend's steps have cost, and when the run switched.

use super::Spool;
use crate::gpu::Traffic;
use crate::select::Backend;

/// Batches that end within this many seconds of a sample's start are merged into it.
const SAMPLE_SECONDS: f64 = 0.1;
/// A backend's present cost is taken from so many seconds.
const RECENT_SECONDS: f64 = 0.8;
/// Beyond this many samples or switches, the older half leaves the memory.
const MOST_KEPT: usize = 100_000;

/// Steps, and the wall time until their result could be drawn.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    pub steps: u64,
    pub batches: u64,
    pub seconds: f64,
    /// The part of that in which the device was not computing: encoding, transfers and the round trip.
    pub waiting: f64,
    pub traffic: Traffic,
    /// Whether a frame was drawn meanwhile that could not be kept out of the time.
    pub includes_drawing: bool,
    /// False for a stepper's first batch, which also pays for cold caches and lazy compilation.
    pub warm: bool,
}

impl Cost {
    pub fn ms_per_step(self) -> f64 {
        1e3 * self.seconds / self.steps as f64
    }

    pub fn add(&mut self, other: Self) {
        self.steps += other.steps;
        self.batches += other.batches;
        self.seconds += other.seconds;
        self.waiting += other.waiting;
        self.traffic += other.traffic;
    }
}

/// `at` is always in wall seconds since the scene opened.
#[derive(Clone, Copy, Debug)]
pub struct TimingSample {
    pub at: f64,
    pub backend: Backend,
    /// Steps done at the sample's end.
    pub step: u64,
    pub cost: Cost,
}

/// What is exported of a sample: `at`, the backend's index, `step`, the steps and the milliseconds per step.
pub type TimingRow = [f64; 5];

impl TimingSample {
    pub fn row(&self) -> TimingRow {
        [self.at, self.backend as usize as f64, self.step as f64, self.cost.steps as f64, self.cost.ms_per_step()]
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Switch {
    pub at: f64,
    pub to: Backend,
}

/// The most recent measurement of a backend.
#[derive(Clone, Copy, Debug)]
pub struct KnownCost {
    pub at: f64,
    pub ms_per_step: f64,
}

#[derive(Clone, Debug, Default)]
pub struct Timings {
    /// The latest samples. The last may still grow.
    pub samples: Vec<TimingSample>,
    /// The rows of the samples before those.
    pub earlier_samples: Spool,
    /// How many samples there have been.
    pub sample_count: usize,
    pub switches: Vec<Switch>,
    /// Idle backends that were timed on a copy of the run.
    pub probes: Vec<(Backend, KnownCost)>,
    /// Counts the switches that have been dropped too.
    pub switch_count: u64,
    /// The cost of all steps so far.
    pub total_seconds: f64,
    known: [Option<KnownCost>; Backend::ALL.len()],
}

impl Timings {
    pub fn record(&mut self, sample: TimingSample) {
        self.total_seconds += sample.cost.seconds;
        let continues = |last: &&mut TimingSample| {
            last.backend == sample.backend && last.cost.warm && sample.cost.warm && sample.at - last.at < SAMPLE_SECONDS
        };
        if let Some(last) = self.samples.last_mut().filter(continues) {
            last.step = sample.step;
            last.cost.add(sample.cost);
        } else {
            if self.samples.len() == MOST_KEPT {
                let rows: Vec<TimingRow> = self.samples.drain(..MOST_KEPT / 2).map(|sample| sample.row()).collect();
                // An export reports a spool that is not whole.
                let _ = self.earlier_samples.append(rows.as_flattened());
            }
            self.samples.push(sample);
            self.sample_count += 1;
        }
        if let Some(cost) = self.latest_cost() {
            self.remember(sample.backend, sample.at, cost.ms_per_step());
        }
    }

    /// The median of the running backend's last few samples, which is steady enough to read.
    pub fn latest_cost(&self) -> Option<Cost> {
        let last = self.samples.last()?;
        let is_recent = |sample: &&TimingSample| {
            sample.backend == last.backend && sample.cost.warm && last.at - sample.at < RECENT_SECONDS
        };
        let mut costs: Vec<Cost> = self.samples.iter().rev().take_while(is_recent).map(|sample| sample.cost).collect();
        costs.sort_by(|a, b| a.ms_per_step().total_cmp(&b.ms_per_step()));
        costs.get(costs.len().checked_sub(1)? / 2).copied()
    }

    /// Notes a cost that was measured on a copy of the run.
    pub fn record_probe(&mut self, backend: Backend, at: f64, ms_per_step: f64) {
        self.remember(backend, at, ms_per_step);
        push_bounded(&mut self.probes, (backend, KnownCost { at, ms_per_step }));
    }

    fn remember(&mut self, backend: Backend, at: f64, ms_per_step: f64) {
        self.known[backend as usize] = Some(KnownCost { at, ms_per_step });
    }

    pub fn known(&self, backend: Backend) -> Option<KnownCost> {
        self.known[backend as usize]
    }

    pub fn record_switch(&mut self, switch: Switch) {
        self.switch_count += 1;
        push_bounded(&mut self.switches, switch);
    }
}

fn push_bounded<T>(list: &mut Vec<T>, item: T) {
    if list.len() == MOST_KEPT {
        list.drain(..MOST_KEPT / 2);
    }
    list.push(item);
}
