//! Which of a partition's neurons are stepped, in which lane, and where their future input lies.
//!
//! Where most neurons are at rest, only the others get a lane, and a resting neuron gets one when a spike is sent to
//! it. A step would not change a neuron at rest, so leaving it out changes no result.

use std::ops::Range;

use super::block::{Block, LANES};
use super::window::Context;
use crate::numerics::simd::{WORDS_PER_CACHE_LINE, prefetch};
use crate::sims::spiking::engine::neuron::Neuron;

/// Resting neurons are left out if they are at least this fraction of all. Finding a lane slows each delivery.
const MIN_RESTING_FRACTION: f64 = 0.5;
/// Laying the lanes out again pays once it would take the lanes of this fraction of all neurons.
const MIN_REGROUPED_FRACTION: f64 = 0.03;
const NO_COLUMN: u32 = u32::MAX;

/// The neurons that have no lane.
struct Resting {
    /// Every neuron of the partition. One that has a lane is out of date here.
    neurons: Vec<Neuron>,
    /// Each neuron's column of the ring buffer, or [`NO_COLUMN`].
    columns: Vec<u32>,
    /// For each population, the index of its latest block.
    open_blocks: Vec<Option<usize>>,
}

/// Future input: a row for each slot and channel, with a column for each lane.
pub struct Ring {
    pub values: Vec<i32>,
    /// The length of a row, which has room for every neuron and for the spare lanes.
    pub stride: usize,
}

impl Ring {
    /// Prefetches a block's columns in the rows that start at these places.
    #[inline(always)]
    pub fn prefetch(&self, row_starts: &[usize], first_column: usize) {
        for &start in row_starts {
            let columns = self.values.get(start + first_column..start + first_column + LANES).unwrap_or_default();
            columns.chunks(WORDS_PER_CACHE_LINE).for_each(prefetch);
        }
    }
}

pub struct Lanes {
    pub neurons: Range<usize>,
    pub blocks: Vec<Block>,
    pub ring: Ring,
    /// The block and the lane of each neuron that is treated or watched, in rising order.
    pub marked: Vec<[usize; 2]>,
    /// With `None`, every neuron has a lane, and its column is its place among `neurons`.
    resting: Option<Resting>,
}

/// Whether each of the neurons from the index `first` on has to be stepped.
fn needs_lanes(context: Context, first: usize, neurons: &[Neuron], ring_rows: &[&[i32]]) -> Vec<bool> {
    let mut inputs = vec![0; neurons.len()];
    for row in ring_rows {
        inputs.iter_mut().zip(*row).for_each(|(any, input)| *any |= input);
    }

    // Neighbours that have never had input are equal, so one test serves them all.
    let mut last_tested = None;
    let needs_lane = |(index, (neuron, input)): (usize, (&Neuron, i32))| {
        let population = context.population_of(index);
        let is_at_rest = match last_tested {
            Some((tested, answer)) if tested == (population, *neuron) => answer,
            _ => context.coefficients.populations[population].is_at_rest(*neuron),
        };
        last_tested = Some(((population, *neuron), is_at_rest));
        !is_at_rest || input != 0 || context.is_marked(index)
    };
    (first..).zip(neurons.iter().zip(inputs)).map(needs_lane).collect()
}

impl Lanes {
    /// Lays out the neurons from the index `first` on. `ring_rows` has their part of each row of the ring buffer.
    pub fn new(context: Context, first: usize, neurons: &[Neuron], ring_rows: &[&[i32]]) -> Self {
        let populations = &context.coefficients.populations;
        let can_rest = populations.iter().any(|population| !population.needs_random_words());
        let needs_lanes = if can_rest { needs_lanes(context, first, neurons, ring_rows) } else { Vec::new() };
        let resting_count = needs_lanes.iter().filter(|needs_lane| !**needs_lane).count();

        let is_sparse = resting_count as f64 >= MIN_RESTING_FRACTION * neurons.len() as f64;
        let stride = neurons.len() + LANES * if is_sparse { populations.len() } else { 1 };
        let mut lanes = Self {
            neurons: first..first + neurons.len(),
            blocks: Vec::new(),
            ring: Ring { values: vec![0; stride * ring_rows.len()], stride },
            marked: Vec::new(),
            resting: None,
        };
        if is_sparse {
            lanes.add_needed(context, neurons, ring_rows, &needs_lanes);
        } else {
            lanes.add_all(context, neurons, ring_rows);
        }
        lanes.find_marked(context);
        lanes
    }

    /// Gives every neuron a lane, in order. No block spans two populations.
    fn add_all(&mut self, context: Context, neurons: &[Neuron], ring_rows: &[&[i32]]) {
        for (column, (index, &neuron)) in self.neurons.clone().zip(neurons).enumerate() {
            let population = context.population_of(index);
            if self.blocks.last().is_none_or(|block| block.is_full() || block.population != population) {
                self.blocks.push(Block::new(population, column, neuron));
            }
            let last = self.blocks.len() - 1;
            self.blocks[last].push(index, neuron);
        }
        for (row, values) in self.ring.values.chunks_mut(self.ring.stride).zip(ring_rows) {
            row[..values.len()].copy_from_slice(values);
        }
    }

    fn add_needed(&mut self, context: Context, neurons: &[Neuron], ring_rows: &[&[i32]], needs_lanes: &[bool]) {
        self.resting = Some(Resting {
            neurons: neurons.to_vec(),
            columns: vec![NO_COLUMN; neurons.len()],
            open_blocks: vec![None; context.coefficients.populations.len()],
        });

        // Blocks with marked neurons are slower, so those are put together.
        let mut needed: Vec<usize> =
            self.neurons.clone().filter(|index| needs_lanes[index - self.neurons.start]).collect();
        needed.sort_by_key(|&index| !context.is_marked(index));
        for index in needed {
            let column = self.wake(context, index);
            for (row, values) in self.ring.values.chunks_mut(self.ring.stride).zip(ring_rows) {
                row[column] = values[index - self.neurons.start];
            }
        }
    }

    fn find_marked(&mut self, context: Context) {
        self.marked.clear();
        for (block_index, block) in self.blocks.iter().enumerate() {
            let marked = block.indices().iter().enumerate().filter(|(_, index)| context.is_marked(**index as usize));
            self.marked.extend(marked.map(|(lane, _)| [block_index, lane]));
        }
    }

    /// Whether some neurons have no lane, so that [`Self::wake`] must find a neuron's column.
    pub fn is_sparse(&self) -> bool {
        self.resting.is_some()
    }

    /// The column of the neuron with this index, which gets a lane if it has none.
    #[inline(always)]
    pub fn wake(&mut self, context: Context, index: usize) -> usize {
        let place = index - self.neurons.start;
        let Some(resting) = &mut self.resting else { return place };
        if resting.columns[place] == NO_COLUMN {
            resting.add_lane(&mut self.blocks, context.population_of(index), index, place);
        }
        resting.columns[place] as usize
    }

    /// Every neuron, in order.
    pub fn all_neurons(&self) -> Vec<Neuron> {
        let mut neurons = match &self.resting {
            Some(resting) => resting.neurons.clone(),
            None => vec![Neuron::default(); self.neurons.len()],
        };
        for block in &self.blocks {
            for (lane, &index) in block.indices().iter().enumerate() {
                neurons[index as usize - self.neurons.start] = block.get(lane);
            }
        }
        neurons
    }

    /// Writes a row of the ring buffer in the order of the neurons, into zeros.
    pub fn copy_ring_row(&self, row: usize, zeros: &mut [i32]) {
        let values = &self.ring.values[row * self.ring.stride..];
        if !self.is_sparse() {
            return zeros.copy_from_slice(&values[..zeros.len()]);
        }
        for block in &self.blocks {
            for (&index, &value) in block.indices().iter().zip(&values[block.first_column..]) {
                if value != 0 {
                    zeros[index as usize - self.neurons.start] = value;
                }
            }
        }
    }

    /// Lays the lanes out again, for these neurons in place of the present ones.
    pub fn regroup(&mut self, context: Context, neurons: &[Neuron]) {
        let mut ring = vec![0; context.constants.ring_depth() * neurons.len()];
        for (row, values) in ring.chunks_mut(neurons.len()).enumerate() {
            self.copy_ring_row(row, values);
        }
        *self = Self::new(context, self.neurons.start, neurons, &Vec::from_iter(ring.chunks(neurons.len())));
    }

    /// Replaces each neuron by `change(its index, the neuron)`.
    pub fn map_neurons(&mut self, context: Context, change: impl Fn(usize, Neuron) -> Neuron) {
        if self.is_sparse() {
            let changed = self.neurons.clone().zip(self.all_neurons()).map(|(index, neuron)| change(index, neuron));
            return self.regroup(context, &Vec::from_iter(changed));
        }
        for block in &mut self.blocks {
            for lane in 0..block.indices().len() {
                block.set(lane, change(block.indices()[lane] as usize, block.get(lane)));
            }
        }
    }

    /// Follows a change of the live parameters, which may have ended the rest of any neuron.
    pub fn adapt_to(&mut self, context: Context) {
        if self.is_sparse() {
            self.regroup(context, &self.all_neurons());
        } else {
            self.find_marked(context);
        }
    }

    /// Lays the lanes out again if many neurons have come to rest, or if few rest any more.
    pub fn regroup_if_worthwhile(&mut self, context: Context) {
        let mut stepped = 0;
        let mut at_rest = 0;
        for block in &self.blocks {
            let population = &context.coefficients.populations[block.population];
            stepped += block.indices().len();
            if !population.needs_random_words() {
                at_rest += (0..block.indices().len()).filter(|&lane| population.is_at_rest(block.get(lane))).count();
            }
        }

        let count = self.neurons.len() as f64;
        let resting_fraction = 1.0 - (stepped - at_rest) as f64 / count;
        let sheds_lanes = resting_fraction >= MIN_RESTING_FRACTION && at_rest as f64 > MIN_REGROUPED_FRACTION * count;
        let has_filled_up = self.is_sparse() && resting_fraction < MIN_RESTING_FRACTION / 2.0;
        if sheds_lanes || has_filled_up {
            self.regroup(context, &self.all_neurons());
        }
    }
}

impl Resting {
    /// Gives a lane to the neuron that has this `index` in the network, and this `place` in the partition.
    #[cold]
    fn add_lane(&mut self, blocks: &mut Vec<Block>, population: usize, index: usize, place: usize) {
        let neuron = self.neurons[place];
        let block = match self.open_blocks[population] {
            Some(block) if !blocks[block].is_full() => block,
            _ => {
                blocks.push(Block::new(population, LANES * blocks.len(), neuron));
                blocks.len() - 1
            }
        };
        self.open_blocks[population] = Some(block);
        self.columns[place] = blocks[block].push(index, neuron) as u32;
    }
}
