//! Checks typed equations against Fisher's front, Turing's wavelength and exact solutions, and across backends.

use std::f64::consts::TAU;

use anyhow::Result;

use super::Reaction;
use crate::model::{Goal, Scene};
use crate::select::Backend;
use crate::sims::fields::field_arrays::field_values;
use crate::sims::fields::validation::{backends_agree, build_built_in, positions};
use crate::validation::{Check, TestHarness, Validation, metric};

/// A reaction scene on a rectangle from the origin to `[length, width]`. `layout` is the text of its `[layout]`.
pub fn on_rectangle([length, width]: [f64; 2], params: &str, layout: &str) -> Result<(Scene, TestHarness)> {
    let folder = tempfile::tempdir()?;
    let mesh = format!("v 0 0 0\nv {length} 0 0\nv {length} {width} 0\nv 0 {width} 0\nf 1 2 3 4");
    std::fs::write(folder.path().join("strip.obj"), mesh)?;
    let text = format!("simulation = 'reaction'\ninput = 'strip.obj'\n[params]\n{params}\n[layout]\n{layout}");
    let scene = Scene::from_toml(&text, &folder.path().join("strip.toml"), &[&Reaction])?;
    let harness = TestHarness::build(&scene)?;
    Ok((scene, harness))
}

pub fn reaction(validation: &Validation) -> Result<Vec<Check>> {
    let mut checks = validation.on_each(|backend| {
        Ok(vec![
            fisher_front(validation, backend)?,
            turing_wavelength(validation, backend)?,
            forced_wave(validation, backend)?,
        ])
    })?;
    checks.extend(backends_agree(validation, &build_built_in(&Reaction, 4000, &[("preset", "brusselator")])?)?);
    Ok(checks)
}

/// A front that starts steep lies at `2 t - 1.5 ln t - 3 sqrt(pi / t)` plus a constant, where the rate and the
/// diffusivity are 1 (Bramson 1983; Ebert and van Saarloos 2000). So its speed tends to Fisher's 2.
fn fisher_front(validation: &Validation, backend: Backend) -> Result<Check> {
    const WIDTH: f64 = 20.0;
    const TIMES: [f64; 2] = [30.0, 60.0];
    let species = "species = [{ name = 'u', diffusivity = 1, initial = 'x < 5', rate = 'u * (1 - u)' }]";
    let (_, harness) = on_rectangle([170.0, WIDTH], "", species)?;
    let (early, _) = harness.run(validation, backend, Goal::time(TIMES[0]))?;
    let (late, _) = harness.run_from(validation, &early, backend, Goal::time(TIMES[1]))?;

    let [from, to] = [early, late].map(|state| metric(&harness.metrics(&state), "u_total") / WIDTH);
    let [exact_from, exact_to] =
        TIMES.map(|time| 2.0 * time - 1.5 * libm::log(time) - 3.0 * (std::f64::consts::PI / time).sqrt());
    let error = (to - from) / (exact_to - exact_from) - 1.0;
    Ok(Check::error("error in a front's speed", backend, error, 0.02, "Fisher's speed, with its approach in time"))
}

/// From faint noise, the Brusselator grows the wave whose linear growth is fastest.
fn turing_wavelength(validation: &Validation, backend: Backend) -> Result<Check> {
    const LENGTH: f64 = 300.0;
    const DIFFUSIVITY_RATIO: f64 = 8.0;
    let [a, b] = [2.0, 3.1];
    let layout = format!(
        "constants = {{ a = {a}, b = {b} }}
        species = [
            {{ name = 'u', diffusivity = 1, initial = 'a + 0.02 * noise', rate = 'a - (b + 1) * u + u^2 * v' }},
            {{ name = 'v', diffusivity = {DIFFUSIVITY_RATIO}, initial = 'b / a', rate = 'b * u - u^2 * v' }},
        ]"
    );
    let growth = |wavenumber: f64| {
        let [of_u, of_v] = [b - 1.0 - wavenumber.powi(2), -a * a - DIFFUSIVITY_RATIO * wavenumber.powi(2)];
        (of_u + of_v) / 2.0 + ((of_u - of_v).powi(2) / 4.0 - a * a * b).max(0.0).sqrt()
    };
    let wavenumbers = || (1..2000).map(|index| f64::from(index) * 1e-3);
    let predicted = wavenumbers().max_by(|a, b| growth(*a).total_cmp(&growth(*b))).unwrap_or(f64::NAN);

    // The strip is narrower than half a wavelength, so the pattern is of stripes across it.
    let (_, harness) = on_rectangle([LENGTH, 2.0], "", &layout)?;
    let (end, _) = harness.run(validation, backend, Goal::time(45.0))?;
    let mut along: Vec<(f64, f32)> =
        positions(&harness).iter().map(|position| position.x).zip(field_values(&end, "u").iter().copied()).collect();
    along.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mean_of = |group: &[(f64, f32)]| group.iter().map(|(_, u)| f64::from(*u)).sum::<f64>() / group.len() as f64;
    let means: Vec<f64> = along.chunk_by(|a, b| a.0 as i32 == b.0 as i32).map(mean_of).collect();
    let crossings = means.array_windows().filter(|[before, after]| (*before < a) != (*after < a)).count();
    let error = (2.0 * LENGTH / crossings as f64) / (TAU / predicted) - 1.0;
    Ok(Check::error("error in a pattern's wavelength", backend, error, 0.05, "Turing's linear analysis"))
}

/// `u = cos(x) sin(3 t)` solves an equation whose rate has the position and the time.
fn forced_wave(validation: &Validation, backend: Backend) -> Result<Check> {
    const END: f64 = 2.5;
    let species = "species = [{ name = 'u', diffusivity = 0.5, initial = 0, rate = 'cos(x) * (3 * cos(3 * t) + 1.5 * sin(3 * t)) - u' }]";
    let (_, harness) = on_rectangle([TAU, 1.0], "", species)?;
    let (end, _) = harness.run(validation, backend, Goal::time(END))?;
    let error = |(position, &u): (&glam::DVec3, &f32)| f64::from(u) - libm::cos(position.x) * libm::sin(3.0 * END);
    let largest = crate::validation::largest_error(positions(&harness).iter().zip(field_values(&end, "u")).map(error));
    Ok(Check::error("error in a forced wave", backend, largest, 0.01, "the exact solution"))
}
