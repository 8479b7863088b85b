//! A population of like neurons, in the units of the literature: millivolts, milliseconds and hertz.

use anyhow::{Result, ensure};
use libm::{exp, expm1};
use serde::Deserialize;

use crate::numerics::random::{normal, threefry, unit};
use crate::sims::spiking::engine::fixed_point::{mul_fixed, probability_cutoff, to_fixed};
use crate::sims::spiking::engine::network_spec::PopulationInfo;
use crate::sims::spiking::engine::neuron::{
    IZHIKEVICH, LIF_DELTA, LIF_EXP, MAX_DRIVE, MILLIVOLT, Neuron, POISSON_SOURCE, Population, nanovolts,
};
use crate::sims::spiking::engine::time_step::{STEP_MS, whole_steps};

/// The potentials that a file sets lie within this of zero.
const MAX_POTENTIAL: f64 = 200.0;
/// The potential that a neuron decays towards, with its steady current, lies within this of zero.
const MAX_BIAS: f64 = 1000.0;
/// The lower end makes whatever decays lose less than half in a step, as fixed point needs.
const TIME_CONSTANT_RANGE: [f64; 2] = [0.15, 1e4];
const MAX_REFRACTORY: f64 = 1e4;
/// The constant term of Izhikevich's `v'`.
const IZHIKEVICH_CONSTANT: f64 = 140.0;
/// The potential at which an Izhikevich neuron is reset.
const IZHIKEVICH_PEAK: f64 = 30.0;
const IZHIKEVICH_INITIAL_POTENTIAL: f64 = -65.0;

/// The distribution of the neurons' initial potentials.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum InitialPotential {
    /// The two ends.
    Uniform([f64; 2]),
    /// The mean and the standard deviation.
    Normal([f64; 2]),
}

/// Leaky integrate-and-fire neurons, unless `izhikevich` or `fires_at` is set. The defaults are Brunel's cell.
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
    pub initial: Option<InitialPotential>,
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
            izhikevich: None,
            fires_at: None,
            drive_rate: 0.0,
            drive_weight: 0.0,
            current: 0.0,
            initial: None,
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

pub fn check_range(key: &str, value: f64, [low, high]: [f64; 2]) -> Result<()> {
    ensure!((low..=high).contains(&value), "{key} is {value}, but must be from {low} to {high}");
    Ok(())
}

/// Fails on a weight that the engine's integers would change by over a twentieth.
///
/// `units` is the number of the engine's units in a weight of 1.
pub fn check_resolved(key: &str, weight: f64, units: f64) -> Result<()> {
    const MIN_UNITS: f64 = 10.0;
    ensure!(
        weight == 0.0 || (weight * units).abs() >= MIN_UNITS,
        "{key} is {weight}, but must be 0 or at least {:.1e} in size for the engine to hold it",
        1.05 * MIN_UNITS / units
    );
    Ok(())
}

impl PopulationSpec {
    pub fn named(self, name: &str, neurons: usize) -> Self {
        Self { name: name.to_owned(), neurons, ..self }
    }

    fn kind(&self) -> u32 {
        match self {
            Self { fires_at: Some(_), .. } => POISSON_SOURCE,
            Self { izhikevich: Some(_), .. } => IZHIKEVICH,
            Self { tau_syn: Some(_), .. } => LIF_EXP,
            _ => LIF_DELTA,
        }
    }

    pub fn has_two_currents(&self) -> bool {
        self.tau_inhibitory.is_some() && self.tau_inhibitory != self.tau_syn
    }

    /// The millivolts at which a unit of current would hold the membrane.
    pub fn resistance(&self) -> f64 {
        self.capacitance.map_or(1.0, |capacitance| self.tau_m / capacitance)
    }

    /// The engine's weight for a unit of excitation and of inhibition: for a current, what it adds to `V` in a step.
    pub fn weight_units(&self) -> [f64; 2] {
        let per_step = |tau: f64| {
            let exponent = STEP_MS / self.tau_m - STEP_MS / tau;
            let mean_over_step = if exponent == 0.0 { 1.0 } else { expm1(exponent) / exponent };
            self.resistance() * STEP_MS / self.tau_m * exp(-STEP_MS / self.tau_m) * mean_over_step
        };
        [self.tau_syn, self.tau_inhibitory.or(self.tau_syn)].map(|tau| MILLIVOLT * tau.map_or(1.0, per_step))
    }

    pub fn info(&self) -> PopulationInfo {
        let weight_symbol = if self.tau_syn.is_some() && self.capacitance.is_some() { "pA" } else { "mV" };
        PopulationInfo {
            name: self.name.clone(),
            neurons: self.neurons,
            weight_units: self.weight_units(),
            weight_symbol,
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
                threshold: nanovolts(self.threshold),
                reset: nanovolts(self.reset),
                refractory_steps: whole_steps(self.refractory),
                resets_input: self.resets_input.into(),
                bias: nanovolts(self.rest + eta * self.current * self.resistance()),
                decay: decay_per_step(self.tau_m),
                excitatory_decay: self.tau_syn.map_or(0, decay_per_step),
                inhibitory_decay: self.tau_inhibitory.or(self.tau_syn).map_or(0, decay_per_step),
                ..driven
            },
        }
    }

    /// The initial state of the neuron with the index `neuron`, drawn from the random stream `key`.
    pub fn initial_neuron(&self, key: [u32; 2], neuron: u32) -> Neuron {
        let words = threefry(key, [neuron, 0]);
        let millivolts = match self.initial {
            Some(InitialPotential::Uniform([low, high])) => low + (high - low) * unit(words[0]),
            Some(InitialPotential::Normal([mean, deviation])) => mean + deviation * normal(words)[0],
            None if self.izhikevich.is_some() => IZHIKEVICH_INITIAL_POTENTIAL,
            None => self.rest,
        };
        let potential = nanovolts(millivolts.clamp(-MAX_POTENTIAL, MAX_POTENTIAL));
        let recovery = self.izhikevich.map_or(0, |[_, b, ..]| mul_fixed(potential, to_fixed(b)));
        Neuron { potential, excitatory_current: recovery, ..Neuron::default() }
    }

    /// The lowest and the highest potential that are usually seen, for the colour map.
    pub fn potential_range(&self) -> Option<[f64; 2]> {
        match self.kind() {
            POISSON_SOURCE => None,
            IZHIKEVICH => Some([-80.0, -40.0]),
            _ => Some([self.rest.min(self.reset), self.threshold]),
        }
    }

    /// Fails where the engine would have to replace a value by one within its limits, or to drop it.
    pub fn check_fit(&self) -> Result<()> {
        /// No normal number from two random words lies further out.
        const MAX_DEVIATIONS: f64 = 6.8;
        if let Some(InitialPotential::Normal([mean, deviation])) = self.initial {
            ensure!(
                deviation >= 0.0 && mean.abs() + MAX_DEVIATIONS * deviation <= MAX_POTENTIAL,
                "initial has a deviation of {deviation}, which must be from 0 to {:.1} to stay within {MAX_POTENTIAL} mV",
                ((MAX_POTENTIAL - mean.abs()) / MAX_DEVIATIONS * 10.0).floor() / 10.0
            );
        }
        check_resolved("drive_weight", self.drive_weight, self.weight_units()[0])
    }

    /// Fails on keys that contradict each other, and on values out of range at some `eta` up to `max_eta`.
    pub fn check(&self, max_eta: f64) -> Result<()> {
        self.check_consistency()?;
        self.check_ranges(max_eta)
    }

    fn check_consistency(&self) -> Result<()> {
        ensure!(self.neurons > 0, "it needs `neurons`, a count above 0");
        let kinds = [self.tau_syn.is_some(), self.izhikevich.is_some(), self.fires_at.is_some()];
        ensure!(
            kinds.into_iter().filter(|is_set| *is_set).count() <= 1,
            "only one of tau_syn, izhikevich and fires_at may be set"
        );
        ensure!(self.tau_inhibitory.is_none() || self.tau_syn.is_some(), "tau_inhibitory needs tau_syn");
        ensure!(!self.resets_input || self.tau_syn.is_some(), "resets_input needs tau_syn");
        ensure!(
            self.drive_weight >= 0.0 || !self.has_two_currents(),
            "with tau_inhibitory, drive_weight cannot be negative"
        );
        ensure!((self.drive_rate == 0.0) == (self.drive_weight == 0.0), "drive_rate and drive_weight go together");
        let membrane =
            |spec: &Self| ([spec.rest, spec.reset, spec.threshold, spec.tau_m, spec.refractory], spec.capacitance);
        ensure!(
            matches!(self.kind(), LIF_DELTA | LIF_EXP) || membrane(self) == membrane(&Self::default()),
            "rest, reset, threshold, tau_m, refractory and capacitance do not apply with izhikevich or fires_at"
        );
        ensure!(
            self.fires_at.is_none() || self.drive_rate == 0.0 && self.current == 0.0,
            "with fires_at, input has no effect"
        );
        ensure!(self.reset < self.threshold, "reset, {}, must lie below threshold, {}", self.reset, self.threshold);
        Ok(())
    }

    /// Fails on values that the engine's integers cannot hold at some `eta` up to `max_eta`.
    fn check_ranges(&self, max_eta: f64) -> Result<()> {
        let potentials = [-MAX_POTENTIAL, MAX_POTENTIAL];
        // This rate is one spike in every step.
        let max_rate = 1e3 / STEP_MS / max_eta;
        let [a, b, c, d] = [0, 1, 2, 3].map(|index| self.izhikevich.map(|values| values[index]));
        let initial = self.initial.map(|(InitialPotential::Uniform(values) | InitialPotential::Normal(values))| values);
        let max_current = ((MAX_BIAS - MAX_POTENTIAL) / max_eta / self.resistance()).floor();
        let ranges = [
            ("rest", Some(self.rest), potentials),
            ("threshold", Some(self.threshold), potentials),
            ("reset", Some(self.reset), potentials),
            ("initial", initial.map(|values| values[0]), potentials),
            ("initial", initial.map(|values| values[1]), potentials),
            ("tau_m", Some(self.tau_m), TIME_CONSTANT_RANGE),
            ("tau_syn", self.tau_syn, TIME_CONSTANT_RANGE),
            ("tau_inhibitory", self.tau_inhibitory, TIME_CONSTANT_RANGE),
            ("refractory", Some(self.refractory), [0.0, MAX_REFRACTORY]),
            ("capacitance", self.capacitance, [0.1, 1e5]),
            ("izhikevich's a", a, [0.0, 4.0]),
            ("izhikevich's b", b, [-0.49, 0.49]),
            ("izhikevich's c", c, [-MAX_POTENTIAL, IZHIKEVICH_PEAK]),
            ("izhikevich's d", d, [0.0, MAX_POTENTIAL]),
            ("fires_at", self.fires_at, [0.0, max_rate]),
            ("drive_rate", Some(self.drive_rate), [0.0, MAX_DRIVE * max_rate]),
            ("drive_weight", Some(self.drive_weight), [-1e6, 1e6]),
            ("current", Some(self.current), [-max_current, max_current]),
        ];
        for (key, value, range) in ranges {
            if let Some(value) = value {
                check_range(key, value, range)?;
            }
        }
        Ok(())
    }
}
