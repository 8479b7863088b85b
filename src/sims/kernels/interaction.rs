//! Picking a vertex of a kernel's picture.

use glam::Vec3;

use super::picture::Picture;
use super::state::KernelState;
use crate::geometry::Ray;
use crate::model::{Hit, Interaction, Params, State};

/// A ray picks a vertex if it passes within this distance of it. The picture is 2 wide.
const PICK_RADIUS: f32 = 0.02;

impl Interaction for Picture {
    fn pick(&self, state: &State, _: &Params, ray: Ray) -> Option<Hit> {
        let result = KernelState::of(state).result;
        let positions = (0..self.vertex_count()).map(|vertex| self.raised_position(result, vertex));
        ray.hit_spheres(positions, PICK_RADIUS).map(|(element, point)| Hit { element, point })
    }

    fn drawn_position(&self, state: &State, _: &Params, index: usize) -> Option<Vec3> {
        Some(self.raised_position(KernelState::of(state).result, index))
    }
}
