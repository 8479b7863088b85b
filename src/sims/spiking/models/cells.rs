//! A population of like neurons, in the units of the literature: millivolts, milliseconds and hertz.

use anyhow::{Result, ensure};
use libm::{exp, expm1};
use serde::Deserialize;

use crate::numerics::random::{normal, threefry, unit};
use crate::sims::spiking::blueprint::{Group, STEP_MS, whole_steps};
use crate::sims::spiking::engine::neuron::{
    Cell, FLOWING, IZHIKEVICH, JUMPING, LARGEST_DRIVE, MILLIVOLT, Population, SOURCE, chance, nanovolts, scale, share,
};

/// Potentials that a file sets lie within this of zero, and the one that a neuron decays towards within the second.
const LARGEST_POTENTIAL: f64 = 200.0;
const LARGEST_BIAS: f64 = 1000.0;
/// Whatever decays must lose less than half in a step.
const TIME_CONSTANTS: [f64; 2] = [0.15, 1e4];
const LONGEST_REFRACTORY: f64 = 1e4;
/// The constant term of Izhikevich's `v'`, his threshold, and his usual start.
const IZHIKEVICH_CONSTANT: f64 = 140.0;
const IZHIKEVICH_PEAK: f64 = 30.0;
const IZHIKEVICH_START: f64 = -65.0;

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Initial {
    /// The two ends.
    Uniform([f64; 2]),
    /// The mean and the standard deviation.
    Normal([f64; 2]),
}

/// Leaky integrate-and-fire neurons, unless `izhikevich` or `fires_at` is set. The defaults are Brunel's cell.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Cells {
    pub name: String,
    pub neurons: usize,
    pub rest: f64,
    pub threshold: f64,
    pub reset: f64,
    pub tau_m: f64,
    pub refractory: f64,
    /// With it, a spike adds its weight to an `x` that decays, and `tau_m V' = rest - V + x`. Without, `V` jumps.
    pub tau_syn: Option<f64>,
    /// Where inhibition decays at another pace.
    pub tau_inhibitory: Option<f64>,
    /// Whether a spike also sets `x` to 0, where it stays while the neuron is refractory.
    pub resets_input: bool,
    /// In pF. With it, `x` and `current` are in pA.
    pub capacitance: Option<f64>,
    /// `a`, `b`, `c` and `d`.
    pub izhikevich: Option<[f64; 4]>,
    /// The rate of neurons that fire at random, whatever their input.
    pub fires_at: Option<f64>,
    /// External input: a Poisson train with its weight, and a steady current. `eta` multiplies these and `fires_at`.
    pub drive_rate: f64,
    pub drive_weight: f64,
    pub current: f64,
    /// Without it, they start at rest.
    pub initial: Option<Initial>,
}

impl Default for Cells {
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

/// What something with this time constant loses in a step.
pub fn decay(tau: f64) -> i32 {
    share(-expm1(-STEP_MS / tau))
}

pub fn check_range(key: &str, value: f64, [low, high]: [f64; 2]) -> Result<()> {
    ensure!((low..=high).contains(&value), "{key} is {value}, but must be from {low} to {high}");
    Ok(())
}

/// Fails on a weight that the engine's integers would change by over a twentieth. It has so many `units` for each of its own.
pub fn check_resolved(key: &str, weight: f64, units: f64) -> Result<()> {
    const MIN_UNITS: f64 = 10.0;
    ensure!(
        weight == 0.0 || (weight * units).abs() >= MIN_UNITS,
        "{key} is {weight}, but must be 0 or at least {:.1e} in size for the engine to hold it",
        1.05 * MIN_UNITS / units
    );
    Ok(())
}

impl Cells {
    pub fn named(self, name: &str, neurons: usize) -> Self {
        Self { name: name.to_owned(), neurons, ..self }
    }

    fn kind(&self) -> u32 {
        match self {
            Self { fires_at: Some(_), .. } => SOURCE,
            Self { izhikevich: Some(_), .. } => IZHIKEVICH,
            Self { tau_syn: Some(_), .. } => FLOWING,
            _ => JUMPING,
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

    pub fn group(&self) -> Group {
        Group { name: self.name.clone(), neurons: self.neurons, weight_units: self.weight_units() }
    }

    pub fn population(&self, eta: f64) -> Population {
        let per_step = |rate: f64| eta * rate * STEP_MS / 1e3;
        let jump = (self.drive_weight * self.weight_units()[0]).round() as i32;
        let driven = Population { kind: self.kind(), ..Population::driven(per_step(self.drive_rate), jump) };
        match (self.fires_at, self.izhikevich) {
            // Its free potential is always 0, so a threshold above that silences it.
            (Some(rate), _) => {
                Population { chance: chance(per_step(rate)), threshold: (per_step(rate) == 0.0).into(), ..driven }
            }
            (_, Some([a, b, c, d])) => Population {
                threshold: nanovolts(IZHIKEVICH_PEAK),
                reset: nanovolts(c),
                bias: nanovolts(STEP_MS * (IZHIKEVICH_CONSTANT + eta * self.current)),
                decay: share(STEP_MS * a),
                first_decay: share(b),
                adaptation: nanovolts(d),
                ..driven
            },
            _ => Population {
                threshold: nanovolts(self.threshold),
                reset: nanovolts(self.reset),
                refractory: whole_steps(self.refractory),
                resets_input: self.resets_input.into(),
                bias: nanovolts(self.rest + eta * self.current * self.resistance()),
                decay: decay(self.tau_m),
                first_decay: self.tau_syn.map_or(0, decay),
                second_decay: self.tau_inhibitory.or(self.tau_syn).map_or(0, decay),
                ..driven
            },
        }
    }

    pub fn first_cell(&self, key: [u32; 2], neuron: u32) -> Cell {
        let words = threefry(key, [neuron, 0]);
        let millivolts = match self.initial {
            Some(Initial::Uniform([low, high])) => low + (high - low) * unit(words[0]),
            Some(Initial::Normal([mean, deviation])) => mean + deviation * normal(words)[0],
            None if self.izhikevich.is_some() => IZHIKEVICH_START,
            None => self.rest,
        };
        let potential = nanovolts(millivolts.clamp(-LARGEST_POTENTIAL, LARGEST_POTENTIAL));
        let recovery = self.izhikevich.map_or(0, |[_, b, ..]| scale(potential, share(b)));
        Cell { potential, first: recovery, ..Cell::default() }
    }

    /// From the lowest potential that is usually seen to the highest.
    pub fn potential_range(&self) -> Option<[f64; 2]> {
        match self.kind() {
            SOURCE => None,
            IZHIKEVICH => Some([-80.0, -40.0]),
            _ => Some([self.rest.min(self.reset), self.threshold]),
        }
    }

    /// Fails where the engine would have to replace a value by one within its limits, or to drop it.
    pub fn check_fit(&self) -> Result<()> {
        /// No normal number from two random words lies further out.
        const MAX_DEVIATIONS: f64 = 6.8;
        if let Some(Initial::Normal([mean, deviation])) = self.initial {
            ensure!(
                deviation >= 0.0 && mean.abs() + MAX_DEVIATIONS * deviation <= LARGEST_POTENTIAL,
                "initial has a deviation of {deviation}, which must be from 0 to {:.1} to stay within {LARGEST_POTENTIAL} mV",
                ((LARGEST_POTENTIAL - mean.abs()) / MAX_DEVIATIONS * 10.0).floor() / 10.0
            );
        }
        check_resolved("drive_weight", self.drive_weight, self.weight_units()[0])
    }

    /// Fails on values that the engine's integers cannot hold at some `eta` up to `largest_eta`.
    pub fn check(&self, largest_eta: f64) -> Result<()> {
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
        let membrane = |cells: &Self| {
            ([cells.rest, cells.reset, cells.threshold, cells.tau_m, cells.refractory], cells.capacitance)
        };
        ensure!(
            matches!(self.kind(), JUMPING | FLOWING) || membrane(self) == membrane(&Self::default()),
            "rest, reset, threshold, tau_m, refractory and capacitance do not apply with izhikevich or fires_at"
        );
        ensure!(
            self.fires_at.is_none() || self.drive_rate == 0.0 && self.current == 0.0,
            "with fires_at, input has no effect"
        );
        ensure!(self.reset < self.threshold, "reset, {}, must lie below threshold, {}", self.reset, self.threshold);

        let (potentials, fastest) = ([-LARGEST_POTENTIAL, LARGEST_POTENTIAL], 1e3 / STEP_MS / largest_eta);
        let [a, b, c, d] = [0, 1, 2, 3].map(|index| self.izhikevich.map(|values| values[index]));
        let starts = self.initial.map(|(Initial::Uniform(values) | Initial::Normal(values))| values);
        let strongest = ((LARGEST_BIAS - LARGEST_POTENTIAL) / largest_eta / self.resistance()).floor();
        let ranges = [
            ("rest", Some(self.rest), potentials),
            ("threshold", Some(self.threshold), potentials),
            ("reset", Some(self.reset), potentials),
            ("initial", starts.map(|values| values[0]), potentials),
            ("initial", starts.map(|values| values[1]), potentials),
            ("tau_m", Some(self.tau_m), TIME_CONSTANTS),
            ("tau_syn", self.tau_syn, TIME_CONSTANTS),
            ("tau_inhibitory", self.tau_inhibitory, TIME_CONSTANTS),
            ("refractory", Some(self.refractory), [0.0, LONGEST_REFRACTORY]),
            ("capacitance", self.capacitance, [0.1, 1e5]),
            ("izhikevich's a", a, [0.0, 4.0]),
            ("izhikevich's b", b, [-0.49, 0.49]),
            ("izhikevich's c", c, [-LARGEST_POTENTIAL, IZHIKEVICH_PEAK]),
            ("izhikevich's d", d, [0.0, LARGEST_POTENTIAL]),
            ("fires_at", self.fires_at, [0.0, fastest]),
            ("drive_rate", Some(self.drive_rate), [0.0, LARGEST_DRIVE * fastest]),
            ("drive_weight", Some(self.drive_weight), [-1e6, 1e6]),
            ("current", Some(self.current), [-strongest, strongest]),
        ];
        ranges
            .into_iter()
            .try_for_each(|(key, value, range)| value.map_or(Ok(()), |value| check_range(key, value, range)))
    }
}
