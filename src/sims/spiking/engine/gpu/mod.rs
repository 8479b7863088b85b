//! The network on the GPU. For each trial, a window is one dispatch to update the neurons, and one to deliver for each
//! shard of synapses.

mod buffers;
mod events;
#[cfg(test)]
mod tests;
mod trial;

use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use bytemuck::cast_slice;

use self::buffers::{MAX_BATCH_STEPS, MAX_BATCH_WINDOWS, SharedBuffers, Window, record_words};
use self::events::{EventList, Reporting, sorted_events};
use self::trial::{GpuTrial, Parts};
use super::brush::Brush;
use super::constants::{Coefficients, Constants};
use super::experiment::{Experiment, StepRecord};
use super::plasticity::Terminal;
use super::spike_stats::SpikeStats;
use crate::gpu::{Gpu, Kernel, Pending, Read};
use crate::model::{Batch, Edit, Frame, Params, Report, State, Stepper, Task, Values, binding_shortfall};

/// With more trials, a batch has fewer windows.
const MAX_TRIALS_IN_FULL_BATCH: usize = 4;

/// Says which array is too large for one binding, if any is. Only the synapses by source can be split.
pub fn unavailable_reason(experiment: &Experiment, gpu: &Gpu) -> Option<String> {
    let network = &experiment.network;
    let neurons = network.neurons();
    let learning_bytes = network.incoming.as_ref().map_or(0, |incoming| {
        size_of_val(incoming.entries.as_slice()).max(size_of_val(network.wiring.individual_weights.as_slice()))
    });
    let arrays = [
        ("the spikes in flight", neurons * network.base_constants.ring_depth() * size_of::<i32>()),
        ("the neurons' records", neurons * size_of::<SpikeStats>()),
        ("the synapses that learn", learning_bytes),
        ("the plastic projections' traces", network.base_constants.terminals as usize * size_of::<Terminal>()),
        ("the spikes of all trials", events::min_bytes(experiment)),
        ("the stimuli", size_of_val(experiment.design.protocol.words())),
    ];
    arrays.into_iter().find_map(|(what, bytes)| binding_shortfall(gpu, what, bytes, neurons))
}

pub struct GpuNetwork {
    gpu: Gpu,
    experiment: Arc<Experiment>,
    /// The first trial's.
    constants: Constants,
    coefficients: Coefficients,
    step: u64,
    shared: SharedBuffers,
    events: EventList,
    trials: Vec<GpuTrial>,
}

impl GpuNetwork {
    pub fn new(experiment: Arc<Experiment>, gpu: &Gpu, state: &State, params: &Params) -> Result<Self> {
        let network = experiment.network.on_device(gpu)?;
        let (constants, coefficients) = experiment.constants_and_coefficients(params);
        let shared = SharedBuffers::upload(gpu, &experiment, constants, &coefficients)?;
        let events = EventList::new(gpu, &experiment);

        let parts = Parts {
            gpu,
            experiment: &experiment,
            coefficients: &coefficients,
            network: &network,
            shared: &shared,
            events: &events.buffer,
        };
        let new_trial = |trial: usize| {
            GpuTrial::new(parts, experiment.trial_constants(constants, trial), &*experiment.unpack_trial(state, trial)?)
        };
        let trials = experiment.all_trials().map(new_trial).collect::<Result<_>>()?;
        Ok(Self { gpu: gpu.clone(), experiment, constants, coefficients, step: state.step, shared, events, trials })
    }

    /// Submits one dispatch of each kernel, with a thread for each neuron, at the current step.
    fn for_each_neuron<'a>(&self, kernels: impl IntoIterator<Item = &'a Kernel>) {
        self.shared.windows.write(&self.gpu, &[Window { first_step: self.step as u32, ..Window::default() }]);
        let mut work = self.gpu.work("neurons");
        for kernel in kernels {
            work.each_with_row(kernel, self.experiment.network.neurons(), 0);
        }
        work.submit();
    }

    /// The table's rows for the windows of a batch.
    fn windows(&self, steps: Range<u64>, reporting: Reporting, max_events: usize) -> Vec<Window> {
        let window = |(Range { start, end }, index): (Range<u64>, u32)| Window {
            first_step: start as u32,
            first_slot: (start % u64::from(self.constants.ring_slots)) as u32,
            steps: (end - start) as u32,
            index,
            steps_before: (start - steps.start) as u32,
            event_stride: reporting.stride,
            reported_trials: reporting.trials as u32,
            event_capacity: max_events as u32,
        };
        self.experiment.windows(steps.clone()).zip(0..).map(window).collect()
    }
}

/// The report of a batch, but for its events, from the words of [`SharedBuffers::step_records`].
fn report(experiment: &Experiment, steps: Range<u64>, records: &[u32], record_words: usize) -> Report {
    let row = |(words, step): (&[u32], u64)| {
        experiment.series_row(step, StepRecord { spikes: words[0], potentials: cast_slice(&words[1..]) })
    };
    let rows = records.chunks(record_words).zip(steps.start + 1..=steps.end).map(row).collect();
    Report { step: steps.end, time: experiment.network.seconds(steps.end), rows, ..Report::default() }
}

impl Stepper for GpuNetwork {
    fn advance(&mut self, batch: &Batch, _: &Task) -> Pending<Report> {
        let experiment = Arc::clone(&self.experiment);
        let first_step = self.step;
        let step_count = batch.fixed_steps(first_step, experiment.network.step_seconds);
        let steps = first_step..first_step + step_count;
        self.step = steps.end;

        let reporting = Reporting::new(&experiment, batch.all_events, &self.coefficients);
        let max_events = reporting.max_events(&experiment, step_count);
        let windows = self.windows(steps.clone(), reporting, max_events);
        self.shared.windows.write(&self.gpu, &windows);

        let mut work = self.gpu.work("network steps");
        work.encoder().clear_buffer(&self.shared.step_records, 0, None);
        work.encoder().clear_buffer(&self.events.buffer, 0, Some(size_of::<u32>() as u64));
        for trial in &self.trials {
            trial.clear_counts(&mut work, windows.len());
        }
        for trial in &self.trials {
            for row in 0..windows.len() {
                trial.record_window(&mut work, row);
            }
        }

        let copy = self.events.copy_if_long(&self.gpu, &mut work, &experiment, max_events);
        let record_words = record_words(&self.constants);
        let reads = [
            Read::of::<u32>(&self.shared.step_records, step_count.max(1) as usize * record_words),
            self.events.read(if copy.is_some() { 0 } else { max_events }),
        ];
        let Some(copy) = copy else {
            return work.submit_and_read(reads, move |[records, events]| Report {
                events: sorted_events(&events, first_step),
                ..report(&experiment, steps, &records, record_words)
            });
        };
        let stepped = work.submit_and_read(reads, |words| words);
        Pending::from_future(async move {
            let [records, header] = stepped.wait_async().await?;
            let events = copy.read(header[0], first_step).await?;
            Ok(Report { events, ..report(&experiment, steps, &records, record_words) })
        })
    }

    fn apply(&mut self, edit: &Edit) {
        match edit {
            Edit::Params(params) => {
                (self.constants, self.coefficients) = self.experiment.constants_and_coefficients(params);
                self.shared.write_coefficients(&self.gpu, &self.coefficients);
                for (index, trial) in self.trials.iter_mut().enumerate() {
                    trial.set_constants(&self.gpu, self.experiment.trial_constants(self.constants, index));
                }
            }
            Edit::Paint(_) => {}
            Edit::Action(action) => {
                self.gpu.write(&self.shared.brush, &[Brush::new(action, self.experiment.network.step_seconds)]);
                self.for_each_neuron(self.trials.iter().map(|trial| &trial.brush_kernel));
            }
        }
    }

    fn state(&mut self) -> Pending<State> {
        let experiment = Arc::clone(&self.experiment);
        let step = self.step;
        let trials: Vec<_> = self.trials.iter().map(|trial| trial.packed_state(&self.gpu, &experiment)).collect();
        Pending::all(trials).map(move |packed| experiment.join_trials(step, packed))
    }

    fn frame(&mut self) -> Frame {
        self.for_each_neuron([&self.trials[0].fields_kernel]);
        self.experiment.network.frame(self.shared.fields.clone().map(Values::Device))
    }

    fn max_batch_steps(&self, all_events: bool) -> u64 {
        // Each trial has dispatches of its own, and a batch of very many takes long to record.
        let max_windows =
            (MAX_BATCH_WINDOWS * MAX_TRIALS_IN_FULL_BATCH / self.trials.len()).clamp(1, MAX_BATCH_WINDOWS);
        let limit = MAX_BATCH_STEPS.min(max_windows * self.constants.window_steps() as usize);
        let reporting = Reporting::new(&self.experiment, all_events, &self.coefficients);
        self.events.max_steps(&self.experiment, reporting, limit as u64)
    }
}
