//! A system of bodies, ready to run.

use std::sync::Arc;

use anyhow::{Result, ensure};
use glam::Vec3;
use serde_json::json;

use super::constants::{Constants, FIELDS};
use super::cpu::CpuBodies;
use super::gpu::GpuBodies;
use super::gravity::Method;
use super::material::LAYERS;
use super::measure::Sums;
use super::outline::{SERIES, outline, radial_profile};
use super::params::GRAVITY;
use super::scenes::{Cast, Kind};
use super::state::{self, Clock, Particle};
use super::tools::THROWS;
use super::units::Units;
use crate::geometry::Ray;
use crate::gpu::Gpu;
use crate::model::{
    Action, Element, Frame, Hit, Layer, Metrics, Outline, Params, PointLook, Scene, Series, Setup, State, Stepper,
    Trace, Values, binding_shortfall,
};
use crate::numerics::Threads;
use crate::select::{Backend, Workload};

/// A drawn sphere's radius over its kernel's reach. It closes the gaps between the particles of a body.
const DRAWN_RADIUS: f32 = 0.3;
/// A thrown body starts this many of the planet's radii before it, and this much faster than it would fall there.
const THROW_DISTANCE: f32 = 2.5;
const THROW_SPEED: f32 = 1.2;

pub struct System {
    pub units: Units,
    pub method: Method,
    kind: Kind,
    cast: Cast,
    outline: Outline,
}

impl System {
    pub fn new(kind: Kind, scene: &Scene, mut cast: Cast) -> Self {
        let count = cast.main.particles.len() + cast.impactor.particles.len();
        cast.constants = cast.constants.with_capacity(count, count + THROWS * cast.missile.particles.len());
        let method = if scene.params.is(&GRAVITY, "direct") { Method::Direct } else { Method::Tree };
        Self { units: cast.units, method, outline: outline(kind, method, &cast, &scene.params), kind, cast }
    }

    pub fn constants(&self, params: &Params, count: usize) -> Constants {
        Constants { count: count as u32, ..self.cast.constants.with(params, self.units) }
    }

    /// The particles that a throw adds, relative to the main body. There are none once all have been thrown.
    pub fn thrown(&self, Action { ray, .. }: &Action, constants: &Constants) -> Vec<Particle> {
        let Cast { main, missile, profile, .. } = &self.cast;
        if constants.count == constants.capacity {
            return Vec::new();
        }
        // Each starts further back than the last, so that quick throws do not overlap.
        let earlier = (constants.count - self.cast.constants.count) as f32 / missile.particles.len() as f32;
        let distance = THROW_DISTANCE * main.radius + 3.0 * earlier * missile.radius;
        let start = ray.origin.reject_from_normalized(ray.direction) - distance * ray.direction;
        let velocity = THROW_SPEED * (2.0 * profile.mass / start.length()).sqrt() * ray.direction;
        missile.particles.iter().map(|particle| particle.moved(start, velocity)).collect()
    }

    pub fn missile_size(&self) -> usize {
        self.cast.missile.particles.len()
    }

    pub fn frame(&self, count: usize, positions: Values, fields: [Values; FIELDS]) -> Frame {
        let radius = DRAWN_RADIUS * self.cast.constants.usual_reach;
        Frame {
            layers: vec![Layer::Points { positions, count, radius, look: PointLook::Matter }],
            fields: fields.into_iter().take(self.outline.fields.len()).collect(),
            ..Frame::default()
        }
    }

    /// The share of the mass that is still near the main body, and the share beyond that which is bound to the system.
    fn mass_shares(&self, state: &State) -> [f64; 2] {
        const NEAR: f32 = 1.5;
        let (particles, clock, mut counts) = (state::particles(state), Clock::of(state), [0; 2]);
        for particle in particles {
            if particle.position.distance(clock.centre) < NEAR * self.cast.main.radius {
                counts[0] += 1;
            } else if 0.5 * particle.velocity.distance_squared(clock.velocity) + particle.potential < 0.0 {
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
        let (mut particles, [centre, velocity]) = self.cast.arranged(params);
        let urgency = particles.iter().map(|particle| particle.urgency).fold(0.0, f32::max);
        let gravity = self.constants(params, particles.len()).gravity;
        particles.iter_mut().for_each(|particle| particle.potential *= gravity);
        state::pack(
            Clock { centre, velocity, urgency, ..Clock::default() },
            &particles,
            self.cast.constants.capacity,
            self.units,
        )
    }

    fn first_row(&self, state: &State, _: &Params) -> Vec<f64> {
        let constants = &self.cast.constants;
        Sums::of(state::particles(state), constants, &Clock::of(state), Threads::One).row(
            state.time,
            constants.mass,
            self.units,
        )
    }

    fn check_state(&self, state: &State) -> Result<()> {
        let count = state::particles(state).len();
        let is_whole = (0..=THROWS).any(|throws| count == self.outline.size + throws * self.missile_size());
        ensure!(is_whole, "its {count} particles are not those of this scene");
        let is_known = |particle: &Particle| (particle.layer as usize) < LAYERS;
        ensure!(state::with_spares(state).iter().all(is_known), "a particle is of no known material");
        Ok(())
    }

    fn workload(&self, _: &Series) -> Workload {
        Workload::Particles { count: self.outline.size as u64 }
    }

    fn gpu_obstacle(&self, gpu: &Gpu) -> Option<String> {
        let bytes = self.cast.constants.capacity as usize * size_of::<Particle>();
        binding_shortfall(gpu, "the particles", bytes, self.outline.size)
    }

    fn cpu_stepper(self: Arc<Self>, backend: Backend, state: &State, params: &Params) -> Box<dyn Stepper> {
        Box::new(CpuBodies::new(self, Threads::pool_if(backend == Backend::Parallel), state, params))
    }

    fn gpu_stepper(self: Arc<Self>, gpu: &Gpu, state: &State, params: &Params) -> Result<Box<dyn Stepper>> {
        Ok(Box::new(GpuBodies::new(self, gpu, state, params)?))
    }

    fn element_count(&self, state: &State) -> usize {
        state::particles(state).len()
    }

    fn element(&self, state: &State, params: &Params, index: usize) -> Element {
        // After a reset, a thrown particle that is still picked no longer exists.
        let (particles, clock) = (state::particles(state), Clock::of(state));
        let (particle, constants) =
            (&particles[index.min(particles.len() - 1)], self.constants(params, particles.len()));
        Element {
            position: particle.position.as_dvec3() * self.units.length * self.units.shown_length,
            drawn_at: constants.drawn(particle, &clock).truncate(),
            values: constants.fields(particle, &clock)[..self.outline.fields.len()].to_vec(),
        }
    }

    fn chart(&self, _: usize, state: &State, _: &Series, _: &Params) -> Vec<Trace> {
        radial_profile(self.kind, state::particles(state), Clock::of(state).centre, &self.cast)
    }

    fn readings(&self, state: &State, _: Option<f64>) -> Vec<String> {
        let [near, orbiting] = self.mass_shares(state).map(|share| 100.0 * share);
        let escaping = (100.0 - near - orbiting).max(0.0);
        let mut lines =
            vec![format!("Mass: {near:.1}% in the main body, {orbiting:.1}% in orbit, {escaping:.1}% escaping")];
        let spare = self.cast.constants.capacity as usize - state::particles(state).len();
        lines.extend(spare.checked_div(self.missile_size()).map(|left| format!("Throws left until a reset: {left}")));
        lines
    }

    fn pick(&self, state: &State, params: &Params, ray: Ray) -> Option<Hit> {
        let (particles, clock) = (state::particles(state), Clock::of(state));
        let constants = self.constants(params, particles.len());
        let shown = |particle| Some(constants.drawn(particle, &clock)).filter(|drawn| drawn.w > 0.0);
        let centres = particles.iter().map(|particle| shown(particle).map_or(Vec3::NAN, |drawn| drawn.truncate()));
        ray.hit_spheres(centres, DRAWN_RADIUS * constants.usual_reach).map(|(element, point)| Hit { element, point })
    }

    fn tool_target(&self, ray: Ray) -> Option<Vec3> {
        let nearest = ray.origin.reject_from_normalized(ray.direction);
        (nearest.length() < self.outline.bounds.radius).then_some(nearest)
    }

    fn metrics(&self, state: &State, params: &Params) -> Metrics {
        let (row, [near, orbiting]) = (self.first_row(state, params), self.mass_shares(state));
        let mut metrics: Metrics =
            SERIES.iter().zip(&row[1..]).map(|((name, _), value)| ((*name).into(), json!(value))).collect();
        let particles = state::particles(state);
        metrics.extend([
            ("particles".into(), json!(particles.iter().filter(|particle| particle.position.is_finite()).count())),
            ("main_body_share".into(), json!(near)),
            ("orbiting_share".into(), json!(orbiting)),
        ]);
        metrics
    }
}
