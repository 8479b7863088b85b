//! The neurons that one thread owns, with their future input.
//! A thread delivers only to its own, so it needs no atomics.

use std::ops::Range;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

use super::block::{Block, LANES};
use crate::numerics::simd::prefetch;
use crate::sims::spiking::engine::constants::{Coefficients, Constants};
use crate::sims::spiking::engine::neuron::{
    BURSTING, IZHIKEVICH, LIF_DELTA, LIF_EXP, Neuron, POISSON_SOURCE, Population,
};
use crate::sims::spiking::engine::spike_stats::SpikeStats;
use crate::sims::spiking::engine::state::NetworkState;
use crate::sims::spiking::engine::wiring::{Incoming, Wiring};

const WORDS_PER_CACHE_LINE: usize = 16;
/// Storing the ends of row segments with fewer synapses than this would add over a quarter to their memory.
const MIN_CACHED_SEGMENT: usize = 8;

/// The steps between two deliveries of spikes, and what all partitions read during them.
#[derive(Clone, Copy)]
pub struct Window<'a> {
    pub constants: &'a Constants,
    pub coefficients: &'a Coefficients,
    pub wiring: &'a Wiring,
    pub first_step: u64,
    pub steps: u32,
}

impl Window<'_> {
    /// The ring buffer's slot for the step that is `offset` after the window's first.
    #[inline(always)]
    fn slot(&self, offset: u32) -> usize {
        ((self.first_step + u64::from(offset)) % u64::from(self.constants.ring_slots)) as usize
    }
}

pub struct Partition {
    neurons: Range<usize>,
    blocks: Vec<Block>,
    pub spike_stats: Vec<SpikeStats>,
    /// Future input: for each slot and channel, a row with room for every neuron and the last block's spare lanes.
    ring: Vec<i32>,
    /// The length of a row of `ring`.
    ring_stride: usize,
    /// The synapses of each source that end in this partition, which spares a search at each spike.
    /// Empty if rows are short.
    row_segments: Vec<Range<u32>>,
    /// Each neuron that fired in the last window, with its spike mask: a bit for each step in which it did.
    pub fired: Vec<[u32; 2]>,
    /// The watched neuron's potential after each step of the last window, if it is in this partition.
    pub watched_potentials: Vec<i32>,
}

/// Cuts `neurons` into blocks, none of which spans two populations.
fn blocks(neurons: &Range<usize>, populations: &[Population], all_neurons: &[Neuron]) -> Vec<Block> {
    let mut blocks = Vec::new();
    let mut start = neurons.start;
    while start < neurons.end {
        let population = populations.partition_point(|population| population.end as usize <= start);
        let end = (start + LANES).min(neurons.end).min(populations[population].end as usize);
        blocks.push(Block::new(start..end, population, all_neurons));
        start = end;
    }
    blocks
}

/// The synapses of each source that end among `targets`, or nothing where that is not worth storing.
fn row_segments(wiring: &Wiring, targets: &Range<usize>) -> Vec<Range<u32>> {
    let mean_length = wiring.synapses.len() / wiring.neurons() * targets.len() / wiring.neurons();
    if targets.len() == wiring.neurons() || mean_length < MIN_CACHED_SEGMENT {
        return Vec::new();
    }
    (0..wiring.neurons())
        .map(|source| wiring.row_onto(source, targets))
        .map(|segment| segment.start as u32..segment.end as u32)
        .collect()
}

impl Partition {
    /// Copies the range `neurons` out of the whole network's `state`.
    pub fn new(neurons: Range<usize>, populations: &[Population], wiring: &Wiring, state: &NetworkState) -> Self {
        let ring_stride = neurons.len() + LANES;
        let mut ring = Vec::with_capacity(state.ring.len() / state.neurons.len() * ring_stride);
        for row in state.ring.chunks(state.neurons.len()) {
            ring.extend_from_slice(&row[neurons.clone()]);
            ring.extend([0; LANES]);
        }

        Self {
            blocks: blocks(&neurons, populations, state.neurons),
            spike_stats: state.spike_stats[neurons.clone()].to_vec(),
            ring,
            ring_stride,
            row_segments: row_segments(wiring, &neurons),
            fired: Vec::new(),
            watched_potentials: Vec::new(),
            neurons,
        }
    }

    pub fn neurons(&self) -> impl Iterator<Item = Neuron> {
        self.blocks.iter().flat_map(|block| (0..block.neurons.len()).map(|lane| block.get(lane)))
    }

    /// Replaces each neuron by `change(its index, its population's index, the neuron)`.
    pub fn map_neurons(&mut self, change: impl Fn(usize, usize, Neuron) -> Neuron) {
        for block in &mut self.blocks {
            for (lane, index) in block.neurons.clone().enumerate() {
                block.set(lane, change(index, block.population, block.get(lane)));
            }
        }
    }

    /// This partition's piece of a row of the whole network's ring buffer.
    pub fn ring_row(&self, row: usize) -> &[i32] {
        &self.ring[row * self.ring_stride..][..self.neurons.len()]
    }

    pub fn append_traces(&self, traces: &mut Vec<i32>) {
        for block in &self.blocks {
            traces.extend(&block.trace[..block.neurons.len()]);
        }
    }

    /// Takes every neuron through the window, and lists those that fire. `spiking/update.wgsl` mirrors it.
    #[inline(always)]
    pub fn update(&mut self, window: Window) {
        let constants = window.constants;
        let channels = constants.channels as usize;
        let first_slot = window.slot(0);
        self.fired.clear();
        self.watched_potentials.clear();

        for block in &mut self.blocks {
            let population = &window.coefficients.populations[block.population];
            let column = block.neurons.start - self.neurons.start;
            let used_lanes = block.neurons.len();
            let mut masks = [0; LANES];
            let mut slot = first_slot;
            for offset in 0..window.steps {
                let mut input = [[0; LANES]; 2];
                for (channel, input) in input.iter_mut().enumerate().take(channels) {
                    let row = &mut self.ring[(slot * channels + channel) * self.ring_stride + column..][..LANES];
                    for lane in 0..LANES {
                        // Spare lanes lie over the next block's neurons, whose input must stay.
                        input[lane] = if (lane as u32) < used_lanes as u32 { row[lane] } else { 0 };
                        row[lane] -= input[lane];
                    }
                }
                slot = if slot + 1 == constants.ring_slots as usize { 0 } else { slot + 1 };

                let step = (window.first_step as u32).wrapping_add(offset);
                let random = if population.needs_random_words() {
                    block.add_drive(population, constants.drive_key, step, &mut input[0])
                } else {
                    [0; LANES]
                };
                let bit = 1 << offset;
                match population.kind {
                    LIF_DELTA => block.step::<LIF_DELTA>(population, &input, &random, step, bit, &mut masks),
                    LIF_EXP => block.step::<LIF_EXP>(population, &input, &random, step, bit, &mut masks),
                    IZHIKEVICH => block.step::<IZHIKEVICH>(population, &input, &random, step, bit, &mut masks),
                    BURSTING => block.step::<BURSTING>(population, &input, &random, step, bit, &mut masks),
                    _ => block.step::<POISSON_SOURCE>(population, &input, &random, step, bit, &mut masks),
                }

                let watched = constants.watched_neuron as usize;
                if block.neurons.contains(&watched) {
                    self.watched_potentials.push(block.potential[watched - block.neurons.start]);
                }
            }

            // A plastic network has windows of one step.
            if constants.is_plastic() {
                for (trace, mask) in block.trace.iter_mut().zip(masks) {
                    *trace = constants.stdp.next_trace(*trace, mask != 0, window.first_step as u32);
                }
            }
            if masks.iter().fold(0, |any, mask| any | mask) != 0 {
                let fired = block.neurons.clone().zip(masks).filter(|(_, mask)| *mask != 0);
                self.fired.extend(fired.map(|(neuron, mask)| [neuron as u32, mask]));
            }
        }

        for &[neuron, mask] in &self.fired {
            for offset in spike_offsets(mask) {
                let steps_done = (window.first_step as u32).wrapping_add(offset + 1);
                self.spike_stats[neuron as usize - self.neurons.start].record(constants, neuron, steps_done);
            }
        }
    }

    /// The indices of the synapses of `source` that end in this partition.
    #[inline(always)]
    fn row_segment(&self, wiring: &Wiring, source: u32) -> Range<usize> {
        match self.row_segments.get(source as usize) {
            Some(segment) => segment.start as usize..segment.end as usize,
            None => wiring.row_onto(source as usize, &self.neurons),
        }
    }

    /// Adds the spikes of each step of the window to this partition's future input. `spiking/deliver.wgsl` mirrors it.
    ///
    /// `weight_of` gives a synapse's weight from its index and its word.
    #[inline(always)]
    pub fn deliver(&mut self, window: Window, fired_by_step: &[Vec<u32>], weight_of: impl Fn(usize, u32) -> i32) {
        let wiring = window.wiring;
        let packing = wiring.packing;
        let slots = window.constants.ring_slots as usize;
        let channels = window.constants.channels as usize;
        let first_neuron = self.neurons.start;
        let ring_stride = self.ring_stride;

        for (sources, offset) in fired_by_step.iter().zip(0..) {
            let sent_slot = window.slot(offset);
            let ring_row_start = |word: u32, weight: i32| {
                let unwrapped = sent_slot + packing.delay(word) as usize;
                let slot = if unwrapped >= slots { unwrapped - slots } else { unwrapped };
                let channel = if weight < 0 { channels - 1 } else { 0 };
                (slot * channels + channel) * ring_stride
            };

            let segments: Vec<_> = sources.iter().map(|&source| self.row_segment(wiring, source)).collect();
            let mut segments = segments.into_iter();
            while let Some(segment) = segments.next() {
                let next_words = segments.as_slice().first().map_or(&[][..], |next| &wiring.synapses[next.clone()]);
                let words = &wiring.synapses[segment.clone()];
                if let Some(&word) = words.first()
                    && wiring.has_uniform_rows
                {
                    let weight = weight_of(segment.start, word);
                    // The words differ only in their targets, so one subtraction turns each into a column.
                    let base = word - packing.target(word) + first_neuron as u32;
                    add_to_each(words, next_words, base, weight, &mut self.ring[ring_row_start(word, weight)..]);
                    continue;
                }
                next_words.chunks(WORDS_PER_CACHE_LINE).for_each(prefetch);
                for (synapse, &word) in segment.zip(words) {
                    let weight = weight_of(synapse, word);
                    self.ring[ring_row_start(word, weight) + packing.target(word) as usize - first_neuron] += weight;
                }
            }
        }
    }

    /// Applies STDP to the synapses onto this partition, after a window of one step in which `sources` fired.
    ///
    /// On the GPU, `spiking/deliver.wgsl` does the depression and `spiking/learn.wgsl` the potentiation.
    pub fn apply_stdp(
        &self,
        window: Window,
        sources: &[u32],
        incoming: &Incoming,
        traces: &[i32],
        weights: &[AtomicI32],
    ) {
        let wiring = window.wiring;
        let stdp = &window.constants.stdp;

        for synapse in sources.iter().flat_map(|&source| self.row_segment(wiring, source)) {
            let target_trace = traces[wiring.packing.target(wiring.synapses[synapse]) as usize];
            weights[synapse].store(stdp.depressed(weights[synapse].load(Relaxed), target_trace), Relaxed);
        }

        for target in self.fired.iter().map(|&[target, _]| target as usize) {
            let row = incoming.row_starts[target] as usize..incoming.row_starts[target + 1] as usize;
            for &[synapse, source] in &incoming.entries[row] {
                let weight = &weights[synapse as usize];
                weight.store(stdp.potentiated(weight.load(Relaxed), traces[source as usize]), Relaxed);
            }
        }
    }
}

/// The steps of a window whose bits are set in a spike mask.
pub fn spike_offsets(mask: u32) -> impl Iterator<Item = u32> {
    std::iter::successors(Some(mask), |left| Some(left & left.wrapping_sub(1)))
        .take_while(|left| *left != 0)
        .map(u32::trailing_zeros)
}

/// Adds `weight` to `row[word - base]` for each of `words`, and prefetches `next_words` meanwhile.
#[inline(always)]
fn add_to_each(words: &[u32], next_words: &[u32], base: u32, weight: i32, row: &mut [i32]) {
    let (lines, rest) = words.as_chunks::<WORDS_PER_CACHE_LINE>();
    let mut next_lines = next_words.chunks(WORDS_PER_CACHE_LINE);
    let mut add = |word: &u32| row[(word - base) as usize] += weight;
    // Fixed groups are unrolled, which the bounds checks would otherwise prevent.
    for line in lines {
        if let Some(next_line) = next_lines.next() {
            prefetch(next_line);
        }
        line.iter().for_each(&mut add);
    }
    rest.iter().for_each(add);
}
