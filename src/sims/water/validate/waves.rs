//! Regular waves from the piston: their height and period a wavelength away, and how much the beach sends back.

use std::f64::consts::TAU;

use anyhow::Result;
use glam::DVec2;

use super::support::{harness_from_toml, integral, mean, samples};
use crate::model::Goal;
use crate::select::Backend;
use crate::sims::water::params::EARTH_GRAVITY;
use crate::sims::water::waves::wavenumber;
use crate::validation::{Check, Validation};

const SOURCE: &str = "linear wave theory";
const HEIGHT: f64 = 0.1;
const PERIOD: f64 = 1.3;
const DEPTH: f64 = 0.66;
/// The tank is this many wavelengths long, of which the beach is the last.
const WAVELENGTHS: f64 = 2.75;
/// The waves are measured between these many periods. By the first, a reflection would have reached the gauges.
const MEASURED_PERIODS: [f64; 2] = [9.0, 13.0];
/// The gauges span half a wavelength, so they see both a node and an antinode of any standing wave.
const GAUGES: u32 = 9;

pub fn run(validation: &Validation) -> Result<Vec<Check>> {
    check_waves(validation, validation.fastest_backend(), HEIGHT / 8.0)
}

pub fn check_waves(validation: &Validation, backend: Backend, spacing: f64) -> Result<Vec<Check>> {
    let wavelength = TAU / wavenumber(PERIOD, DEPTH, EARTH_GRAVITY);
    let length = WAVELENGTHS * wavelength;
    let width = 6.0 * spacing;
    let gauge = |index: u32| {
        let position = [wavelength * (1.0 + f64::from(index) / f64::from(2 * (GAUGES - 1))), 0.0, width / 2.0];
        format!("{{ name = 'gauge{index}', kind = 'height', position = {position:?} }},")
    };
    let harness = harness_from_toml(&format!(
        "params = {{ tank_length = {length}, tank_height = 0.9, tank_width = {width}, spacing = {spacing} }}
        [layout]
        water = [{{ level = {DEPTH} }}]
        waves = {{ height = {HEIGHT}, period = {PERIOD} }}
        probes = [{}]",
        (0..GAUGES).map(gauge).collect::<String>()
    ))?;
    let [start, end] = MEASURED_PERIODS.map(|periods| periods * PERIOD);
    let (_, series) = harness.run(validation, backend, Goal::time(end))?;
    let read = |index: u32| samples(&harness.setup, &series, &format!("gauge{index}"), start..end);

    let first = read(0)?;
    let crossings = upward_crossings(&first);
    let height_between = |&[from, to]: &[f64; 2]| {
        let levels = || first.iter().filter(|[time, _]| (from..to).contains(time)).map(|[_, level]| *level);
        levels().fold(f64::NEG_INFINITY, f64::max) - levels().fold(f64::INFINITY, f64::min)
    };
    let height = mean(crossings.array_windows().map(height_between));
    let period = mean(crossings.array_windows().map(|[from, to]| to - from));

    let amplitudes = (0..GAUGES).map(|index| Ok(first_harmonic(&read(index)?))).collect::<Result<Vec<f64>>>()?;
    let antinode = amplitudes.iter().copied().fold(0.0, f64::max);
    let node = amplitudes.iter().copied().fold(f64::INFINITY, f64::min);
    Ok(vec![
        Check::error("height a wavelength from the piston, error", backend, height / HEIGHT - 1.0, 0.1, SOURCE),
        Check::error("period, error", backend, period / PERIOD - 1.0, 0.01, SOURCE),
        Check::error("reflection from the beach", backend, (antinode - node) / (antinode + node), 0.1, SOURCE),
    ])
}

/// The times at which `levels` rise through their mean, after having been well under it.
fn upward_crossings(levels: &[[f64; 2]]) -> Vec<f64> {
    let still = mean(levels.iter().map(|[_, level]| *level));
    let mut crossings = Vec::new();
    let mut was_in_trough = false;
    for &[time, level] in levels {
        was_in_trough |= level < still - HEIGHT / 4.0;
        if was_in_trough && level > still {
            crossings.push(time);
            was_in_trough = false;
        }
    }
    crossings
}

/// A multiple of the amplitude of `levels` at the waves' period. They must span whole periods.
fn first_harmonic(levels: &[[f64; 2]]) -> f64 {
    let component = |axis: usize| {
        let weighted =
            |&[time, level]: &[f64; 2]| [time, (level - DEPTH) * DVec2::from_angle(TAU * time / PERIOD)[axis]];
        integral(&levels.iter().map(weighted).collect::<Vec<_>>())
    };
    component(0).hypot(component(1))
}
