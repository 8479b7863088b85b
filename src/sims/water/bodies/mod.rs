//! Bodies: everything in the tank that is made of boundary particles. Those are the obstacles, and the inlets' buffers.
//!
//! A body is rigid. Its boundary particles and its distance field move with it, and the water's load on it is the
//! opposite of what those do to the water. `shaders/water/` has a file for each of this module's, with the same
//! formulas.
//!
//! Masses are counted in water particles, so a force is in m/s².

mod contacts;
mod dynamics;
mod grip;
mod prescribed;
mod projection;
mod types;

use std::ops::Range;

pub use dynamics::{Load, Step};
use glam::{UVec3, Vec3};
pub use prescribed::{Keyframe, PrescribedMotion};
pub use projection::StoppedMomentum;
pub use types::{BodyKind, BodySpec, BodyState, BoundaryParticle};
#[cfg(test)]
pub use {contacts::SHARED_CONSTANTS as CONTACT_CONSTANTS, dynamics::SHARED_CONSTANTS as DYNAMICS_CONSTANTS};

use super::lattice::Lattice;
use super::walls::WALL_MARGIN;
use crate::geometry::DistanceField;
use crate::model::Bounds;

/// The most obstacles that have names. A byte numbers the owners of the fixed field's nodes.
pub const MAX_BODIES: usize = 250;
/// Every pair of moving bodies is looked at in every step.
pub const MAX_MOVING_BODIES: usize = 64;
/// Each body's boundary particles are padded to a multiple of this, so that a workgroup serves only one body.
pub const PARTICLES_PER_GROUP: usize = 32;

pub struct Body {
    /// The start of the names of the body's series, if it has any.
    pub name: Option<String>,
    /// What messages call the body.
    pub label: String,
    pub spec: BodySpec,
    pub start: BodyState,
    /// A moving obstacle's field, where the layout puts it. Other bodies have an empty one.
    pub field: DistanceField,
    /// Points of a moving obstacle's mesh that meet other solids, as offsets from its centre.
    pub contact_points: Vec<Vec3>,
    /// The table of a prescribed motion.
    pub keyframes: Vec<Keyframe>,
    /// The area of a moving obstacle's surface, in square spacings.
    pub surface_sites: f32,
}

impl Body {
    /// A body at rest where `spec` puts it.
    pub fn new(name: Option<String>, label: String, spec: BodySpec) -> Self {
        Self {
            name,
            label,
            spec,
            start: BodyState::at_rest(spec.start_centre),
            field: DistanceField::default(),
            contact_points: Vec::new(),
            keyframes: Vec::new(),
            surface_sites: 0.0,
        }
    }

    pub fn is_free(&self) -> bool {
        self.spec.kind == BodyKind::Free as u32
    }

    /// The corners of the box round a moving obstacle, where the layout puts it.
    pub fn extent(&self) -> [Vec3; 2] {
        let Bounds { min, max, .. } = Bounds::around(&self.contact_points);
        [min, max].map(|offset| self.spec.start_centre + offset)
    }

    /// The distance from the body to `point`, and its gradient, if that is within the body's field.
    #[inline(always)]
    pub fn sample(&self, state: &BodyState, point: Vec3) -> Option<(f32, Vec3)> {
        let in_field = self.spec.start_centre + state.orientation.conjugate() * (point - state.centre);
        self.field.sample(in_field).map(|(distance, gradient)| (distance, state.orientation * gradient))
    }
}

/// The fixed obstacles, then the moving ones, and then the inlets.
#[derive(Default)]
pub struct Bodies {
    pub list: Vec<Body>,
    /// The index of the first moving obstacle.
    pub first_moving: usize,
    /// The index of the first inlet.
    pub first_inlet: usize,
    /// The boundary particles, body after body.
    pub boundary: Vec<BoundaryParticle>,
    /// The field of all the fixed obstacles.
    pub fixed_field: DistanceField,
    /// The body that each node of `fixed_field` belongs to. It is empty if that is always the first.
    pub owners: Vec<u8>,
}

impl Bodies {
    /// Adds a body with boundary `particles`, each a position and a fraction of a particle's volume. Returns its index.
    pub fn push(&mut self, mut body: Body, particles: impl Iterator<Item = (Vec3, f32)>) -> usize {
        let index = self.list.len();
        let first = self.boundary.len();
        let centre = body.spec.start_centre;
        self.boundary
            .extend(particles.map(|(position, weight)| BoundaryParticle::new(index, position - centre, weight)));
        self.boundary
            .resize(self.boundary.len().next_multiple_of(PARTICLES_PER_GROUP), BoundaryParticle::padding(index));

        body.spec.first_group = (first / PARTICLES_PER_GROUP) as u32;
        body.spec.end_group = (self.boundary.len() / PARTICLES_PER_GROUP) as u32;
        self.list.push(body);
        index
    }

    /// The indices of a body's boundary particles, padding included.
    pub fn particles_of(&self, body: usize) -> Range<usize> {
        let spec = &self.list[body].spec;
        spec.first_group as usize * PARTICLES_PER_GROUP..spec.end_group as usize * PARTICLES_PER_GROUP
    }

    /// The moving obstacles with their indices.
    #[inline(always)]
    pub fn moving(&self) -> impl Iterator<Item = (usize, &Body)> {
        (self.first_moving..).zip(&self.list[self.first_moving..self.first_inlet])
    }

    /// The obstacles that have names, with their indices.
    pub fn named(&self) -> impl Iterator<Item = (usize, &Body, &str)> {
        self.list.iter().enumerate().filter_map(|(index, body)| Some((index, body, body.name.as_deref()?)))
    }

    pub fn has_free_body(&self) -> bool {
        self.list.iter().any(Body::is_free)
    }

    pub fn start_states(&self) -> Vec<BodyState> {
        self.list.iter().map(|body| body.start).collect()
    }

    /// The index of the fixed obstacle that `point` is in or nearest to.
    pub fn owner_at(&self, point: Vec3) -> usize {
        if self.owners.is_empty() { 0 } else { self.owners[self.fixed_field.grid.nearest_node(point)].into() }
    }

    /// Whether the fixed obstacles leave room for water at a site of the lattice.
    pub fn is_clear(&self, lattice: &Lattice, site: UVec3) -> bool {
        self.fixed_field.distance(lattice.centre_of(site)) > WALL_MARGIN * lattice.spacing as f32
    }

    /// Whether all the obstacles, where they start, leave room at `point` for water of this `spacing`.
    pub fn is_clear_at_start(&self, point: Vec3, spacing: f32) -> bool {
        self.distance_at_start(point) > WALL_MARGIN * spacing
    }

    /// The distance from `point` to the nearest obstacle at the start. It is infinite beyond their fields.
    pub fn distance_at_start(&self, point: Vec3) -> f32 {
        let to_moving = self.moving().filter_map(|(_, body)| body.sample(&body.start, point));
        to_moving.fold(self.fixed_field.distance(point), |nearest, (distance, _)| nearest.min(distance))
    }
}
