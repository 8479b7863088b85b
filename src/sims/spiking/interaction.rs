//! The tools of a network, and the picking of its neurons.

use glam::Vec3;

use super::params::WATCH;
use super::setup::NetworkSetup;
use crate::geometry::Ray;
use crate::model::{Gesture, Hit, Interaction, Params, Setup, State, Tool};

/// A ray picks a neuron that it passes within this many drawn radii.
const PICK_RADII: f32 = 2.0;

pub const STIMULATE: Tool = Tool {
    label: "Stimulate",
    help: "Click or drag to make the neurons under the pointer fire.",
    gesture: Gesture::DragOrClick,
    is_default: false,
    paints: false,
};
pub const SILENCE: Tool =
    Tool { label: "Silence", help: "Click or drag to silence them for 0.3 simulated seconds.", ..STIMULATE };
pub const WATCH_TOOL: Tool = Tool {
    label: "Watch",
    help: "Click a neuron to plot its potential.",
    gesture: Gesture::Sets(WATCH.key()),
    is_default: false,
    paints: false,
};

impl Interaction for NetworkSetup {
    fn pick(&self, _: &State, _: &Params, ray: Ray) -> Option<Hit> {
        let centres = (0..self.network.neurons()).map(|neuron| self.network.position(neuron));
        ray.hit_spheres(centres, PICK_RADII * self.network.drawn_radius())
            .map(|(element, point)| Hit { element, point })
    }

    fn drawn_position(&self, _: &State, _: &Params, index: usize) -> Option<Vec3> {
        Some(self.network.position(index))
    }

    fn tool_target(&self, ray: Ray) -> Option<Vec3> {
        let bounds = &self.description().bounds;
        ray.midpoint_in_box(bounds.min, bounds.max)
    }

    fn element_as_value(&self, index: usize) -> String {
        match self.results().element_name(index) {
            Some(id) if !self.network.watches_by_index => id.to_owned(),
            _ => index.to_string(),
        }
    }
}
