//! The network on the CPU. Serial has one part, and parallel about one for each thread.

use std::sync::Arc;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

use super::part::{Part, Window, offsets};
use super::state::{Arrays, with_ring};
use super::touch::Touch;
use super::{Constants, Tuning};
use crate::gpu::Pending;
use crate::model::{Batch, Edit, Event, Frame, Params, Report, State, Stepper, Task, Values, pass};
use crate::numerics::Threads;
use crate::numerics::simd::widest;
use crate::sims::spiking::network::Network;

/// Waking a thread for fewer neuron updates than this costs more than it saves.
pub const FEWEST_UPDATES_PER_PART: usize = 4096;
/// Every window waits for its slowest part. So a pool of so many threads leaves one core for drawing.
const THREADS_WITH_ONE_TO_SPARE: usize = 8;

fn most_parts(threads: Threads) -> usize {
    let count = if threads == Threads::Pool { rayon::current_num_threads() } else { 1 };
    if count >= THREADS_WITH_ONE_TO_SPARE { count - 1 } else { count }
}

pub struct CpuNetwork {
    network: Arc<Network>,
    constants: Constants,
    tuning: Tuning,
    threads: Threads,
    step: u64,
    parts: Vec<Part>,
    /// Those that learn. Each is changed only by the part that holds its target.
    weights: Vec<AtomicI32>,
    traces: Vec<i32>,
    /// Who fired in each step of the last window, in order.
    sources: Vec<Vec<u32>>,
}

impl CpuNetwork {
    pub fn new(network: Arc<Network>, threads: Threads, state: &State, params: &Params) -> Self {
        let ((constants, tuning), arrays, neurons) =
            (network.tuned(params), Arrays::of(state), network.wiring.neurons());
        let count = (neurons * constants.window() as usize / FEWEST_UPDATES_PER_PART).clamp(1, most_parts(threads));
        let part = |index: usize| {
            Part::new(
                neurons * index / count..neurons * (index + 1) / count,
                &tuning.populations,
                &network.wiring,
                arrays,
            )
        };
        Self {
            parts: threads.map(0..count, part),
            threads: if count > 1 { threads } else { Threads::One },
            weights: arrays.weights.iter().copied().map(AtomicI32::new).collect(),
            traces: Vec::new(),
            sources: Vec::new(),
            step: state.step,
            network,
            constants,
            tuning,
        }
    }

    fn run_window(&mut self, steps: u32) {
        let Self { network, constants, tuning, threads, parts, weights, traces, sources, .. } = self;
        let window = Window { constants, tuning, wiring: &network.wiring, first_step: self.step, steps };
        let update = |part: &mut Part| {
            widest(
                #[inline(always)]
                || part.update(window),
            )
        };
        pass("update", || threads.each(parts.iter_mut(), update));
        self.step += u64::from(steps);

        sources.resize(steps as usize, Vec::new());
        sources.iter_mut().for_each(Vec::clear);
        for &[neuron, spikes] in parts.iter().flat_map(|part| &part.fired) {
            offsets(spikes).for_each(|offset| sources[offset as usize].push(neuron));
        }
        if constants.delivers == 0 || sources.iter().all(Vec::is_empty) {
            return;
        }
        if constants.learns() {
            traces.clear();
            parts.iter().for_each(|part| part.append_traces(traces));
        }
        let (packing, own_weights) = (network.wiring.packing, &network.wiring.own_weights);
        let deliver = |part: &mut Part| match &network.incoming {
            Some(incoming) => {
                part.deliver(window, sources, |synapse, _| weights[synapse].load(Relaxed));
                part.learn(window, &sources[0], incoming, traces, weights);
            }
            None if own_weights.is_empty() => {
                part.deliver(window, sources, |_, word| tuning.weights[packing.code(word)])
            }
            None => part.deliver(window, sources, |synapse, _| own_weights[synapse]),
        };
        pass("deliver", || threads.each(parts.iter_mut(), deliver));
    }
}

impl Stepper for CpuNetwork {
    fn advance(&mut self, batch: &Batch, task: &Task) -> Pending<Report> {
        let last_step = self.step + batch.fixed_steps(self.step, self.network.step_seconds);
        let (stride, mut report) = (self.network.event_stride(batch.all_events), Report::default());
        while self.step < last_step && !task.is_cancelled() {
            let first_step = self.step;
            self.run_window((last_step - first_step).min(self.constants.window().into()) as u32);
            let watched = self.parts.iter().flat_map(|part| &part.watched);
            for ((neurons, &potential), step) in self.sources.iter().zip(watched).zip(first_step + 1..) {
                report.rows.push(self.network.row(step, neurons.len(), potential));
                let reported = neurons.iter().filter(|neuron| neuron.is_multiple_of(stride));
                report.events.extend(reported.map(|&element| Event { step, element }));
            }
        }
        Pending::ready(Report { step: self.step, time: self.network.seconds(self.step), ..report })
    }

    fn apply(&mut self, edit: &Edit) {
        match edit {
            Edit::Params(params) => (self.constants, self.tuning) = self.network.tuned(params),
            Edit::Paint(_) => {}
            Edit::Action(action) => {
                let touch = Touch::new(action, self.network.step_seconds);
                let touched = |neuron, population: usize, cell| {
                    touch.applied(self.network.position(neuron), &self.tuning.populations[population], cell)
                };
                self.threads.each(self.parts.iter_mut(), |part| part.change_cells(touched));
            }
        }
    }

    fn state(&mut self) -> Pending<State> {
        let rows =
            (0..self.constants.ring_depth()).flat_map(|row| self.parts.iter().map(move |part| part.ring_row(row)));
        let arrays = Arrays {
            cells: &self.parts.iter().flat_map(Part::cells).collect::<Vec<_>>(),
            histories: &self.parts.iter().map(|part| part.histories.as_slice()).collect::<Vec<_>>().concat(),
            ring: &[],
            weights: &self.weights.iter().map(|weight| weight.load(Relaxed)).collect::<Vec<_>>(),
        };
        Pending::ready(with_ring(self.network.pack(self.step, arrays), rows.collect::<Vec<_>>().concat()))
    }

    fn frame(&mut self) -> Frame {
        let mut fields = [const { Vec::new() }; 3];
        for (cell, history) in self.parts.iter().flat_map(|part| part.cells().zip(&part.histories)) {
            let values = self.network.display.fields(cell.potential, history, self.step);
            fields.iter_mut().zip(values).for_each(|(field, value)| field.push(value));
        }
        self.network.frame(fields.map(Values::from))
    }
}
