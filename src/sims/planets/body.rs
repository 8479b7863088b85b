//! Making a body: equal particles on spherical shells that follow a profile, relaxed with damping.

use std::f32::consts::PI;
use std::ops::Range;

use glam::{Quat, Vec3};

use super::constants::{Constants, REACH};
use super::gravity::Method;
use super::material::LAYERS;
use super::profile::Profile;
use super::solver::Solver;
use super::state::{Clock, Particle};
use crate::model::{Cancelled, Task};
use crate::numerics::Threads;
use crate::numerics::random::{normal, threefry};

/// Relaxing lasts this long in the solver's time, but takes at most so many particle-steps, or the fewest steps.
const RELAXING_TIME: f32 = 2.5;
const RELAXING_WORK: usize = 1_500_000;
const FEWEST_RELAXING_STEPS: usize = 8;
/// Velocities decay at this rate, about critical for a body's slowest oscillation, or faster if time is short.
const DAMPING: f32 = 4.0;
/// Damped matter is stable at so many times the usual step.
const RELAXING_STRIDE: f32 = 2.0;
/// Newton's method settles the reaches in so many rounds.
const SETTLING_ROUNDS: usize = 3;

/// At rest round the origin.
#[derive(Default)]
pub struct Body {
    pub particles: Vec<Particle>,
    pub radius: f32,
}

/// How to make one.
pub struct Plan<'a> {
    pub profile: &'a Profile,
    pub count: usize,
    /// The share of the mass below the top of each layer.
    pub tops: [f32; LAYERS],
    /// The energy of a particle at a share of the mass, given its density and layer.
    pub energy: &'a dyn Fn(f32, &Particle) -> f32,
    pub relaxes: bool,
    pub seed: [u32; 2],
}

impl Plan<'_> {
    fn radius_after(&self, particles: f32) -> f32 {
        self.profile.radius_at(particles / self.count as f32)
    }

    /// Cuts a layer's particles into shells that are as thick as their particles are far apart.
    fn shells(&self, layer: Range<usize>) -> Vec<Range<usize>> {
        let mut ends = vec![layer.start];
        let mut overshoot = 1.0;
        while let Some(&start) = ends.last().filter(|&&start| start < layer.end) {
            let filled = |end: usize| {
                let [inner, outer] = [start, end].map(|index| self.radius_after(index as f32));
                let middle = self.radius_after((start + end) as f32 / 2.0);
                (end - start) as f32 * (outer - inner).powi(2) / (4.0 * PI * middle * middle)
            };
            let end = (start + 1..layer.end).find(|&end| filled(end) >= 1.0).unwrap_or(layer.end);
            overshoot = libm::cbrtf(filled(end));
            ends.push(end);
        }
        // A last shell that is under half as thick as it should be is shared out. Otherwise the others give to it.
        if let [.., before, last] = ends[..]
            && ends.len() > 2
        {
            ends.pop();
            ends.extend((overshoot > 0.5).then(|| before + ((last - before) as f32 / overshoot.min(1.0)) as usize));
        }
        let stretch = layer.len() as f64 / (ends[ends.len() - 1] - layer.start).max(1) as f64;
        let stretched = |end: usize| layer.start + ((end - layer.start) as f64 * stretch).round() as usize;
        ends.array_windows().map(|&[start, end]| stretched(start)..stretched(end)).collect()
    }

    /// Each shell is a Fibonacci spiral, turned at random.
    fn place(&self, constants: &Constants) -> Vec<Particle> {
        let golden_angle = std::f64::consts::PI * (3.0 - 5f64.sqrt());
        let mut particles = Vec::with_capacity(self.count);
        for (layer, top) in self.tops.into_iter().enumerate() {
            for shell in self.shells(particles.len()..(f64::from(top) * self.count as f64).round() as usize) {
                let [[x, y], [z, w]] = [0, 1].map(|half| normal(threefry(self.seed, [shell.start as u32, half])));
                let turn = Quat::from_array([x, y, z, w].map(|part| part as f32)).normalize();
                let radius = self.radius_after((shell.start + shell.end) as f32 / 2.0);
                let [inner, outer] = [shell.start, shell.end].map(|index| self.radius_after(index as f32));
                let volume = 4.0 / 3.0 * PI * (outer.powi(3) - inner.powi(3)) / shell.len() as f32;
                particles.extend((0..shell.len()).map(|index| {
                    let height = 1.0 - (2 * index + 1) as f64 / shell.len() as f64;
                    let ((sine, cosine), ring) =
                        (libm::sincos(golden_angle * index as f64), (1.0 - height * height).sqrt());
                    Particle {
                        position: turn * (radius * glam::dvec3(ring * cosine, height, ring * sine).as_vec3()),
                        reach: REACH * libm::cbrtf(volume),
                        density: constants.mass / volume,
                        layer: layer as u32,
                        ..Particle::default()
                    }
                }));
            }
        }
        particles
    }

    fn hold_energies(&self, particles: &mut [Particle]) {
        for (index, particle) in particles.iter_mut().enumerate() {
            (particle.energy, particle.heating) =
                ((self.energy)((index as f32 + 0.5) / self.count as f32, particle), 0.0);
        }
    }

    pub fn build(&self, constants: &Constants, task: &Task) -> Result<Body, Cancelled> {
        let particles = self.place(constants);
        let mut solver = Solver::new(*constants, Method::Tree, Clock::default(), particles, Threads::Pool);
        let mut urgency = self.settle(&mut solver, task)?;
        if self.relaxes {
            let most_steps = (RELAXING_WORK / self.count).max(FEWEST_RELAXING_STEPS);
            let (mut time, progress) = (0.0, task.progress());
            for step in 0..most_steps {
                let dt = RELAXING_STRIDE * urgency.recip().min(constants.longest_step);
                urgency = solver.advance_by(dt, task)?.urgency;
                let kept = libm::expf(-DAMPING * dt.max(1.0 / most_steps as f32));
                solver.particles.iter_mut().for_each(|particle| particle.velocity *= kept);
                self.hold_energies(&mut solver.particles);
                time += dt;
                if time > RELAXING_TIME || !progress((time / RELAXING_TIME).max(step as f32 / most_steps as f32)) {
                    break;
                }
            }
        }
        let centre = solver.particles.iter().map(|particle| particle.position.as_dvec3()).sum::<glam::DVec3>()
            / self.count as f64;
        for particle in &mut solver.particles {
            *particle = Particle { position: particle.position - centre.as_vec3(), velocity: Vec3::ZERO, ..*particle };
        }
        solver.advance_by(0.0, task)?;
        self.hold_energies(&mut solver.particles);
        Ok(Body { particles: solver.particles, radius: self.profile.radius_at(1.0) })
    }

    /// Finds the reaches and the rates without moving anything, and gives the highest urgency.
    fn settle(&self, solver: &mut Solver, task: &Task) -> Result<f32, Cancelled> {
        let mut urgency = 0.0;
        for round in 1..=SETTLING_ROUNDS {
            self.hold_energies(&mut solver.particles);
            solver.constants.gravity = (round == SETTLING_ROUNDS).into();
            urgency = solver.advance_by(0.0, task)?.urgency;
        }
        Ok(urgency)
    }
}
