//! One step of one neuron of each kind. `spiking/neuron.wgsl` mirrors this file.
//!
//! Potentials are nanovolts; with an `f32` membrane, spike trains on two backends part within 40 ms. A synaptic
//! current is held as the voltage that it adds in a step. Nothing branches, so that the CPU's loops compile to SIMD.

use bytemuck::{Pod, Zeroable};

use super::fixed_point::{decayed, mul_fixed, probability_cutoff};

/// The engine's units in a millivolt.
pub const MILLIVOLT: f64 = 1e6;
/// Potentials are clamped to this, so that no input within [`MAX_INPUT`] can overflow them.
pub const MIN_POTENTIAL: i32 = -250_000_000;
/// Currents are clamped to this magnitude, so that no input within [`MAX_INPUT`] can overflow them.
pub const MAX_CURRENT: i32 = 1 << 28;
/// The most that all of a neuron's synapses together may bring in one step, of either sign.
pub const MAX_INPUT: f64 = (1u32 << 30) as f64;
/// Rounding changes a weight by over 1% if it is smaller than this many of the engine's units.
pub const MIN_ACCURATE_WEIGHT: f64 = 50.0;
/// The highest mean number of external spikes in a step.
pub const MAX_DRIVE: f64 = 8.0;
/// Enough for a mean of [`MAX_DRIVE`]: more external spikes in a step are rarer than one in 2^32.
pub const POISSON_ENTRIES: usize = 32;
/// Multiplying `8 v` by itself and by this, in fixed point, gives Izhikevich's `0.04 v²` times a step of 0.1 ms.
pub const IZHIKEVICH_QUADRATIC: i32 = 1_152_921_505;
/// The step of 0.1 ms, in fixed point.
pub const IZHIKEVICH_STEP: i32 = 429_496_730;

// The kinds of neuron. They are numbers because they are const generic arguments here, and constants in WGSL.

/// Leaky integrate-and-fire with delta synapses: input makes the potential jump.
pub const LIF_DELTA: u32 = 0;
/// Leaky integrate-and-fire with exponentially decaying synaptic currents.
pub const LIF_EXP: u32 = 1;
pub const IZHIKEVICH: u32 = 2;
/// The neuron of the `burst` model, which rests for longer after a run of spikes.
pub const BURSTING: u32 = 3;
/// Fires at random, whatever its input.
pub const POISSON_SOURCE: u32 = 4;

/// The variables of one neuron that change at every step.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub struct Neuron {
    pub potential: i32,
    /// An Izhikevich neuron keeps its recovery variable `u` here, and a bursting one the spikes of its burst so far.
    pub excitatory_current: i32,
    pub inhibitory_current: i32,
    /// The STDP trace of the neuron's recent spikes.
    pub trace: i32,
    /// The steps for which the neuron stays refractory.
    pub refractory_left: u32,
    /// How often the potential or a current has been clamped.
    pub clamps: u32,
}

/// The coefficients that a range of consecutive neurons share.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Population {
    /// A step has as many external spikes as there are entries here below its random word.
    pub poisson_cdf: [u32; POISSON_ENTRIES],
    /// One past the index of the population's last neuron.
    pub end: u32,
    /// One of [`LIF_DELTA`], [`LIF_EXP`], [`IZHIKEVICH`], [`BURSTING`] and [`POISSON_SOURCE`].
    pub kind: u32,
    pub threshold: i32,
    pub reset: i32,
    pub refractory_steps: u32,
    /// The potential that a neuron decays towards. For Izhikevich and bursting neurons, what each step adds.
    pub bias: i32,
    /// What an external spike adds.
    pub drive_weight: i32,
    /// The fraction that the potential loses in a step, in fixed point. For Izhikevich neurons, `a` times the step.
    pub decay: i32,
    /// The fraction that the excitatory current loses in a step, in fixed point. For Izhikevich neurons, `b`.
    pub excitatory_decay: i32,
    /// The fraction that the inhibitory current loses in a step, in fixed point.
    pub inhibitory_decay: i32,
    /// Izhikevich's `d`, or the extra refractory steps after a full burst.
    pub adaptation: i32,
    /// The spikes of a full burst.
    pub burst_limit: i32,
    /// A Poisson source, or a bursting neuron at its threshold, fires unless its random word is above this.
    pub firing_cutoff: u32,
    /// 1 where a spike empties the currents, which then take no input while the neuron is refractory.
    pub resets_input: u32,
    pub padding: [u32; 2],
}

pub fn nanovolts(millivolts: f64) -> i32 {
    (millivolts * MILLIVOLT).round() as i32
}

impl Population {
    /// A population that is all zeros but for a Poisson drive of `mean` spikes a step, each of which adds `weight`.
    pub fn with_poisson_drive(mean: f64, weight: i32) -> Self {
        let mut probability = libm::exp(-mean);
        let mut cumulative = 0.0;
        let poisson_cdf = std::array::from_fn(|count| {
            cumulative += probability;
            probability *= mean / (count + 1) as f64;
            probability_cutoff(cumulative)
        });
        Self { poisson_cdf, drive_weight: weight, ..Self::zeroed() }
    }

    pub fn needs_random_words(&self) -> bool {
        self.poisson_cdf[0] < u32::MAX || self.kind >= BURSTING
    }

    /// Advances a neuron by one step, in NEST's order, and says whether it fired. `excitation` includes the drive.
    #[inline(always)]
    pub fn step<const KIND: u32>(
        &self,
        mut neuron: Neuron,
        [excitation, inhibition]: [i32; 2],
        random_word: u32,
        step: u32,
    ) -> (Neuron, bool) {
        let potential = neuron.potential;
        let is_active = neuron.refractory_left == 0;

        // The potential that the neuron reaches unless it is refractory.
        let integrated = match KIND {
            LIF_DELTA => potential + mul_fixed(self.bias - potential, self.decay) + (excitation + inhibition),
            LIF_EXP => {
                let leak = mul_fixed(self.bias - potential, self.decay);
                potential + leak + neuron.excitatory_current + neuron.inhibitory_current
            }
            IZHIKEVICH => {
                let quadratic = mul_fixed(8 * potential, mul_fixed(8 * potential, IZHIKEVICH_QUADRATIC));
                // `5 v` times the step.
                let linear = potential >> 1;
                let recovery = mul_fixed(neuron.excitatory_current, IZHIKEVICH_STEP);
                potential + quadratic + linear + self.bias - recovery + (excitation + inhibition)
            }
            BURSTING => potential + self.bias + excitation,
            _ => 0,
        };
        let passes_draw = KIND < BURSTING || random_word <= self.firing_cutoff;
        let fires = is_active & passes_draw & (integrated >= self.threshold);

        // The variables other than the potential.
        let mut refractory_steps = self.refractory_steps;
        let mut subthreshold = integrated.max(MIN_POTENTIAL);
        match KIND {
            LIF_EXP => {
                let is_emptied = (self.resets_input != 0) & (fires | !is_active);
                let excitatory = if is_emptied {
                    0
                } else {
                    decayed(neuron.excitatory_current, self.excitatory_decay, step) + excitation
                };
                let inhibitory = if is_emptied {
                    0
                } else {
                    decayed(neuron.inhibitory_current, self.inhibitory_decay, step) + inhibition
                };
                neuron.excitatory_current = excitatory.clamp(-MAX_CURRENT, MAX_CURRENT);
                neuron.inhibitory_current = inhibitory.max(-MAX_CURRENT);
                let is_clamped = (neuron.excitatory_current != excitatory) | (neuron.inhibitory_current != inhibitory);
                neuron.clamps = neuron.clamps.wrapping_add(u32::from(is_clamped));
            }
            IZHIKEVICH => {
                // u' = a (b v - u)
                let u = neuron.excitatory_current;
                let next_u = u + mul_fixed(mul_fixed(potential, self.excitatory_decay) - u, self.decay);
                neuron.excitatory_current = (next_u + if fires { self.adaptation } else { 0 }).min(MAX_CURRENT);
            }
            BURSTING => {
                let burst_spikes = neuron.excitatory_current;
                let ends_burst = burst_spikes + 1 == self.burst_limit;
                refractory_steps += if ends_burst { self.adaptation as u32 } else { 0 };
                let next_burst_spikes = if fires & !ends_burst { burst_spikes + 1 } else { 0 };
                neuron.excitatory_current = if is_active { next_burst_spikes } else { burst_spikes };
                // `decay` holds half the leak, since a fixed-point fraction must be under a half.
                subthreshold = subthreshold.min(MAX_CURRENT);
                subthreshold -= mul_fixed(2 * subthreshold, self.decay);
            }
            _ => {}
        }

        neuron.clamps = neuron.clamps.wrapping_add(u32::from(is_active & (integrated < MIN_POTENTIAL)));
        neuron.potential = if fires {
            self.reset
        } else if is_active {
            subthreshold
        } else {
            potential
        };
        neuron.refractory_left = if fires { refractory_steps } else { neuron.refractory_left.saturating_sub(1) };
        (neuron, fires)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_drive_has_the_mean_and_variance_of_a_poisson_count() {
        for eta in [0.0, 0.9, 2.0, 8.0] {
            let cdf = Population::with_poisson_drive(eta, 1).poisson_cdf;
            let tails = cdf.map(|entry| f64::from(u32::MAX - entry) / 2f64.powi(32));
            let mean: f64 = tails.iter().sum();
            let second_moment: f64 = tails.iter().zip(0..).map(|(tail, count)| f64::from(2 * count + 1) * tail).sum();
            assert!((mean - eta).abs() < 1e-7 && (second_moment - mean * mean - eta).abs() < 1e-6, "{eta}");
        }
    }
}
