//! Builds a body at rest. Equal-mass particles are placed on spherical shells that follow a density profile, and are
//! then relaxed with damping, so that the body does not start a run by oscillating.

use std::f32::consts::PI;
use std::ops::Range;

use glam::{DVec3, Quat, Vec3, dvec3};

use super::clock::Clock;
use super::constants::{Constants, SUPPORT_IN_SPACINGS};
use super::gravity::GravityMethod;
use super::material::LAYER_COUNT;
use super::particle::Particle;
use super::profile::Profile;
use super::solver::Solver;
use crate::model::{Cancelled, Task};
use crate::numerics::Threads;
use crate::numerics::random::{normal, threefry};

/// How long a body relaxes, in the solver's unit of time, unless the budget of steps ends first.
const RELAXATION_TIME: f32 = 2.5;
/// The budget for relaxing one body, in particles times steps.
const MAX_RELAXATION_WORK: usize = 1_500_000;
/// The budget allows at least this many steps, however large the body.
const MIN_RELAXATION_STEPS: usize = 8;
/// The rate at which velocities decay. It is about critical damping for a body's slowest oscillation.
const DAMPING_RATE: f32 = 4.0;
/// Damped matter is stable at this multiple of the usual time step.
const RELAXATION_DT_FACTOR: f32 = 2.0;
/// The iterations of Newton's method that find the first support radii.
const SUPPORT_ITERATIONS: usize = 3;

/// Particles at rest, with their centre of mass at the origin.
#[derive(Default)]
pub struct Body {
    pub particles: Vec<Particle>,
    pub radius: f32,
}

/// What a [`Body`] is built from.
pub struct BodySpec<'a> {
    pub profile: &'a Profile,
    pub count: usize,
    /// The fraction of the mass below the top of each layer.
    pub layer_tops: [f32; LAYER_COUNT],
    /// Gives a particle's internal energy from the fraction of the mass below it, its density and its layer.
    pub energy: &'a dyn Fn(f32, &Particle) -> f32,
    pub relaxes: bool,
    pub seed: [u32; 2],
}

impl BodySpec<'_> {
    pub fn build(&self, constants: &Constants, task: &Task) -> Result<Body, Cancelled> {
        let particles = self.place_particles(constants);
        let mut solver = Solver::new(*constants, GravityMethod::Tree, Clock::default(), particles, Threads::Pool);
        let inverse_dt = self.find_support_radii(&mut solver, task)?;
        if self.relaxes {
            self.relax(&mut solver, inverse_dt, task)?;
        }

        let position_sum: DVec3 = solver.particles.iter().map(|particle| particle.position.as_dvec3()).sum();
        let centre = position_sum / self.count as f64;
        for particle in &mut solver.particles {
            particle.position -= centre.as_vec3();
            particle.velocity = Vec3::ZERO;
        }

        solver.advance_by(0.0, task)?;
        self.reset_energies(&mut solver.particles);
        Ok(Body { particles: solver.particles, radius: self.profile.radius_at(1.0) })
    }

    /// The radius that encloses the mass of this many particles.
    fn radius_enclosing(&self, particles: f32) -> f32 {
        self.profile.radius_at(particles / self.count as f32)
    }

    /// The square of a shell's thickness over the spacing of its particles. `shell` has their indices.
    fn squared_aspect_ratio(&self, shell: Range<usize>) -> f32 {
        let [inner, outer] = [shell.start, shell.end].map(|index| self.radius_enclosing(index as f32));
        let middle = self.radius_enclosing((shell.start + shell.end) as f32 / 2.0);
        shell.len() as f32 * (outer - inner).powi(2) / (4.0 * PI * middle * middle)
    }

    /// Splits the indices of a layer's particles into shells that are as thick as their particles are far apart.
    fn shells(&self, layer: Range<usize>) -> Vec<Range<usize>> {
        let mut ends = vec![layer.start];
        // The thickness of the outermost shell, as a fraction of what it should be.
        let mut last_thickness = 1.0;
        let mut start = layer.start;
        while start < layer.end {
            let is_thick_enough = |&end: &usize| self.squared_aspect_ratio(start..end) >= 1.0;
            let end = (start + 1..layer.end).find(is_thick_enough).unwrap_or(layer.end);
            last_thickness = libm::cbrtf(self.squared_aspect_ratio(start..end));
            ends.push(end);
            start = end;
        }

        // An outermost shell under half as thick as it should be is dropped, and a thicker one is completed.
        if let [.., last_start, last_end] = ends[..]
            && ends.len() > 2
        {
            ends.pop();
            if last_thickness > 0.5 {
                ends.push(last_start + ((last_end - last_start) as f32 / last_thickness.min(1.0)) as usize);
            }
        }

        // All the shells then grow or shrink alike, to hold exactly the layer's particles.
        let stretch = layer.len() as f64 / (ends[ends.len() - 1] - layer.start).max(1) as f64;
        let stretched = |end: usize| layer.start + ((end - layer.start) as f64 * stretch).round() as usize;
        ends.array_windows().map(|&[start, end]| stretched(start)..stretched(end)).collect()
    }

    /// Places the particles from the centre outwards. Each shell is a Fibonacci spiral with a random rotation.
    fn place_particles(&self, constants: &Constants) -> Vec<Particle> {
        let mut particles = Vec::with_capacity(self.count);
        for (layer, top) in self.layer_tops.into_iter().enumerate() {
            let layer_end = (f64::from(top) * self.count as f64).round() as usize;
            for shell in self.shells(particles.len()..layer_end) {
                let rotation = random_rotation(self.seed, shell.start as u32);
                let radius = self.radius_enclosing((shell.start + shell.end) as f32 / 2.0);
                let [inner, outer] = [shell.start, shell.end].map(|index| self.radius_enclosing(index as f32));
                let volume = 4.0 / 3.0 * PI * (outer.powi(3) - inner.powi(3)) / shell.len() as f32;
                particles.extend((0..shell.len()).map(|index| Particle {
                    position: rotation * (radius * fibonacci_direction(index, shell.len())),
                    support_radius: SUPPORT_IN_SPACINGS * libm::cbrtf(volume),
                    density: constants.particle_mass / volume,
                    layer: layer as u32,
                    ..Particle::default()
                }));
            }
        }
        particles
    }

    /// Gives each particle the energy that it should start with, undoing any heating by the relaxation.
    fn reset_energies(&self, particles: &mut [Particle]) {
        for (index, particle) in particles.iter_mut().enumerate() {
            let mass_fraction = (index as f32 + 0.5) / self.count as f32;
            particle.energy = (self.energy)(mass_fraction, particle);
            particle.energy_rate = 0.0;
        }
    }

    /// Finds the support radii and the rates without moving anything. Returns one over the stable time step.
    fn find_support_radii(&self, solver: &mut Solver, task: &Task) -> Result<f32, Cancelled> {
        let mut inverse_dt = 0.0;
        for iteration in 1..=SUPPORT_ITERATIONS {
            self.reset_energies(&mut solver.particles);
            // Only the last iteration's forces are used.
            solver.constants.gravity = (iteration == SUPPORT_ITERATIONS).into();
            inverse_dt = solver.advance_by(0.0, task)?.max_inverse_dt;
        }
        Ok(inverse_dt)
    }

    /// Takes damped steps. `inverse_dt` is one over the stable length of the first.
    fn relax(&self, solver: &mut Solver, mut inverse_dt: f32, task: &Task) -> Result<(), Cancelled> {
        let max_steps = (MAX_RELAXATION_WORK / self.count).max(MIN_RELAXATION_STEPS);
        let report_progress = task.progress();
        let mut time = 0.0;
        for step in 0..max_steps {
            let dt = RELAXATION_DT_FACTOR * inverse_dt.recip().min(solver.constants.max_dt);
            inverse_dt = solver.advance_by(dt, task)?.max_inverse_dt;

            // With few steps in the budget, each damps more.
            let decay = libm::expf(-DAMPING_RATE * dt.max(1.0 / max_steps as f32));
            for particle in &mut solver.particles {
                particle.velocity *= decay;
            }
            self.reset_energies(&mut solver.particles);

            time += dt;
            let fraction_done = (time / RELAXATION_TIME).max(step as f32 / max_steps as f32);
            if time > RELAXATION_TIME || !report_progress(fraction_done) {
                break;
            }
        }
        Ok(())
    }
}

/// A uniformly random rotation: a normalised quaternion of four normal deviates.
fn random_rotation(seed: [u32; 2], counter: u32) -> Quat {
    let [[x, y], [z, w]] = [0, 1].map(|half| normal(threefry(seed, [counter, half])));
    Quat::from_array([x, y, z, w].map(|component| component as f32)).normalize()
}

/// Point `index` of `count` that a Fibonacci spiral spreads evenly over the unit sphere.
fn fibonacci_direction(index: usize, count: usize) -> Vec3 {
    let golden_angle = std::f64::consts::PI * (3.0 - 5f64.sqrt());
    let height = 1.0 - (2 * index + 1) as f64 / count as f64;
    let ring_radius = (1.0 - height * height).sqrt();
    let (sine, cosine) = libm::sincos(golden_angle * index as f64);
    dvec3(ring_radius * cosine, height, ring_radius * sine).as_vec3()
}
