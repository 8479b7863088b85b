//! One step of one neuron of each kind. `spiking/neuron.wgsl` mirrors this file.
//!
//! Potentials are nanovolts; with an `f32` membrane, spike trains on two backends part within 40 ms. A synaptic
//! current is held as the voltage that it adds in a step. Nothing branches, so that the CPU's loops compile to SIMD.

use bytemuck::{Pod, Zeroable};

use super::adex::Adex;
use super::fixed_point::{decayed, mean_decay, mul_factor, mul_fixed, probability_cutoff};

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
/// A conductance is held as its product with the step over the capacitance, with this many bits after the point.
pub const CONDUCTANCE_BITS: u32 = 27;
/// Multiplying `8 v` by itself and by this, in fixed point, gives Izhikevich's `0.04 v²` times a step of 0.1 ms.
pub const IZHIKEVICH_QUADRATIC: i32 = 1_152_921_505;
/// The step of 0.1 ms, in fixed point.
pub const IZHIKEVICH_STEP: i32 = 429_496_730;

// The kinds of neuron. They are numbers because WGSL has no enums.

/// Leaky integrate-and-fire with delta synapses: input makes the potential jump.
pub const LIF_DELTA: u32 = 0;
/// Leaky integrate-and-fire with exponentially decaying synaptic currents.
pub const LIF_EXP: u32 = 1;
/// Leaky integrate-and-fire with exponentially decaying synaptic conductances.
pub const LIF_CONDUCTANCE: u32 = 2;
pub const IZHIKEVICH: u32 = 3;
/// The neuron of the `burst` model, which rests for longer after a run of spikes.
pub const BURSTING: u32 = 4;
/// Fires at random, whatever its input.
pub const POISSON_SOURCE: u32 = 5;

/// The variables of one neuron that change at every step.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub struct Neuron {
    pub potential: i32,
    /// A current or a conductance. An Izhikevich neuron keeps its recovery variable `u` here, and a bursting one the
    /// spikes of its burst so far.
    pub excitatory_current: i32,
    /// A current, or a conductance with its sign turned. It is never positive.
    pub inhibitory_current: i32,
    /// An AdEx neuron's `w` over its leak conductance.
    pub adaptation: i32,
    /// The steps for which the neuron stays refractory.
    pub refractory_left: u32,
    /// How often the potential or a current has been clamped.
    pub clamps: u32,
}

/// What an experiment does to a neuron in one step.
#[derive(Clone, Copy, Default)]
pub struct Stimulus {
    /// Whether the neuron is made to fire, even if it is refractory.
    pub fires: bool,
    /// Whether a spike leaves the neuron ready to fire again.
    pub skips_refractory: bool,
    /// What is added to [`Population::bias`].
    pub current: i32,
}

/// All that reaches a neuron in one step.
#[derive(Clone, Copy, Default)]
pub struct StepInput {
    /// The excitation, which includes the drive, and the inhibition.
    pub synaptic: [i32; 2],
    pub random_word: u32,
    /// The low word of the steps done before this one.
    pub step: u32,
    pub stimulus: Stimulus,
}

/// The coefficients that a range of consecutive neurons share.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Population {
    /// A step has as many external spikes as there are entries here below its random word.
    pub poisson_cdf: [u32; POISSON_ENTRIES],
    /// All zeros unless the neurons are adaptive exponential ones.
    pub adex: Adex,
    /// The reversal potentials of excitation and of inhibition, where the synapses are conductances.
    pub reversals: [i32; 2],
    /// One past the index of the population's last neuron.
    pub end: u32,
    /// One of [`LIF_DELTA`], [`LIF_EXP`], [`LIF_CONDUCTANCE`], [`IZHIKEVICH`], [`BURSTING`] and [`POISSON_SOURCE`].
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

    pub fn is_adex(&self) -> bool {
        self.adex.upswing_slope != 0
    }

    /// Whether `neuron` would stay as it is for as long as it gets no input.
    pub fn is_at_rest(&self, neuron: Neuron) -> bool {
        // The decay of a current depends on the step, so one step does not show that it has stopped.
        let has_currents = neuron.excitatory_current != 0 || neuron.inhibitory_current != 0 || self.is_adex();
        !has_currents
            && !self.needs_random_words()
            && self.step(self.kind, false, neuron, StepInput::default()) == (neuron, false)
    }

    /// What the membrane's own currents, and any synaptic conductances, add to a leaky neuron's potential in a step.
    ///
    /// With conductances this is the exponential Euler method, which is exact while they are constant.
    #[inline(always)]
    fn membrane_change(&self, kind: u32, is_adex: bool, neuron: Neuron, bias: i32) -> i32 {
        let potential = neuron.potential;
        let distance = bias - potential - if is_adex { neuron.adaptation } else { 0 };
        let upswing = if is_adex { self.adex.upswing(potential) } else { 0 };
        if kind != LIF_CONDUCTANCE {
            return mul_fixed(distance, self.decay) + upswing;
        }

        let conductances = [neuron.excitatory_current as u32, -neuron.inhibitory_current as u32];
        let leak_conductance = self.decay as u32 >> (32 - CONDUCTANCE_BITS);
        let mean = mean_decay(leak_conductance + conductances[0] + conductances[1]);
        // The factors of 8 and 4 make up the five bits between a conductance and a fixed-point fraction.
        let excitation = mul_fixed(4 * (self.reversals[0] - potential), 8 * mul_factor(conductances[0], mean) as i32);
        let inhibition = mul_fixed(4 * (self.reversals[1] - potential), 8 * mul_factor(conductances[1], mean) as i32);
        let leak = mul_fixed(distance, mul_factor(self.decay as u32, mean) as i32);
        leak + mul_factor(upswing as u32, mean) as i32 + excitation + inhibition
    }

    /// Advances a neuron by one step, in NEST's order, and says whether it fired.
    ///
    /// `kind` and `is_adex` are the population's own. A loop passes them as constants, so that it has no branch.
    #[inline(always)]
    pub fn step(&self, kind: u32, is_adex: bool, mut neuron: Neuron, input: StepInput) -> (Neuron, bool) {
        let StepInput { synaptic: [excitation, inhibition], random_word, step, stimulus } = input;
        let potential = neuron.potential;
        let is_active = neuron.refractory_left == 0;
        let bias = self.bias + stimulus.current;

        // The potential that the neuron reaches unless it is refractory.
        let membrane = self.membrane_change(kind, is_adex, neuron, bias);
        let integrated = match kind {
            LIF_DELTA => potential + membrane + (excitation + inhibition),
            LIF_EXP => potential + membrane + neuron.excitatory_current + neuron.inhibitory_current,
            LIF_CONDUCTANCE => potential + membrane,
            IZHIKEVICH => {
                let quadratic = mul_fixed(8 * potential, mul_fixed(8 * potential, IZHIKEVICH_QUADRATIC));
                // `5 v` times the step.
                let linear = potential >> 1;
                let recovery = mul_fixed(neuron.excitatory_current, IZHIKEVICH_STEP);
                potential + quadratic + linear + bias - recovery + (excitation + inhibition)
            }
            BURSTING => potential + bias + excitation,
            _ => 0,
        };
        let passes_draw = kind < BURSTING || random_word <= self.firing_cutoff;
        let fires = (is_active & passes_draw & (integrated >= self.threshold)) | stimulus.fires;

        // The variables other than the potential.
        let mut refractory_steps = if stimulus.skips_refractory { 0 } else { self.refractory_steps };
        let mut subthreshold = integrated.max(MIN_POTENTIAL);
        if is_adex {
            let (adaptation, is_clamped) = self.adex.next_adaptation(neuron.adaptation, potential, fires, step);
            neuron.adaptation = adaptation;
            neuron.clamps = neuron.clamps.wrapping_add(u32::from(is_clamped));
        }
        match kind {
            LIF_EXP | LIF_CONDUCTANCE => {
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
