//! One trial on the CPU. Its neurons are split into partitions, each of which one thread steps.

use std::ops::Range;

use super::partition::{Fired, Partition, Potential};
use super::plastic_synapses::PlasticSynapses;
use super::window::{Context, Window};
use crate::model::{Event, State, pass};
use crate::numerics::Threads;
use crate::numerics::simd::with_widest_simd;
use crate::sims::spiking::engine::constants::{Coefficients, Constants};
use crate::sims::spiking::engine::experiment::Experiment;
use crate::sims::spiking::engine::neuron::Neuron;
use crate::sims::spiking::engine::spike_stats::SpikeStats;
use crate::sims::spiking::engine::state::NetworkState;
use crate::sims::spiking::engine::word_changes::set_bits;

/// Neurons that have come to rest are looked for once in this many steps, which is about how long that takes.
const STEPS_BETWEEN_REGROUPINGS: u64 = 2048;

/// What a trial's steps add to a report.
#[derive(Default)]
pub struct TrialLog {
    /// The spikes of each step.
    pub spikes: Vec<u32>,
    /// The potentials that each step records. Only the first trial has them.
    pub potentials: Vec<i32>,
    pub events: Vec<Event>,
}

/// What all trials read.
#[derive(Clone, Copy)]
pub struct Shared<'a> {
    pub experiment: &'a Experiment,
    pub coefficients: &'a Coefficients,
}

impl<'a> Shared<'a> {
    fn context(self, constants: &'a Constants) -> Context<'a> {
        Context {
            constants,
            coefficients: self.coefficients,
            wiring: &self.experiment.network.wiring,
            protocol: self.experiment.protocol(constants.trial as usize),
        }
    }
}

pub struct CpuTrial {
    constants: Constants,
    threads: Threads,
    partitions: Vec<Partition>,
    plastic_synapses: PlasticSynapses,
    /// The neurons that fired in each step of the last window and are not silenced.
    sent_by_step: Vec<Vec<u32>>,
}

impl CpuTrial {
    pub fn new(shared: Shared, constants: Constants, state: &State, partition_count: usize) -> Self {
        let arrays = NetworkState::of(state);
        let neurons = arrays.neurons.len();
        let threads = Threads::pool_if(partition_count > 1);
        let partition = |index: usize| {
            let range = neurons * index / partition_count..neurons * (index + 1) / partition_count;
            Partition::new(shared.context(&constants), range, &arrays)
        };
        Self {
            partitions: threads.map(0..partition_count, partition),
            plastic_synapses: PlasticSynapses::new(&arrays),
            sent_by_step: Vec::new(),
            constants,
            threads,
        }
    }

    pub fn index(&self) -> usize {
        self.constants.trial as usize
    }

    /// Takes these steps. The spikes of neurons whose index is a multiple of `event_stride` are logged as events.
    pub fn advance(&mut self, shared: Shared, steps: Range<u64>, event_stride: Option<u32>) -> TrialLog {
        let constants = self.constants;
        let context = shared.context(&constants);
        let mut log = TrialLog::default();
        for steps in shared.experiment.windows(steps) {
            let window = Window { context, first_step: steps.start, steps: (steps.end - steps.start) as u32 };
            self.update(window);
            self.log_window(window, event_stride, &mut log);
            self.deliver(shared, window);

            if steps.start / STEPS_BETWEEN_REGROUPINGS != steps.end / STEPS_BETWEEN_REGROUPINGS {
                self.threads
                    .each(self.partitions.iter_mut(), |partition| partition.lanes.regroup_if_worthwhile(context));
            }
        }
        log
    }

    fn update(&mut self, window: Window) {
        let update = |partition: &mut Partition| {
            with_widest_simd(
                #[inline(always)]
                || partition.update(window),
            )
        };
        pass("update", || self.threads.each(self.partitions.iter_mut(), update));
    }

    /// Adds the window that has just been updated to `log`, and lists the spikes to send.
    fn log_window(&mut self, window: Window, event_stride: Option<u32>, log: &mut TrialLog) {
        let steps_before = log.spikes.len();
        log.spikes.resize(steps_before + window.steps as usize, 0);
        self.sent_by_step.resize(window.steps as usize, Vec::new());
        self.sent_by_step.iter_mut().for_each(Vec::clear);

        for &Fired { neuron, spike_mask, is_silenced } in self.partitions.iter().flat_map(|partition| &partition.fired)
        {
            for offset in set_bits(spike_mask) {
                log.spikes[steps_before + offset as usize] += 1;
                if !is_silenced {
                    self.sent_by_step[offset as usize].push(neuron);
                }
                if event_stride.is_some_and(|stride| neuron.is_multiple_of(stride)) {
                    let step = window.first_step + u64::from(offset) + 1;
                    log.events.push(Event { step, trial: self.constants.trial, element: neuron });
                }
            }
        }

        if self.constants.trial == 0 {
            let per_step = self.constants.recorded_potentials as usize;
            log.potentials.resize(per_step * log.spikes.len(), 0);
            for &Potential { offset, place, value } in
                self.partitions.iter().flat_map(|partition| &partition.potentials)
            {
                log.potentials[per_step * (steps_before + offset as usize) + place as usize] = value;
            }
        }
    }

    fn deliver(&mut self, shared: Shared, window: Window) {
        let Self { constants, threads, partitions, plastic_synapses, sent_by_step } = self;
        if constants.is_plastic() {
            plastic_synapses.update_terminals(window, partitions.iter().flat_map(|partition| &partition.fired));
        }
        if constants.delivers_spikes == 0 || partitions.iter().all(|partition| partition.fired.is_empty()) {
            return;
        }

        let network = &shared.experiment.network;
        let packing = network.wiring.packing;
        let weights_by_code = shared.coefficients.weights.as_slice();
        let individual_weights = network.wiring.individual_weights.as_slice();
        let deliver = |partition: &mut Partition| {
            if constants.is_plastic() {
                let transmit = |source, synapse, word| plastic_synapses.transmit(window, source, synapse, word);
                partition.deliver(window, sent_by_step, transmit);
                if let Some(incoming) = &network.incoming {
                    plastic_synapses.potentiate(window, partition, incoming);
                }
            } else if individual_weights.is_empty() {
                partition.deliver(window, sent_by_step, |_, _, word| weights_by_code[packing.code(word)]);
            } else {
                partition.deliver(window, sent_by_step, |_, synapse, _| individual_weights[synapse]);
            }
        };
        pass("deliver", || threads.each(partitions.iter_mut(), deliver));
    }

    /// Follows a change of the live parameters.
    pub fn adapt_to(&mut self, shared: Shared, constants: Constants) {
        self.constants = constants;
        self.threads.each(self.partitions.iter_mut(), |partition| partition.lanes.adapt_to(shared.context(&constants)));
    }

    /// Replaces each neuron by `change(its index, its population's index, the neuron)`.
    pub fn map_neurons(&mut self, shared: Shared, change: impl Fn(usize, usize, Neuron) -> Neuron + Sync) {
        let context = shared.context(&self.constants);
        let change = |index: usize, neuron| change(index, context.population_of(index), neuron);
        self.threads.each(self.partitions.iter_mut(), |partition| partition.lanes.map_neurons(context, change));
    }

    /// Each neuron with its statistics, in order.
    pub fn neurons(&self) -> impl Iterator<Item = (Neuron, &SpikeStats)> {
        self.partitions
            .iter()
            .flat_map(|partition| partition.lanes.all_neurons().into_iter().zip(&partition.spike_stats))
    }

    /// A state that has this trial's arrays.
    pub fn state(&self) -> State {
        let neurons: Vec<_> = self.partitions.iter().flat_map(|partition| partition.lanes.all_neurons()).collect();
        let spike_stats: Vec<_> = self.partitions.iter().map(|partition| partition.spike_stats.as_slice()).collect();
        let mut ring = vec![0; self.constants.ring_depth() * neurons.len()];
        for (row, values) in ring.chunks_mut(neurons.len()).enumerate() {
            for Partition { lanes, .. } in &self.partitions {
                lanes.copy_ring_row(row, &mut values[lanes.neurons.clone()]);
            }
        }

        let terminals = self.plastic_synapses.terminals();
        let arrays = NetworkState {
            neurons: &neurons,
            spike_stats: &spike_stats.concat(),
            ring: ring.into(),
            plastic_weights: &self.plastic_synapses.weights(),
            terminals: self.constants.is_plastic().then_some(&terminals),
        };
        arrays.add_to(State::default())
    }
}
