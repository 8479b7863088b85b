//! Making an [`Explanation`] without blocking: one benchmark after another, all from the same state.

use std::collections::VecDeque;
use std::time::Duration;

use anyhow::{Result, bail};

use super::benchmark::{Benchmark, Plan};
use super::comparison::check_software_is_watchable;
use super::explanation::{Explanation, PartKind, StepBreakdown, ThreadPoint};
use super::measurement::Measurement;
use super::overheads::{self, Overheads};
use crate::gpu::Pending;
use crate::run::{Machine, Prepared, Stepping};
use crate::select::Backend;

/// Each benchmark times at least this many batches.
const MIN_BATCHES: usize = 2;

/// One benchmark of an explanation.
#[derive(Clone, Copy)]
enum Trial {
    Serial,
    Threads(usize),
    Gpu { reads_back: bool },
}

enum Phase {
    Stepping(Trial, Box<Benchmark>),
    /// The overheads of the GPU's measurement are being timed.
    Overheads {
        reads_back: bool,
        measurement: Box<Measurement>,
        pending: Pending<Overheads>,
    },
}

pub struct Explainer {
    machine: Machine,
    prepared: Prepared,
    stepping: Stepping,
    is_watched: bool,
    /// How long each benchmark steps.
    trial_time: Duration,
    waiting: VecDeque<Trial>,
    phase: Option<Phase>,
    explanation: Explanation,
    failures: Vec<String>,
}

/// The powers of two below `threads`, and then `threads` itself.
fn thread_counts(threads: usize) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(1), |count| Some(2 * count)).take_while(move |count| *count < threads).chain([threads])
}

impl Explainer {
    pub const DEFAULT_BUDGET: Duration = Duration::from_secs(3);

    /// Explains the steps after `prepared`, in about `budget` unless single steps take longer.
    pub fn new(machine: &Machine, prepared: Prepared, stepping: Stepping, budget: Duration) -> Self {
        let description = prepared.setup.description();
        let mut waiting = VecDeque::from([Trial::Serial]);
        waiting.extend(thread_counts(machine.threads).map(Trial::Threads));
        waiting.push_back(Trial::Gpu { reads_back: false });
        // A resident simulation moves next to nothing, so a second trial shows what transfers would cost.
        if !description.cost.streams && machine.unavailable_reason(Backend::Gpu, &*prepared.setup).is_none() {
            waiting.push_back(Trial::Gpu { reads_back: true });
        }

        Self {
            machine: machine.clone(),
            explanation: Explanation { size: description.size as u64, ..Explanation::default() },
            prepared,
            stepping,
            is_watched: false,
            trial_time: budget / waiting.len() as u32,
            waiting,
            phase: None,
            failures: Vec::new(),
        }
    }

    /// Suits the explainer to a window, which cannot draw while a software adapter steps.
    pub fn watched(self) -> Self {
        Self { is_watched: true, ..self }
    }

    /// What has been measured so far.
    pub fn explanation(&self) -> &Explanation {
        &self.explanation
    }

    /// Why each backend that is missing from the explanation could not be timed.
    pub fn failures(&self) -> &[String] {
        &self.failures
    }

    /// Whether only trials of the GPU are left.
    pub(super) fn has_timed_the_cpu(&self) -> bool {
        !matches!(self.phase, Some(Phase::Stepping(Trial::Serial | Trial::Threads(_), _)))
            && self.waiting.iter().all(|trial| matches!(trial, Trial::Gpu { .. }))
    }

    pub fn is_done(&self) -> bool {
        self.phase.is_none() && self.waiting.is_empty()
    }

    /// The benchmark that is running.
    pub fn benchmark(&self) -> Option<&Benchmark> {
        if let Some(Phase::Stepping(_, benchmark)) = &self.phase { Some(benchmark) } else { None }
    }

    /// Whether the wall clock is timing the GPU, so that [`Self::poll`] should be called at once.
    pub fn is_timing_overheads(&self) -> bool {
        matches!(self.phase, Some(Phase::Overheads { .. }))
    }

    /// Sleeps until [`Self::poll`] may have something new.
    pub fn sleep(&self) {
        match &self.phase {
            Some(Phase::Stepping(_, benchmark)) => benchmark.run().wait(),
            Some(Phase::Overheads { .. }) => std::thread::yield_now(),
            None => {}
        }
    }

    /// Moves the explanation along without blocking.
    pub fn poll(&mut self) {
        if let Err(error) = self.advance() {
            let reason = format!("{error:#}");
            if !self.failures.contains(&reason) {
                self.failures.push(reason);
            }
        }
    }

    /// Goes on with the present trial, or starts the next. A trial that fails is dropped.
    fn advance(&mut self) -> Result<()> {
        self.phase = match self.phase.take() {
            None => match self.waiting.pop_front() {
                Some(trial) => Some(Phase::Stepping(trial, Box::new(self.start(trial)?))),
                None => None,
            },
            Some(Phase::Stepping(trial, mut benchmark)) => match benchmark.poll()? {
                Some(measurement) => self.record(trial, measurement, benchmark.run().is_timed_by_round_trip())?,
                None => Some(Phase::Stepping(trial, benchmark)),
            },
            Some(Phase::Overheads { reads_back, measurement, pending }) if pending.is_ready() => {
                self.add_step((Backend::Gpu, reads_back), &measurement, Some(pending.wait()?));
                None
            }
            waiting => waiting,
        };
        Ok(())
    }

    fn start(&self, trial: Trial) -> Result<Benchmark> {
        let plan = Plan::Measure { duration: self.trial_time, batches: MIN_BATCHES };
        let (machine, backend, reads_back) = match trial {
            Trial::Serial => (self.machine.clone(), Backend::Serial, false),
            Trial::Threads(threads) => (self.machine.with_threads(threads)?, Backend::Parallel, false),
            Trial::Gpu { reads_back } => (self.machine.clone(), Backend::Gpu, reads_back),
        };
        let blocks_drawing = backend == Backend::Gpu && self.is_watched && machine.has_software_adapter();
        if blocks_drawing {
            check_software_is_watchable(self.explanation.steps.iter().map(StepBreakdown::total_ms))?;
        }

        let times_passes = self.prepared.setup.description().time.last_step.is_none() && !blocks_drawing;
        let benchmark = Benchmark::new(&machine, &self.prepared, backend, plan)?;
        Ok(benchmark.with_stepping(Stepping { reads_back, ..self.stepping }, None).with_pass_times(times_passes))
    }

    /// Adds a trial's result to the explanation. For the GPU, gives the phase that times its overheads first.
    fn record(&mut self, trial: Trial, measurement: Measurement, waits_for_each: bool) -> Result<Option<Phase>> {
        if !measurement.median_ms().is_normal() {
            bail!("a step was too short for the clock to time");
        }
        match trial {
            Trial::Serial => self.add_step((Backend::Serial, false), &measurement, None),
            Trial::Threads(threads) => {
                if let Some(serial) = self.explanation.steps.first() {
                    let speedup = serial.total_ms() / measurement.median_ms();
                    self.explanation.threads.push(ThreadPoint { threads, speedup });
                }
                if threads == self.machine.threads {
                    self.add_step((Backend::Parallel, false), &measurement, None);
                }
            }
            Trial::Gpu { reads_back } => {
                let gpu = self.machine.gpu().map_err(anyhow::Error::msg)?;
                let pending = overheads::measure(&gpu, measurement.total(), waits_for_each);
                return Ok(Some(Phase::Overheads { reads_back, measurement: Box::new(measurement), pending }));
            }
        }
        Ok(None)
    }

    fn add_step(&mut self, variant: (Backend, bool), measurement: &Measurement, overheads: Option<Overheads>) {
        // Reading the state back adds nothing to the computing.
        let resident = self.explanation.steps.iter().find(|step| step.backend == Backend::Gpu);
        let max_computing_ms = resident.map_or(f64::INFINITY, |step| step.ms_of(PartKind::Computing));
        let step_ms = measurement.median_ms();
        let breakdown = StepBreakdown::new(variant, step_ms, &measurement.passes(), overheads, max_computing_ms);
        self.explanation.steps.push(breakdown);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::testing::gpus;
    use crate::model::Task;
    use crate::run::prepare;
    use crate::run::tests::{machine, scene};

    #[test]
    fn threads_are_tried_in_powers_of_two_up_to_the_machines_own() {
        assert_eq!(thread_counts(1).collect::<Vec<_>>(), [1]);
        assert_eq!(thread_counts(12).collect::<Vec<_>>(), [1, 2, 4, 8, 12]);
        assert_eq!(thread_counts(16).collect::<Vec<_>>(), [1, 2, 4, 8, 16]);
    }

    #[test]
    fn an_explanation_has_every_thread_count_and_sets_the_gpus_overheads_apart() {
        let Some(gpu) = gpus().first() else { return };
        let prepared = prepare(scene("heat", 500), &Task::default()).unwrap();
        let mut explainer = Explainer::new(&machine(Some(gpu)), prepared, Stepping::default(), Duration::ZERO);
        while !explainer.is_done() {
            explainer.sleep();
            explainer.poll();
        }

        let Explanation { threads, steps, .. } = explainer.explanation();
        assert_eq!(explainer.failures(), [""; 0]);
        assert_eq!(threads.iter().map(|point| point.threads).collect::<Vec<_>>(), [1, 2, 3]);
        let rows: Vec<_> = steps.iter().map(|step| (step.label(), step.ms_of(PartKind::FixedCost) > 0.0)).collect();
        let expected = [("Serial", false), ("Parallel", false), ("GPU", true), ("GPU, read back every step", true)];
        assert_eq!(rows, expected.map(|(label, has_fixed_cost)| (label.to_owned(), has_fixed_cost)));
        assert!(steps[0].parts.iter().any(|part| part.name == "iterate"), "{steps:?}");
    }
}
