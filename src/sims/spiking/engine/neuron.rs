//! One step of one neuron of each kind. `spiking/neuron.wgsl` is the twin.
//!
//! Potentials are nanovolts; with an `f32` membrane, spike trains on two backends part within 40 ms. A synaptic
//! current is held as the voltage that it adds in a step. Nothing branches, so that the CPU's loops compile to SIMD.

use bytemuck::{Pod, Zeroable};

pub const MILLIVOLT: f64 = 1e6;
/// Potentials and currents stop at these, so that no input within `MOST_INPUT` can wrap them round.
pub const FLOOR: i32 = -250_000_000;
pub const LARGEST_CURRENT: i32 = 1 << 28;
/// The most that all of a neuron's synapses together may bring in one step, of either sign.
pub const MOST_INPUT: f64 = (1u32 << 30) as f64;
/// Enough for a mean of `LARGEST_DRIVE`: more external spikes in a step are rarer than one in 2^32.
pub const POISSON_ENTRIES: usize = 32;
pub const LARGEST_DRIVE: f64 = 8.0;
/// Izhikevich's `0.04 v²` times a step of 0.1 ms, as two products of eight times `v`.
pub const QUADRATIC: i32 = 1_152_921_505;
/// A tenth, times 2^32.
pub const TENTH: i32 = 429_496_730;
/// The golden ratio's fraction, times 2^32. Its multiples spread as evenly as any can.
pub const DITHER_STEP: u32 = 0x9e37_79b9;
const WORDS: f64 = (1u64 << 32) as f64;

/// Leaky integrate-and-fire, with input that jumps or with input that flows as currents.
pub const JUMPING: u32 = 0;
pub const FLOWING: u32 = 1;
pub const IZHIKEVICH: u32 = 2;
pub const BURSTING: u32 = 3;
/// Fires at random, whatever its input.
pub const SOURCE: u32 = 4;

/// What changes at every step.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub struct Cell {
    pub potential: i32,
    /// The excitatory current; Izhikevich's `u`; or the length of a burst so far.
    pub first: i32,
    /// The inhibitory current.
    pub second: i32,
    /// Of its recent spikes, for learning.
    pub trace: i32,
    /// Steps for which it stays refractory.
    pub countdown: u32,
    /// How often a limit has stopped its potential or a current.
    pub clamps: u32,
}

/// A run of neurons that are alike.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Population {
    /// A step has as many external spikes as there are entries here below its random word.
    pub poisson: [u32; POISSON_ENTRIES],
    /// The number after its last neuron's.
    pub end: u32,
    pub kind: u32,
    pub threshold: i32,
    pub reset: i32,
    pub refractory: u32,
    /// The potential that it decays towards. For Izhikevich and bursting cells, what each step adds.
    pub bias: i32,
    /// What an external spike adds.
    pub drive_jump: i32,
    /// The share of its potential that it loses in a step, times 2^32. For Izhikevich, `a` times the step.
    pub decay: i32,
    /// The same for each current. For Izhikevich, the first is `b`.
    pub first_decay: i32,
    pub second_decay: i32,
    /// Izhikevich's `d`, or the extra steps of rest after a full burst.
    pub adaptation: i32,
    /// The spikes of a full burst.
    pub burst: i32,
    /// A source, or a bursting cell at its threshold, fires unless its random word is above this.
    pub chance: u32,
    /// 1 where a spike empties the currents, which then take no input while the cell is refractory.
    pub resets_input: u32,
    pub padding: [u32; 2],
}

/// `value * share / 2^32`, rounded half up.
#[inline(always)]
pub fn scale(value: i32, share: i32) -> i32 {
    ((i64::from(value) * i64::from(share) + (1 << 31)) >> 32) as i32
}

/// What is left of `value` once it has lost `share / 2^32` of itself in `step`.
///
/// The loss is rounded up at a share of the steps that equals its fraction. So it is right on average even where it is
/// under one unit, and the value reaches zero. Rounding to nearest would leave it stuck there.
#[inline(always)]
pub fn faded(value: i32, share: i32, step: u32) -> i32 {
    value - ((i64::from(value) * i64::from(share) + i64::from(step.wrapping_mul(DITHER_STEP))) >> 32) as i32
}

/// A share under a half, as [`scale`] takes it.
pub fn share(value: f64) -> i32 {
    (value * WORDS).round() as i32
}

/// The highest random word that passes with this probability.
pub fn chance(probability: f64) -> u32 {
    ((probability * WORDS).round() - 1.0) as u32
}

pub fn nanovolts(millivolts: f64) -> i32 {
    (millivolts * MILLIVOLT).round() as i32
}

impl Population {
    /// With a Poisson drive of `mean` spikes a step, each adding `jump`.
    pub fn driven(mean: f64, jump: i32) -> Self {
        let (mut probability, mut cumulative) = (libm::exp(-mean), 0.0);
        let poisson = std::array::from_fn(|count| {
            cumulative += probability;
            probability *= mean / (count + 1) as f64;
            chance(cumulative)
        });
        Self { poisson, drive_jump: jump, ..Self::zeroed() }
    }

    /// Whether its steps use random words.
    pub fn is_random(&self) -> bool {
        self.poisson[0] < u32::MAX || self.kind >= BURSTING
    }

    /// One step in NEST's order. `input` includes the drive. Gives the cell, and whether it fired.
    #[inline(always)]
    pub fn step<const KIND: u32>(
        &self,
        mut cell: Cell,
        [excitation, inhibition]: [i32; 2],
        word: u32,
        step: u32,
    ) -> (Cell, bool) {
        let (potential, is_free) = (cell.potential, cell.countdown == 0);
        let free = match KIND {
            JUMPING => potential + scale(self.bias - potential, self.decay) + (excitation + inhibition),
            FLOWING => potential + scale(self.bias - potential, self.decay) + cell.first + cell.second,
            IZHIKEVICH => {
                let square = scale(8 * potential, scale(8 * potential, QUADRATIC));
                potential + square + (potential >> 1) + self.bias - scale(cell.first, TENTH) + (excitation + inhibition)
            }
            BURSTING => potential + self.bias + excitation,
            _ => 0,
        };
        let is_lucky = KIND < BURSTING || word <= self.chance;
        let fires = is_free & is_lucky & (free >= self.threshold);
        let mut rest = self.refractory;
        let mut settled = free.max(FLOOR);
        match KIND {
            FLOWING => {
                let is_emptied = (self.resets_input != 0) & (fires | !is_free);
                let first = if is_emptied { 0 } else { faded(cell.first, self.first_decay, step) + excitation };
                let second = if is_emptied { 0 } else { faded(cell.second, self.second_decay, step) + inhibition };
                (cell.first, cell.second) =
                    (first.clamp(-LARGEST_CURRENT, LARGEST_CURRENT), second.max(-LARGEST_CURRENT));
                cell.clamps = cell.clamps.wrapping_add(u32::from((cell.first != first) | (cell.second != second)));
            }
            IZHIKEVICH => {
                let recovery = cell.first + scale(scale(potential, self.first_decay) - cell.first, self.decay);
                cell.first = (recovery + if fires { self.adaptation } else { 0 }).min(LARGEST_CURRENT);
            }
            BURSTING => {
                let is_full = cell.first + 1 == self.burst;
                rest += if is_full { self.adaptation as u32 } else { 0 };
                let run = if fires & !is_full { cell.first + 1 } else { 0 };
                cell.first = if is_free { run } else { cell.first };
                // The leak is halved to fit a share.
                settled = settled.min(LARGEST_CURRENT);
                settled -= scale(2 * settled, self.decay);
            }
            _ => {}
        }
        cell.clamps = cell.clamps.wrapping_add(u32::from(is_free & (free < FLOOR)));
        cell.potential = if fires {
            self.reset
        } else if is_free {
            settled
        } else {
            potential
        };
        cell.countdown = if fires { rest } else { cell.countdown.saturating_sub(1) };
        (cell, fires)
    }
}
