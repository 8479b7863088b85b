//! What a set-up has to say about the run's last checkpoint, worked out once for each checkpoint.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use super::Request;
use crate::controller::{Command, RunView};
use crate::model::{State, Trace, Verdict};
use crate::run::Run;

/// A fresh checkpoint is asked for this often, in seconds, and less often for a large state.
const REFRESH: f64 = 0.4;
const REFRESH_PER_WORD: f64 = 5e-7;

#[derive(Default)]
pub struct Digest {
    checkpoint: Weak<State>,
    /// The run's age when it arrived.
    since: f64,
    pub readings: Vec<String>,
    pub verdict: Verdict,
    charts: BTreeMap<usize, Vec<Trace>>,
}

impl Digest {
    pub fn follow(&mut self, run_view: &RunView, run: &Run, real_time_ratio: Option<f64>, requests: &mut Vec<Request>) {
        if !self.checkpoint.ptr_eq(&Arc::downgrade(run.checkpoint())) {
            let readings = run.setup().readings(run.checkpoint(), real_time_ratio);
            *self = Self {
                checkpoint: Arc::downgrade(run.checkpoint()),
                since: run.age(),
                readings,
                verdict: run.setup().verdict(run.checkpoint()),
                charts: BTreeMap::new(),
            };
        }
        let is_due = !run_view.is_playing
            || run.age() - self.since > REFRESH + REFRESH_PER_WORD * run.checkpoint().words() as f64;
        if !self.readings.is_empty() && is_due && run.checkpoint().step != run.step() && !run.awaits_checkpoint() {
            requests.push(Command::Checkpoint.into());
        }
    }

    pub fn chart(&mut self, index: usize, run: &Run) -> &[Trace] {
        self.charts.entry(index).or_insert_with(|| {
            run.setup().chart(index, run.checkpoint(), run.samples().series().recent(), &run.scene().params)
        })
    }
}
