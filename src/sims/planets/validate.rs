//! The validation cases: stars and planets against exact and independent results.

use std::f64::consts::PI;
use std::sync::Arc;

use anyhow::{Context, Result};
use glam::{DVec3, UVec3, Vec3};

use super::body::Body;
use super::clock::Clock;
use super::constants::{Constants, SUPPORT_IN_SPACINGS};
use super::material::IRON;
use super::params::{CONDUCTION_SPEEDUP, GRAVITY, RADIATION, SELF_GRAVITY};
use super::particle::Particle;
use super::profile::Profile;
use super::scenes::{SceneBodies, SceneKind, planet_constants};
use super::state::{self, PlanetState};
use super::system::System;
use super::units::Units;
use super::{EVRARD, IMPACT, PLANET, POLYTROPE, PlanetSimulation};
use crate::model::{Goal, Scene, Series, Setup, Simulation, State, Task};
use crate::select::Backend;
use crate::validation::{Case, Check, TestHarness, Validation, largest_error};

/// The cases of `tandem validate`.
pub static CASES: &[Case] = &[
    Case::new("impact", impact),
    Case::new("planet", planet),
    Case::new("conduction", conduction),
    Case::new("gravity", gravity),
    Case::new("polytrope", polytrope),
    Case::new("evrard", evrard),
];

// The columns of a row of the series.
const KINETIC: usize = 1;
const THERMAL: usize = 2;
const POTENTIAL: usize = 3;
const TOTAL: usize = 4;
const ANGULAR_MOMENTUM: usize = 5;

/// In seconds.
pub const DAY: f64 = 86_400.0;
const CONSERVATION: &str = "conservation";

fn scene(simulation: &'static PlanetSimulation, size: u64, settings: &[(&str, &str)]) -> Result<Scene> {
    Scene::built_in(simulation.info.name, &[simulation as &dyn Simulation])?.with(Some(size), settings)
}

pub fn planet_harness(
    simulation: &'static PlanetSimulation,
    size: u64,
    settings: &[(&str, &str)],
) -> Result<TestHarness<System>> {
    let scene = scene(simulation, size, settings)?;
    let bodies = simulation.kind.build_bodies(&scene, &Task::default())?;
    Ok(TestHarness::new(Arc::new(System::new(simulation.kind, &scene, bodies)), &scene.params))
}

/// Runs to the time `seconds`. Unlike that of [`TestHarness::run`], the series starts with the row of the starting
/// state.
pub fn evolve(
    validation: &Validation,
    harness: &TestHarness<System>,
    backend: Backend,
    seconds: f64,
) -> Result<(State, Series)> {
    let (state, later) = harness.run(validation, backend, Goal::time(seconds))?;
    let mut series = Series::default();
    series.extend(
        [harness.setup.results().series_row(&harness.start, &harness.params)]
            .into_iter()
            .chain(later.rows().iter().cloned()),
    );
    Ok((state, series))
}

/// Each particle's acceleration after one step.
fn accelerations(validation: &Validation, harness: &TestHarness<System>, backend: Backend) -> Result<Vec<DVec3>> {
    let (state, _) = harness.run(validation, backend, Goal::steps(harness.start.step + 1))?;
    Ok(PlanetState::of(&state).particles().iter().map(|particle| particle.acceleration.as_dvec3()).collect())
}

/// Checks the parallel and GPU backends against the serial one, from the starting state.
fn backends_agree(validation: &Validation, harness: &TestHarness<System>) -> Result<Vec<Check>> {
    const STEPS: u64 = 5;
    let mut checks = vec![harness.cpus_agree(&harness.start, STEPS)?.1];
    if harness.suits_gpu(validation) {
        let expected = accelerations(validation, harness, Backend::Serial)?;
        let found = accelerations(validation, harness, Backend::Gpu)?;
        let gap = rms(expected.iter().zip(found).map(|(expected, found)| expected.distance(found)));
        let fraction = gap / rms(expected.iter().map(|expected| expected.length()));
        checks.push(Check::error(
            "accelerations after one step, rms",
            Backend::Gpu,
            fraction,
            1e-3,
            "the serial backend",
        ));
    }
    Ok(checks)
}

fn rms(values: impl Iterator<Item = f64>) -> f64 {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value * value, count + 1.0));
    (sum / count).sqrt()
}

/// The largest change of a column from its first value, as a fraction of that value.
fn drift(series: &Series, column: usize) -> f64 {
    let first = series.rows()[0][column];
    largest_error(series.rows().iter().map(|row| (row[column] / first - 1.0).abs()))
}

pub fn gravity(validation: &Validation) -> Result<Vec<Check>> {
    gravity_at_size(validation, 20_000)
}

/// Checks the tree against direct summation, and that against `f64`. The cloud is at rest and has no pressure, so its
/// accelerations are gravity's alone. It is checked again with one particle far away.
pub fn gravity_at_size(validation: &Validation, size: u64) -> Result<Vec<Check>> {
    /// The number of particles that are checked against the sum in `f64`.
    const SAMPLED: usize = 300;
    let mut tree_harness = planet_harness(&EVRARD, size, &[])?;
    let mut direct_harness = planet_harness(&EVRARD, size, &[(GRAVITY.key(), "direct")])?;
    let constants = tree_harness.setup.constants(&tree_harness.params, size as usize);
    let without_pressure = |particle: &Particle| Particle { energy: 0.0, acceleration: Vec3::ZERO, ..*particle };
    let mut particles: Vec<_> = PlanetState::of(&tree_harness.start).particles().iter().map(without_pressure).collect();

    let mut checks = Vec::new();
    for (name, last_position) in
        [("tree against direct, rms", Vec3::X), ("the same with a particle 10,000 radii away", 1e4 * Vec3::X)]
    {
        particles[size as usize - 1].position = last_position;
        let start = state::pack(Clock::default(), &particles, constants.capacity, Units::NONE);
        tree_harness.start = start.clone();
        direct_harness.start = start;
        checks.extend(validation.on_each(|backend| {
            let tree = accelerations(validation, &tree_harness, backend)?;
            let direct = accelerations(validation, &direct_harness, backend)?;
            let error = |found: DVec3, expected: DVec3| found.distance(expected) / expected.length();
            let tree_error = rms(tree.iter().zip(&direct).map(|(&tree, &direct)| error(tree, direct)));
            let sampled = direct.iter().zip(&particles).step_by(particles.len().div_ceil(SAMPLED));
            let direct_error =
                rms(sampled.map(|(&direct, own)| error(direct, exact_acceleration(own, &particles, &constants))));
            Ok(vec![
                Check::error(name, backend, tree_error, 0.005, "direct summation"),
                Check::error("direct summation, rms", backend, direct_error, 1e-4, "a plain sum in f64"),
            ])
        })?);
    }
    Ok(checks)
}

/// The softened gravitational acceleration of `own`, summed over all particles in `f64`.
fn exact_acceleration(own: &Particle, particles: &[Particle], constants: &Constants) -> DVec3 {
    let pull = |other: &Particle| {
        let offset = other.position.as_dvec3() - own.position.as_dvec3();
        offset / (offset.length_squared() + f64::from(constants.softening).powi(2)).powf(1.5)
    };
    particles.iter().map(pull).sum::<DVec3>() * f64::from(constants.particle_mass)
}

pub fn polytrope(validation: &Validation) -> Result<Vec<Check>> {
    polytrope_at_size(validation, 20_000, 10.0)
}

/// Checks that a polytrope keeps Lane and Emden's density, and its potential energy of -0.75.
pub fn polytrope_at_size(validation: &Validation, size: u64, duration: f64) -> Result<Vec<Check>> {
    const SOURCE: &str = "Lane-Emden, n = 1";
    let harness = planet_harness(&POLYTROPE, size, &[])?;
    let density_error = |state: &State| {
        let radius = |particle: &Particle| {
            f64::from(particle.position.distance(PlanetState::of(state).clock().body_centre)).max(1e-9)
        };
        let inner = PlanetState::of(state).particles().iter().filter(|particle| radius(particle) < 0.8);
        rms(inner.map(|particle| {
            f64::from(particle.density) / (PI / 4.0) - (PI * radius(particle)).sin() / (PI * radius(particle))
        }))
    };
    let checks = validation.on_each(|backend| {
        let (end, series) = evolve(validation, &harness, backend, duration)?;
        let worst =
            series.rows().iter().map(|row| row[POTENTIAL]).max_by(|a, b| (a + 0.75).abs().total_cmp(&(b + 0.75).abs()));
        Ok(vec![
            Check::error(
                "density at the start, rms over the centre's",
                backend,
                density_error(&harness.start),
                0.03,
                SOURCE,
            ),
            Check::error(&format!("the same at t = {duration}"), backend, density_error(&end), 0.03, SOURCE),
            Check::within("potential energy, at its worst", backend, worst.unwrap_or(0.0), -0.7725..=-0.7275, SOURCE),
        ])
    })?;
    Ok([checks, backends_agree(validation, &harness)?].concat())
}

pub fn evrard(validation: &Validation) -> Result<Vec<Check>> {
    evrard_at_size(validation, 10_000)
}

/// Checks that Evrard's cloud conserves its energy, and bounces at the right time.
pub fn evrard_at_size(validation: &Validation, size: u64) -> Result<Vec<Check>> {
    const SOURCE: &str = "Evrard 1988, solved on 300 shells";
    let harness = planet_harness(&EVRARD, size, &[])?;
    let checks = validation.on_each(|backend| {
        let (_, series) = evolve(validation, &harness, backend, 3.0)?;
        let peak_time = |column: usize| {
            series.rows().iter().max_by(|a, b| a[column].total_cmp(&b[column])).map_or(0.0, |row| row[0])
        };
        Ok(vec![
            Check::error("drift of the energy to t = 3", backend, drift(&series, TOTAL), 0.01, CONSERVATION),
            Check::within("time of the kinetic peak", backend, peak_time(KINETIC), 0.78..=0.98, SOURCE),
            Check::within("time of the thermal peak", backend, peak_time(THERMAL), 0.92..=1.22, SOURCE),
        ])
    })?;
    Ok([checks, backends_agree(validation, &harness)?].concat())
}

pub fn planet(validation: &Validation) -> Result<Vec<Check>> {
    planet_at_size(validation, 20_000)
}

/// Checks that a relaxed planet stays at rest for an hour.
pub fn planet_at_size(validation: &Validation, size: u64) -> Result<Vec<Check>> {
    let harness = planet_harness(&PLANET, size, &[(RADIATION.key(), "off")])?;
    validation.on_each(|backend| {
        let (_, series) = evolve(validation, &harness, backend, 3600.0)?;
        let max_speed = largest_error(series.rows().iter().map(|row| (row[KINETIC] / -row[POTENTIAL]).sqrt()));
        Ok(vec![
            Check::error("rms speed over that of a fall", backend, max_speed, 0.02, "hydrostatic balance"),
            Check::error("drift of the energy while it conducts", backend, drift(&series, TOTAL), 1e-3, CONSERVATION),
        ])
    })
}

/// Checks conduction against the erf profile, between two slabs of solid iron that are held in place.
pub fn conduction(validation: &Validation) -> Result<Vec<Check>> {
    const SITES: UVec3 = UVec3::new(32, 10, 10);
    const SPACING: f32 = 0.05;
    const TEMPERATURES: [f32; 2] = [400.0, 1200.0];
    /// Iron's conductivity over its density and heat capacity in m²/s, sped up.
    const DIFFUSIVITY: f64 = 1e14 * 40.0 / (7800.0 * 449.0);
    let scene = scene(
        &PLANET,
        200,
        &[(SELF_GRAVITY.key(), "off"), (RADIATION.key(), "off"), (CONDUCTION_SPEEDUP.key(), "14")],
    )?;
    let (iron, cold_curve) = IRON.material();
    let units = Units::earth();
    let constants = Constants { mobility: 0.0, ..planet_constants([IRON; 3], iron.rest_density * SPACING.powi(3)) };

    let particle = |index: u32| {
        let site = UVec3::new(index % SITES.x, index / SITES.x % SITES.y, index / (SITES.x * SITES.y));
        let position = SPACING * (site.as_vec3() + 0.5 - SITES.as_vec3() / 2.0);
        let energy = iron.energy_at(&cold_curve, iron.rest_density, TEMPERATURES[usize::from(position.x > 0.0)]);
        Particle {
            position,
            support_radius: SUPPORT_IN_SPACINGS * SPACING,
            density: iron.rest_density,
            energy,
            inverse_dt: 1e3,
            ..Particle::default()
        }
    };
    let main = Body { particles: (0..SITES.element_product()).map(particle).collect(), radius: 1.0 };
    let bodies = SceneBodies {
        constants,
        units,
        profile: Profile::evrard(),
        main,
        impactor: Body::default(),
        projectile: Body::default(),
    };
    let harness = TestHarness::new(Arc::new(System::new(SceneKind::Planet, &scene, bodies)), &scene.params);

    validation.on_each(|backend| {
        let width = 5.0 * f64::from(SPACING) * units.length;
        let (end, _) = harness.run(validation, backend, Goal::time(width * width / (4.0 * DIFFUSIVITY)))?;
        let [low, high] = TEMPERATURES.map(f64::from);
        let error = |particle: &Particle| {
            let x = f64::from(particle.position.x) * units.length;
            let exact = 0.5 + 0.5 * libm::erf(x / (4.0 * DIFFUSIVITY * end.time).sqrt());
            let temperature = f64::from(constants.thermal_state(particle, particle.energy).temperature);
            ((temperature - low) / (high - low) - exact).abs()
        };
        let on_axis = |particle: &&Particle| particle.position.y.abs().max(particle.position.z.abs()) < 2.0 * SPACING;
        let worst = PlanetState::of(&end)
            .particles()
            .iter()
            .filter(on_axis)
            .map(error)
            .reduce(f64::max)
            .context("no particles")?;
        Ok(vec![Check::error(
            "temperature over the first difference, at its worst",
            backend,
            worst,
            0.03,
            "the erf profile",
        )])
    })
}

pub fn impact(validation: &Validation) -> Result<Vec<Check>> {
    impact_at_size(validation, 3000, DAY)
}

/// Checks that a giant impact conserves energy and angular momentum, and loses no particle.
pub fn impact_at_size(validation: &Validation, size: u64, duration: f64) -> Result<Vec<Check>> {
    let mut harness = planet_harness(&IMPACT, size, &[])?;
    let checks = validation.on_each(|backend| {
        let (end, series) = evolve(validation, &harness, backend, duration)?;
        let kept = PlanetState::of(&end).particles().iter().filter(|particle| particle.position.is_finite()).count();
        Ok(vec![
            Check::error("drift of the energy", backend, drift(&series, TOTAL), 0.02, CONSERVATION),
            Check::error(
                "drift of the angular momentum",
                backend,
                drift(&series, ANGULAR_MOMENTUM),
                0.01,
                CONSERVATION,
            ),
            Check::error("particles lost", backend, size as f64 - kept as f64, 0.0, CONSERVATION),
        ])
    })?;
    // The backends are compared in the thick of the collision.
    harness.start = harness.run(validation, Backend::Parallel, Goal::time(2000.0))?.0;
    Ok([checks, backends_agree(validation, &harness)?].concat())
}
