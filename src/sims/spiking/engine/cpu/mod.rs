//! The network on the CPU. Threads share out the trials, and any that are left over share out a trial's neurons.

mod block;
mod delivery;
mod lanes;
mod partition;
mod plastic_synapses;
mod subthreshold;
mod trial;
mod window;

use std::ops::Range;
use std::sync::Arc;

use self::trial::{CpuTrial, Shared, TrialLog};
use super::brush::Brush;
use super::constants::Coefficients;
use super::experiment::{Experiment, StepRecord};
use crate::gpu::Pending;
use crate::model::{Batch, Edit, Frame, Params, Report, State, Stepper, Task, Values};
use crate::numerics::Threads;

/// Waking a thread for fewer neuron updates than this costs more than it saves.
pub const MIN_UPDATES_PER_PARTITION: usize = 4096;
/// Every window waits for its slowest partition, so a pool of at least this many threads leaves one core for drawing.
const MIN_THREADS_TO_SPARE_ONE: usize = 8;
/// One of several trials takes about this many steps in a row, so that its neurons stay in the cache.
const MAX_TURN_STEPS: usize = 256;
/// A single trial takes a turn of about this many neuron updates, which is a few milliseconds.
const UPDATES_PER_TURN: usize = 1 << 20;

fn thread_count(threads: Threads) -> usize {
    let count = if threads == Threads::Pool { rayon::current_num_threads() } else { 1 };
    if count >= MIN_THREADS_TO_SPARE_ONE { count - 1 } else { count }
}

pub struct CpuNetwork {
    experiment: Arc<Experiment>,
    coefficients: Coefficients,
    /// How the trials are shared out.
    threads: Threads,
    step: u64,
    trials: Vec<CpuTrial>,
}

impl CpuNetwork {
    pub fn new(experiment: Arc<Experiment>, threads: Threads, state: &State, params: &Params) -> Self {
        let (constants, coefficients) = experiment.constants_and_coefficients(params);
        let trial_count = experiment.all_trials().len();
        let updates_per_window = experiment.network.neurons() * constants.window_steps() as usize;
        let partition_count =
            (updates_per_window / MIN_UPDATES_PER_PARTITION).min(thread_count(threads) / trial_count).max(1);

        let shared = Shared { experiment: &experiment, coefficients: &coefficients };
        let new_trial = |trial: usize| {
            let state = experiment.unpack_trial(state, trial).expect("the state has been checked");
            CpuTrial::new(shared, experiment.trial_constants(constants, trial), &state, partition_count)
        };
        let threads = if trial_count > 1 { threads } else { Threads::One };
        let trials = threads.map(experiment.all_trials(), new_trial);
        Self { experiment, coefficients, threads, step: state.step, trials }
    }

    /// About how many steps are taken between two looks at whether the batch has been cancelled.
    fn turn_steps(&self) -> u32 {
        let affordable = (UPDATES_PER_TURN / self.experiment.network.neurons()).clamp(1, MAX_TURN_STEPS);
        (if self.trials.len() > 1 { MAX_TURN_STEPS } else { affordable }) as u32
    }

    /// Takes every trial through these steps, and adds them to `report`.
    fn take_turn(&mut self, steps: Range<u64>, batch: &Batch, event_stride: u32, report: &mut Report) {
        let experiment = &*self.experiment;
        let shared = Shared { experiment, coefficients: &self.coefficients };
        let advance = |trial: &mut CpuTrial| {
            let is_reported = experiment.reported_trials(batch.all_events).contains(&trial.index());
            trial.advance(shared, steps.clone(), is_reported.then_some(event_stride))
        };
        let logs: Vec<TrialLog> = self.threads.map(self.trials.iter_mut(), advance);

        let potentials = logs[0].potentials.chunks(1 + experiment.design.recordings.len());
        for (index, (potentials, step)) in potentials.zip(steps.start + 1..).enumerate() {
            let spikes = logs[experiment.trials()].iter().map(|log| log.spikes[index]).sum();
            report.rows.push(experiment.series_row(step, StepRecord { spikes, potentials }));
        }
        let events_before = report.events.len();
        report.events.extend(logs.into_iter().flat_map(|log| log.events));
        report.events[events_before..].sort_unstable();
    }
}

impl Stepper for CpuNetwork {
    fn advance(&mut self, batch: &Batch, task: &Task) -> Pending<Report> {
        let network = Arc::clone(&self.experiment.network);
        let last_step = self.step + batch.fixed_steps(self.step, network.step_seconds);
        let event_stride = self.experiment.event_stride(batch.all_events, &self.coefficients);
        let turn_steps = self.turn_steps().next_multiple_of(network.base_constants.window_steps());

        let mut report = Report::default();
        while self.step < last_step && !task.is_cancelled() {
            let steps = self.step..last_step.min(self.step + u64::from(turn_steps));
            self.step = steps.end;
            self.take_turn(steps, batch, event_stride, &mut report);
        }
        Pending::ready(Report { step: self.step, time: network.seconds(self.step), ..report })
    }

    fn apply(&mut self, edit: &Edit) {
        let experiment = &*self.experiment;
        match edit {
            Edit::Params(params) => {
                let (constants, coefficients) = experiment.constants_and_coefficients(params);
                self.coefficients = coefficients;
                let shared = Shared { experiment, coefficients: &self.coefficients };
                self.threads.each(self.trials.iter_mut(), |trial| {
                    trial.adapt_to(shared, experiment.trial_constants(constants, trial.index()))
                });
            }
            Edit::Paint(_) => {}
            Edit::Action(action) => {
                let brush = Brush::new(action, experiment.network.step_seconds);
                let shared = Shared { experiment, coefficients: &self.coefficients };
                let touched = |index, population: usize, neuron| {
                    brush.apply(
                        experiment.network.position(index),
                        &shared.coefficients.populations[population],
                        neuron,
                    )
                };
                self.threads.each(self.trials.iter_mut(), |trial| trial.map_neurons(shared, touched));
            }
        }
    }

    fn state(&mut self) -> Pending<State> {
        let packed =
            self.threads.map(self.trials.iter(), |trial| self.experiment.pack_trial(trial.index(), trial.state()));
        Pending::ready(self.experiment.join_trials(self.step, packed))
    }

    fn frame(&mut self) -> Frame {
        let network = &self.experiment.network;
        let mut fields = [const { Vec::new() }; 3];
        for (neuron, stats) in self.trials[0].neurons() {
            let values = network.field_scales.fields(neuron.potential, stats, self.step);
            for (field, value) in fields.iter_mut().zip(values) {
                field.push(value);
            }
        }
        network.frame(fields.map(Values::from))
    }
}
