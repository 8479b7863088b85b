//! The Grab tool, with which the pointer takes hold of a free body. `dynamics.rs` then pulls the body along.

use glam::Vec3;

use super::{Bodies, BodyState};
use crate::sims::water::constants::Constants;
use crate::sims::water::tools::{GRIP_SECONDS, Touch};

impl Bodies {
    /// Moves the grip on the body that is held to the pointer's ray, or else takes hold of the first body on that ray.
    pub fn grab(&self, states: &mut [BodyState], touch: &Touch, constants: &Constants) {
        let depth_of = |point: Vec3| (point - touch.origin).dot(touch.direction);
        let on_ray = |point| touch.origin + depth_of(point) * touch.direction;

        let free_bodies = || self.moving().filter(|(_, body)| body.is_free());
        let held = free_bodies().find(|(index, _)| states[*index].grip_seconds > 0.0);
        let pointed_at = free_bodies()
            .filter(|(index, body)| on_ray(states[*index].centre).distance(states[*index].centre) < body.spec.radius)
            .min_by(|(a, _), (b, _)| depth_of(states[*a].centre).total_cmp(&depth_of(states[*b].centre)));
        let Some((index, _)) = held.or(pointed_at) else { return };

        let state = &mut states[index];
        state.grip_target = constants.walls().clamp(on_ray(state.centre), 0.0).extend(0.0);
        state.grip_velocity = touch.velocity.extend(0.0);
        state.grip_seconds = GRIP_SECONDS;
    }
}
