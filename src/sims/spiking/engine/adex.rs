//! What the adaptive exponential (AdEx) neuron of Brette and Gerstner (2005) adds to a leaky one, by forward Euler.
//! `spiking/adex.wgsl` mirrors this file.

use bytemuck::{Pod, Zeroable};

use super::fixed_point::{EXPONENT_BITS, decayed, exp2, mul_fixed};

/// The upswing is at most 2 to this power, or 268 mV a step, by which time the neuron is firing.
pub const MAX_UPSWING_EXPONENT: i32 = 28 << EXPONENT_BITS;
/// The adaptation is clamped to this magnitude, so that it cannot overflow the potential.
pub const MAX_ADAPTATION: i32 = 1 << 29;
/// [`Adex::coupling`] is divided by this, since a fixed-point fraction must be under a half.
pub const COUPLING_SCALE: i32 = 16;

#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub struct Adex {
    /// The potential at which the exponential term adds one nanovolt in a step.
    pub upswing_onset: i32,
    /// What each nanovolt adds to that term's exponent to the base 2, in fixed point.
    pub upswing_slope: i32,
    pub rest: i32,
    /// The paper's `a` over the leak conductance and over [`COUPLING_SCALE`], in fixed point.
    pub coupling: i32,
    /// The step over the adaptation's time constant, in fixed point.
    pub decay: i32,
    /// The paper's `b` over the leak conductance.
    pub jump: i32,
}

impl Adex {
    /// What the exponential term adds to this potential in a step.
    #[inline(always)]
    pub fn upswing(&self, potential: i32) -> i32 {
        let exponent = mul_fixed(potential - self.upswing_onset, self.upswing_slope);
        let upswing = exp2(exponent.clamp(0, MAX_UPSWING_EXPONENT) as u32) as i32;
        if exponent < 0 { 0 } else { upswing }
    }

    /// The adaptation after step number `step`, which began at this potential, and whether it had to be clamped.
    #[inline(always)]
    pub fn next_adaptation(&self, adaptation: i32, potential: i32, fires: bool, step: u32) -> (i32, bool) {
        const MAX_PULL: i32 = 2 * MAX_ADAPTATION / COUPLING_SCALE;
        let pull = mul_fixed(potential - self.rest, self.coupling);
        let target = COUPLING_SCALE * pull.clamp(-MAX_PULL, MAX_PULL);
        let next = target + decayed(adaptation - target, self.decay, step) + if fires { self.jump } else { 0 };
        (next.clamp(-MAX_ADAPTATION, MAX_ADAPTATION), (pull.abs() > MAX_PULL) | (next.abs() > MAX_ADAPTATION))
    }
}
