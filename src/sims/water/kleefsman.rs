//! Water against MARIN's dam break on a box (Kleefsman et al. 2005, J. Comput. Phys. 206, 363; SPHERIC test 2).

use anyhow::{Context, Result};

use super::outline::PRESSURE_MEAN_SECONDS;
use super::validate::{escaped, lowest_pressure, mean, suction_check, value_at, water_rig};
use crate::formats::curves::{Column, read_against_time};
use crate::model::{Check, Goal, Lab, Series, Setup};

const EXPERIMENT: &str = "Kleefsman et al. 2005";
/// Particles 2 cm apart.
const SIZE: u64 = 84_000;
/// The measured heights are not ours to ship. This is their place in the lab's folder of data.
const HEIGHTS_FILE: &str = "fluid/kleefsman_2005_heights.csv";
const HEIGHTS_SECONDS: f64 = 6.0;
const IMPACT_SECONDS: f64 = 0.7;
/// The lowest sensor on the box first passed 2 kPa at this time, and its 30 ms mean peaked at this pressure.
const ARRIVAL_PASCALS: f64 = 2000.0;
const ARRIVAL_SECONDS: f64 = 0.395;
const PEAK_PASCALS: f64 = 10_800.0;

/// This is the one long case, so only the fastest of the lab's backends runs it.
pub fn validate(lab: &Lab) -> Result<Vec<Check>> {
    let backend = *lab.backends.last().context("there is no backend")?;
    let heights = lab.data.map(|data| read_against_time(&data.join(HEIGHTS_FILE))).transpose()?;
    if heights.is_none() {
        log::warn!(
            "the water heights are not checked: that needs {HEIGHTS_FILE} in the folder that TANDEM_TEST_DATA names"
        );
    }
    let rig = water_rig("kleefsman", SIZE, &[])?;
    let (end, series) =
        rig.run(lab, backend, Goal::time(if heights.is_some() { HEIGHTS_SECONDS } else { IMPACT_SECONDS }))?;
    let index_of = |name: &str| {
        rig.setup
            .outline()
            .series
            .iter()
            .position(|series| series.name == name)
            .with_context(|| format!("there is no probe {name}"))
    };

    let p1 = index_of("P1")?;
    let arrival = series.rows().iter().find(|row| row[1 + p1] > ARRIVAL_PASCALS).map_or(f64::NAN, |row| row[0]);
    let peak = series.centred_mean(p1, PRESSURE_MEAN_SECONDS).iter().map(|point| point[1]).fold(0.0, f64::max);
    let mut checks = vec![
        Check::within(
            "P1 passes 2 kPa, s",
            backend,
            arrival,
            ARRIVAL_SECONDS - 0.04..=ARRIVAL_SECONDS + 0.04,
            EXPERIMENT,
        ),
        Check::error("particles outside the tank or inside the box", backend, escaped(&rig, &end), 0.0, "solid walls"),
        Check::within(
            "peak of P1's 30 ms mean, Pa",
            backend,
            peak,
            0.75 * PEAK_PASCALS..=1.25 * PEAK_PASCALS,
            EXPERIMENT,
        ),
        suction_check(&rig, backend, lowest_pressure(&rig, &end, &series, p1)),
    ];
    // The file's columns are in order of x, as the probes are.
    for (measured, name) in heights.iter().flatten().zip(["H1", "H2", "H3", "H4"]) {
        let error = height_error(&series, index_of(name)?, measured);
        checks.push(Check::error(&format!("height {name}, rms error over its peak"), backend, error, 0.14, EXPERIMENT));
    }
    Ok(checks)
}

fn height_error(series: &Series, index: usize, measured: &Column) -> f64 {
    let compared: Vec<_> =
        measured.points.iter().filter(|[time, _]| (0.01..HEIGHTS_SECONDS - 0.01).contains(time)).collect();
    let rms = mean(compared.iter().map(|[time, height]| (value_at(series, index, *time) - height).powi(2))).sqrt();
    rms / measured.points.iter().map(|point| point[1]).fold(0.0, f64::max)
}
