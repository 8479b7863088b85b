//! The network's state, its form as a [`State`], and the statistics that it accumulates.

use bytemuck::{Pod, Zeroable};
use serde_json::json;

use super::neuron::{Constants, MILLIVOLT, seconds};
use crate::model::{Metrics, State};
use crate::numerics::random::threefry;

const CELLS: &str = "cells";
const HISTORIES: &str = "histories";
const INPUT: &str = "input";
/// A fixed key under which Threefry mixes a spike into the hash.
pub const HASH_KEY: u32 = 0x5eed_cafe;
/// A spike's flash fades by a factor e in this many steps.
pub const FLASH_STEPS: f32 = 7.0;
/// A neuron with fewer measured spikes is left out of the mean CV.
const FEWEST_SPIKES_FOR_CV: u32 = 5;

/// What changes at every step.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct Cell {
    pub potential: i32,
    /// Steps for which it stays refractory.
    pub countdown: u32,
    /// How often the floor has stopped its potential.
    pub clamps: u32,
}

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
        self.spikes += 1;
        self.last_spike = step;
    }

    fn squares(&self) -> u64 {
        u64::from(self.interval_squares[1]) << 32 | u64::from(self.interval_squares[0])
    }

    /// The standard deviation of the measured intervals over their mean.
    fn variation(&self) -> Option<f64> {
        (self.measured >= FEWEST_SPIKES_FOR_CV).then(|| {
            let count = f64::from(self.measured - 1);
            let mean = f64::from(self.intervals) / count;
            (self.squares() as f64 / count - mean * mean).max(0.0).sqrt() / mean
        })
    }
}

/// Activity, potential and mean rate after `step` steps: the fields of the outline. `spiking/fields.wgsl` is the twin.
pub fn fields(potential: i32, history: &History, step: u64) -> [f32; 3] {
    let age = (step as u32).wrapping_sub(history.last_spike) as f32;
    let activity = if history.spikes > 0 { (-age / FLASH_STEPS).exp() } else { 0.0 };
    [activity, potential as f32 / MILLIVOLT as f32, history.spikes as f32 / seconds(step.max(1)) as f32]
}

/// `input` holds what is on its way: for each step modulo the delay, a sum of jumps per neuron.
pub fn pack(step: u64, cells: &[Cell], histories: &[History], input: &[i32]) -> State {
    State::new(step, seconds(step)).with(CELLS, cells).with(HISTORIES, histories).with(INPUT, input)
}

pub fn cells(state: &State) -> &[Cell] {
    state.array(CELLS)
}

pub fn histories(state: &State) -> &[History] {
    state.array(HISTORIES)
}

pub fn input(state: &State) -> &[i32] {
    state.array(INPUT)
}

/// A run too short to have settled gives its rate over the whole run, and no CV.
pub fn metrics(state: &State, constants: &Constants) -> Metrics {
    let histories = histories(state);
    let total = |count: fn(&History) -> u32| histories.iter().map(|history| u64::from(count(history))).sum::<u64>();
    let spikes = total(|history| history.spikes);
    let (counted, steps) = match state.step.saturating_sub(constants.settle_steps.into()) {
        0 => (spikes, state.step.max(1)),
        settled => (total(|history| history.measured), settled),
    };
    let variations: Vec<f64> = histories.iter().filter_map(History::variation).collect();
    let cv = (!variations.is_empty()).then(|| variations.iter().sum::<f64>() / variations.len() as f64);
    let hash = [total(|history| history.hash[1]), total(|history| history.hash[0])].map(|sum| sum as u32);
    Metrics::from_iter([
        ("rate_hz".into(), json!(counted as f64 / histories.len() as f64 / seconds(steps))),
        ("cv_isi".into(), json!(cv)),
        ("spikes".into(), json!(spikes)),
        ("spike_hash".into(), json!(format!("{:08x}{:08x}", hash[0], hash[1]))),
        ("clamps".into(), json!(cells(state).iter().map(|cell| u64::from(cell.clamps)).sum::<u64>())),
    ])
}
