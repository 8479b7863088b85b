//! The neurons that one thread owns, with their future input. Owning the targets spares delivery any atomics.

use std::ops::Range;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

use super::neuron::{BURSTING, Cell, FLOWING, IZHIKEVICH, JUMPING, Population, SOURCE};
use super::state::{Arrays, History};
use super::wiring::{Incoming, Wiring};
use super::{Constants, Tuning};
use crate::numerics::random::threefry;
use crate::numerics::simd::prefetch;

const WORDS_PER_LINE: usize = 16;

/// Neurons that are stepped side by side: a few SIMD registers' worth.
const LANES: usize = 64;
/// Listing shares of fewer synapses than this would add over a quarter to their memory.
const SHORTEST_LISTED_SHARE: usize = 8;

/// Up to so many neurons of one population. Spare lanes are stepped too, and ignored.
struct Block {
    neurons: Range<usize>,
    population: usize,
    potential: [i32; LANES],
    first: [i32; LANES],
    second: [i32; LANES],
    trace: [i32; LANES],
    countdown: [u32; LANES],
    clamps: [u32; LANES],
}

impl Block {
    #[inline(always)]
    fn cell(&self, lane: usize) -> Cell {
        let Self { potential, first, second, trace, countdown, clamps, .. } = self;
        Cell {
            potential: potential[lane],
            first: first[lane],
            second: second[lane],
            trace: trace[lane],
            countdown: countdown[lane],
            clamps: clamps[lane],
        }
    }

    #[inline(always)]
    fn set(&mut self, lane: usize, cell: Cell) {
        (self.potential[lane], self.first[lane], self.second[lane]) = (cell.potential, cell.first, cell.second);
        (self.trace[lane], self.countdown[lane], self.clamps[lane]) = (cell.trace, cell.countdown, cell.clamps);
    }

    /// Sets `bit` in `spikes` for each lane that fires.
    #[inline(always)]
    fn step<const KIND: u32>(
        &mut self,
        own: &Population,
        input: &[[i32; LANES]; 2],
        words: &[u32; LANES],
        step: u32,
        bit: u32,
        spikes: &mut [u32; LANES],
    ) {
        // A copy stays in registers. Through the reference, choosing its reset compiles to a gather.
        let own = *own;
        for lane in 0..LANES {
            let (cell, fires) = own.step::<KIND>(self.cell(lane), [input[0][lane], input[1][lane]], words[lane], step);
            self.set(lane, cell);
            spikes[lane] |= if fires { bit } else { 0 };
        }
    }

    /// Adds the step's Poisson drive to `input`, and gives each lane's second random word.
    #[inline(always)]
    fn drive(&self, own: &Population, key: [u32; 2], step: u32, input: &mut [i32; LANES]) -> [u32; LANES] {
        let (mut words, mut spare_words) = ([0; LANES], [0; LANES]);
        for lane in 0..LANES {
            [words[lane], spare_words[lane]] = threefry(key, [(self.neurons.start + lane) as u32, step]);
        }
        let highest = words.iter().copied().fold(0, u32::max);
        for &entry in own.poisson.iter().take_while(|entry| **entry < highest) {
            for lane in 0..LANES {
                input[lane] += if words[lane] > entry { own.drive_jump } else { 0 };
            }
        }
        spare_words
    }
}

/// What all parts read during a window.
#[derive(Clone, Copy)]
pub struct Window<'a> {
    pub constants: &'a Constants,
    pub tuning: &'a Tuning,
    pub wiring: &'a Wiring,
    pub first_step: u64,
    pub steps: u32,
}

impl Window<'_> {
    /// Of the step so many after the window's first.
    #[inline(always)]
    fn slot(&self, offset: u32) -> usize {
        ((self.first_step + u64::from(offset)) % u64::from(self.constants.slots)) as usize
    }
}

pub struct Part {
    pub neurons: Range<usize>,
    blocks: Vec<Block>,
    pub histories: Vec<History>,
    /// For each slot and channel, a row with room for every neuron and the last block's spare lanes.
    ring: Vec<i32>,
    row_length: usize,
    /// Where rows are long: the synapses of each source that end in this part, which spares a search at each spike.
    shares: Vec<Range<u32>>,
    /// Of the last window: each neuron that fired with a bit for each such step, and the watched neuron's potentials.
    pub fired: Vec<[u32; 2]>,
    pub watched: Vec<i32>,
}

impl Part {
    pub fn new(neurons: Range<usize>, populations: &[Population], wiring: &Wiring, state: Arrays) -> Self {
        let (mut blocks, mut start) = (Vec::new(), neurons.start);
        while start < neurons.end {
            let population = populations.partition_point(|population| population.end as usize <= start);
            let end = (start + LANES).min(neurons.end).min(populations[population].end as usize);
            let (signed, unsigned) = ([0; LANES], [0; LANES]);
            let mut block = Block {
                neurons: start..end,
                population,
                potential: signed,
                first: signed,
                second: signed,
                trace: signed,
                countdown: unsigned,
                clamps: unsigned,
            };
            state.cells[start..end].iter().enumerate().for_each(|(lane, cell)| block.set(lane, *cell));
            blocks.push(block);
            start = end;
        }
        let mut ring = Vec::with_capacity(state.ring.len() / state.cells.len() * (neurons.len() + LANES));
        for row in state.ring.chunks(state.cells.len()) {
            ring.extend_from_slice(&row[neurons.clone()]);
            ring.extend([0; LANES]);
        }
        let histories = state.histories[neurons.clone()].to_vec();
        let typical_share = wiring.words.len() / wiring.neurons() * neurons.len() / wiring.neurons();
        let listed = if neurons.len() < wiring.neurons() && typical_share >= SHORTEST_LISTED_SHARE {
            wiring.neurons()
        } else {
            0
        };
        let shares = (0..listed)
            .map(|source| wiring.row_onto(source, &neurons))
            .map(|share| share.start as u32..share.end as u32)
            .collect();
        Self {
            shares,
            row_length: neurons.len() + LANES,
            neurons,
            blocks,
            histories,
            ring,
            fired: Vec::new(),
            watched: Vec::new(),
        }
    }

    pub fn cells(&self) -> impl Iterator<Item = Cell> {
        self.blocks.iter().flat_map(|block| (0..block.neurons.len()).map(|lane| block.cell(lane)))
    }

    /// `change` is given each neuron's number and population.
    pub fn change_cells(&mut self, change: impl Fn(usize, usize, Cell) -> Cell) {
        for block in &mut self.blocks {
            for (lane, neuron) in block.neurons.clone().enumerate() {
                block.set(lane, change(neuron, block.population, block.cell(lane)));
            }
        }
    }

    pub fn ring_row(&self, row: usize) -> &[i32] {
        &self.ring[row * self.row_length..][..self.neurons.len()]
    }

    /// Takes every neuron through the window. `spiking/update.wgsl` is the twin.
    #[inline(always)]
    pub fn update(&mut self, window: Window) {
        let (constants, channels, first_slot) = (window.constants, window.constants.channels as usize, window.slot(0));
        self.fired.clear();
        self.watched.clear();
        for block in &mut self.blocks {
            let (own, column) =
                (&window.tuning.populations[block.population], block.neurons.start - self.neurons.start);
            let (mut spikes, mut slot, used) = ([0; LANES], first_slot, block.neurons.len());
            for offset in 0..window.steps {
                let mut input = [[0; LANES]; 2];
                for (channel, input) in input.iter_mut().enumerate().take(channels) {
                    let row = &mut self.ring[(slot * channels + channel) * self.row_length + column..][..LANES];
                    for lane in 0..LANES {
                        // Spare lanes lie over the next block's neurons.
                        input[lane] = if (lane as u32) < used as u32 { row[lane] } else { 0 };
                        row[lane] -= input[lane];
                    }
                }
                slot = if slot + 1 == constants.slots as usize { 0 } else { slot + 1 };
                let step = (window.first_step as u32).wrapping_add(offset);
                let words = if own.is_random() {
                    block.drive(own, constants.drive_key, step, &mut input[0])
                } else {
                    [0; LANES]
                };
                match own.kind {
                    JUMPING => block.step::<JUMPING>(own, &input, &words, step, 1 << offset, &mut spikes),
                    FLOWING => block.step::<FLOWING>(own, &input, &words, step, 1 << offset, &mut spikes),
                    IZHIKEVICH => block.step::<IZHIKEVICH>(own, &input, &words, step, 1 << offset, &mut spikes),
                    BURSTING => block.step::<BURSTING>(own, &input, &words, step, 1 << offset, &mut spikes),
                    _ => block.step::<SOURCE>(own, &input, &words, step, 1 << offset, &mut spikes),
                }
                if block.neurons.contains(&(constants.watched as usize)) {
                    self.watched.push(block.potential[constants.watched as usize - block.neurons.start]);
                }
            }
            if constants.learns() {
                for (trace, spikes) in block.trace.iter_mut().zip(spikes) {
                    *trace = constants.learning.traced(*trace, spikes != 0, window.first_step as u32);
                }
            }
            if spikes.iter().fold(0, |any, spikes| any | spikes) != 0 {
                let fired = block.neurons.clone().zip(spikes).filter(|(_, spikes)| *spikes != 0);
                self.fired.extend(fired.map(|(neuron, spikes)| [neuron as u32, spikes]));
            }
        }
        for &[neuron, spikes] in &self.fired {
            for offset in offsets(spikes) {
                self.histories[neuron as usize - self.neurons.start].record(
                    constants,
                    neuron,
                    (window.first_step as u32).wrapping_add(offset + 1),
                );
            }
        }
    }

    /// The synapses of `source` that end in this part.
    #[inline(always)]
    fn share_of_row(&self, wiring: &Wiring, source: u32) -> Range<usize> {
        match self.shares.get(source as usize) {
            Some(share) => share.start as usize..share.end as usize,
            None => wiring.row_onto(source as usize, &self.neurons),
        }
    }

    /// Adds the spikes of each step of the window to this part's input. `spiking/deliver.wgsl` is the twin.
    /// `weight` gives a synapse's weight from its index and its word.
    #[inline(always)]
    pub fn deliver(&mut self, window: Window, sources_by_step: &[Vec<u32>], weight: impl Fn(usize, u32) -> i32) {
        let (wiring, packing, slots) = (window.wiring, window.wiring.packing, window.constants.slots as usize);
        let (channels, first, row_length) = (window.constants.channels as usize, self.neurons.start, self.row_length);
        for (sources, offset) in sources_by_step.iter().zip(0..) {
            let sent = window.slot(offset);
            let row_of = |word: u32, weight: i32| {
                let slot = sent + packing.delay(word) as usize;
                (if slot >= slots { slot - slots } else { slot } * channels + if weight < 0 { channels - 1 } else { 0 })
                    * row_length
            };
            let mut shares =
                sources.iter().map(|&source| self.share_of_row(wiring, source)).collect::<Vec<_>>().into_iter();
            while let Some(synapses) = shares.next() {
                let next = shares.as_slice().first().map_or(&[][..], |next| &wiring.words[next.clone()]);
                let words = &wiring.words[synapses.clone()];
                if let Some(&word) = words.first().filter(|_| wiring.is_alike_by_source) {
                    let weight = weight(synapses.start, word);
                    add_to_each(
                        words,
                        next,
                        word - packing.target(word) + first as u32,
                        weight,
                        &mut self.ring[row_of(word, weight)..],
                    );
                    continue;
                }
                next.chunks(WORDS_PER_LINE).for_each(prefetch);
                for (synapse, &word) in synapses.zip(words) {
                    let weight = weight(synapse, word);
                    self.ring[row_of(word, weight) + packing.target(word) as usize - first] += weight;
                }
            }
        }
    }

    /// Changes the synapses onto this part, after a window of one step. `spiking/learn.wgsl` is the twin of its second half.
    pub fn learn(&self, window: Window, sources: &[u32], incoming: &Incoming, traces: &[i32], weights: &[AtomicI32]) {
        let (wiring, learning) = (window.wiring, &window.constants.learning);
        for synapse in sources.iter().flat_map(|&source| self.share_of_row(wiring, source)) {
            let trace = traces[wiring.packing.target(wiring.words[synapse]) as usize];
            weights[synapse].store(learning.depressed(weights[synapse].load(Relaxed), trace), Relaxed);
        }
        for target in self.fired.iter().map(|&[target, _]| target as usize) {
            for &[synapse, source] in
                &incoming.entries[incoming.starts[target] as usize..incoming.starts[target + 1] as usize]
            {
                let weight = &weights[synapse as usize];
                weight.store(learning.strengthened(weight.load(Relaxed), traces[source as usize]), Relaxed);
            }
        }
    }

    pub fn append_traces(&self, traces: &mut Vec<i32>) {
        self.blocks.iter().for_each(|block| traces.extend(&block.trace[..block.neurons.len()]));
    }
}

/// The steps of a window whose bits are set.
pub fn offsets(spikes: u32) -> impl Iterator<Item = u32> {
    std::iter::successors(Some(spikes), |left| Some(left & left.wrapping_sub(1)))
        .take_while(|left| *left != 0)
        .map(u32::trailing_zeros)
}

/// Adds `weight` at each of `words` less `base`, while the `next` words are fetched.
#[inline(always)]
fn add_to_each(words: &[u32], next: &[u32], base: u32, weight: i32, row: &mut [i32]) {
    let ((lines, rest), mut coming) = (words.as_chunks::<WORDS_PER_LINE>(), next.chunks(WORDS_PER_LINE));
    let mut add = |word: &u32| row[(word - base) as usize] += weight;
    // Fixed groups are unrolled, which the bounds checks would otherwise prevent.
    for line in lines {
        coming.next().inspect(|coming| prefetch(coming));
        line.iter().for_each(&mut add);
    }
    rest.iter().for_each(add);
}
