//! The network on the CPU. The neurons are split into partitions: one for serial, and about one a thread for parallel.

mod block;
mod partition;

use std::sync::Arc;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

use self::partition::{Partition, Window, spike_offsets};
use super::brush::Brush;
use super::constants::{Coefficients, Constants};
use super::network::Network;
use super::state::NetworkState;
use crate::gpu::Pending;
use crate::model::{Batch, Edit, Event, Frame, Params, Report, State, Stepper, Task, Values, pass};
use crate::numerics::Threads;
use crate::numerics::simd::with_widest_simd;

/// Waking a thread for fewer neuron updates than this costs more than it saves.
pub const MIN_UPDATES_PER_PARTITION: usize = 4096;
/// Every window waits for its slowest partition, so a pool of at least this many threads leaves one core for drawing.
const MIN_THREADS_TO_SPARE_ONE: usize = 8;

fn max_partitions(threads: Threads) -> usize {
    let count = if threads == Threads::Pool { rayon::current_num_threads() } else { 1 };
    if count >= MIN_THREADS_TO_SPARE_ONE { count - 1 } else { count }
}

pub struct CpuNetwork {
    network: Arc<Network>,
    constants: Constants,
    coefficients: Coefficients,
    threads: Threads,
    step: u64,
    partitions: Vec<Partition>,
    /// Each is changed only by the partition that holds its target. The atomics only let threads share the array.
    plastic_weights: Vec<AtomicI32>,
    /// A copy of every neuron's STDP trace, which all partitions read during delivery.
    traces: Vec<i32>,
    /// The neurons that fired in each step of the last window, in rising order.
    fired_by_step: Vec<Vec<u32>>,
}

impl CpuNetwork {
    pub fn new(network: Arc<Network>, threads: Threads, state: &State, params: &Params) -> Self {
        let (constants, coefficients) = network.constants_and_coefficients(params);
        let arrays = NetworkState::of(state);
        let neurons = network.neurons();

        let updates_per_window = neurons * constants.window_steps() as usize;
        let count = (updates_per_window / MIN_UPDATES_PER_PARTITION).clamp(1, max_partitions(threads));
        let partition = |index: usize| {
            let range = neurons * index / count..neurons * (index + 1) / count;
            Partition::new(range, &coefficients.populations, &network.wiring, &arrays)
        };
        Self {
            partitions: threads.map(0..count, partition),
            threads: if count > 1 { threads } else { Threads::One },
            plastic_weights: arrays.plastic_weights.iter().copied().map(AtomicI32::new).collect(),
            traces: Vec::new(),
            fired_by_step: Vec::new(),
            step: state.step,
            network,
            constants,
            coefficients,
        }
    }

    /// Updates every neuron for `steps` steps, and then delivers their spikes.
    fn run_window(&mut self, steps: u32) {
        let Self {
            network, constants, coefficients, threads, partitions, plastic_weights, traces, fired_by_step, ..
        } = self;
        let window = Window { constants, coefficients, wiring: &network.wiring, first_step: self.step, steps };
        let update = |partition: &mut Partition| {
            with_widest_simd(
                #[inline(always)]
                || partition.update(window),
            )
        };
        pass("update", || threads.each(partitions.iter_mut(), update));
        self.step += u64::from(steps);

        fired_by_step.resize(steps as usize, Vec::new());
        fired_by_step.iter_mut().for_each(Vec::clear);
        for &[neuron, mask] in partitions.iter().flat_map(|partition| &partition.fired) {
            for offset in spike_offsets(mask) {
                fired_by_step[offset as usize].push(neuron);
            }
        }
        if constants.delivers_spikes == 0 || fired_by_step.iter().all(Vec::is_empty) {
            return;
        }

        if constants.is_plastic() {
            traces.clear();
            for partition in partitions.iter() {
                partition.append_traces(traces);
            }
        }
        let packing = network.wiring.packing;
        let individual_weights = &network.wiring.individual_weights;
        let deliver = |partition: &mut Partition| match &network.incoming {
            Some(incoming) => {
                partition.deliver(window, fired_by_step, |synapse, _| plastic_weights[synapse].load(Relaxed));
                partition.apply_stdp(window, &fired_by_step[0], incoming, traces, plastic_weights);
            }
            None if individual_weights.is_empty() => {
                partition.deliver(window, fired_by_step, |_, word| coefficients.weights[packing.code(word)])
            }
            None => partition.deliver(window, fired_by_step, |synapse, _| individual_weights[synapse]),
        };
        pass("deliver", || threads.each(partitions.iter_mut(), deliver));
    }
}

impl Stepper for CpuNetwork {
    fn advance(&mut self, batch: &Batch, task: &Task) -> Pending<Report> {
        let last_step = self.step + batch.fixed_steps(self.step, self.network.step_seconds);
        let event_stride = self.network.event_stride(batch.all_events);
        let mut report = Report::default();
        while self.step < last_step && !task.is_cancelled() {
            let first_step = self.step;
            self.run_window((last_step - first_step).min(self.constants.window_steps().into()) as u32);

            let potentials = self.partitions.iter().flat_map(|partition| &partition.watched_potentials);
            for ((fired, &potential), step) in self.fired_by_step.iter().zip(potentials).zip(first_step + 1..) {
                report.rows.push(self.network.series_row(step, fired.len(), potential));
                let reported = fired.iter().filter(|neuron| neuron.is_multiple_of(event_stride));
                report.events.extend(reported.map(|&element| Event { step, element }));
            }
        }
        Pending::ready(Report { step: self.step, time: self.network.seconds(self.step), ..report })
    }

    fn apply(&mut self, edit: &Edit) {
        match edit {
            Edit::Params(params) => {
                (self.constants, self.coefficients) = self.network.constants_and_coefficients(params)
            }
            Edit::Paint(_) => {}
            Edit::Action(action) => {
                let brush = Brush::new(action, self.network.step_seconds);
                let touched = |index, population: usize, neuron| {
                    brush.apply(self.network.position(index), &self.coefficients.populations[population], neuron)
                };
                self.threads.each(self.partitions.iter_mut(), |partition| partition.map_neurons(touched));
            }
        }
    }

    fn state(&mut self) -> Pending<State> {
        let partitions = &self.partitions;
        let neurons: Vec<_> = partitions.iter().flat_map(Partition::neurons).collect();
        let spike_stats: Vec<_> = partitions.iter().map(|partition| partition.spike_stats.as_slice()).collect();
        let plastic_weights: Vec<_> = self.plastic_weights.iter().map(|weight| weight.load(Relaxed)).collect();
        let ring_pieces: Vec<_> = (0..self.constants.ring_depth())
            .flat_map(|row| partitions.iter().map(move |partition| partition.ring_row(row)))
            .collect();

        let arrays = NetworkState {
            neurons: &neurons,
            spike_stats: &spike_stats.concat(),
            ring: ring_pieces.concat().into(),
            plastic_weights: &plastic_weights,
        };
        Pending::ready(self.network.pack(self.step, arrays))
    }

    fn frame(&mut self) -> Frame {
        let mut fields = [const { Vec::new() }; 3];
        for (neuron, stats) in
            self.partitions.iter().flat_map(|partition| partition.neurons().zip(&partition.spike_stats))
        {
            let values = self.network.field_scales.fields(neuron.potential, stats, self.step);
            for (field, value) in fields.iter_mut().zip(values) {
                field.push(value);
            }
        }
        self.network.frame(fields.map(Values::from))
    }
}
