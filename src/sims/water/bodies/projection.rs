//! Moves the water that the boundary particles have let through back out of the obstacles.

use bytemuck::{Pod, Zeroable};
use glam::{IVec3, Vec3};

use super::dynamics::Load;
use super::{Bodies, BodySpec, BodyState};
use crate::sims::water::walls::Walls;

/// The momentum that a body has taken from the water that it stopped, which loads it in the next step.
/// It is in fixed point, so that the order of the additions does not matter.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct StoppedMomentum {
    linear: IVec3,
    /// The angular momentum about the centre, over the body's radius.
    angular: IVec3,
}

impl StoppedMomentum {
    /// The integer that stands for one particle at 1 m/s.
    pub const SCALE: f32 = 4096.0;

    pub fn add(&mut self, other: Self) {
        self.linear = self.linear.wrapping_add(other.linear);
        self.angular = self.angular.wrapping_add(other.angular);
    }

    /// The load that gives the body this momentum in `dt` seconds.
    pub fn as_load(self, spec: &BodySpec, dt: f32) -> Load {
        let rate = (Self::SCALE * dt).recip();
        Load { force: rate * self.linear.as_vec3(), torque: rate * spec.radius * self.angular.as_vec3() }
    }
}

/// A particle after an obstacle has stopped it.
pub struct Stop {
    pub position: Vec3,
    pub velocity: Vec3,
    /// The index of the obstacle.
    pub body: usize,
    pub momentum: StoppedMomentum,
}

impl Bodies {
    /// A particle that would end up closer to a fixed obstacle than this fraction of the margin stays where it was.
    pub const MIN_CLEARANCE: f32 = 0.2;

    /// Projects a particle that drifted `from` one position `to` another out to `margin` from the nearest obstacle, and
    /// removes its inward velocity. `None` if it is clear of them all.
    #[inline(always)]
    pub fn project_out(
        &self,
        states: &[BodyState],
        [from, to]: [Vec3; 2],
        velocity: Vec3,
        walls: &Walls,
        margin: f32,
    ) -> Option<Stop> {
        let mut nearest = self.fixed_field.sample(to).unwrap_or((f32::INFINITY, Vec3::ZERO));
        let mut moving_body = None;
        for (index, body) in self.moving() {
            if to.distance_squared(states[index].centre) < body.spec.radius * body.spec.radius
                && let Some(sample) = body.sample(&states[index], to)
                && sample.0 < nearest.0
            {
                nearest = sample;
                moving_body = Some(index);
            }
        }
        let (distance, gradient) = Some(nearest).filter(|(distance, _)| *distance < margin)?;

        let body = moving_body.unwrap_or_else(|| self.owner_at(to));
        let arm = to - states[body].centre;
        let normal = gradient.normalize_or_zero();
        let mut position = walls.clamp(to + (margin - distance) * normal, margin);
        let mut lost = (velocity - states[body].velocity_at(arm)).dot(normal).min(0.0) * normal;
        // In a wedge, moving out of one side moves into the other.
        if self.fixed_field.distance(position) < Self::MIN_CLEARANCE * margin {
            position = from;
            lost = velocity;
        }

        let in_fixed_point = |vector: Vec3| (StoppedMomentum::SCALE * vector).round().as_ivec3();
        let momentum = StoppedMomentum {
            linear: in_fixed_point(lost),
            angular: in_fixed_point(arm.cross(lost) / self.list[body].spec.radius),
        };
        Some(Stop { position, velocity: velocity - lost, body, momentum })
    }
}
