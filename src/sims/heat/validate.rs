//! Heat against conservation, the maximum principle and the exact decay on a sphere, and across backends.

use std::sync::Arc;

use anyhow::Result;

use super::Heat;
use super::setup::HeatedSurface;
use crate::model::{Check, Goal, Lab, Scene, Setup, Task, difference};
use crate::select::Backend;

const SIZE: u64 = 4000;
const LONG_RUN: u64 = 1000;
const COMPARED_STEPS: u64 = 100;
/// What `f32` and the solver's tolerance may add to the range.
const OVERSHOOT: f64 = 1e-6;

/// Runs on the lab's input if it has one, and otherwise on the built-in knot.
pub fn heat(lab: &Lab) -> Result<Vec<Check>> {
    let mut checks = on_any_mesh(lab)?;
    checks.extend(on_a_sphere(lab)?);
    Ok(checks)
}

pub(super) fn on_any_mesh(lab: &Lab) -> Result<Vec<Check>> {
    let mut scene = Scene::built_in("heat", &[&Heat])?;
    scene.resize(SIZE)?;
    lab.input.map(|path| scene.set_input(path)).transpose()?;
    let setup: Arc<dyn Setup> = Arc::new(HeatedSurface::new(&scene, &Task::default())?);
    let start = setup.initial_state(&scene.params);
    let run = |backend, steps| lab.run(&setup, &scene.params, &start, backend, Goal::steps(steps));
    let first = setup.first_row(&start, &scene.params);
    let (total, highest, lowest) = (1, 3, 4);

    let mut checks = Vec::new();
    for &backend in lab.backends {
        let (_, series) = run(backend, LONG_RUN)?;
        let worst = |error: &dyn Fn(&[f64]) -> f64| {
            series.rows().iter().map(|row| error(row)).max_by(f64::total_cmp).unwrap_or(f64::NAN)
        };
        let drift = worst(&|row| (row[total] / first[total] - 1.0).abs());
        let overshoot = worst(&|row| (row[highest] - first[highest]).max(first[lowest] - row[lowest]).max(0.0));
        checks.extend([
            Check::error("drift of the total over 1,000 steps", backend, drift, 1e-4, "conservation of heat"),
            Check::error("overshoot of the initial range", backend, overshoot, OVERSHOOT, "the maximum principle"),
        ]);
    }

    let (serial, _) = run(Backend::Serial, COMPARED_STEPS)?;
    checks.push(Check::same_bits(Backend::Parallel, &serial, &run(Backend::Parallel, COMPARED_STEPS)?.0));
    if lab.has_gpu_for(&*setup) {
        let gap = difference(&*setup, &scene.params, &serial, &run(Backend::Gpu, COMPARED_STEPS)?.0);
        checks.push(Check::error("difference after 100 steps", Backend::Gpu, gap, 1e-4, "the serial backend"));
    }
    Ok(checks)
}

/// On the unit sphere, a harmonic of degree l decays at the diffusivity times l (l + 1).
fn on_a_sphere(lab: &Lab) -> Result<Vec<Check>> {
    const DEGREE: f64 = 3.0;
    const STEPS: u64 = 200;
    let mut scene = Scene::built_in("heat", &[&Heat])?;
    scene.resize(SIZE)?;
    scene.set("shape", "sphere")?;
    let sphere = Arc::new(HeatedSurface::new(&scene, &Task::default())?);
    let points = sphere.mended.file_of_vertex.iter().map(|&vertex| sphere.mended.file_positions[vertex as usize]);
    let harmonic: Vec<f32> = points.map(|point| (point.x * point.y * point.z) as f32).collect();
    let amplitude = |u: &[f32]| -> f64 {
        let weighted = harmonic.iter().zip(sphere.area_shares.as_flattened());
        weighted.zip(u).map(|((harmonic, share), u)| f64::from(harmonic * share * u)).sum()
    };

    let (setup, start): (Arc<dyn Setup>, _) = (sphere.clone(), sphere.pack(0, &harmonic));
    let mut checks = Vec::new();
    for &backend in lab.backends {
        let (end, _) = lab.run(&setup, &scene.params, &start, backend, Goal::steps(STEPS))?;
        let rate = (amplitude(&harmonic) / amplitude(sphere.unpack(&end).as_flattened())).ln() / end.time;
        let error = rate / (sphere.diffusivity() * DEGREE * (DEGREE + 1.0)) - 1.0;
        checks.push(Check::error(
            "error in a spherical harmonic's decay rate",
            backend,
            error,
            0.02,
            "the exact solution",
        ));
    }
    Ok(checks)
}
