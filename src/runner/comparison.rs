//! Timing backends in turn from one state, and seeing how far their answers differ.

use std::collections::VecDeque;
use std::sync::Arc;

use anyhow::{Result, bail};
use serde::Serialize;

use super::job::sleep_until_woken;
use super::trial::Measured;
use super::{Job, Machine, PassCost, Plan, Prepared, Stepping, Trial};
use crate::model::{State, difference};
use crate::select::Backend;

/// The CPU's longest step for which a window tries a software adapter, which is tens of times slower.
const SLOWEST_FOR_SOFTWARE_MS: f64 = 50.0;

/// One backend's row of a comparison. Figures are absent where it could not run.
#[derive(Clone, Debug, Serialize)]
pub struct Outcome {
    pub backend: Backend,
    pub ms_per_step: Option<f64>,
    /// Over serial.
    pub speedup: Option<f64>,
    /// From serial, in any field, as a share of that field's range.
    pub max_difference: Option<f64>,
    /// Why it could not run.
    pub unavailable: Option<String>,
    /// Empty where they were not timed.
    pub passes: Vec<PassCost>,
}

enum Phase {
    Between,
    Stepping(Box<Trial>),
    Differing(Job<f64>),
}

pub struct Comparison {
    machine: Machine,
    prepared: Prepared,
    plan: Plan,
    stepping: Stepping,
    itemises: bool,
    is_watched: bool,
    waiting: VecDeque<Backend>,
    phase: Phase,
    /// Serial's time per step and final state.
    reference: Option<(f64, Arc<State>)>,
    outcomes: Vec<Outcome>,
}

impl Comparison {
    /// Speed-ups and differences need serial to come first, and a plan that reaches a goal.
    pub fn new(machine: &Machine, prepared: Prepared, backends: impl IntoIterator<Item = Backend>, plan: Plan) -> Self {
        let waiting = backends.into_iter().collect();
        Self {
            machine: machine.clone(),
            prepared,
            plan,
            stepping: Stepping::default(),
            itemises: false,
            is_watched: false,
            waiting,
            phase: Phase::Between,
            reference: None,
            outcomes: Vec::new(),
        }
    }

    /// With batches as the user wants them, and with the passes of a step timed apart.
    pub fn in_detail(self, stepping: Stepping) -> Self {
        Self { stepping, itemises: self.prepared.setup.outline().last_step.is_none(), ..self }
    }

    /// For a window, which cannot draw while a software adapter steps.
    pub(super) fn watched(self) -> Self {
        Self { is_watched: true, ..self }
    }

    /// Of the backends that are done.
    pub fn outcomes(&self) -> &[Outcome] {
        &self.outcomes
    }

    /// The steps that serial took to the goal, once it has.
    pub fn steps(&self) -> u64 {
        self.reference.as_ref().map_or(0, |(_, end)| end.step - self.prepared.start.state.step)
    }

    /// The backend that is being timed.
    pub fn running(&self) -> Option<Backend> {
        self.trial().map(Trial::backend)
    }

    pub(super) fn trial(&self) -> Option<&Trial> {
        match &self.phase {
            Phase::Stepping(trial) => Some(trial),
            Phase::Between | Phase::Differing(_) => None,
        }
    }

    pub fn is_done(&self) -> bool {
        self.waiting.is_empty() && matches!(self.phase, Phase::Between)
    }

    /// The GPU against the fastest CPU backend, in a sentence.
    pub fn headline(&self) -> Option<String> {
        let timed = self.outcomes.iter().filter_map(|outcome| Some((outcome.backend, outcome.ms_per_step?)));
        let (_, gpu) = timed.clone().find(|(backend, _)| *backend == Backend::Gpu)?;
        let (fastest, cpu) =
            timed.filter(|(backend, _)| *backend != Backend::Gpu).min_by(|a, b| a.1.total_cmp(&b.1))?;
        let (ratio, relation) = if gpu < cpu { (cpu / gpu, "faster") } else { (gpu / cpu, "slower") };
        Some(format!("The GPU is {ratio:.1} times {relation} than the fastest CPU backend, {fastest}."))
    }

    pub(super) fn poll(&mut self) {
        match &mut self.phase {
            Phase::Between => {}
            Phase::Stepping(trial) => {
                let backend = trial.backend();
                let Some(result) = trial.poll().transpose() else { return };
                self.record(backend, result);
            }
            Phase::Differing(job) => {
                let Some(result) = job.poll() else { return };
                if let Some(outcome) = self.outcomes.last_mut() {
                    outcome.max_difference = result.ok();
                }
                self.phase = Phase::Between;
            }
        }
        while matches!(self.phase, Phase::Between)
            && let Some(backend) = self.waiting.pop_front()
        {
            match self.begin(backend) {
                Ok(trial) => self.phase = Phase::Stepping(Box::new(trial)),
                Err(error) => self.record(backend, Err(error)),
            }
        }
    }

    fn begin(&self, backend: Backend) -> Result<Trial> {
        let fastest_ms = self.outcomes.iter().filter_map(|outcome| outcome.ms_per_step).reduce(f64::min);
        let shares_software = backend == Backend::Gpu && self.is_watched && self.machine.has_software_adapter();
        if shares_software && fastest_ms.is_some_and(|ms| ms > SLOWEST_FOR_SOFTWARE_MS) {
            bail!("the software adapter would stop the window for seconds at each step; `tandem compare` times it");
        }
        let trial = Trial::new(&self.machine, &self.prepared, backend, self.plan)?;
        // Once lavapipe has drawn, its timestamps no longer bracket the dispatches.
        Ok(trial.stepping(self.stepping, None).itemised(self.itemises && !shares_software))
    }

    fn record(&mut self, backend: Backend, result: Result<Measured>) {
        let mut outcome = Outcome {
            backend,
            ms_per_step: None,
            speedup: None,
            max_difference: None,
            unavailable: None,
            passes: Vec::new(),
        };
        self.phase = Phase::Between;
        match result {
            Err(error) => outcome.unavailable = Some(format!("{error:#}")),
            Ok(measured) => {
                let ms = measured.median_ms();
                (outcome.ms_per_step, outcome.passes) = (ms.is_finite().then_some(ms), measured.passes());
                if backend == Backend::Serial {
                    self.reference = measured.state.clone().map(|state| (ms, state));
                }
                if let Some(((serial_ms, serial), state)) = self.reference.clone().zip(measured.state) {
                    outcome.speedup = outcome.ms_per_step.map(|ms| serial_ms / ms);
                    let (setup, params) = (Arc::clone(&self.prepared.setup), self.prepared.start.scene.params.clone());
                    self.phase = Phase::Differing(Job::spawn(&self.machine, move |_| {
                        Ok(difference(&*setup, &params, &serial, &state))
                    }));
                }
            }
        }
        self.outcomes.push(outcome);
    }

    /// Runs to the end.
    pub fn wait(&mut self) {
        while !self.is_done() {
            self.nap();
            self.poll();
        }
    }

    pub(super) fn nap(&self) {
        match &self.phase {
            Phase::Between => {}
            Phase::Stepping(trial) => trial.nap(),
            Phase::Differing(_) => sleep_until_woken(),
        }
    }
}
