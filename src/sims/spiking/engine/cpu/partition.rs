//! The neurons that one thread owns, and their update through a window.

use std::ops::Range;

use super::block::{Block, BlockInput, LANES, Stimulation};
use super::delivery::RowSegments;
use super::lanes::{Lanes, Ring};
use super::subthreshold;
use super::window::{Context, Window};
use crate::sims::spiking::engine::protocol::Effect;
use crate::sims::spiking::engine::spike_stats::SpikeStats;
use crate::sims::spiking::engine::state::NetworkState;
use crate::sims::spiking::engine::word_changes::set_bits;

/// A neuron that fired in a window.
#[derive(Clone, Copy)]
pub struct Fired {
    pub neuron: u32,
    /// A bit for each step of the window in which it fired.
    pub spike_mask: u32,
    pub is_silenced: bool,
}

/// A neuron's potential after one step of a window.
#[derive(Clone, Copy)]
pub struct Potential {
    /// The number of the window's steps before the one that gave this potential.
    pub offset: u32,
    /// Its place among the potentials that a step records.
    pub place: u32,
    pub value: i32,
}

pub struct Partition {
    pub lanes: Lanes,
    pub spike_stats: Vec<SpikeStats>,
    pub row_segments: RowSegments,
    /// The neurons that fired in the last window, in rising order.
    pub fired: Vec<Fired>,
    /// What the last window recorded of this partition's neurons.
    pub potentials: Vec<Potential>,
}

/// What an experiment does to the lanes of one block in one window.
struct Marks {
    stimulation: Stimulation,
    /// A bit for each lane that is silenced.
    silenced: u64,
    /// Each lane that is recorded, with its place among a step's potentials.
    recorded: Vec<(usize, u32)>,
}

impl Marks {
    /// `marked` has the block's index and a lane, for each of its neurons that is treated or watched.
    fn new(block: &Block, marked: &[[usize; 2]], window: Window) -> Self {
        let Context { constants, protocol, .. } = window.context;
        let mut marks = Self { stimulation: Stimulation::NONE, silenced: 0, recorded: Vec::new() };
        let mut list_id = 0;
        let mut effect = Effect::default();
        for &[_, lane] in marked {
            let neuron = block.indices()[lane];
            if protocol.list_id(neuron as usize) != list_id {
                list_id = protocol.list_id(neuron as usize);
                effect = protocol.effect(neuron as usize, window.step(0), window.steps);
            }
            marks.stimulation.set(lane, effect);
            marks.silenced |= u64::from(effect.is_silenced) << lane;
            if neuron == constants.watched_neuron {
                marks.recorded.push((lane, 0));
            }
            if effect.recorded_as != 0 {
                marks.recorded.push((lane, effect.recorded_as));
            }
        }
        marks
    }
}

/// Takes a block through the window, and returns each lane's spike mask. `after_step` is given each step's offset.
#[inline(always)]
fn advance_block(
    block: &mut Block,
    ring: &mut Ring,
    window: Window,
    first_slot: usize,
    stimulation: Option<&Stimulation>,
    mut after_step: impl FnMut(&Block, u32),
) -> [u32; LANES] {
    let constants = window.context.constants;
    let population = &window.context.coefficients.populations[block.population];
    let channels = constants.channels as usize;
    let used_lanes = block.indices().len();
    let mut masks = [0; LANES];
    let mut slot = first_slot;
    for offset in 0..window.steps {
        let mut synaptic = [[0; LANES]; 2];
        for (channel, input) in synaptic.iter_mut().enumerate().take(channels) {
            let row = &mut ring.values[(slot * channels + channel) * ring.stride + block.first_column..][..LANES];
            for lane in 0..LANES {
                // Spare lanes may lie over the next block's neurons, whose input must stay.
                input[lane] = if (lane as u32) < used_lanes as u32 { row[lane] } else { 0 };
                row[lane] -= input[lane];
            }
        }
        slot = if slot + 1 == constants.ring_slots as usize { 0 } else { slot + 1 };

        let step = window.step(offset);
        let random_words = if population.needs_random_words() {
            block.add_drive(population, constants.drive_key, step, &mut synaptic[0])
        } else {
            [0; LANES]
        };
        let input = BlockInput { synaptic: &synaptic, random_words: &random_words, step, bit: 1 << offset };
        block.step(population, &input, stimulation, &mut masks);
        after_step(block, offset);
    }
    masks
}

impl Partition {
    /// Copies the range `neurons` out of the whole trial's `state`.
    pub fn new(context: Context, neurons: Range<usize>, state: &NetworkState) -> Self {
        let ring_rows: Vec<&[i32]> = state.ring.chunks(state.neurons.len()).map(|row| &row[neurons.clone()]).collect();
        Self {
            lanes: Lanes::new(context, neurons.start, &state.neurons[neurons.clone()], &ring_rows),
            spike_stats: state.spike_stats[neurons.clone()].to_vec(),
            row_segments: RowSegments::new(context.wiring, neurons),
            fired: Vec::new(),
            potentials: Vec::new(),
        }
    }

    /// Takes every neuron through the window, and lists those that fire. `spiking/update.wgsl` mirrors it.
    #[inline(always)]
    pub fn update(&mut self, window: Window) {
        let is_sparse = self.lanes.is_sparse();
        let Lanes { blocks, ring, marked, .. } = &mut self.lanes;
        let channels = window.context.constants.channels as usize;
        let row_start = |offset| window.slot(offset) * channels * ring.stride;
        let row_starts: Vec<usize> = if is_sparse { (0..window.steps).map(row_start).collect() } else { Vec::new() };
        let first_slot = window.slot(0);
        let mut marked_blocks = marked.chunk_by(|a, b| a[0] == b[0]).peekable();
        self.fired.clear();
        self.potentials.clear();

        for (index, block) in blocks.iter_mut().enumerate() {
            if is_sparse {
                ring.prefetch(&row_starts, block.first_column + LANES);
            }
            let population = &window.context.coefficients.populations[block.population];
            let mut silenced = 0;
            let masks = if let Some(marked) = marked_blocks.next_if(|marked| marked[0][0] == index) {
                let mut marks = Marks::new(block, marked, window);
                marks.stimulation.draw_spikes(block, window);
                silenced = marks.silenced;
                let record = |block: &Block, offset| {
                    for &(lane, place) in &marks.recorded {
                        self.potentials.push(Potential { offset, place, value: block.potential[lane] });
                    }
                };
                advance_block(block, ring, window, first_slot, Some(&marks.stimulation), record)
            } else if is_sparse
                && subthreshold::applies_to(population, window)
                && subthreshold::advance(block, ring, &row_starts, window)
            {
                continue;
            } else {
                advance_block(block, ring, window, first_slot, None, |_, _| ())
            };

            if masks.iter().fold(0, |any, mask| any | mask) != 0 {
                for (lane, (&neuron, spike_mask)) in block.indices().iter().zip(masks).enumerate() {
                    if spike_mask != 0 {
                        self.fired.push(Fired { neuron, spike_mask, is_silenced: silenced >> lane & 1 == 1 });
                    }
                }
            }
        }

        if is_sparse {
            self.fired.sort_unstable_by_key(|fired| fired.neuron);
        }
        for &Fired { neuron, spike_mask, .. } in &self.fired {
            let stats = &mut self.spike_stats[neuron as usize - self.lanes.neurons.start];
            for offset in set_bits(spike_mask) {
                stats.record(window.context.constants, neuron, window.step(offset + 1));
            }
        }
    }
}
