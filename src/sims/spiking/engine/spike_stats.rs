//! Running statistics of each neuron's spikes, and the fields that the view computes from them.
//!
//! Each neuron keeps its own sums, so no spike has to be stored and the order of spikes does not matter.

use bytemuck::{Pod, Zeroable};

use super::constants::Constants;
use crate::numerics::random::threefry;

/// A fixed key under which Threefry mixes a spike into the hash.
pub const HASH_KEY: u32 = 0x5eed_cafe;
/// A neuron with fewer spikes after the settling time is left out of the mean coefficient of variation.
const MIN_SPIKES_FOR_CV: u32 = 5;

/// What changes when a neuron fires. The inter-spike intervals (ISIs) are those after the settling time.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct SpikeStats {
    /// Two wrapping sums of a mix of (step, neuron).
    pub hash: [u32; 2],
    /// The sum of the intervals' squares, in steps²: low word, high word.
    pub isi_square_sum: [u32; 2],
    /// The sum of the intervals, in steps.
    pub isi_sum: u32,
    /// The steps that were done at the latest spike.
    pub last_spike: u32,
    pub spikes: u32,
    /// The spikes after the settling time.
    pub settled_spikes: u32,
}

impl SpikeStats {
    /// Records that `neuron` fired when `step` steps were done.
    pub fn record(&mut self, constants: &Constants, neuron: u32, step: u32) {
        let mix = threefry([HASH_KEY; 2], [step, neuron]);
        self.hash = [self.hash[0].wrapping_add(mix[0]), self.hash[1].wrapping_add(mix[1])];
        if self.settled_spikes > 0 {
            let interval = step.wrapping_sub(self.last_spike);
            let square_sum = self.square_sum().wrapping_add(u64::from(interval).pow(2));
            self.isi_square_sum = [square_sum as u32, (square_sum >> 32) as u32];
            self.isi_sum = self.isi_sum.wrapping_add(interval);
        }
        self.settled_spikes += u32::from(step > constants.settle_steps);
        self.spikes = self.spikes.wrapping_add(1);
        self.last_spike = step;
    }

    fn square_sum(&self) -> u64 {
        u64::from(self.isi_square_sum[1]) << 32 | u64::from(self.isi_square_sum[0])
    }

    /// The coefficient of variation of the intervals: their standard deviation over their mean.
    pub fn cv_isi(&self) -> Option<f64> {
        if self.settled_spikes < MIN_SPIKES_FOR_CV {
            return None;
        }
        let intervals = f64::from(self.settled_spikes - 1);
        let mean = f64::from(self.isi_sum) / intervals;
        let variance = self.square_sum() as f64 / intervals - mean * mean;
        Some(variance.max(0.0).sqrt() / mean)
    }
}

/// Turns a neuron's integers into the fields that the view can colour by. `spiking/fields.wgsl` mirrors it.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct FieldScales {
    /// The displayed units in each of the engine's units of potential.
    pub potential_scale: f32,
    /// A spike's flash fades by a factor e in this many steps.
    pub flash_steps: f32,
    pub step_seconds: f32,
}

impl FieldScales {
    /// A neuron's activity, potential and mean rate after `step` steps.
    pub fn fields(&self, potential: i32, stats: &SpikeStats, step: u64) -> [f32; 3] {
        let steps_since_spike = (step as u32).wrapping_sub(stats.last_spike) as f32;
        let activity = if stats.spikes > 0 { (-steps_since_spike / self.flash_steps).exp() } else { 0.0 };
        let rate = stats.spikes as f32 / (self.step_seconds * step.max(1) as f32);
        [activity, potential as f32 * self.potential_scale, rate]
    }
}
