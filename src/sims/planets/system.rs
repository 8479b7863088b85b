//! The part of a run that never changes: the relaxed bodies of a scene, and how their gravity is summed.

use glam::Vec3;

use super::constants::{Constants, FIELD_COUNT, SUPPORT_IN_SPACINGS};
use super::description::{description, matter_kind};
use super::gravity::GravityMethod;
use super::params::GRAVITY;
use super::particle::Particle;
use super::scenes::{SceneBodies, SceneKind};
use super::tools::MAX_THROWS;
use super::units::Units;
use crate::model::{Action, Frame, Matter, MatterKind, Object, Params, PointMaterial, RunDescription, Scene, Values};

/// The radius of the sphere that a particle is picked as, over its kernel's support radius. It closes
/// the gaps in a body.
const DRAWN_RADIUS: f32 = 0.3;
/// Bodies are drawn as continuous this far from the origin, in radii of the scene's bounds.
const REACH: f32 = 1.8;
/// The reach for an impact, whose fragments go further but stay near the plane of the orbit.
const IMPACT_REACH: Vec3 = Vec3::new(2.0, 0.7, 2.0);
/// The [`Matter::max_body_size`] of rock, of an ocean, whose particles are the furthest apart, and of a star.
const ROCK_SIZE: f32 = 1.45;
const OCEAN_SIZE: f32 = 2.8;
const STAR_SIZE: f32 = 2.3;
/// A projectile starts this many of the planet's radii in front of it.
const THROW_DISTANCE: f32 = 2.5;
/// Each projectile starts this many of its own radii behind the last, so that quick throws do not overlap.
const THROW_SPACING: f32 = 3.0;
/// A projectile's starting speed, over the escape speed at that place.
const THROW_SPEED: f32 = 1.2;

/// A system of bodies, ready to run.
pub struct System {
    pub kind: SceneKind,
    pub units: Units,
    pub method: GravityMethod,
    pub bodies: SceneBodies,
    pub description: RunDescription,
    matter_kind: MatterKind,
}

impl System {
    pub fn new(kind: SceneKind, scene: &Scene, mut bodies: SceneBodies) -> Self {
        let count = bodies.main.particles.len() + bodies.impactor.particles.len();
        let capacity = count + MAX_THROWS * bodies.projectile.particles.len();
        bodies.constants = bodies.constants.with_capacity(count, capacity);
        let method = scene.params.get(GRAVITY);
        Self {
            kind,
            units: bodies.units,
            method,
            description: description(kind, method, &bodies, &scene.params),
            matter_kind: matter_kind(kind, &scene.params),
            bodies,
        }
    }

    /// The constants of a run that now has these `params`, and `count` particles.
    pub fn constants(&self, params: &Params, count: usize) -> Constants {
        Constants { count: count as u32, ..self.bodies.constants.with_params(params, self.units) }
    }

    /// The particles that a throw adds, in the coordinates of the view. There are none once all have been thrown.
    pub fn projectile_particles(&self, Action { ray, .. }: &Action, constants: &Constants) -> Vec<Particle> {
        let SceneBodies { main, projectile, profile, .. } = &self.bodies;
        if constants.count == constants.capacity {
            return Vec::new();
        }
        let earlier_throws = (constants.count - self.bodies.constants.count) as f32 / projectile.particles.len() as f32;
        let distance = THROW_DISTANCE * main.radius + THROW_SPACING * earlier_throws * projectile.radius;
        let start = ray.origin.reject_from_normalized(ray.direction) - distance * ray.direction;
        let velocity = THROW_SPEED * (2.0 * profile.mass / start.length()).sqrt() * ray.direction;
        projectile.particles.iter().map(|particle| particle.shifted(start, velocity)).collect()
    }

    /// The number of particles in one projectile.
    pub fn projectile_size(&self) -> usize {
        self.bodies.projectile.particles.len()
    }

    /// The radius of the sphere that a particle is picked as.
    pub fn drawn_radius(&self) -> f32 {
        DRAWN_RADIUS * self.bodies.constants.typical_support
    }

    /// A frame in which the main body is at `body_centre`. It drops the last fields if the scene does not have them.
    pub fn frame(
        &self,
        constants: &Constants,
        body_centre: Vec3,
        positions: Values,
        fields: [Values; FIELD_COUNT],
    ) -> Frame {
        let reach = if self.kind == SceneKind::Impact { IMPACT_REACH } else { Vec3::splat(REACH) };
        let matter = PointMaterial::Matter(Matter {
            kind: self.matter_kind,
            spacing: constants.typical_support / SUPPORT_IN_SPACINGS,
            max_body_size: match self.kind {
                SceneKind::Planet => OCEAN_SIZE,
                SceneKind::Impact => ROCK_SIZE,
                SceneKind::Polytrope | SceneKind::Evrard => STAR_SIZE,
            },
            reach: reach * self.description.bounds.radius,
            cut_corner: constants.drawn_cut_corner(body_centre),
        });
        Frame {
            objects: vec![Object::points(positions, constants.count as usize, self.drawn_radius(), matter)],
            fields: fields.into_iter().take(self.description.fields.len()).collect(),
            ..Frame::default()
        }
    }
}
