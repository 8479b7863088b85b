//! Neurons that are stepped side by side. Each variable is an array, so that the loops over lanes compile to SIMD.

use super::window::Window;
use crate::numerics::random::threefry;
use crate::sims::spiking::engine::neuron::{
    BURSTING, IZHIKEVICH, LIF_CONDUCTANCE, LIF_DELTA, LIF_EXP, Neuron, POISSON_SOURCE, Population, StepInput, Stimulus,
};
use crate::sims::spiking::engine::protocol::{Effect, PROBABILITY_BITS};

/// The neurons of a full block: a few SIMD registers' worth.
pub const LANES: usize = 64;

/// Up to [`LANES`] neurons of one population. Spare lanes are stepped too, and ignored.
///
/// The arrays come first, so that no register's load spans two cache lines.
#[repr(C, align(64))]
pub struct Block {
    /// The index of each lane's neuron.
    indices: [u32; LANES],
    pub potential: [i32; LANES],
    pub excitatory_current: [i32; LANES],
    pub inhibitory_current: [i32; LANES],
    adaptation: [i32; LANES],
    pub refractory_left: [u32; LANES],
    clamps: [u32; LANES],
    pub population: usize,
    /// The column of the ring buffer that has the first lane's input. The other lanes' follow it.
    pub first_column: usize,
    used_lanes: usize,
}

/// What reaches a block's lanes in one step of a window.
pub struct BlockInput<'a> {
    /// The excitation and the inhibition.
    pub synaptic: &'a [[i32; LANES]; 2],
    pub random_words: &'a [u32; LANES],
    /// The low word of the steps done before this one.
    pub step: u32,
    /// The bit of this step in a spike mask.
    pub bit: u32,
}

/// What the stimuli do to a block's lanes throughout one window.
pub struct Stimulation {
    /// A bit for each step in which the lane is made to fire.
    spike_masks: [u32; LANES],
    probabilities: [u32; LANES],
    currents: [i32; LANES],
}

impl Stimulation {
    pub const NONE: Self = Self { spike_masks: [0; LANES], probabilities: [0; LANES], currents: [0; LANES] };

    pub fn set(&mut self, lane: usize, effect: Effect) {
        self.spike_masks[lane] = effect.timed_spikes;
        self.probabilities[lane] = effect.probability;
        self.currents[lane] = effect.current;
    }

    /// Adds the spikes that the lanes of `block` are made to fire at random.
    #[inline(always)]
    pub fn draw_spikes(&mut self, block: &Block, window: Window) {
        if self.probabilities == [0; LANES] {
            return;
        }
        let key = window.context.constants.stimulus_key;
        for offset in 0..window.steps {
            for lane in 0..LANES {
                let [word, _] = threefry(key, [block.indices[lane], window.step(offset)]);
                let fires = word >> (u32::BITS - PROBABILITY_BITS) < self.probabilities[lane];
                self.spike_masks[lane] |= u32::from(fires) << offset;
            }
        }
    }
}

impl Block {
    /// A block with no neurons yet. Its spare lanes start as `spare`.
    pub fn new(population: usize, first_column: usize, spare: Neuron) -> Self {
        Self {
            population,
            first_column,
            used_lanes: 0,
            indices: [0; LANES],
            potential: [spare.potential; LANES],
            excitatory_current: [spare.excitatory_current; LANES],
            inhibitory_current: [spare.inhibitory_current; LANES],
            adaptation: [spare.adaptation; LANES],
            refractory_left: [spare.refractory_left; LANES],
            clamps: [spare.clamps; LANES],
        }
    }

    /// The index of the neuron in each lane that is used.
    #[inline(always)]
    pub fn indices(&self) -> &[u32] {
        &self.indices[..self.used_lanes]
    }

    pub fn is_full(&self) -> bool {
        self.used_lanes == LANES
    }

    /// Puts the neuron that has this index into the next spare lane, and returns its column.
    pub fn push(&mut self, index: usize, neuron: Neuron) -> usize {
        let lane = self.used_lanes;
        self.used_lanes += 1;
        self.indices[lane] = index as u32;
        self.set(lane, neuron);
        self.first_column + lane
    }

    #[inline(always)]
    pub fn get(&self, lane: usize) -> Neuron {
        Neuron {
            potential: self.potential[lane],
            excitatory_current: self.excitatory_current[lane],
            inhibitory_current: self.inhibitory_current[lane],
            adaptation: self.adaptation[lane],
            refractory_left: self.refractory_left[lane],
            clamps: self.clamps[lane],
        }
    }

    #[inline(always)]
    pub fn set(&mut self, lane: usize, neuron: Neuron) {
        self.potential[lane] = neuron.potential;
        self.excitatory_current[lane] = neuron.excitatory_current;
        self.inhibitory_current[lane] = neuron.inhibitory_current;
        self.adaptation[lane] = neuron.adaptation;
        self.refractory_left[lane] = neuron.refractory_left;
        self.clamps[lane] = neuron.clamps;
    }

    /// Advances every lane by one step, and sets the step's bit in the spike mask of each that fires.
    ///
    /// Each kind of neuron gets a loop of its own, and a call with the literal `None` gets loops with no stimuli.
    #[inline(always)]
    pub fn step(
        &mut self,
        population: &Population,
        input: &BlockInput,
        stimulation: Option<&Stimulation>,
        masks: &mut [u32; LANES],
    ) {
        match (population.kind, population.is_adex()) {
            (LIF_DELTA, false) => self.step_as::<LIF_DELTA, false>(population, input, stimulation, masks),
            (LIF_DELTA, true) => self.step_as::<LIF_DELTA, true>(population, input, stimulation, masks),
            (LIF_EXP, false) => self.step_as::<LIF_EXP, false>(population, input, stimulation, masks),
            (LIF_EXP, true) => self.step_as::<LIF_EXP, true>(population, input, stimulation, masks),
            (LIF_CONDUCTANCE, false) => self.step_as::<LIF_CONDUCTANCE, false>(population, input, stimulation, masks),
            (LIF_CONDUCTANCE, true) => self.step_as::<LIF_CONDUCTANCE, true>(population, input, stimulation, masks),
            (IZHIKEVICH, _) => self.step_as::<IZHIKEVICH, false>(population, input, stimulation, masks),
            (BURSTING, _) => self.step_as::<BURSTING, false>(population, input, stimulation, masks),
            _ => self.step_as::<POISSON_SOURCE, false>(population, input, stimulation, masks),
        }
    }

    #[inline(always)]
    fn step_as<const KIND: u32, const IS_ADEX: bool>(
        &mut self,
        population: &Population,
        input: &BlockInput,
        stimulation: Option<&Stimulation>,
        masks: &mut [u32; LANES],
    ) {
        // A copy stays in registers. Through the reference, choosing its reset compiles to a gather.
        let population = *population;
        for (lane, mask) in masks.iter_mut().enumerate() {
            let stimulus = match stimulation {
                Some(stimulation) => Stimulus {
                    fires: stimulation.spike_masks[lane] & input.bit != 0,
                    skips_refractory: stimulation.probabilities[lane] != 0,
                    current: stimulation.currents[lane],
                },
                None => Stimulus::default(),
            };
            let lane_input = StepInput {
                synaptic: [input.synaptic[0][lane], input.synaptic[1][lane]],
                random_word: input.random_words[lane],
                step: input.step,
                stimulus,
            };
            let (neuron, fires) = population.step(KIND, IS_ADEX, self.get(lane), lane_input);
            self.set(lane, neuron);
            *mask |= if fires { input.bit } else { 0 };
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
            [drive_words[lane], firing_words[lane]] = threefry(key, [self.indices[lane], step]);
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
