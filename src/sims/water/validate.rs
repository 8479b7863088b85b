//! Water against Martin and Moyce's dam break, against hydrostatics, and across backends.

use std::sync::Arc;

use anyhow::Result;

use super::Water;
use super::constants::{Constants, REST_DENSITY};
use super::params::EARTH_GRAVITY;
use super::setup::{Lattice, Tank};
use super::state::{self, Particle};
use crate::model::{Check, Goal, Lab, Scene, Series, Setup, State};
use crate::select::Backend;

/// The surge front of a column of length a and height 2a: `T = t sqrt(2 g / a)` and `Z = x / a`.
///
/// Martin and Moyce (1952), Phil. Trans. R. Soc. A 244, 312, figure 3, a = 2.25 in; digitised by PySPH's developers.
pub const MARTIN_MOYCE: [[f64; 2]; 10] = [
    [0.832, 1.217],
    [1.219, 1.474],
    [1.997, 2.292],
    [2.547, 2.995],
    [3.345, 4.134],
    [4.034, 4.944],
    [4.418, 5.881],
    [5.091, 6.980],
    [5.685, 7.945],
    [6.306, 8.966],
];
const EXPERIMENT: &str = "Martin and Moyce 1952";
/// The front is compared up to this `T`, well before it meets the far wall.
const LAST_COMPARED: f64 = 4.2;
/// The experiment's gate took time to open, so one delay in `T`, up to this, is fitted.
const LONGEST_DELAY: f64 = 0.35;
const DELAYS_TRIED: u32 = 70;
/// 12 particles along the column's foot.
const DAM_BREAK_SIZE: u64 = 3456;
/// 16 particles deep.
const STILL_TANK_SIZE: u64 = 8192;
const STILL_SECONDS: f64 = 2.0;
/// The tank rings with a period of 4H/c = 64 ms, so each layer's pressure is averaged over the last two periods.
const STILL_SAMPLES: u32 = 8;
const STILL_SAMPLE_SECONDS: f64 = 0.016;

pub(super) fn prepare(name: &str, size: u64) -> Result<(Scene, Arc<dyn Setup>, State)> {
    let mut scene = Scene::built_in(name, &[&Water])?;
    scene.resize(size)?;
    let setup = Arc::new(Tank::new(&scene)?);
    let state = setup.initial_state(&scene.params);
    Ok((scene, setup, state))
}

pub fn dam_break(lab: &Lab) -> Result<Vec<Check>> {
    let (scene, setup, start) = prepare("dam-break", DAM_BREAK_SIZE)?;
    let length = f64::from(Lattice::of(&scene).water_size().x);
    let time_unit = (length / (2.0 * EARTH_GRAVITY)).sqrt();
    let mut checks = Vec::new();
    for &backend in lab.backends {
        let (_, series) = lab.run(&setup, &scene.params, &start, backend, Goal::time(LAST_COMPARED * time_unit))?;
        let errors = |delay: f64| -> Vec<f64> {
            let compared = MARTIN_MOYCE.iter().filter(|[time, _]| *time < LAST_COMPARED);
            compared.map(|[time, front]| front_at(&series, (time - delay) * time_unit) / length / front - 1.0).collect()
        };
        let rms = |delay| mean(errors(delay).iter().map(|error| error * error)).sqrt();
        let delays = (0..=DELAYS_TRIED).map(|tried| LONGEST_DELAY * f64::from(tried) / f64::from(DELAYS_TRIED));
        let best_rms = delays.map(rms).fold(f64::INFINITY, f64::min);
        checks.extend([
            Check::error("front, rms error after a fitted delay", backend, best_rms, 0.05, EXPERIMENT),
            Check::within(
                "front, mean lead with no delay",
                backend,
                mean(errors(0.0).into_iter()),
                0.0..=0.18,
                EXPERIMENT,
            ),
        ]);
    }
    checks.extend(backends_agree(lab)?);
    Ok(checks)
}

fn front_at(series: &Series, time: f64) -> f64 {
    let bracket = series.rows().windows(2).find(|pair| pair[1][0] >= time);
    bracket.map_or(f64::NAN, |pair| {
        pair[0][1] + (pair[1][1] - pair[0][1]) * (time - pair[0][0]) / (pair[1][0] - pair[0][0])
    })
}

fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    values.sum::<f64>() / count
}

pub fn still_tank(lab: &Lab) -> Result<Vec<Check>> {
    still_tank_of(lab, STILL_TANK_SIZE, &[])
}

/// `still-tank` with other parameters.
pub(super) fn still_tank_of(lab: &Lab, size: u64, settings: &[(&str, &str)]) -> Result<Vec<Check>> {
    let (mut scene, ..) = prepare("still-tank", size)?;
    settings.iter().try_for_each(|(key, value)| scene.set(key, value))?;
    let setup: Arc<dyn Setup> = Arc::new(Tank::new(&scene)?);
    let (lattice, start) = (Lattice::of(&scene), setup.initial_state(&scene.params));
    let stiffness = f64::from(Constants::new(&lattice, &scene.params).stiffness());
    let (depth, weight) = (f64::from(lattice.water_size().y), f64::from(REST_DENSITY) * EARTH_GRAVITY);
    let pressure_error = |particle: &Particle| {
        let hydrostatic = weight * (depth - f64::from(particle.position.y));
        (stiffness * f64::from(particle.compression) - hydrostatic) / (weight * depth)
    };
    let mut checks = Vec::new();
    for &backend in lab.backends {
        // The sum of the errors, and the count, in each layer of particles.
        let mut layers = vec![(0.0, 0.0); lattice.water.y as usize];
        let mut now = start.clone();
        for samples_left in (0..STILL_SAMPLES).rev() {
            let time = STILL_SECONDS - STILL_SAMPLE_SECONDS * f64::from(samples_left);
            now = lab.run(&setup, &scene.params, &now, backend, Goal::time(time))?.0;
            for particle in state::particles(&now) {
                let layer = ((f64::from(particle.position.y) / lattice.spacing) as usize).min(layers.len() - 1);
                layers[layer] = (layers[layer].0 + pressure_error(particle), layers[layer].1 + 1.0);
            }
        }
        let worst_layer = layers.iter().map(|(sum, count)| (sum / count).abs()).fold(0.0, f64::max);
        let particles = state::particles(&now);
        let rms = mean(particles.iter().map(|particle| pressure_error(particle).powi(2))).sqrt();
        let level = 2.0 * mean(particles.iter().map(|particle| f64::from(particle.position.y)));
        checks.extend([
            Check::error("pressure over rho g H, rms error", backend, rms, 0.02, "hydrostatics"),
            Check::error("pressure over rho g H, worst layer", backend, worst_layer, 0.02, "hydrostatics"),
            Check::error("change of level", backend, level / depth - 1.0, 0.005, "conservation of volume"),
        ]);
    }
    Ok(checks)
}

/// Splashing is chaotic, so the GPU is held to one step, taken from the middle of the impact on the far wall.
fn backends_agree(lab: &Lab) -> Result<Vec<Check>> {
    const SIZE: u64 = 2000;
    const IMPACT_SECONDS: f64 = 1.0;
    const STEPS: u64 = 100;
    let (scene, setup, start) = prepare("dam-break", SIZE)?;
    let run =
        |from: &State, backend, goal| Ok::<_, anyhow::Error>(lab.run(&setup, &scene.params, from, backend, goal)?.0);
    let impact = run(&start, Backend::Parallel, Goal::time(IMPACT_SECONDS))?;
    let later = Goal::steps(impact.step + STEPS);
    let (serial, parallel) = (run(&impact, Backend::Serial, later)?, run(&impact, Backend::Parallel, later)?);
    let mut checks = vec![Check::same_bits(Backend::Parallel, &serial, &parallel)];

    if lab.has_gpu_for(&*setup) {
        let next = Goal::steps(impact.step + 1);
        let (serial, gpu) = (run(&impact, Backend::Serial, next)?, run(&impact, Backend::Gpu, next)?);
        let pairs = state::particles(&serial).iter().zip(state::particles(&gpu));
        let velocity_gap = pairs.map(|(serial, gpu)| serial.velocity.distance(gpu.velocity)).max_by(f32::total_cmp);
        let largest_kick = f64::from(state::peaks(&serial).acceleration) * (serial.time - impact.time);
        let error = f64::from(velocity_gap.unwrap_or(f32::NAN)) / largest_kick;
        checks.push(Check::error(
            "acceleration error over the largest",
            Backend::Gpu,
            error,
            1e-4,
            "the serial backend",
        ));
    }
    Ok(checks)
}
