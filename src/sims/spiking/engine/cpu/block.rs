//! Neurons that are stepped side by side. Each variable is an array, so that the loops over lanes compile to SIMD.

use std::ops::Range;

use crate::numerics::random::threefry;
use crate::sims::spiking::engine::neuron::{Neuron, Population};

/// The neurons of a full block: a few SIMD registers' worth.
pub const LANES: usize = 64;

/// Up to [`LANES`] consecutive neurons of one population. Spare lanes are stepped too, and ignored.
pub struct Block {
    pub neurons: Range<usize>,
    pub population: usize,
    pub potential: [i32; LANES],
    excitatory_current: [i32; LANES],
    inhibitory_current: [i32; LANES],
    pub trace: [i32; LANES],
    refractory_left: [u32; LANES],
    clamps: [u32; LANES],
}

impl Block {
    /// Copies the range `neurons` out of the whole network's.
    pub fn new(neurons: Range<usize>, population: usize, all_neurons: &[Neuron]) -> Self {
        let mut block = Self {
            neurons: neurons.clone(),
            population,
            potential: [0; LANES],
            excitatory_current: [0; LANES],
            inhibitory_current: [0; LANES],
            trace: [0; LANES],
            refractory_left: [0; LANES],
            clamps: [0; LANES],
        };
        for (lane, neuron) in all_neurons[neurons].iter().enumerate() {
            block.set(lane, *neuron);
        }
        block
    }

    #[inline(always)]
    pub fn get(&self, lane: usize) -> Neuron {
        Neuron {
            potential: self.potential[lane],
            excitatory_current: self.excitatory_current[lane],
            inhibitory_current: self.inhibitory_current[lane],
            trace: self.trace[lane],
            refractory_left: self.refractory_left[lane],
            clamps: self.clamps[lane],
        }
    }

    #[inline(always)]
    pub fn set(&mut self, lane: usize, neuron: Neuron) {
        self.potential[lane] = neuron.potential;
        self.excitatory_current[lane] = neuron.excitatory_current;
        self.inhibitory_current[lane] = neuron.inhibitory_current;
        self.trace[lane] = neuron.trace;
        self.refractory_left[lane] = neuron.refractory_left;
        self.clamps[lane] = neuron.clamps;
    }

    /// Advances every lane by one step, and sets `bit` in the spike mask of each that fires.
    #[inline(always)]
    pub fn step<const KIND: u32>(
        &mut self,
        population: &Population,
        input: &[[i32; LANES]; 2],
        random_words: &[u32; LANES],
        step: u32,
        bit: u32,
        spike_masks: &mut [u32; LANES],
    ) {
        // A copy stays in registers. Through the reference, choosing its reset compiles to a gather.
        let population = *population;
        for lane in 0..LANES {
            let (neuron, fires) =
                population.step::<KIND>(self.get(lane), [input[0][lane], input[1][lane]], random_words[lane], step);
            self.set(lane, neuron);
            spike_masks[lane] |= if fires { bit } else { 0 };
        }
    }

    /// Adds the step's Poisson drive to `input`. Returns another random word for each lane, for its decision to fire.
    #[inline(always)]
    pub fn add_drive(
        &self,
        population: &Population,
        key: [u32; 2],
        step: u32,
        input: &mut [i32; LANES],
    ) -> [u32; LANES] {
        let mut drive_words = [0; LANES];
        let mut firing_words = [0; LANES];
        for lane in 0..LANES {
            [drive_words[lane], firing_words[lane]] = threefry(key, [(self.neurons.start + lane) as u32, step]);
        }

        let max_word = drive_words.iter().copied().fold(0, u32::max);
        for &entry in population.poisson_cdf.iter().take_while(|entry| **entry < max_word) {
            for lane in 0..LANES {
                input[lane] += if drive_words[lane] > entry { population.drive_weight } else { 0 };
            }
        }
        firing_words
    }
}
