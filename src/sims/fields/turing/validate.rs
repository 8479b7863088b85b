//! Checks patterns against the reaction's exact steady state, and across backends.

use anyhow::Result;

use super::Turing;
use crate::model::{Goal, State};
use crate::sims::fields::field_arrays::{field_values, with_field_values};
use crate::sims::fields::validation::{backends_agree, build_built_in, build_on_input};
use crate::validation::{Check, Validation};

const SIZE: u64 = 3000;

/// The fraction of the vertices that the pattern covers, by their concentration of activator.
fn covered_fraction(state: &State) -> f64 {
    const THRESHOLD: f32 = 0.2;
    let v = field_values(state, "v");
    v.iter().filter(|v| **v > THRESHOLD).count() as f64 / v.len() as f64
}

pub fn turing(validation: &Validation) -> Result<Vec<Check>> {
    const GROWING_STEPS: u64 = 1500;
    let harness = build_on_input(validation, &Turing, SIZE)?;
    let mut checks = backends_agree(validation, &harness)?;
    for &backend in validation.backends {
        let fraction = covered_fraction(&harness.run(validation, backend, Goal::steps(GROWING_STEPS))?.0);
        checks.push(Check::within(
            "share covered by the pattern",
            backend,
            fraction,
            0.1..=0.8,
            "neither blank nor uniform",
        ));
    }
    checks.extend(check_steady_state(validation)?);
    Ok(checks)
}

/// Where both species are uniform, `u v = feed + kill` and `u v² = feed (1 - u)` at rest.
fn check_steady_state(validation: &Validation) -> Result<Vec<Check>> {
    const FEED: f64 = 0.06;
    const KILL: f64 = 0.05;
    let mut harness = build_built_in(
        &Turing,
        100,
        &[("feed", &FEED.to_string()), ("kill", &KILL.to_string()), ("wavelength", "0.3")],
    )?;
    let uniform = vec![0.4f32; harness.setup.results().element_count(&harness.start)];
    for species in ["u", "v"] {
        harness.start = with_field_values(harness.start, species, &uniform);
    }
    let exact = (1.0 - (1.0 - 4.0 * (FEED + KILL).powi(2) / FEED).sqrt()) / 2.0;
    let check = |&backend| {
        let (end, _) = harness.run(validation, backend, Goal::steps(300))?;
        let error = f64::from(field_values(&end, "u")[0]) - exact;
        Ok(Check::error("error in the uniform steady state", backend, error, 1e-5, "the exact solution"))
    };
    validation.backends.iter().map(check).collect()
}

#[cfg(test)]
mod tests {
    use super::super::params::Pattern;
    use super::*;
    use crate::gpu::testing::gpus;
    use crate::model::Choice;
    use crate::select::Backend;

    #[test]
    fn patterns_grow_settle_and_agree_across_backends() {
        Validation { gpu: gpus().last(), ..Validation::CPU }.assert_passes(turing);
    }

    #[test]
    fn every_preset_gives_a_pattern_on_a_bare_box_and_on_a_cloud() {
        for pattern in Pattern::NAMES.iter().copied() {
            for (size, points) in [(12, "false"), (3000, "true")] {
                let settings = [("shape", "box"), ("pattern", pattern), ("points", points), ("wavelength", "0.12")];
                let harness = build_built_in(&Turing, size, &settings).unwrap();
                let fraction =
                    covered_fraction(&harness.run(&Validation::CPU, Backend::Parallel, Goal::steps(1500)).unwrap().0);
                assert!((0.05..0.9).contains(&fraction), "{pattern}, points={points}: {fraction}");
            }
        }
    }
}
