//! An obstacle, first under a wave and then under still water. No water may enter it, churn round it or stand off it.
//! The obstacle is the user's input file, or else the built-in scene's shape.

use std::collections::BTreeMap;

use anyhow::Result;
use glam::Vec3;

use super::parity::{PARITY_SIZE, backends_agree};
use super::support::{escaped_count, harness_of, mean};
use crate::model::{Goal, Scene};
use crate::sims::water::params::{
    OBSTACLE_SCALE, OBSTACLE_X, SHAKE, TANK_HEIGHT, TANK_LENGTH, TANK_WIDTH, TILT, WATER_HEIGHT, WATER_LENGTH,
};
use crate::sims::water::particle::Particle;
use crate::sims::water::tank::Tank;
use crate::sims::water::{Water, state};
use crate::validation::{Check, TestHarness, Validation};

const SIZE: u64 = 6000;
const WAVE_SECONDS: f64 = 2.0;
/// Escaped particles are counted this many times during the wave.
const WAVE_SAMPLES: u32 = 20;
const POOL_SECONDS: f64 = 1.0;
/// The settings that put the obstacle in the middle of a pool, under water.
const POOL: [(&str, &str); 7] = [
    (TANK_LENGTH.key(), "1"),
    (WATER_LENGTH.key(), "1"),
    (WATER_HEIGHT.key(), "0.6"),
    (TANK_HEIGHT.key(), "0.75"),
    (TANK_WIDTH.key(), "0.6"),
    (OBSTACLE_SCALE.key(), "1.7"),
    (OBSTACLE_X.key(), "0.5"),
];
/// The spacings from a wetted wall to the nearest particle, which lies half a spacing above and a little to the side.
const CONTACT_DISTANCE: f64 = 0.65;

pub fn run(validation: &Validation) -> Result<Vec<Check>> {
    run_at_size(validation, SIZE)
}

pub fn run_at_size(validation: &Validation, size: u64) -> Result<Vec<Check>> {
    let wave = obstacle_harness(validation, size, &[])?;
    let pool = obstacle_harness(validation, size, &POOL)?;
    // A shell is a spacing thick on each side.
    let max_gap = if pool.setup.bodies().fixed_field.has_hollows { 1.5 } else { 0.5 };

    let mut checks = Vec::new();
    for &backend in validation.backends {
        let mut state = wave.start.clone();
        let mut escaped = 0.0;
        for sample in 1..=WAVE_SAMPLES {
            let time = WAVE_SECONDS * f64::from(sample) / f64::from(WAVE_SAMPLES);
            state = wave.run_from(validation, &state, backend, Goal::time(time))?.0;
            escaped += escaped_count(&wave, &state);
        }

        let (settled, _) = pool.run(validation, backend, Goal::time(POOL_SECONDS))?;
        escaped += escaped_count(&pool, &settled);
        let particles = state::particles(&settled);
        let rms_speed = mean(particles.iter().map(|particle| particle.velocity.length_squared().into())).sqrt();
        let gap = mean_gap(&pool.setup, particles);
        checks.extend([
            Check::error("particles outside the tank or inside the obstacle", backend, escaped, 0.0, "solid walls"),
            Check::error("rms speed of still water round it, m/s", backend, rms_speed, 0.05, "hydrostatics"),
            Check::within("gap to the water over it, spacings", backend, gap, -0.5..=max_gap, "half a spacing"),
        ]);
    }

    let moving_tank = obstacle_harness(validation, PARITY_SIZE, &[(TILT.key(), "5"), (SHAKE.key(), "0.02")])?;
    checks.extend(backends_agree(validation, &moving_tank)?);
    Ok(checks)
}

fn obstacle_harness(validation: &Validation, size: u64, settings: &[(&str, &str)]) -> Result<TestHarness<Tank>> {
    let mut scene = Scene::built_in("obstacle", &[&Water])?.with(Some(size), settings)?;
    if let Some(path) = validation.input {
        scene.set_input(path)?;
    }
    harness_of(&scene)
}

/// How many spacings the water stands off the drawn mesh, beyond the half spacing that a particle takes up.
///
/// It is measured from the mesh's highest vertex in each column of the lattice, where thickening shows.
fn mean_gap(tank: &Tank, particles: &[Particle]) -> f64 {
    let spacing = tank.lattice.spacing as f32;
    let mut highest_vertices: BTreeMap<[i32; 2], Vec3> = BTreeMap::new();
    for &vertex in tank.scenery.skins.iter().flat_map(|skin| &skin.surface.positions) {
        let column = [vertex.x, vertex.z].map(|coordinate| (coordinate / spacing) as i32);
        let highest = highest_vertices.entry(column).or_insert(vertex);
        if vertex.y > highest.y {
            *highest = vertex;
        }
    }
    let distance_to_water = |vertex: Vec3| {
        particles.iter().map(|particle| particle.position.distance(vertex)).fold(f32::INFINITY, f32::min)
    };
    mean(highest_vertices.values().map(|&vertex| f64::from(distance_to_water(vertex) / spacing))) - CONTACT_DISTANCE
}
