//! A population of like neurons, in the units of the literature: millivolts, milliseconds and hertz.

use std::f64::consts::LOG2_E;

use anyhow::{Result, ensure};
use libm::{exp, expm1, log};
use serde::Deserialize;

use crate::numerics::random::{normal, threefry, unit};
use crate::sims::spiking::engine::adex::{Adex, COUPLING_SCALE};
use crate::sims::spiking::engine::fixed_point::{EXPONENT_BITS, mul_fixed, probability_cutoff, to_fixed};
use crate::sims::spiking::engine::network_spec::PopulationInfo;
use crate::sims::spiking::engine::neuron::{
    CONDUCTANCE_BITS, IZHIKEVICH, LIF_CONDUCTANCE, LIF_DELTA, LIF_EXP, MAX_CURRENT, MILLIVOLT, Neuron, POISSON_SOURCE,
    Population, nanovolts,
};
use crate::sims::spiking::engine::time_step::{STEP_MS, whole_steps};

/// The potentials that a file sets lie within this of zero.
pub const MAX_POTENTIAL: f64 = 200.0;
/// The constant term of Izhikevich's `v'`.
const IZHIKEVICH_CONSTANT: f64 = 140.0;
/// The potential at which an Izhikevich neuron is reset.
pub const IZHIKEVICH_PEAK: f64 = 30.0;
const IZHIKEVICH_INITIAL_POTENTIAL: f64 = -65.0;

/// The distribution of the neurons' initial potentials or conductances.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Distribution {
    /// The two ends.
    Uniform([f64; 2]),
    /// The mean and the standard deviation.
    Normal([f64; 2]),
}

impl Distribution {
    fn draw(self, random_words: [u32; 2]) -> f64 {
        match self {
            Self::Uniform([low, high]) => low + (high - low) * unit(random_words[0]),
            Self::Normal([mean, deviation]) => mean + deviation * normal(random_words)[0],
        }
    }
}

/// What makes a leaky neuron an adaptive exponential one. The population's `threshold` is then the paper's `V_T`.
#[derive(Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with a, b, tau_w and delta_t")]
pub struct AdexSpec {
    /// The subthreshold adaptation, in nS.
    pub a: f64,
    /// What a spike adds to the adaptation current, in pA.
    pub b: f64,
    pub tau_w: f64,
    /// The slope factor of the exponential.
    pub delta_t: f64,
    /// The potential at which the neuron fires.
    #[serde(default)]
    pub peak: f64,
}

/// Leaky integrate-and-fire neurons, unless `adex`, `izhikevich` or `fires_at` is set. The defaults are Brunel's cell.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct PopulationSpec {
    pub name: String,
    pub neurons: usize,
    pub rest: f64,
    pub threshold: f64,
    pub reset: f64,
    pub tau_m: f64,
    pub refractory: f64,
    /// If set, a spike adds its weight to a current `x` with this time constant, and `tau_m V' = rest - V + x`.
    /// Otherwise `V` jumps by the weight.
    pub tau_syn: Option<f64>,
    /// The time constant of inhibition, where it differs from `tau_syn`.
    pub tau_inhibitory: Option<f64>,
    /// Whether a spike also sets the synaptic current to 0, where it stays while the neuron is refractory.
    pub resets_input: bool,
    /// In pF. If set, weights of currents and `current` are in pA.
    pub capacitance: Option<f64>,
    /// In nS. Where it is set, so is `capacitance`, and `tau_m` is their quotient.
    pub leak_conductance: Option<f64>,
    /// With both reversal potentials, the synapses are conductances and their weights are in nS.
    pub reversal_excitatory: Option<f64>,
    pub reversal_inhibitory: Option<f64>,
    pub adex: Option<AdexSpec>,
    /// Izhikevich's `a`, `b`, `c` and `d`.
    pub izhikevich: Option<[f64; 4]>,
    /// The rate of neurons that fire at random, whatever their input. `eta` multiplies it.
    pub fires_at: Option<f64>,
    /// The rate of each neuron's external Poisson input. `eta` multiplies it.
    pub drive_rate: f64,
    /// The weight of a spike of the external input.
    pub drive_weight: f64,
    /// A steady external current. `eta` multiplies it.
    pub current: f64,
    /// If not set, the neurons start at rest.
    pub initial: Option<Distribution>,
    /// The initial conductances in nS, cut at zero. If not set, they start at zero.
    pub initial_excitatory: Option<Distribution>,
    pub initial_inhibitory: Option<Distribution>,
}

impl Default for PopulationSpec {
    fn default() -> Self {
        Self {
            name: String::new(),
            neurons: 0,
            rest: 0.0,
            threshold: 20.0,
            reset: 10.0,
            tau_m: 20.0,
            refractory: 2.0,
            tau_syn: None,
            tau_inhibitory: None,
            resets_input: false,
            capacitance: None,
            leak_conductance: None,
            reversal_excitatory: None,
            reversal_inhibitory: None,
            adex: None,
            izhikevich: None,
            fires_at: None,
            drive_rate: 0.0,
            drive_weight: 0.0,
            current: 0.0,
            initial: None,
            initial_excitatory: None,
            initial_inhibitory: None,
        }
    }
}

/// The fraction, in fixed point, that a value with this time constant loses in a step.
pub fn decay_per_step(tau: f64) -> i32 {
    to_fixed(-expm1(-STEP_MS / tau))
}

/// Splits a count into its excitatory four fifths, rounded, and its inhibitory rest.
pub fn split_four_to_one(count: usize) -> [usize; 2] {
    let inhibitory = (count + 2) / 5;
    [count - inhibitory, inhibitory]
}

impl PopulationSpec {
    pub fn named(self, name: &str, neurons: usize) -> Self {
        Self { name: name.to_owned(), neurons, ..self }
    }

    /// Fills in what follows from the keys that a scene file has given, which `is_given` tells.
    pub fn complete(mut self, is_given: impl Fn(&str) -> bool) -> Result<Self> {
        if self.adex.is_some() && !is_given("refractory") {
            self.refractory = 0.0;
        }
        if let Some(leak) = self.leak_conductance {
            let capacitance = *self.capacitance.get_or_insert(self.tau_m * leak);
            ensure!(
                !is_given("tau_m") || (self.tau_m * leak - capacitance).abs() <= 1e-6 * capacitance.abs(),
                "tau_m is {}, but capacitance over leak_conductance is {}; leave one of the three out",
                self.tau_m,
                capacitance / leak
            );
            self.tau_m = capacitance / leak;
        }
        Ok(self)
    }

    /// The reversal potentials of excitation and of inhibition, if the synapses are conductances.
    pub fn reversals(&self) -> Option<[f64; 2]> {
        Some([self.reversal_excitatory?, self.reversal_inhibitory?])
    }

    /// Whether a step's leak is the step over `tau_m`, rather than the exact decay of a linear neuron.
    pub fn is_euler(&self) -> bool {
        self.adex.is_some() || self.reversals().is_some()
    }

    /// The most that a conductance can be, in whole nS.
    pub fn max_conductance(&self) -> f64 {
        (f64::from(MAX_CURRENT) / self.units_per_nanosiemens()).floor()
    }

    fn units_per_nanosiemens(&self) -> f64 {
        f64::from(1 << CONDUCTANCE_BITS) * STEP_MS * self.resistance() / self.tau_m
    }

    pub fn kind(&self) -> u32 {
        match self {
            Self { fires_at: Some(_), .. } => POISSON_SOURCE,
            Self { izhikevich: Some(_), .. } => IZHIKEVICH,
            _ if self.reversals().is_some() => LIF_CONDUCTANCE,
            Self { tau_syn: Some(_), .. } => LIF_EXP,
            _ => LIF_DELTA,
        }
    }

    pub fn has_two_currents(&self) -> bool {
        self.reversals().is_some() || self.tau_inhibitory.is_some() && self.tau_inhibitory != self.tau_syn
    }

    /// The millivolts at which a unit of current would hold the membrane.
    pub fn resistance(&self) -> f64 {
        self.capacitance.map_or(1.0, |capacitance| self.tau_m / capacitance)
    }

    /// The engine's weight for a unit of excitation and of inhibition: for a current, what it adds to `V` in a step.
    /// For a conductance it is the mean over the first step.
    pub fn weight_units(&self) -> [f64; 2] {
        let taus = [self.tau_syn, self.tau_inhibitory.or(self.tau_syn)];
        if self.reversals().is_some() {
            let mean_over_step = |tau: f64| -expm1(-STEP_MS / tau) * tau / STEP_MS;
            return taus.map(|tau| self.units_per_nanosiemens() * tau.map_or(1.0, mean_over_step));
        }
        let per_step = |tau: f64| {
            let exponent = STEP_MS / self.tau_m - STEP_MS / tau;
            let mean_over_step = if exponent == 0.0 { 1.0 } else { expm1(exponent) / exponent };
            self.resistance() * STEP_MS / self.tau_m * exp(-STEP_MS / self.tau_m) * mean_over_step
        };
        taus.map(|tau| MILLIVOLT * tau.map_or(1.0, per_step))
    }

    pub fn info(&self) -> PopulationInfo {
        let weight_symbol = match self.kind() {
            LIF_CONDUCTANCE => "nS",
            LIF_EXP if self.capacitance.is_some() => "pA",
            _ => "mV",
        };
        let current_units = match self.kind() {
            POISSON_SOURCE => None,
            IZHIKEVICH => Some(MILLIVOLT * STEP_MS),
            _ => Some(MILLIVOLT * self.resistance()),
        };
        PopulationInfo {
            name: self.name.clone(),
            neurons: self.neurons,
            weight_units: self.weight_units(),
            weight_symbol,
            current_units,
        }
    }

    /// The engine's coefficients, with the external input multiplied by `eta`.
    pub fn population(&self, eta: f64) -> Population {
        let per_step = |rate: f64| eta * rate * STEP_MS / 1e3;
        let drive_weight = (self.drive_weight * self.weight_units()[0]).round() as i32;
        let driven =
            Population { kind: self.kind(), ..Population::with_poisson_drive(per_step(self.drive_rate), drive_weight) };
        match (self.fires_at, self.izhikevich) {
            // A source's potential is always 0, so a threshold above that silences it.
            (Some(rate), _) => Population {
                firing_cutoff: probability_cutoff(per_step(rate)),
                threshold: (per_step(rate) == 0.0).into(),
                ..driven
            },
            (_, Some([a, b, c, d])) => Population {
                threshold: nanovolts(IZHIKEVICH_PEAK),
                reset: nanovolts(c),
                bias: nanovolts(STEP_MS * (IZHIKEVICH_CONSTANT + eta * self.current)),
                decay: to_fixed(STEP_MS * a),
                excitatory_decay: to_fixed(b),
                adaptation: nanovolts(d),
                ..driven
            },
            _ => Population {
                threshold: nanovolts(self.adex.map_or(self.threshold, |adex| adex.peak)),
                adex: self.adex.map(|adex| self.adex_coefficients(adex)).unwrap_or_default(),
                reversals: self.reversals().unwrap_or_default().map(nanovolts),
                reset: nanovolts(self.reset),
                refractory_steps: whole_steps(self.refractory),
                resets_input: self.resets_input.into(),
                bias: nanovolts(self.rest + eta * self.current * self.resistance()),
                decay: if self.is_euler() { to_fixed(STEP_MS / self.tau_m) } else { decay_per_step(self.tau_m) },
                excitatory_decay: self.tau_syn.map_or(0, decay_per_step),
                inhibitory_decay: self.tau_inhibitory.or(self.tau_syn).map_or(0, decay_per_step),
                ..driven
            },
        }
    }

    fn adex_coefficients(&self, adex: AdexSpec) -> Adex {
        let upswing_at_threshold = STEP_MS / self.tau_m * adex.delta_t * MILLIVOLT;
        Adex {
            upswing_onset: nanovolts(self.threshold - adex.delta_t * log(upswing_at_threshold)),
            upswing_slope: to_fixed(f64::from(1 << EXPONENT_BITS) * LOG2_E / (adex.delta_t * MILLIVOLT)),
            rest: nanovolts(self.rest),
            coupling: to_fixed(adex.a * self.resistance() / f64::from(COUPLING_SCALE)),
            decay: to_fixed(STEP_MS / adex.tau_w),
            jump: nanovolts(adex.b * self.resistance()),
        }
    }

    /// Whether the neurons start in different states.
    pub fn starts_at_random(&self) -> bool {
        self.initial.is_some() || self.starts_with_conductances()
    }

    pub fn starts_with_conductances(&self) -> bool {
        self.initial_excitatory.is_some() || self.initial_inhibitory.is_some()
    }

    /// The initial state of the neuron with the index `neuron`, drawn from the random stream `key`.
    pub fn initial_neuron(&self, key: [u32; 2], neuron: u32) -> Neuron {
        // The second counter is 1 for the initial weights of `stdp`.
        let draw =
            |distribution: Option<Distribution>, counter| Some(distribution?.draw(threefry(key, [neuron, counter])));
        let default_potential = if self.izhikevich.is_some() { IZHIKEVICH_INITIAL_POTENTIAL } else { self.rest };
        let potential =
            nanovolts(draw(self.initial, 0).unwrap_or(default_potential).clamp(-MAX_POTENTIAL, MAX_POTENTIAL));

        let conductance = |distribution, channel: usize| {
            draw(distribution, 2 + channel as u32)
                .map_or(0, |drawn| (drawn.max(0.0) * self.weight_units()[channel]) as i32)
        };
        let recovery = self.izhikevich.map(|[_, b, ..]| mul_fixed(potential, to_fixed(b)));
        Neuron {
            potential,
            excitatory_current: recovery.unwrap_or_else(|| conductance(self.initial_excitatory, 0)),
            inhibitory_current: -conductance(self.initial_inhibitory, 1),
            ..Neuron::default()
        }
    }

    /// The lowest and the highest potential that are usually seen, for the colour map.
    pub fn potential_range(&self) -> Option<[f64; 2]> {
        match self.kind() {
            POISSON_SOURCE => None,
            IZHIKEVICH => Some([-80.0, -40.0]),
            _ => Some([self.rest.min(self.reset), self.threshold.max(self.reset)]),
        }
    }
}
