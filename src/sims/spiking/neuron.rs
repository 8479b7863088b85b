//! The integer neuron: its constants, and one step of it. `spiking/update.wgsl` is the twin.
//!
//! Potentials are nanovolts from rest. With an `f32` membrane, spike trains on two backends part within 40 ms.

use bytemuck::{Pod, Zeroable};

use super::params::{ETA, G, SETTLE};
use crate::model::Params;

pub const STEPS_PER_SECOND: f64 = 10_000.0;
pub const MILLIVOLT: i32 = 1_000_000;
pub const THRESHOLD: i32 = 20 * MILLIVOLT;
pub const RESET: i32 = 10 * MILLIVOLT;
/// The jump that an excitatory or an external spike causes.
pub const JUMP: i32 = MILLIVOLT / 10;
/// Potentials stop here, so that no input can wrap them round.
pub const FLOOR: i32 = -1000 * MILLIVOLT;
const MEMBRANE_STEPS: f64 = 200.0;
pub const REFRACTORY_STEPS: u32 = 20;
/// Every synapse's delay. Neurons are independent for this long, so they are stepped in windows of it.
/// It is shorter than the refractory time, so a neuron fires at most once in a window.
pub const DELAY_STEPS: usize = 15;
/// Enough for the largest `eta`: more external spikes in a step are rarer than one in 2^32.
pub const POISSON_ENTRIES: usize = 32;

/// The second word of a random key; the seed is the first.
#[derive(Clone, Copy)]
pub enum Stream {
    Drive,
    Wiring,
    Potentials,
    Cloud,
}

impl Stream {
    pub fn key(self, seed: u32) -> [u32; 2] {
        [seed, self as u32]
    }
}

/// What a step needs, computed once on the host with `libm` so that no platform rounds it differently.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Constants {
    /// A step has as many external spikes as there are entries here below its random word.
    pub poisson: [u32; POISSON_ENTRIES],
    pub drive_key: [u32; 2],
    /// How many entries of `poisson` any word can pass.
    pub poisson_length: u32,
    /// The share of its potential that a neuron loses in a step, times 2^32.
    pub decay: u32,
    pub neurons: u32,
    /// Neurons below this number are excitatory.
    pub excitatory: u32,
    pub inhibitory_jump: i32,
    /// Spikes up to this step are left out of the rate and the intervals.
    pub settle_steps: u32,
}

impl Constants {
    pub fn new(neurons: usize, seed: u32, params: &Params) -> Self {
        const WORDS: f64 = (1u64 << 32) as f64;
        let eta = params.number(&ETA);
        let (mut probability, mut cumulative) = (libm::exp(-eta), 0.0);
        let poisson = std::array::from_fn(|count| {
            cumulative += probability;
            probability *= eta / (count + 1) as f64;
            ((cumulative * WORDS).round() - 1.0) as u32
        });
        Self {
            poisson,
            drive_key: Stream::Drive.key(seed),
            poisson_length: poisson.partition_point(|&entry| entry < u32::MAX) as u32,
            decay: (-libm::expm1(-1.0 / MEMBRANE_STEPS) * WORDS).round() as u32,
            neurons: neurons as u32,
            excitatory: excitatory_share(neurons) as u32,
            inhibitory_jump: -(params.number(&G) * f64::from(JUMP)).round() as i32,
            settle_steps: (params.number(&SETTLE) * STEPS_PER_SECOND).round() as u32,
        }
    }

    /// The jump that a spike of `source` causes in its targets.
    pub fn jump(&self, source: u32) -> i32 {
        if source < self.excitatory { JUMP } else { self.inhibitory_jump }
    }

    /// One step of one neuron in NEST's order, without branches so that it compiles to SIMD.
    /// Returns its potential, the steps that it stays refractory, and 1 if the floor stopped it.
    #[inline(always)]
    pub fn step(&self, potential: i32, countdown: u32, input: i32) -> (i32, u32, u32) {
        let leak = (i64::from(potential.wrapping_neg()) * i64::from(self.decay as i32) + (1 << 31)) >> 32;
        let free = potential.wrapping_add(leak as i32).wrapping_add(input);
        let (is_refractory, fires) = (countdown > 0, free >= THRESHOLD);
        let active = if fires { (RESET, REFRACTORY_STEPS) } else { (free.max(FLOOR), 0) };
        let (potential, countdown) = if is_refractory { (potential, countdown - 1) } else { active };
        (potential, countdown, u32::from(!is_refractory & (free < FLOOR)))
    }
}

/// Four in five of `count`.
pub fn excitatory_share(count: usize) -> usize {
    (4 * count + 2) / 5
}

/// If a neuron fired in a window of `steps` that left it with `countdown`, how many of those steps were done by then.
#[inline(always)]
pub fn fired_after(steps: u32, countdown: u32) -> Option<u32> {
    (countdown + steps).checked_sub(REFRACTORY_STEPS).filter(|&done| done > 0)
}

pub fn seconds(steps: u64) -> f64 {
    steps as f64 / STEPS_PER_SECOND
}
