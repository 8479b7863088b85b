//! How the pointer reaches the water. `paddle.rs` has what the tools then do to it.

use glam::Vec3;

use super::state;
use super::tank::Tank;
use crate::geometry::Ray;
use crate::model::{Hit, Interaction, Params, State};

impl Interaction for Tank {
    fn pick(&self, state: &State, _: &Params, ray: Ray) -> Option<Hit> {
        let centres = state::particles(state).iter().map(|particle| particle.position);
        let (element, point) = ray.hit_spheres(centres, self.drawn_radius())?;
        Some(Hit { element, point })
    }

    fn drawn_position(&self, state: &State, _: &Params, index: usize) -> Option<Vec3> {
        state::particles(state).get(index).map(|particle| particle.position)
    }

    fn tool_target(&self, ray: Ray) -> Option<Vec3> {
        ray.midpoint_in_box(Vec3::ZERO, self.geometry.tank_size)
    }
}
