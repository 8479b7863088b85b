//! What each backend's steps have cost, and when the run switched.

use crate::select::Backend;

/// Batches that end within this many seconds of a sample's start are merged into it.
const SAMPLE_SECONDS: f64 = 0.1;
/// Beyond this many samples or switches, the older half is dropped.
const MOST_KEPT: usize = 100_000;

/// Steps, and the wall time until their result could be drawn.
#[derive(Clone, Copy, Debug)]
pub struct Cost {
    pub steps: u64,
    pub seconds: f64,
    /// False for a stepper's first batch, which also pays for cold caches and lazy compilation.
    pub warm: bool,
}

impl Cost {
    pub fn ms_per_step(self) -> f64 {
        1e3 * self.seconds / self.steps as f64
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
    pub samples: Vec<TimingSample>,
    pub switches: Vec<Switch>,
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
            last.cost.steps += sample.cost.steps;
            last.cost.seconds += sample.cost.seconds;
            return;
        }
        // The sample before is now whole, and so less noisy than this one.
        let whole = self.samples.last().filter(|last| last.backend == sample.backend && last.cost.warm);
        if sample.cost.warm {
            self.remember(sample.backend, sample.at, whole.unwrap_or(&sample).cost.ms_per_step());
        }
        push_bounded(&mut self.samples, sample);
    }

    /// Notes a cost that was measured on a copy of the run.
    pub fn remember(&mut self, backend: Backend, at: f64, ms_per_step: f64) {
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
