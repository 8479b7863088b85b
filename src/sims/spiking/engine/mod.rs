//! The one engine of all networks. It is integers throughout, so every backend fires the same spikes.
//!
//! Neurons are independent for the shortest delay, so they are stepped in windows of it. The window's spikes are then
//! added to a ring of future input. Integer sums commute, so the order in which that happens does not matter.

mod cpu;
mod gpu;
pub mod neuron;
mod part;
pub mod state;
pub mod touch;
pub mod wiring;

use bytemuck::{Pod, Zeroable};
pub use cpu::{CpuNetwork, FEWEST_UPDATES_PER_PART};
pub use gpu::{DeviceWiring, GpuNetwork, gpu_obstacle};

use self::neuron::Population;

/// A window's spikes are the bits of one word.
pub const LONGEST_WINDOW: u32 = 32;

/// The second word of a random key; the seed is the first.
#[derive(Clone, Copy)]
pub enum Stream {
    Drive,
    Potentials,
    Places,
    /// Each projection has its own, from this one on.
    Wiring,
}

impl Stream {
    pub fn key(self, seed: u32) -> [u32; 2] {
        [seed, self as u32]
    }
}

/// Spike-timing-dependent plasticity. A neuron's trace rises by [`Self::TRACE_UNIT`] at each spike.
///
/// Its lowest bit says that the neuron has just fired. Spikes of the same step count as the source's coming first.
#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub struct Learning {
    /// The share that a trace loses in a step, times 2^32.
    pub decay: i32,
    /// What a weight gains for each unit of its source's trace, and loses for each of its target's, times 2^32.
    pub gain: i32,
    pub loss: i32,
    /// Zero where synapses do not learn.
    pub heaviest: i32,
}

impl Learning {
    pub const TRACE_UNIT: i32 = 1 << 20;

    /// A trace one step later.
    #[inline(always)]
    pub fn traced(&self, trace: i32, fires: bool, step: u32) -> i32 {
        2 * neuron::faded(trace / 2, self.decay, step) + if fires { Self::TRACE_UNIT + 1 } else { 0 }
    }

    #[inline(always)]
    pub fn depressed(&self, weight: i32, target_trace: i32) -> i32 {
        (weight - neuron::scale(target_trace - (target_trace & 1) * Self::TRACE_UNIT, self.loss)).max(0)
    }

    #[inline(always)]
    pub fn strengthened(&self, weight: i32, source_trace: i32) -> i32 {
        (weight + neuron::scale(source_trace, self.gain)).min(self.heaviest)
    }
}

/// What the live parameters decide. It is computed on the host with `libm`, so that no platform rounds it differently.
#[derive(Clone, Default)]
pub struct Tuning {
    pub populations: Vec<Population>,
    /// For each code of a synapse.
    pub weights: Vec<i32>,
    pub learning: Learning,
}

/// What every pass needs to know.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Constants {
    pub learning: Learning,
    pub drive_key: [u32; 2],
    pub neurons: u32,
    /// Steps of input that the ring holds: the longest delay.
    pub slots: u32,
    /// 2 where inhibition has a current of its own, and otherwise 1.
    pub channels: u32,
    pub shortest_delay: u32,
    pub target_bits: u32,
    pub delay_bits: u32,
    /// 1 where each synapse has its own weight rather than a code.
    pub has_own_weights: u32,
    /// Spikes up to this step are left out of the rates and the intervals.
    pub settle_steps: u32,
    /// The neuron whose potential is a series.
    pub watched: u32,
    /// 0 cuts all synapses.
    pub delivers: u32,
}

impl Constants {
    pub fn learns(&self) -> bool {
        self.learning.heaviest > 0
    }

    pub fn window(&self) -> u32 {
        self.shortest_delay.min(LONGEST_WINDOW)
    }

    /// Words of the ring for each neuron.
    pub fn ring_depth(&self) -> usize {
        (self.slots * self.channels) as usize
    }
}
