//! The surge front of a collapsing column, against Martin and Moyce's experiment. `T` is their dimensionless time.

use anyhow::Result;

use super::parity::{PARITY_SIZE, backends_agree};
use super::support::{built_in_harness, mean, value_at};
use crate::model::Goal;
use crate::sims::water::martin_moyce::{CITATION, SURGE_FRONT};
use crate::sims::water::measure::FRONT_SERIES;
use crate::sims::water::params::EARTH_GRAVITY;
use crate::sims::water::tank::Tank;
use crate::validation::{Check, TestHarness, Validation};

/// This size puts 12 particles along the column's foot.
pub const DAM_BREAK_SIZE: u64 = 3456;
/// The front is compared up to this `T`, well before it meets the far wall.
const MAX_COMPARED_TIME: f64 = 4.2;
/// The experiment's gate took time to open, so one delay in `T`, up to this, is fitted.
const MAX_DELAY: f64 = 0.35;
/// The fit tries delays in this many even steps.
const DELAY_STEPS: u32 = 70;

pub fn run(validation: &Validation) -> Result<Vec<Check>> {
    let mut checks = check_front(validation, &built_in_harness("dam-break", DAM_BREAK_SIZE, &[])?)?;
    checks.extend(backends_agree(validation, &built_in_harness("dam-break", PARITY_SIZE, &[])?)?);
    Ok(checks)
}

/// Compares the front of the column in `harness` with the experiment, on each backend.
pub fn check_front(validation: &Validation, harness: &TestHarness<Tank>) -> Result<Vec<Check>> {
    let length = f64::from(harness.setup.lattice.water_extent().x);
    let time_unit = (length / (2.0 * EARTH_GRAVITY)).sqrt();

    let mut checks = Vec::new();
    for &backend in validation.backends {
        let (_, series) = harness.run(validation, backend, Goal::time(MAX_COMPARED_TIME * time_unit))?;
        let relative_errors = |delay: f64| -> Vec<f64> {
            SURGE_FRONT
                .iter()
                .filter(|[time, _]| *time < MAX_COMPARED_TIME)
                .map(|[time, front]| value_at(&series, FRONT_SERIES, (time - delay) * time_unit) / length / front - 1.0)
                .collect()
        };
        let rms = |delay| mean(relative_errors(delay).iter().map(|error| error * error)).sqrt();
        let delays = (0..=DELAY_STEPS).map(|step| MAX_DELAY * f64::from(step) / f64::from(DELAY_STEPS));
        let best_rms = delays.map(rms).fold(f64::INFINITY, f64::min);
        let lead = mean(relative_errors(0.0).into_iter());
        checks.extend([
            Check::error("front, rms error after a fitted delay", backend, best_rms, 0.05, CITATION),
            Check::within("front, mean lead with no delay", backend, lead, 0.0..=0.18, "Tandem's own regression bound"),
        ]);
    }
    Ok(checks)
}
