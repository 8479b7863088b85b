//! The statistics of whole networks.

use std::ops::RangeInclusive;

use anyhow::Result;

use super::harness::{NEST, backends_agree, network_harness};
use crate::model::{Goal, Metrics};
use crate::select::Backend;
use crate::sims::spiking::models::microcircuit::{FULL_RATES, FULL_SIZE, NAMES};
use crate::sims::spiking::params::{ETA, G};
use crate::sims::spiking::spectrum::spectrum;
use crate::validation::{Check, TestHarness, Validation};

const NEST_AND_BRIAN: &str = "Tandem's own range round runs of NEST 3.10 and Brian2 2.9";
const ROUND_BRIAN: &str = "Tandem's own range round runs of Brian2 2.9";
/// Each measurement starts after this.
const SETTLE_SECONDS: f64 = 0.2;
/// NEST's rate in Hz for each population of the microcircuit at a tenth of its size: the mean of three seeds, over 2 s.
const RATES_AT_A_TENTH: [f64; 8] = [0.487, 2.159, 4.015, 5.035, 6.784, 7.821, 0.860, 7.040];

/// A point of Brunel's phase diagram, and the ranges that its statistics must lie in.
struct Regime {
    g: &'static str,
    eta: &'static str,
    seconds: f64,
    rate: RangeInclusive<f64>,
    cv: RangeInclusive<f64>,
    /// The frequency of the spectrum's peak, where the network oscillates.
    peak: Option<RangeInclusive<f64>>,
}

const REGIMES: [Regime; 4] = [
    Regime { g: "5", eta: "2", seconds: 1.0, rate: 36.5..=38.5, cv: 0.38..=0.45, peak: None },
    Regime { g: "6", eta: "4", seconds: 1.0, rate: 57.0..=60.5, cv: 0.77..=0.88, peak: Some(170.0..=190.0) },
    Regime { g: "4.5", eta: "0.9", seconds: 2.0, rate: 5.0..=6.4, cv: 0.60..=0.69, peak: Some(16.0..=28.0) },
    Regime { g: "3", eta: "2", seconds: 0.3, rate: 332.0..=334.0, cv: 0.0..=0.01, peak: None },
];

fn number(value: &serde_json::Value) -> f64 {
    value.as_f64().unwrap_or(f64::NAN)
}

fn peak_frequency(spectrum: &[[f64; 2]]) -> f64 {
    spectrum.iter().max_by(|a, b| a[1].total_cmp(&b[1])).map_or(f64::NAN, |[frequency, _]| *frequency)
}

fn rate_and_cv(prefix: &str, backend: Backend, metrics: &Metrics, [rate, cv]: [RangeInclusive<f64>; 2]) -> [Check; 2] {
    [
        Check::within(&format!("{prefix}mean rate, Hz"), backend, number(&metrics["rate_hz"]), rate, NEST_AND_BRIAN),
        Check::within(&format!("{prefix}CV of the intervals"), backend, number(&metrics["cv_isi"]), cv, NEST_AND_BRIAN),
    ]
}

pub fn brunel(validation: &Validation) -> Result<Vec<Check>> {
    let mut harness = network_harness("brunel", None, &[])?;
    let mut checks = backends_agree(validation, "brunel", None)?;
    for Regime { g, eta, seconds, rate, cv, peak } in REGIMES {
        harness.params.set(G.key(), g)?;
        harness.params.set(ETA.key(), eta)?;
        harness = TestHarness::new(harness.setup, &harness.params);
        let prefix = format!("g {g}, eta {eta}: ");
        for &backend in validation.backends {
            let (state, series) = harness.run(validation, backend, Goal::time(SETTLE_SECONDS + seconds))?;
            checks.extend(rate_and_cv(&prefix, backend, &harness.metrics(&state), [rate.clone(), cv.clone()]));
            if let Some(peak) = peak.clone() {
                let found =
                    peak_frequency(&spectrum(series.after(SETTLE_SECONDS), harness.setup.description().time.step_time));
                checks.push(Check::within(&format!("{prefix}spectral peak, Hz"), backend, found, peak, NEST_AND_BRIAN));
            }
        }
    }
    Ok(checks)
}

pub fn cuba(validation: &Validation) -> Result<Vec<Check>> {
    let harness = network_harness("cuba", None, &[])?;
    let mut checks = backends_agree(validation, "cuba", None)?;
    for &backend in validation.backends {
        let (state, _) = harness.run(validation, backend, Goal::time(SETTLE_SECONDS + 5.0))?;
        checks.extend(rate_and_cv("", backend, &harness.metrics(&state), [5.0..=6.2, 0.65..=0.72]));
    }
    Ok(checks)
}

pub fn coba(validation: &Validation) -> Result<Vec<Check>> {
    let harness = network_harness("coba", None, &[])?;
    let mut checks = backends_agree(validation, "coba", None)?;
    for &backend in validation.backends {
        let (state, _) = harness.run(validation, backend, Goal::time(SETTLE_SECONDS + 2.0))?;
        let rate = number(&harness.metrics(&state)["rate_hz"]);
        checks.push(Check::within("mean rate, Hz", backend, rate, 18.0..=24.0, ROUND_BRIAN));
    }
    Ok(checks)
}

/// Checks that each population of the microcircuit fires at its `expected` rate, within a relative `tolerance`.
fn population_rates(
    validation: &Validation,
    size: Option<u64>,
    seconds: f64,
    expected: [f64; 8],
    tolerance: f64,
    source: &'static str,
) -> Result<Vec<Check>> {
    let harness = network_harness("microcircuit", size, &[])?;
    let mut checks = backends_agree(validation, "microcircuit", size)?;
    for &backend in validation.backends {
        let (state, _) = harness.run(validation, backend, Goal::time(SETTLE_SECONDS + seconds))?;
        let metrics = harness.metrics(&state);
        for (name, rate) in NAMES.into_iter().zip(expected) {
            let measured = number(&metrics["population_rates_hz"][name]);
            let allowed = rate * (1.0 - tolerance)..=rate * (1.0 + tolerance);
            checks.push(Check::within(&format!("{name} rate, Hz"), backend, measured, allowed, source));
        }
    }
    Ok(checks)
}

pub fn microcircuit(validation: &Validation) -> Result<Vec<Check>> {
    population_rates(validation, None, 2.0, RATES_AT_A_TENTH, 0.2, NEST)
}

pub fn full_microcircuit(validation: &Validation) -> Result<Vec<Check>> {
    population_rates(validation, Some(FULL_SIZE), 1.0, FULL_RATES, 0.12, "the model's published rates")
}

/// After 100 s, Brian2's twenty neurons had 0.26 to 0.29 of their weights in the lowest tenth, and
/// 0.16 to 0.19 in the highest.
pub fn stdp(validation: &Validation) -> Result<Vec<Check>> {
    let harness = network_harness("stdp", None, &[])?;
    let mut checks = backends_agree(validation, "stdp", None)?;
    for &backend in validation.backends {
        let (state, _) = harness.run(validation, backend, Goal::time(100.0))?;
        let metrics = harness.metrics(&state);
        let weak = number(&metrics["weak_share"]);
        let strong = number(&metrics["strong_share"]);
        let rate = number(&metrics["population_rates_hz"]["learners"]);
        checks.extend([
            Check::within("share of weights in the lowest tenth", backend, weak, 0.25..=0.305, ROUND_BRIAN),
            Check::within("share in the highest tenth", backend, strong, 0.15..=0.2, ROUND_BRIAN),
            Check::within("learners' rate, Hz", backend, rate, 28.0..=34.3, ROUND_BRIAN),
        ]);
    }
    Ok(checks)
}
