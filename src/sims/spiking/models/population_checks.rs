//! What is refused in a population: keys that contradict each other, and values that the engine's integers cannot hold.

use anyhow::{Result, bail, ensure};

use super::population::{Distribution, IZHIKEVICH_PEAK, MAX_POTENTIAL, PopulationSpec};
use crate::sims::spiking::engine::neuron::{IZHIKEVICH, MAX_DRIVE, POISSON_SOURCE};
use crate::sims::spiking::engine::time_step::STEP_MS;

/// The potential that a neuron decays towards, with its steady current, lies within this of zero.
pub const MAX_BIAS: f64 = 1000.0;
/// The lower end makes whatever decays lose less than half in a step, as fixed point needs.
pub const TIME_CONSTANT_RANGE: [f64; 2] = [0.15, 1e4];
/// The range of a time constant that the step is divided by, so that the quotient is under a half.
const EULER_TIME_CONSTANT_RANGE: [f64; 2] = [0.25, 1e4];
const MAX_REFRACTORY: f64 = 1e4;
/// No normal number from two random words lies further out.
const MAX_DEVIATIONS: f64 = 6.8;

pub fn check_range(key: &str, value: f64, [low, high]: [f64; 2], unit: &str) -> Result<()> {
    let range = || format!("{low} to {high} {unit}");
    ensure!((low..=high).contains(&value), "{key} is {value}, but must be from {}", range().trim_end());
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
    /// Fails where the engine would have to replace a value by one within its limits, or to drop it.
    pub fn check_fit(&self) -> Result<()> {
        if let Some(Distribution::Normal([mean, deviation])) = self.initial {
            ensure!(
                deviation >= 0.0 && mean.abs() + MAX_DEVIATIONS * deviation <= MAX_POTENTIAL,
                "initial has a deviation of {deviation}, which must be from 0 to {:.1} to stay within {MAX_POTENTIAL} mV",
                ((MAX_POTENTIAL - mean.abs()) / MAX_DEVIATIONS * 10.0).floor() / 10.0
            );
        }
        check_resolved("drive_weight", self.drive_weight, self.weight_units()[0])
    }

    /// Whether each likely slip applies, with its warning. The values are valid, but are rarely meant.
    pub fn likely_slips(&self) -> [(bool, &'static str); 6] {
        let default = Self::default();
        let keeps_default = [self.threshold, self.reset] == [default.threshold, default.reset];
        let is_out_of_reach = self.reversals().is_some_and(|[excitatory, _]| excitatory <= self.threshold);
        let is_in_volts = [self.rest, self.reset, self.threshold].iter().all(|potential| potential.abs() < 0.1);
        [
            (self.rest < -30.0 && keeps_default, "rest is set, but threshold and reset are still +20 and +10 mV"),
            (is_out_of_reach, "threshold is not below reversal_excitatory, so its synapses cannot fire it"),
            (is_in_volts, "its potentials look like volts, but are taken as mV"),
            (self.capacitance.is_some_and(|pf| pf < 1.0), "capacitance looks like nF, but is taken as pF"),
            (self.adex.is_some_and(|adex| adex.tau_w < 1.0), "adex's tau_w looks like seconds, but is taken as ms"),
            (self.refractory > 0.0 && self.refractory < STEP_MS / 2.0, "refractory is in ms, so it became 0"),
        ]
    }

    /// Fails on keys that contradict each other, and on values out of range at some `eta` up to `max_eta`.
    pub fn check(&self, max_eta: f64) -> Result<()> {
        self.check_consistency()?;
        self.check_conductances()?;
        self.check_ranges(max_eta)?;
        self.check_adex()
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
            "with tau_inhibitory or conductances, drive_weight cannot be negative"
        );
        ensure!((self.drive_rate == 0.0) == (self.drive_weight == 0.0), "drive_rate and drive_weight go together");
        let membrane =
            |spec: &Self| ([spec.rest, spec.reset, spec.threshold, spec.tau_m, spec.refractory], spec.capacitance);
        ensure!(
            !matches!(self.kind(), IZHIKEVICH | POISSON_SOURCE) || membrane(self) == membrane(&Self::default()),
            "rest, reset, threshold, tau_m, refractory, capacitance and leak_conductance do not apply with izhikevich or fires_at"
        );
        ensure!(
            self.fires_at.is_none() || self.drive_rate == 0.0 && self.current == 0.0,
            "with fires_at, input has no effect"
        );
        ensure!(
            self.adex.is_some() || self.reset < self.threshold,
            "reset, {}, must lie below threshold, {}",
            self.reset,
            self.threshold
        );
        Ok(())
    }

    fn check_conductances(&self) -> Result<()> {
        let has_reversal = self.reversal_excitatory.is_some() || self.reversal_inhibitory.is_some();
        let is_complete = self.reversals().is_some() && self.leak_conductance.is_some() && self.tau_syn.is_some();
        ensure!(
            is_complete || !has_reversal && (self.leak_conductance.is_none() || self.adex.is_some()),
            "conductance synapses need all of leak_conductance, reversal_excitatory, reversal_inhibitory and tau_syn"
        );

        if let Some([excitatory, inhibitory]) = self.reversals() {
            ensure!(
                excitatory > inhibitory,
                "reversal_excitatory, {excitatory}, must lie above reversal_inhibitory, {inhibitory}"
            );
        }

        let initial =
            [("initial_excitatory", self.initial_excitatory), ("initial_inhibitory", self.initial_inhibitory)];
        for (key, distribution) in initial {
            let Some(distribution) = distribution else { continue };
            ensure!(is_complete, "{key} needs conductance synapses");
            let (lowest, highest) = match distribution {
                Distribution::Uniform([low, high]) => (low.min(high), low.max(high)),
                Distribution::Normal([mean, deviation]) => (mean.min(deviation), mean + MAX_DEVIATIONS * deviation),
            };
            ensure!(
                lowest >= 0.0 && highest <= self.max_conductance(),
                "{key} must have no negative number, and spread to at most {} nS",
                self.max_conductance()
            );
        }
        Ok(())
    }

    fn check_adex(&self) -> Result<()> {
        /// The most that `a` can be over the leak conductance.
        const MAX_COUPLING: f64 = 7.5;
        let Some(adex) = self.adex else { return Ok(()) };
        let Some(leak) = self.leak_conductance else { bail!("adex needs leak_conductance") };
        check_range("adex's a", adex.a, [-MAX_COUPLING * leak, MAX_COUPLING * leak], "nS")?;
        check_range("adex's b", adex.b, [-MAX_POTENTIAL * leak, MAX_POTENTIAL * leak], "pA")?;
        check_range("adex's tau_w", adex.tau_w, EULER_TIME_CONSTANT_RANGE, "ms")?;
        check_range("adex's delta_t", adex.delta_t, [0.2, 10.0], "mV")?;
        check_range("adex's peak", adex.peak, [-MAX_POTENTIAL, MAX_POTENTIAL], "mV")?;
        ensure!(
            self.rest.max(self.reset).max(self.threshold) < adex.peak,
            "rest, reset and threshold must lie below adex's peak, {}",
            adex.peak
        );
        Ok(())
    }

    /// Fails on values that the engine's integers cannot hold at some `eta` up to `max_eta`.
    fn check_ranges(&self, max_eta: f64) -> Result<()> {
        let potentials = [-MAX_POTENTIAL, MAX_POTENTIAL];
        // This rate is one spike in every step.
        let max_rate = 1e3 / STEP_MS / max_eta;
        let [a, b, c, d] = [0, 1, 2, 3].map(|index| self.izhikevich.map(|values| values[index]));
        let initial = self.initial.map(|(Distribution::Uniform(values) | Distribution::Normal(values))| values);
        let max_current = ((MAX_BIAS - MAX_POTENTIAL) / max_eta / self.resistance()).floor();
        let ranges = [
            ("rest", Some(self.rest), potentials, "mV"),
            ("threshold", Some(self.threshold), potentials, "mV"),
            ("reset", Some(self.reset), potentials, "mV"),
            ("initial", initial.map(|values| values[0]), potentials, "mV"),
            ("initial", initial.map(|values| values[1]), potentials, "mV"),
            ("leak_conductance", self.leak_conductance, [1e-3, 1e5], "nS"),
            ("capacitance", self.capacitance, [0.1, 1e5], "pF"),
            (
                "tau_m",
                Some(self.tau_m),
                if self.is_euler() { EULER_TIME_CONSTANT_RANGE } else { TIME_CONSTANT_RANGE },
                "ms",
            ),
            ("reversal_excitatory", self.reversal_excitatory, potentials, "mV"),
            ("reversal_inhibitory", self.reversal_inhibitory, potentials, "mV"),
            ("tau_syn", self.tau_syn, TIME_CONSTANT_RANGE, "ms"),
            ("tau_inhibitory", self.tau_inhibitory, TIME_CONSTANT_RANGE, "ms"),
            ("refractory", Some(self.refractory), [0.0, MAX_REFRACTORY], "ms"),
            ("izhikevich's a", a, [0.0, 4.0], ""),
            ("izhikevich's b", b, [-0.49, 0.49], ""),
            ("izhikevich's c", c, [-MAX_POTENTIAL, IZHIKEVICH_PEAK], "mV"),
            ("izhikevich's d", d, [0.0, MAX_POTENTIAL], ""),
            ("fires_at", self.fires_at, [0.0, max_rate], "Hz"),
            ("drive_rate", Some(self.drive_rate), [0.0, MAX_DRIVE * max_rate], "Hz"),
            ("drive_weight", Some(self.drive_weight), [-1e6, 1e6], ""),
            (
                "current",
                Some(self.current),
                [-max_current, max_current],
                if self.capacitance.is_some() { "pA" } else { "mV" },
            ),
        ];
        for (key, value, range, unit) in ranges {
            if let Some(value) = value {
                check_range(key, value, range, unit)?;
            }
        }
        Ok(())
    }
}
