//! The network's state, its form as a [`State`], and the statistics that it accumulates.

use bytemuck::{Pod, Zeroable};

use super::Constants;
use super::neuron::Cell;
use crate::model::State;
use crate::numerics::random::threefry;

const CELLS: &str = "cells";
const HISTORIES: &str = "histories";
const RING: &str = "ring";
const WEIGHTS: &str = "weights";
/// A fixed key under which Threefry mixes a spike into the hash.
pub const HASH_KEY: u32 = 0x5eed_cafe;
/// A neuron with fewer measured spikes is left out of the mean CV.
const FEWEST_SPIKES_FOR_CV: u32 = 5;

/// What changes when a neuron fires. Each neuron keeps its own, so the order of spikes does not matter.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct History {
    /// Two wrapping sums of a mix of (step, neuron).
    pub hash: [u32; 2],
    /// The sum of the measured intervals' squares, in steps²: low word, high word.
    pub interval_squares: [u32; 2],
    /// The sum of the measured intervals, in steps.
    pub intervals: u32,
    pub last_spike: u32,
    pub spikes: u32,
    /// Spikes after the settling time.
    pub measured: u32,
}

impl History {
    /// Records that `neuron` fired when `step` steps were done.
    pub fn record(&mut self, constants: &Constants, neuron: u32, step: u32) {
        let mix = threefry([HASH_KEY; 2], [step, neuron]);
        self.hash = [self.hash[0].wrapping_add(mix[0]), self.hash[1].wrapping_add(mix[1])];
        if self.measured > 0 {
            let interval = step.wrapping_sub(self.last_spike);
            let squares = self.squares().wrapping_add(u64::from(interval).pow(2));
            self.interval_squares = [squares as u32, (squares >> 32) as u32];
            self.intervals = self.intervals.wrapping_add(interval);
        }
        self.measured += u32::from(step > constants.settle_steps);
        self.spikes = self.spikes.wrapping_add(1);
        self.last_spike = step;
    }

    fn squares(&self) -> u64 {
        u64::from(self.interval_squares[1]) << 32 | u64::from(self.interval_squares[0])
    }

    /// The standard deviation of the measured intervals over their mean.
    pub fn variation(&self) -> Option<f64> {
        (self.measured >= FEWEST_SPIKES_FOR_CV).then(|| {
            let count = f64::from(self.measured - 1);
            let mean = f64::from(self.intervals) / count;
            (self.squares() as f64 / count - mean * mean).max(0.0).sqrt() / mean
        })
    }
}

/// A state's arrays.
#[derive(Clone, Copy)]
pub struct Arrays<'a> {
    pub cells: &'a [Cell],
    pub histories: &'a [History],
    /// Input on its way: for each step modulo the slots, and each channel, a sum for each neuron.
    pub ring: &'a [i32],
    /// Those that learn.
    pub weights: &'a [i32],
}

impl<'a> Arrays<'a> {
    pub fn of(state: &'a State) -> Self {
        Self {
            cells: state.array(CELLS),
            histories: state.array(HISTORIES),
            ring: state.array(RING),
            weights: state.array(WEIGHTS),
        }
    }

    /// Adds them to `state`.
    pub fn pack(self, state: State) -> State {
        state.with(CELLS, self.cells).with(HISTORIES, self.histories).with(RING, self.ring).with(WEIGHTS, self.weights)
    }
}

/// Gives `state` its ring without copying it. With long delays it is by far the largest array.
pub fn with_ring(mut state: State, ring: Vec<i32>) -> State {
    state.arrays.insert(RING.to_owned(), bytemuck::cast_vec(ring));
    state
}

/// How a neuron's state is shown. `spiking/fields.wgsl` is the twin.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Display {
    /// Shown units for each unit of a potential.
    pub per_potential: f32,
    /// A spike's flash fades by a factor e in this many steps.
    pub flash_steps: f32,
    pub step_seconds: f32,
}

impl Display {
    /// Activity, potential and mean rate after `step` steps.
    pub fn fields(&self, potential: i32, history: &History, step: u64) -> [f32; 3] {
        let age = (step as u32).wrapping_sub(history.last_spike) as f32;
        let activity = if history.spikes > 0 { (-age / self.flash_steps).exp() } else { 0.0 };
        [
            activity,
            potential as f32 * self.per_potential,
            history.spikes as f32 / (self.step_seconds * step.max(1) as f32),
        ]
    }
}
