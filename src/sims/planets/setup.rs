//! The contract of a set-up, for a [`System`].

use std::sync::Arc;

use anyhow::{Result, ensure};
use glam::Vec3;
use serde_json::json;

use super::clock::Clock;
use super::cpu::CpuStepper;
use super::gpu::GpuStepper;
use super::material::LAYER_COUNT;
use super::measure::Sums;
use super::outline::{SERIES, radial_profile};
use super::particle::{Particle, max_inverse_dt};
use super::state::{self, PlanetState};
use super::system::System;
use super::tools::MAX_THROWS;
use crate::geometry::Ray;
use crate::gpu::Gpu;
use crate::model::{Element, Hit, Metrics, Outline, Params, Series, Setup, State, Stepper, Trace, binding_shortfall};
use crate::numerics::Threads;
use crate::select::{Backend, Workload};

impl System {
    /// The fraction of the mass that is still near the main body, and the fraction beyond that which is bound.
    fn mass_fractions(&self, state: &State) -> [f64; 2] {
        const NEAR: f32 = 1.5;
        let particles = PlanetState::of(state).particles();
        let clock = PlanetState::of(state).clock();
        let mut counts = [0; 2];
        for particle in particles {
            if particle.position.distance(clock.body_centre) < NEAR * self.bodies.main.radius {
                counts[0] += 1;
            } else if 0.5 * particle.velocity.distance_squared(clock.body_velocity) + particle.potential < 0.0 {
                counts[1] += 1;
            }
        }
        counts.map(|count| f64::from(count) / particles.len() as f64)
    }
}

impl Setup for System {
    fn outline(&self) -> &Outline {
        &self.outline
    }

    fn initial_state(&self, params: &Params) -> State {
        let (mut particles, main_body) = self.bodies.initial_particles(params);
        let constants = self.constants(params, particles.len());
        // The bodies were relaxed with gravity, which the run may have switched off.
        for particle in &mut particles {
            particle.potential *= constants.gravity;
        }

        let clock = Clock {
            body_centre: main_body.position,
            body_velocity: main_body.velocity,
            max_inverse_dt: max_inverse_dt(&particles),
            ..Clock::default()
        };
        state::pack(clock, &particles, constants.capacity, self.units)
    }

    fn first_row(&self, state: &State, _: &Params) -> Vec<f64> {
        let constants = &self.bodies.constants;
        Sums::of(PlanetState::of(state).particles(), constants, &PlanetState::of(state).clock(), Threads::One)
            .series_row(state.time, constants.particle_mass, self.units)
    }

    fn check_state(&self, state: &State) -> Result<()> {
        let count = PlanetState::of(state).particles().len();
        let is_whole = (0..=MAX_THROWS).any(|throws| count == self.outline.size + throws * self.projectile_size());
        ensure!(is_whole, "its {count} particles are not those of this scene");
        let is_known = |particle: &Particle| (particle.layer as usize) < LAYER_COUNT;
        ensure!(PlanetState::of(state).slots.iter().all(is_known), "a particle is of no known material");
        Ok(())
    }

    fn workload(&self, _: &Series) -> Workload {
        Workload::Particles { count: self.outline.size as u64 }
    }

    fn gpu_obstacle(&self, gpu: &Gpu) -> Option<String> {
        let bytes = self.bodies.constants.capacity as usize * size_of::<Particle>();
        binding_shortfall(gpu, "the particles", bytes, self.outline.size)
    }

    fn cpu_stepper(self: Arc<Self>, backend: Backend, state: &State, params: &Params) -> Box<dyn Stepper> {
        Box::new(CpuStepper::new(self, Threads::pool_if(backend == Backend::Parallel), state, params))
    }

    fn gpu_stepper(self: Arc<Self>, gpu: &Gpu, state: &State, params: &Params) -> Result<Box<dyn Stepper>> {
        Ok(Box::new(GpuStepper::new(self, gpu, state, params)?))
    }

    fn element_count(&self, state: &State) -> usize {
        PlanetState::of(state).particles().len()
    }

    fn element(&self, state: &State, params: &Params, index: usize) -> Element {
        // After a reset, a thrown particle that is still picked no longer exists.
        let (particles, clock) = (PlanetState::of(state).particles(), PlanetState::of(state).clock());
        let (particle, constants) =
            (&particles[index.min(particles.len() - 1)], self.constants(params, particles.len()));
        Element {
            position: particle.position.as_dvec3() * self.units.length * self.units.display_length,
            drawn_at: constants.drawn_point(particle, &clock).truncate(),
            values: constants.field_values(particle, &clock)[..self.outline.fields.len()].to_vec(),
        }
    }

    fn chart(&self, _: usize, state: &State, _: &Series, _: &Params) -> Vec<Trace> {
        radial_profile(
            self.kind,
            PlanetState::of(state).particles(),
            PlanetState::of(state).clock().body_centre,
            &self.bodies,
        )
    }

    fn readings(&self, state: &State, _: Option<f64>) -> Vec<String> {
        let [near, orbiting] = self.mass_fractions(state).map(|fraction| 100.0 * fraction);
        let escaping = (100.0 - near - orbiting).max(0.0);
        let mut lines =
            vec![format!("Mass: {near:.1}% in the main body, {orbiting:.1}% in orbit, {escaping:.1}% escaping")];
        let spare = self.bodies.constants.capacity as usize - PlanetState::of(state).particles().len();
        lines
            .extend(spare.checked_div(self.projectile_size()).map(|left| format!("Throws left until a reset: {left}")));
        lines
    }

    fn pick(&self, state: &State, params: &Params, ray: Ray) -> Option<Hit> {
        let (particles, clock) = (PlanetState::of(state).particles(), PlanetState::of(state).clock());
        let constants = self.constants(params, particles.len());
        let shown = |particle| Some(constants.drawn_point(particle, &clock)).filter(|drawn| drawn.w > 0.0);
        let centres = particles.iter().map(|particle| shown(particle).map_or(Vec3::NAN, |drawn| drawn.truncate()));
        ray.hit_spheres(centres, self.drawn_radius()).map(|(element, point)| Hit { element, point })
    }

    fn tool_target(&self, ray: Ray) -> Option<Vec3> {
        let nearest = ray.origin.reject_from_normalized(ray.direction);
        (nearest.length() < self.outline.bounds.radius).then_some(nearest)
    }

    fn metrics(&self, state: &State, params: &Params) -> Metrics {
        let (row, [near, orbiting]) = (self.first_row(state, params), self.mass_fractions(state));
        let mut metrics: Metrics =
            SERIES.iter().zip(&row[1..]).map(|((name, _), value)| ((*name).into(), json!(value))).collect();
        let particles = PlanetState::of(state).particles();
        metrics.extend([
            ("particles".into(), json!(particles.iter().filter(|particle| particle.position.is_finite()).count())),
            ("main_body_share".into(), json!(near)),
            ("orbiting_share".into(), json!(orbiting)),
        ]);
        metrics
    }
}
