//! A projection's plasticity, in the units of the literature.

use anyhow::{Result, ensure};
use libm::exp;
use rayon::prelude::*;
use serde::Deserialize;

use super::population::decay_per_step;
use super::population_checks::{TIME_CONSTANT_RANGE, check_range};
use super::projection::Projection;
use crate::sims::spiking::engine::fixed_point::{ONE, to_factor, to_fixed};
use crate::sims::spiking::engine::plasticity::{Rule, ShortTerm, Stdp, TRACE_UNIT};
use crate::sims::spiking::engine::time_step::STEP_MS;
use crate::sims::spiking::engine::wiring::Wiring;

/// A longer trace could overflow, if its neuron fired in every step.
const TRACE_TIME_RANGE: [f64; 2] = [TIME_CONSTANT_RANGE[0], 200.0];
/// The most that one pair of spikes can change a weight by, in the engine's units, for a fraction under a half.
const MAX_CHANGE: f64 = 0.49 * TRACE_UNIT as f64;
/// Rounding would lose too much of the window's tails, if one pair changed a weight by fewer of the engine's units.
const MIN_CHANGE: f64 = 10.0;
/// No weight with a spread lies more than this many standard deviations above its mean.
const MAX_WEIGHT_DEVIATIONS: f64 = 3.0;

/// Short-term plasticity after Tsodyks and Markram. Times are in ms.
#[derive(Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with utilisation and recovery")]
pub struct ShortTermSpec {
    /// The paper's `U`: the share of the weight that a first spike delivers.
    #[serde(alias = "U", alias = "utilization")]
    pub utilisation: f64,
    /// The time constant with which used resources come back.
    pub recovery: f64,
    /// The time constant with which a raised utilisation falls back. At 0 there is no facilitation.
    #[serde(default)]
    pub facilitation: f64,
}

/// Additive STDP over all pairs of spikes. The defaults are those of Song, Miller and Abbott (2000).
#[derive(Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields, default, expecting = "a table, which may be {}")]
pub struct StdpSpec {
    /// The share of `max_weight` that a synapse gains when its source fires just before its target.
    pub a_plus: f64,
    /// The share that it loses when its source fires just after.
    pub a_minus: f64,
    /// The time constant of the gain, in ms.
    pub tau_plus: f64,
    /// The time constant of the loss, in ms.
    pub tau_minus: f64,
    /// The strongest that a weight can get, with the projection's sign. If not set, it is twice the weight.
    pub max_weight: Option<f64>,
}

impl Default for StdpSpec {
    fn default() -> Self {
        Self { a_plus: 0.01, a_minus: 0.0105, tau_plus: 20.0, tau_minus: 20.0, max_weight: None }
    }
}

impl ShortTermSpec {
    fn coefficients(self) -> ShortTerm {
        let left_after_step = |tau: f64| to_factor(exp(-STEP_MS / tau));
        ShortTerm {
            utilisation: to_factor(self.utilisation),
            recovery: left_after_step(self.recovery),
            facilitation: left_after_step(self.facilitation),
        }
    }
}

impl StdpSpec {
    /// The engine's coefficients before `g`, given the magnitude of the strongest weight in its units.
    pub fn coefficients(self, max_weight: i32) -> Stdp {
        let per_trace_unit = |share: f64| to_fixed(share * f64::from(max_weight) / f64::from(TRACE_UNIT));
        Stdp {
            source_decay: decay_per_step(self.tau_plus),
            target_decay: decay_per_step(self.tau_minus),
            potentiation: per_trace_unit(self.a_plus),
            depression: per_trace_unit(self.a_minus),
            max_weight,
            gain: ONE,
        }
    }
}

impl Projection {
    pub fn is_plastic(&self) -> bool {
        self.stdp.is_some() || self.short_term.is_some()
    }

    /// The strongest weight that STDP can lead to, if the projection has that.
    pub fn max_learnt_weight(&self) -> Option<f64> {
        Some(self.stdp?.max_weight.unwrap_or(2.0 * self.weight))
    }

    /// Fails on a value of `short_term` or `stdp` that is out of its range.
    pub fn check_plasticity(&self) -> Result<()> {
        if let Some(ShortTermSpec { utilisation, recovery, facilitation }) = self.short_term {
            check_range("short_term's utilisation", utilisation, [1e-4, 1.0], "")?;
            check_range("short_term's recovery", recovery, [0.0, 1e5], "ms")?;
            check_range("short_term's facilitation", facilitation, [0.0, 1e5], "ms")?;
        }

        let Some((stdp, max_weight)) = self.stdp.zip(self.max_learnt_weight()) else { return Ok(()) };
        check_range("stdp's a_plus", stdp.a_plus, [-1.0, 1.0], "")?;
        check_range("stdp's a_minus", stdp.a_minus, [-1.0, 1.0], "")?;
        check_range("stdp's tau_plus", stdp.tau_plus, TRACE_TIME_RANGE, "ms")?;
        check_range("stdp's tau_minus", stdp.tau_minus, TRACE_TIME_RANGE, "ms")?;
        check_range("stdp's max_weight", max_weight, [-2e6, 2e6], "")?;
        ensure!(max_weight != 0.0, "stdp needs a max_weight that is not 0");
        let strongest = self.weight * (1.0 + MAX_WEIGHT_DEVIATIONS * self.weight_spread);
        ensure!(
            (0.0..=1.0).contains(&(strongest / max_weight)),
            "stdp's max_weight is {max_weight}, but the weights start at up to {strongest}; \
             it must have their sign and be at least as strong"
        );
        Ok(())
    }

    /// Whether each likely slip in the plasticity applies, with its warning.
    pub fn likely_slips(&self) -> [(bool, &'static str); 2] {
        let short_term_times = self.short_term.iter().flat_map(|spec| [spec.recovery, spec.facilitation]);
        let mut times = short_term_times.chain(self.stdp.iter().flat_map(|spec| [spec.tau_plus, spec.tau_minus]));
        let only_strengthens = self.stdp.is_some_and(|spec| spec.a_plus > 0.0 && spec.a_minus < 0.0);
        [
            (
                times.any(|time| time > 0.0 && time <= 1.0),
                "a time of its plasticity looks like seconds, but is taken as ms",
            ),
            (
                only_strengthens,
                "stdp's a_minus is negative, so every pair strengthens; for depression, make it positive",
            ),
        ]
    }

    /// Fails if STDP's changes are too small or too large for the engine, which has so many `units` in a weight of 1.
    pub fn check_stdp_fits(&self, units: f64) -> Result<()> {
        let Some((stdp, max_weight)) = self.stdp.zip(self.max_learnt_weight()) else { return Ok(()) };
        let max_weight = max_weight.abs() * units;
        ensure!(max_weight >= MIN_CHANGE, "stdp's max_weight is too small for the engine to hold");
        for (key, share) in [("a_plus", stdp.a_plus), ("a_minus", stdp.a_minus)] {
            ensure!(
                share == 0.0 || (MIN_CHANGE..=MAX_CHANGE).contains(&(share.abs() * max_weight)),
                "stdp's {key} is {share}, but with this max_weight it must be 0 or from {:.1e} to {:.1e} in size",
                1.05 * MIN_CHANGE / max_weight,
                0.95 * MAX_CHANGE / max_weight
            );
        }
        Ok(())
    }

    /// Whether the synapses inhibit. With STDP, weights that start at 0 have the sign of their limit.
    pub fn inhibits(&self) -> bool {
        self.max_learnt_weight().unwrap_or(self.weight) < 0.0
    }

    /// The projection's rule before `g`, but for its neurons and codes. The engine has so many `units` in a weight of 1.
    pub fn rule(&self, units: f64) -> Rule {
        let stdp = self.stdp.zip(self.max_learnt_weight());
        Rule {
            sign: if self.inhibits() { -1 } else { 1 },
            stdp: stdp.map(|(stdp, max)| stdp.coefficients((max.abs() * units).round() as i32)).unwrap_or_default(),
            short_term: self.short_term.map(ShortTermSpec::coefficients).unwrap_or_default(),
            ..Rule::default()
        }
    }
}

/// `rule` at this `g`, which multiplies the weights that it has learnt if it inhibits.
pub fn with_gain(rule: &Rule, g: f64) -> Rule {
    Rule { stdp: Stdp { gain: if rule.sign < 0 { to_factor(g) } else { ONE }, ..rule.stdp }, ..*rule }
}

/// The magnitude that each synapse with STDP starts from, and 0 for every other. Empty if no rule has STDP.
pub fn initial_magnitudes(wiring: &Wiring, weights_by_code: &[f64], rules: &[Rule]) -> Vec<i32> {
    if !rules.iter().any(|rule| rule.stdp.is_on()) {
        return Vec::new();
    }
    let magnitude = |&word: &u32| {
        let code = wiring.packing.code(word);
        let max_weight = Rule::of_code(rules, code).map_or(0, |rule| rule.stdp.max_weight);
        (weights_by_code[code].abs().round() as i32).min(max_weight)
    };
    wiring.synapses.par_iter().map(magnitude).collect()
}
