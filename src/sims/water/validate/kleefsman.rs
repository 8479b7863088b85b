//! MARIN's dam break on a box (Kleefsman et al. 2005, J. Comput. Phys. 206, 363; SPHERIC test 2).
//!
//! It takes a while, so only the fastest backend runs it.

use anyhow::Result;

use super::impacts::{check_suction, min_pressure};
use super::support::{built_in_harness, escaped_count, mean, series_index, value_at};
use crate::formats::curves::{Curve, read_against_time};
use crate::model::{Goal, Series};
use crate::sims::water::plots::PRESSURE_MEAN_SECONDS;
use crate::validation::{Check, Validation};

const CITATION: &str = "Kleefsman et al. 2005";
/// This size puts particles 2 cm apart.
const SIZE: u64 = 84_000;
/// The path of the measured heights within the folder of test data. They are not ours to ship.
const HEIGHTS_FILE: &str = "fluid/kleefsman_2005_heights.csv";
/// The height probes in order of x, which is also the order of the file's columns.
const HEIGHT_PROBES: [&str; 4] = ["H1", "H2", "H3", "H4"];
/// The length of the run if the heights are compared.
const HEIGHTS_SECONDS: f64 = 6.0;
/// Measured heights within this many seconds of either end of the run are not compared.
const HEIGHTS_MARGIN_SECONDS: f64 = 0.01;
/// The length of the run if only the impact is checked.
const IMPACT_SECONDS: f64 = 0.7;
/// The wave has arrived when P1, the lowest sensor on the box, first passes this pressure.
const ARRIVAL_PASCALS: f64 = 2000.0;
/// When the wave arrived in the experiment.
const ARRIVAL_SECONDS: f64 = 0.395;
/// The peak of P1's 30 ms mean in the experiment.
const PEAK_PASCALS: f64 = 10_800.0;

pub fn run(validation: &Validation) -> Result<Vec<Check>> {
    let backend = validation.fastest_backend();
    let heights = validation.data.map(|data| read_against_time(&data.join(HEIGHTS_FILE))).transpose()?;
    if heights.is_none() {
        log::warn!(
            "the water heights are not checked: that needs {HEIGHTS_FILE} in the folder that TANDEM_TEST_DATA names"
        );
    }
    let harness = built_in_harness("kleefsman", SIZE, &[])?;
    let seconds = if heights.is_some() { HEIGHTS_SECONDS } else { IMPACT_SECONDS };
    let (end, series) = harness.run(validation, backend, Goal::time(seconds))?;

    let p1 = series_index(&harness.setup, "P1")?;
    let arrival = series.rows().iter().find(|row| row[1 + p1] > ARRIVAL_PASCALS).map_or(f64::NAN, |row| row[0]);
    let allowed_arrival = ARRIVAL_SECONDS - 0.04..=ARRIVAL_SECONDS + 0.04;
    let peak = series.centred_mean(p1, PRESSURE_MEAN_SECONDS).iter().map(|[_, pressure]| *pressure).fold(0.0, f64::max);
    let allowed_peak = 0.75 * PEAK_PASCALS..=1.25 * PEAK_PASCALS;
    let escaped = escaped_count(&harness, &end);
    let mut checks = vec![
        Check::within("P1 passes 2 kPa, s", backend, arrival, allowed_arrival, CITATION),
        Check::error("particles outside the tank or inside the box", backend, escaped, 0.0, "solid walls"),
        Check::within("peak of P1's 30 ms mean, Pa", backend, peak, allowed_peak, CITATION),
        check_suction(&harness, backend, min_pressure(&harness, &end, &series, p1)),
    ];

    for (measured, name) in heights.iter().flatten().zip(HEIGHT_PROBES) {
        let error = height_error(&series, series_index(&harness.setup, name)?, measured);
        checks.push(Check::error(&format!("height {name}, rms error over its peak"), backend, error, 0.14, CITATION));
    }
    Ok(checks)
}

/// The rms difference between the series that has this `index` and the `measured` heights, over their peak.
fn height_error(series: &Series, index: usize, measured: &Curve) -> f64 {
    let compared_times = HEIGHTS_MARGIN_SECONDS..HEIGHTS_SECONDS - HEIGHTS_MARGIN_SECONDS;
    let compared: Vec<_> = measured.points.iter().filter(|[time, _]| compared_times.contains(time)).collect();
    let rms = mean(compared.iter().map(|[time, height]| (value_at(series, index, *time) - height).powi(2))).sqrt();
    let peak = measured.points.iter().map(|[_, height]| *height).fold(0.0, f64::max);
    rms / peak
}
