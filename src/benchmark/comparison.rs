//! Timing backends in turn from one state, and seeing how far their answers differ.

use std::collections::VecDeque;
use std::sync::Arc;

use anyhow::{Result, bail};
use serde::Serialize;

use super::benchmark::{Benchmark, Plan};
use super::measurement::{Measurement, PassCost};
use super::sweep::MAX_AGREEING_DIFFERENCE;
use crate::model::{Goal, State, format_number, max_relative_difference};
use crate::run::{Job, Machine, Prepared, Stepping, sleep_until_woken};
use crate::select::Backend;

/// A window tries a software adapter, which is tens of times slower, only if a CPU step takes at most this long.
const MAX_CPU_MS_FOR_SOFTWARE: f64 = 50.0;

/// Fails if a software adapter would hold a window up, judging by the milliseconds per step of the CPU's backends.
pub(super) fn check_software_is_watchable(cpu_ms: impl Iterator<Item = f64>) -> Result<()> {
    if cpu_ms.reduce(f64::min).is_some_and(|ms| ms > MAX_CPU_MS_FOR_SOFTWARE) {
        bail!("the software adapter would stop the window for seconds at each step; `tandem compare` times it");
    }
    Ok(())
}

/// One backend's row of a comparison. Figures are absent where it could not run.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct BackendResult {
    pub backend: Backend,
    pub ms_per_step: Option<f64>,
    /// Serial's time per step over this backend's.
    pub speedup: Option<f64>,
    /// The largest difference from serial in any field, as a fraction of that field's range.
    pub max_difference: Option<f64>,
    /// Why the backend could not run.
    pub unavailable: Option<String>,
    /// The passes of a step. Empty where they were not timed.
    pub passes: Vec<PassCost>,
}

impl BackendResult {
    fn empty(backend: Backend) -> Self {
        Self { backend, ms_per_step: None, speedup: None, max_difference: None, unavailable: None, passes: Vec::new() }
    }
}

/// What `tandem compare --json` prints.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ComparisonReport {
    pub scene: String,
    pub size: usize,
    /// The steps that the serial backend took from the common starting state.
    pub steps: u64,
    pub threads: usize,
    pub adapter: Option<String>,
    pub backends: Vec<BackendResult>,
    /// Which backend is fastest, in a sentence.
    pub verdict: Option<String>,
    /// Whether the answers agree, in a sentence.
    pub agreement: Option<String>,
}

/// What the serial backend gave, which the others are held against.
struct Reference {
    ms_per_step: f64,
    state: Arc<State>,
}

enum Phase {
    Idle,
    Stepping(Box<Benchmark>),
    /// A worker is finding how far the last backend's state lies from serial's.
    MeasuringDifference(Job<f64>),
}

pub struct Comparison {
    machine: Machine,
    prepared: Prepared,
    goal: Goal,
    stepping: Stepping,
    times_passes: bool,
    is_watched: bool,
    /// The backends that are still to be timed.
    waiting: VecDeque<Backend>,
    phase: Phase,
    reference: Option<Reference>,
    results: Vec<BackendResult>,
}

impl Comparison {
    /// Steps each of `backends` to `goal`. Speed-ups and differences need serial to come first.
    pub fn new(machine: &Machine, prepared: Prepared, backends: &[Backend], goal: Goal) -> Self {
        Self {
            machine: machine.clone(),
            prepared,
            goal,
            stepping: Stepping::default(),
            times_passes: false,
            is_watched: false,
            waiting: backends.iter().copied().collect(),
            phase: Phase::Idle,
            reference: None,
            results: Vec::new(),
        }
    }

    /// Sends batches as the user wants them, and times the passes of a step apart.
    pub fn in_detail(self, stepping: Stepping) -> Self {
        Self { stepping, times_passes: self.prepared.setup.description().time.last_step.is_none(), ..self }
    }

    /// Suits the comparison to a window, which cannot draw while a software adapter steps.
    pub fn watched(self) -> Self {
        Self { is_watched: true, ..self }
    }

    /// The results of the backends that have been timed so far.
    pub fn results(&self) -> &[BackendResult] {
        &self.results
    }

    /// The steps that serial took to the goal, once it has.
    pub fn steps(&self) -> u64 {
        self.reference.as_ref().map_or(0, |reference| reference.state.step - self.prepared.start.state.step)
    }

    /// The benchmark of the backend that is being timed.
    pub fn benchmark(&self) -> Option<&Benchmark> {
        match &self.phase {
            Phase::Stepping(benchmark) => Some(benchmark),
            Phase::Idle | Phase::MeasuringDifference(_) => None,
        }
    }

    pub fn report(&self) -> ComparisonReport {
        ComparisonReport {
            scene: self.prepared.start.scene.name.clone(),
            size: self.prepared.setup.description().size,
            steps: self.steps(),
            threads: self.machine.threads,
            adapter: self.machine.gpu().ok().map(|gpu| gpu.title()),
            backends: self.results.clone(),
            verdict: self.headline(),
            agreement: self.agreement(),
        }
    }

    pub fn is_done(&self) -> bool {
        self.waiting.is_empty() && matches!(self.phase, Phase::Idle)
    }

    /// The GPU against the fastest CPU backend, in a sentence.
    pub fn headline(&self) -> Option<String> {
        let timed = self.results.iter().filter_map(|result| Some((result.backend, result.ms_per_step?)));
        let (_, gpu_ms) = timed.clone().find(|(backend, _)| *backend == Backend::Gpu)?;
        let on_cpu = timed.filter(|(backend, _)| *backend != Backend::Gpu);
        let (fastest, cpu_ms) = on_cpu.min_by(|a, b| a.1.total_cmp(&b.1))?;
        let (ratio, relation) = if gpu_ms < cpu_ms { (cpu_ms / gpu_ms, "faster") } else { (gpu_ms / cpu_ms, "slower") };
        Some(format!("The GPU is {ratio:.1} times {relation} than the fastest CPU backend, {fastest}."))
    }

    /// Whether the answers agree, in a sentence. `None` until two backends have been compared.
    pub fn agreement(&self) -> Option<String> {
        let difference = self.results.iter().skip(1).filter_map(|result| result.max_difference).reduce(f64::max)?;
        let amount = format_number(difference);
        Some(if difference == 0.0 {
            "The answers are identical.".to_owned()
        } else if difference <= MAX_AGREEING_DIFFERENCE {
            format!("The answers differ only by rounding: by {amount} of a field's range at most.")
        } else if self.prepared.start.scene.simulation.info().is_chaotic {
            format!("The answers differ by up to {amount} of a field's range. In this scene, chaos amplifies rounding.")
        } else {
            format!("The answers differ by up to {amount} of a field's range, which is more than rounding explains.")
        })
    }

    /// Moves the comparison along without blocking.
    pub fn poll(&mut self) {
        match &mut self.phase {
            Phase::Idle => {}
            Phase::Stepping(benchmark) => {
                let backend = benchmark.backend();
                let Some(measured) = benchmark.poll().transpose() else { return };
                self.record(backend, measured);
            }
            Phase::MeasuringDifference(job) => {
                let Some(difference) = job.poll() else { return };
                if let Some(result) = self.results.last_mut() {
                    result.max_difference = difference.ok();
                }
                self.phase = Phase::Idle;
            }
        }

        while matches!(self.phase, Phase::Idle)
            && let Some(backend) = self.waiting.pop_front()
        {
            match self.start_benchmark(backend) {
                Ok(benchmark) => self.phase = Phase::Stepping(Box::new(benchmark)),
                Err(error) => self.record(backend, Err(error)),
            }
        }
    }

    fn start_benchmark(&self, backend: Backend) -> Result<Benchmark> {
        let blocks_drawing = backend == Backend::Gpu && self.is_watched && self.machine.has_software_adapter();
        if blocks_drawing {
            check_software_is_watchable(self.results.iter().filter_map(|result| result.ms_per_step))?;
        }
        let benchmark = Benchmark::new(&self.machine, &self.prepared, backend, Plan::Reach(self.goal))?;
        // Once lavapipe has drawn, its timestamps no longer bracket the dispatches.
        Ok(benchmark.with_stepping(self.stepping, None).with_pass_times(self.times_passes && !blocks_drawing))
    }

    /// Adds a backend's row, and starts to measure its difference from serial.
    fn record(&mut self, backend: Backend, measured: Result<Measurement>) {
        self.phase = Phase::Idle;
        let mut result = BackendResult::empty(backend);
        let measurement = match measured {
            Ok(measurement) => measurement,
            Err(error) => {
                return self.results.push(BackendResult { unavailable: Some(format!("{error:#}")), ..result });
            }
        };

        let ms_per_step = measurement.median_ms();
        result.ms_per_step = ms_per_step.is_finite().then_some(ms_per_step);
        result.passes = measurement.passes();
        let state = measurement.end.map(|end| end.state);
        if backend == Backend::Serial {
            self.reference = state.clone().map(|state| Reference { ms_per_step, state });
        }

        if let (Some(reference), Some(state)) = (&self.reference, state) {
            result.speedup = result.ms_per_step.map(|ms| reference.ms_per_step / ms);
            let setup = Arc::clone(&self.prepared.setup);
            let params = self.prepared.start.scene.params.clone();
            let serial_state = Arc::clone(&reference.state);
            let job = Job::spawn(&self.machine, move |_| {
                Ok(max_relative_difference(&*setup, &params, &serial_state, &state))
            });
            self.phase = Phase::MeasuringDifference(job);
        }
        self.results.push(result);
    }

    /// Runs to the end. Blocks.
    pub fn wait(&mut self) {
        while !self.is_done() {
            self.sleep();
            self.poll();
        }
    }

    /// Sleeps until [`Self::poll`] may have something new.
    pub fn sleep(&self) {
        match &self.phase {
            Phase::Idle => {}
            Phase::Stepping(benchmark) => benchmark.run().wait(),
            Phase::MeasuringDifference(_) => sleep_until_woken(),
        }
    }
}
