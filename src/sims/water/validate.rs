//! Water against Martin and Moyce's dam break, hydrostatics and linear waves; round obstacles; and across backends.

use std::f64::consts::PI;
use std::sync::Arc;

use anyhow::Result;

use super::Water;
use super::constants::REST_DENSITY;
use super::measure::FIRST_PROBE;
use super::params::EARTH_GRAVITY;
use super::setup::Tank;
use super::state::{self, Clockwork, Particle};
use crate::gpu::AdapterClass;
use crate::model::{Check, Goal, Lab, Rig, Scene, Series, State, Task, largest_error, metric};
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
const OBSTACLE_SIZE: u64 = 6000;
const PARITY_SIZE: u64 = 2000;
const STILL_SECONDS: f64 = 2.0;
/// The tank rings with a period of 4H/c = 64 ms, so each layer's pressure is averaged over the last two periods.
const STILL_SAMPLES: u32 = 8;
const STILL_SAMPLE_SECONDS: f64 = 0.016;

pub(super) fn water_rig(name: &str, size: u64, settings: &[(&str, &str)]) -> Result<Rig<Tank>> {
    rig_of(&Scene::built_in(name, &[&Water])?.with(Some(size), settings)?)
}

pub(super) fn rig_of(scene: &Scene) -> Result<Rig<Tank>> {
    Ok(Rig::new(Arc::new(Tank::new(scene, &Task::default())?), &scene.params))
}

pub(super) fn escaped(rig: &Rig<Tank>, state: &State) -> f64 {
    metric(&rig.metrics(state), "escaped")
}

pub fn dam_break(lab: &Lab) -> Result<Vec<Check>> {
    let front = follows_the_experiment(lab, &water_rig("dam-break", DAM_BREAK_SIZE, &[])?)?;
    Ok([front, backends_agree(lab, &water_rig("dam-break", PARITY_SIZE, &[])?)?].concat())
}

pub(super) fn follows_the_experiment(lab: &Lab, rig: &Rig<Tank>) -> Result<Vec<Check>> {
    let length = f64::from(rig.setup.lattice.water_reach().x);
    let time_unit = (length / (2.0 * EARTH_GRAVITY)).sqrt();
    let mut checks = Vec::new();
    for &backend in lab.backends {
        let (_, series) = rig.run(lab, backend, Goal::time(LAST_COMPARED * time_unit))?;
        let errors = |delay: f64| -> Vec<f64> {
            let compared = MARTIN_MOYCE.iter().filter(|[time, _]| *time < LAST_COMPARED);
            compared
                .map(|[time, front]| value_at(&series, 0, (time - delay) * time_unit) / length / front - 1.0)
                .collect()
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
                "Tandem's own regression bound",
            ),
        ]);
    }
    Ok(checks)
}

/// A dam break may not pull on its walls, and must keep its volume. That takes 30 s, so only a real GPU runs it all.
pub fn impacts(lab: &Lab) -> Result<Vec<Check>> {
    /// 25 particles along the column's foot.
    const FULL_SIZE: u64 = 31_250;
    const FULL_SECONDS: f64 = 30.0;
    const SPLASH_SECONDS: f64 = 2.0;
    const LOOKS: u32 = 40;
    let rig = water_rig("dam-break", DAM_BREAK_SIZE, &[])?;
    let constants = rig.setup.constants(&rig.params);
    let mut checks = Vec::new();
    for &backend in lab.backends {
        let mut now = rig.start.clone();
        let mut lowest = 0.0f64;
        for look in 1..=LOOKS {
            let (next, series) =
                rig.run_from(lab, &now, backend, Goal::time(SPLASH_SECONDS * f64::from(look) / f64::from(LOOKS)))?;
            lowest = lowest.min(lowest_pressure(&rig, &next, &series, FIRST_PROBE));
            now = next;
        }
        checks.push(suction_check(&rig, backend, lowest));
    }

    if lab.backends.contains(&Backend::Gpu) && lab.gpu.is_some_and(|gpu| gpu.class() != AdapterClass::Software) {
        let rig = water_rig("dam-break", FULL_SIZE, &[])?;
        let (end, _) = rig.run(lab, Backend::Gpu, Goal::time(FULL_SECONDS))?;
        let column = rig.setup.lattice.water_reach().as_dvec3();
        let at_rest = column.x * column.y / f64::from(constants.tank.x) / 2.0;
        let error = mean(state::particles(&end).iter().map(|particle| f64::from(particle.position.y))) / at_rest - 1.0;
        checks.push(Check::error(
            "mean height after 30 s, error",
            Backend::Gpu,
            error,
            0.015,
            "conservation of volume",
        ));
    } else {
        log::warn!("the water's level after 30 s is not checked: that needs a hardware GPU");
    }
    Ok(checks)
}

/// The lowest pressure in pascals, of the particles in `state` and of the series with the index `probe`.
pub(super) fn lowest_pressure(rig: &Rig<Tank>, state: &State, series: &Series, probe: usize) -> f64 {
    let stiffness = rig.setup.constants(&rig.params).stiffness();
    let in_water = state::particles(state).iter().map(|particle| f64::from(stiffness * particle.compression));
    series.rows().iter().map(|row| row[1 + probe]).chain(in_water).fold(0.0, f64::min)
}

pub(super) fn suction_check(rig: &Rig<Tank>, backend: Backend, lowest_pressure: f64) -> Check {
    let depth = rig.setup.constants(&rig.params).depth;
    let share = lowest_pressure / (f64::from(REST_DENSITY * depth) * EARTH_GRAVITY);
    Check::error("lowest pressure over rho g H", backend, share, 0.4, "water that is open to the air")
}

/// One of the series at `time`, by linear interpolation.
pub(super) fn value_at(series: &Series, index: usize, time: f64) -> f64 {
    let bracket = series.rows().array_windows().find(|[_, after]| after[0] >= time);
    bracket.map_or(f64::NAN, |[before, after]| {
        before[1 + index] + (after[1 + index] - before[1 + index]) * (time - before[0]) / (after[0] - before[0])
    })
}

pub(super) fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    values.sum::<f64>() / count
}

pub fn still_tank(lab: &Lab) -> Result<Vec<Check>> {
    stays_still(lab, &water_rig("still-tank", STILL_TANK_SIZE, &[])?)
}

pub(super) fn stays_still(lab: &Lab, rig: &Rig<Tank>) -> Result<Vec<Check>> {
    let (lattice, constants) = (&rig.setup.lattice, rig.setup.constants(&rig.params));
    let (stiffness, depth, weight) =
        (f64::from(constants.stiffness()), f64::from(constants.depth), f64::from(REST_DENSITY) * EARTH_GRAVITY);
    let pressure_error = |particle: &Particle| {
        let hydrostatic = weight * (depth - f64::from(particle.position.y));
        (stiffness * f64::from(particle.compression) - hydrostatic) / (weight * depth)
    };
    let mut checks = Vec::new();
    for &backend in lab.backends {
        // The sum of the errors, and the count, in each layer of particles.
        let mut layers = vec![(0.0, 0.0); (depth / lattice.spacing).round() as usize];
        let mut now = rig.start.clone();
        for samples_left in (0..STILL_SAMPLES).rev() {
            let time = STILL_SECONDS - STILL_SAMPLE_SECONDS * f64::from(samples_left);
            now = rig.run_from(lab, &now, backend, Goal::time(time))?.0;
            for particle in state::particles(&now) {
                let layer = ((f64::from(particle.position.y) / lattice.spacing) as usize).min(layers.len() - 1);
                layers[layer] = (layers[layer].0 + pressure_error(particle), layers[layer].1 + 1.0);
            }
        }
        let worst_layer = largest_error(layers.iter().map(|(sum, count)| sum / count));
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

/// The free period of the lowest standing wave, from the second zero crossing of the water's centre of mass.
pub fn slosh(lab: &Lab) -> Result<Vec<Check>> {
    /// 20 particles deep and 6 across.
    const SIZE: u64 = 4800;
    const SAMPLE_SECONDS: f64 = 0.02;
    let rig = water_rig("slosh", SIZE, &[("tilt", "0"), ("shake", "0"), ("wave", "0.05"), ("tank_width", "0.15")])?;
    let (length, depth) = (f64::from(rig.setup.lattice.tank_size().x), f64::from(rig.setup.lattice.water_reach().y));
    let period = 2.0 * PI / (EARTH_GRAVITY * PI / length * (PI * depth / length).tanh()).sqrt();
    let offset = |state: &State| {
        mean(state::particles(state).iter().map(|particle| f64::from(particle.position.x))) - length / 2.0
    };

    let mut checks = Vec::new();
    for &backend in lab.backends {
        let mut before = rig.run(lab, backend, Goal::time(period / 4.0))?.0;
        let mut crossings = Vec::new();
        while crossings.len() < 2 && before.time < 2.0 * period {
            let after = rig.run_from(lab, &before, backend, Goal::time(before.time + SAMPLE_SECONDS))?.0;
            let (from, to) = (offset(&before), offset(&after));
            crossings.extend((from * to < 0.0).then(|| before.time + (after.time - before.time) * from / (from - to)));
            before = after;
        }
        let error = crossings.get(1).map_or(f64::NAN, |measured| measured / period - 1.0);
        checks.push(Check::error("error in the period", backend, error, 0.05, "linear wave theory"));
    }
    Ok(checks)
}

/// The lab's input, or else the built-in shape, first under a wave and then under still water.
pub fn obstacle(lab: &Lab) -> Result<Vec<Check>> {
    obstacle_at_size(lab, OBSTACLE_SIZE)
}

pub(super) fn obstacle_at_size(lab: &Lab, size: u64) -> Result<Vec<Check>> {
    const LOOKS: u32 = 20;
    const SECONDS: f64 = 2.0;
    let rig = |size, settings: &[(&str, &str)]| {
        let mut scene = Scene::built_in("obstacle", &[&Water])?.with(Some(size), settings)?;
        lab.input.map(|path| scene.set_input(path)).transpose()?;
        rig_of(&scene)
    };
    let flooded = [
        ("tank_length", "1"),
        ("water_length", "1"),
        ("water_height", "0.6"),
        ("tank_height", "0.75"),
        ("tank_width", "0.6"),
    ];
    let (wave, pool) =
        (rig(size, &[])?, rig(size, &[&flooded[..], &[("obstacle_scale", "1.7"), ("obstacle_x", "0.5")]].concat())?);

    let mut checks = Vec::new();
    for &backend in lab.backends {
        let (mut now, mut strays) = (wave.start.clone(), 0.0);
        for look in 1..=LOOKS {
            now = wave.run_from(lab, &now, backend, Goal::time(SECONDS * f64::from(look) / f64::from(LOOKS)))?.0;
            strays += escaped(&wave, &now);
        }
        let (settled, _) = pool.run(lab, backend, Goal::time(SECONDS / 2.0))?;
        let particles = state::particles(&settled);
        let speed = mean(particles.iter().map(|particle| particle.velocity.length_squared().into())).sqrt();
        checks.extend([
            Check::error(
                "particles outside the tank or inside the obstacle",
                backend,
                strays + escaped(&pool, &settled),
                0.0,
                "solid walls",
            ),
            Check::error("rms speed of still water round it, m/s", backend, speed, 0.05, "hydrostatics"),
            Check::within(
                "gap to the water over it, spacings",
                backend,
                gap(&pool, particles),
                // A shell is a spacing thick on each side.
                -0.5..=if pool.setup.obstacles.field.has_hollows { 1.5 } else { 0.5 },
                "half a spacing",
            ),
        ]);
    }
    checks.extend(backends_agree(lab, &rig(PARITY_SIZE, &[("tilt", "5"), ("shake", "0.02")])?)?);
    Ok(checks)
}

/// How far the water stands off the drawn mesh, beyond the half spacing that a particle takes up.
///
/// It is measured straight up from the mesh's highest point in each column of the lattice, where thickening shows.
fn gap(rig: &Rig<Tank>, particles: &[Particle]) -> f64 {
    let spacing = rig.setup.lattice.spacing as f32;
    let column = |position: glam::Vec3| [position.x, position.z].map(|along| (along / spacing) as i32);
    let mut tops = std::collections::BTreeMap::new();
    for &vertex in rig.setup.obstacles.surface.iter().flat_map(|surface| &surface.positions) {
        let top: &mut glam::Vec3 = tops.entry(column(vertex)).or_insert(vertex);
        *top = if vertex.y > top.y { vertex } else { *top };
    }
    let nearest = |top: &glam::Vec3| {
        particles.iter().map(|particle| particle.position.distance(*top)).fold(f32::INFINITY, f32::min)
    };
    // A point on a wall that water touches lies half a spacing below the first layer, and a little to the side.
    const TOUCHING: f64 = 0.65;
    mean(tops.values().map(|top| f64::from(nearest(top) / spacing))) - TOUCHING
}

/// Splashing is chaotic, so the GPU is held to one step, taken from the middle of a splash.
fn backends_agree(lab: &Lab, rig: &Rig<Tank>) -> Result<Vec<Check>> {
    const SPLASH_SECONDS: f64 = 1.0;
    const STEPS: u64 = 100;
    let (splash, _) = rig.run(lab, Backend::Parallel, Goal::time(SPLASH_SECONDS))?;
    let mut checks = vec![rig.cpus_agree(&splash, STEPS)?.1];

    if rig.suits_gpu(lab) {
        let next = |backend| rig.run_from(lab, &splash, backend, Goal::steps(splash.step + 1));
        let ((serial, _), (gpu, _)) = (next(Backend::Serial)?, next(Backend::Gpu)?);
        let pairs = state::particles(&serial).iter().zip(state::particles(&gpu));
        let velocity_gap = pairs.map(|(serial, gpu)| serial.velocity.distance(gpu.velocity)).max_by(f32::total_cmp);
        let largest_kick = f64::from(Clockwork::of(&serial).peaks.acceleration) * (serial.time - splash.time);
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
