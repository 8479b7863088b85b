//! Contacts of moving bodies with the walls, the fixed obstacles and each other.
//!
//! A body's contact points are looked up in the other's distance field. Each point that is inside gets the force that
//! would give it a gentle outward speed within a few steps, and Coulomb friction. A pair's load is the mean of those,
//! weighted by depth. Unlike a sum of springs, that is equally stiff, and stable, for a corner and for a whole face.

use glam::{Mat3, Vec3};

use super::dynamics::Load;
use super::{Bodies, Body, BodyState};
use crate::sims::water::constants::Constants;
use crate::sims::water::walls::Walls;

/// The fraction of a contact's wrong velocity that one step takes away.
const CONTACT_GAIN: f32 = 0.3;
/// A body leaves a shallow overlap at no more than this fraction of the speed of sound, so that it does not jump.
const MAX_PARTING_MACH_NUMBER: f32 = 0.01;
/// A body always leaves an overlap fast enough for a contact to bear this many times its weight.
const MIN_BORNE_WEIGHTS: f32 = 12.0;
/// An overlap is shallow up to this many spacings.
const SHALLOW_DEPTH: f32 = 1.5;
const FRICTION_COEFFICIENT: f32 = 0.4;
/// Along a direction in which they are not free, bodies count as at most their mass over this.
const MIN_MOBILITY: f32 = 0.25;

#[cfg(test)]
pub const SHARED_CONSTANTS: [(&str, f32); 6] = [
    ("CONTACT_GAIN", CONTACT_GAIN),
    ("MAX_PARTING_MACH_NUMBER", MAX_PARTING_MACH_NUMBER),
    ("MIN_BORNE_WEIGHTS", MIN_BORNE_WEIGHTS),
    ("SHALLOW_DEPTH", SHALLOW_DEPTH),
    ("FRICTION_COEFFICIENT", FRICTION_COEFFICIENT),
    ("MIN_MOBILITY", MIN_MOBILITY),
];

/// One side of a contact. What is not free cannot be moved, so its inverses are zero.
struct Party {
    state: BodyState,
    inverse_mass: f32,
    free_translation: Vec3,
    inverse_inertia: Mat3,
}

impl Party {
    fn immovable(state: BodyState) -> Self {
        Self { state, inverse_mass: 0.0, free_translation: Vec3::ZERO, inverse_inertia: Mat3::ZERO }
    }

    fn of(body: &Body, state: BodyState) -> Self {
        if !body.is_free() {
            return Self::immovable(state);
        }
        Self {
            state,
            inverse_mass: body.spec.mass.recip(),
            free_translation: body.spec.free_translation,
            inverse_inertia: body.spec.inverse_inertia_at(state.orientation),
        }
    }

    /// The acceleration along `direction` that a unit force along it gives the body's `point`.
    fn mobility(&self, point: Vec3, direction: Vec3) -> f32 {
        let lever = (point - self.state.centre).cross(direction);
        let mobility = self.inverse_mass * direction.dot(self.free_translation * direction)
            + lever.dot(self.inverse_inertia * lever);
        mobility.max(MIN_MOBILITY * self.inverse_mass)
    }
}

/// The force on a `point` of `own` that is `depth` inside `other`, whose outward normal there is `normal`.
fn point_force(own: &Party, other: &Party, point: Vec3, depth: f32, normal: Vec3, constants: &Constants) -> Vec3 {
    let rate = CONTACT_GAIN / constants.longest_step();
    let mobility = |direction| own.mobility(point, direction) + other.mobility(point, direction);
    let velocity =
        own.state.velocity_at(point - own.state.centre) - other.state.velocity_at(point - other.state.centre);

    let max_parting_speed =
        (MAX_PARTING_MACH_NUMBER * constants.sound_speed).max(MIN_BORNE_WEIGHTS * constants.gravity.length() / rate);
    let parting_speed =
        (rate * depth).min(max_parting_speed) + rate * (depth - SHALLOW_DEPTH * constants.spacing).max(0.0);
    let push = rate * (parting_speed - velocity.dot(normal)).max(0.0) / mobility(normal);

    let (sliding, sliding_speed) = velocity.reject_from_normalized(normal).normalize_and_length();
    let friction = (FRICTION_COEFFICIENT * push).min(rate * sliding_speed / mobility(sliding));
    push * normal - friction * sliding
}

/// The load on `body` from `other`, whose distance and its gradient `sample` gives.
fn pair_load(
    body: &Body,
    own: &Party,
    other: &Party,
    constants: &Constants,
    sample: impl Fn(Vec3) -> Option<(f32, Vec3)>,
) -> Load {
    let mut weighted = Load::default();
    let mut total_depth = 0.0;
    for point in body.contact_points.iter().map(|&offset| own.state.point(offset)) {
        if let Some((distance, gradient)) = sample(point)
            && distance < 0.0
        {
            let depth = -distance;
            let force = point_force(own, other, point, depth, gradient.normalize_or_zero(), constants);
            weighted = weighted + Load::at(point - own.state.centre, depth * force);
            total_depth += depth;
        }
    }
    if total_depth > 0.0 {
        Load { force: weighted.force / total_depth, torque: weighted.torque / total_depth }
    } else {
        weighted
    }
}

impl Bodies {
    /// The load of all its contacts on each body.
    pub fn contact_loads(&self, states: &[BodyState], walls: &Walls, constants: &Constants) -> Vec<Load> {
        let mut loads = vec![Load::default(); self.list.len()];
        let ground = Party::immovable(BodyState::at_rest(Vec3::ZERO));
        for (index, body) in self.moving() {
            let own = Party::of(body, states[index]);
            let centre = own.state.centre;
            let radius = body.spec.radius;
            if body.is_free() && walls.nearest(centre).0 < radius {
                loads[index] =
                    loads[index] + pair_load(body, &own, &ground, constants, |point| Some(walls.nearest(point)));
            }
            if body.is_free() && self.fixed_field.grid.is_within(radius, centre) {
                loads[index] =
                    loads[index] + pair_load(body, &own, &ground, constants, |point| self.fixed_field.sample(point));
            }

            for (other_index, other) in self.moving() {
                let other_state = states[other_index];
                let gap = centre - other_state.centre;
                if other_index == index
                    || !(body.is_free() || other.is_free())
                    || gap.length() > radius + other.spec.radius
                {
                    continue;
                }
                let sample = |point| other.sample(&other_state, point);
                let load = pair_load(body, &own, &Party::of(other, other_state), constants, sample);
                let reaction = Load { force: -load.force, torque: -load.torque - gap.cross(load.force) };
                loads[index] = loads[index] + load;
                loads[other_index] = loads[other_index] + reaction;
            }
        }
        loads
    }
}
