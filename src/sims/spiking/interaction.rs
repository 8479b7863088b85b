//! The tools of a network, the picking of its neurons, and what its layout's editor offers.

use std::path::Path;

use glam::Vec3;
use toml::Value;

use super::experiment::{RECORD, SILENCED, STIMULI};
use super::params::WATCH;
use super::setup::NetworkSetup;
use crate::geometry::Ray;
use crate::model::{Gesture, Hit, Interaction, LayoutExample, LayoutTable, Params, Scene, Setup, State, Tool};

/// A ray picks a neuron that it passes within this many drawn radii.
const PICK_RADII: f32 = 2.0;
/// The rate of Shiu et al. (2024).
const EXAMPLE_RATE_HZ: i64 = 150;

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

/// A layout whose `list` has one entry with these keys.
pub fn addition<const N: usize>(list: &str, keys: [(&str, Value); N]) -> LayoutTable {
    LayoutTable::with_entry(list, Value::Table(keys.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()))
}

impl Interaction for NetworkSetup {
    fn pick(&self, _: &State, _: &Params, ray: Ray) -> Option<Hit> {
        let centres = (0..self.network().neurons()).map(|neuron| self.network().position(neuron));
        ray.hit_spheres(centres, PICK_RADII * self.network().drawn_radius())
            .map(|(element, point)| Hit { element, point })
    }

    fn drawn_position(&self, _: &State, _: &Params, index: usize) -> Option<Vec3> {
        Some(self.network().position(index))
    }

    fn tool_target(&self, ray: Ray) -> Option<Vec3> {
        let bounds = &self.description().bounds;
        ray.midpoint_in_box(bounds.min, bounds.max)
    }

    fn addition_for_file(&self, file: &Path) -> Option<LayoutExample> {
        let entry = [("file", file.to_str()?.into()), ("rate", EXAMPLE_RATE_HZ.into())];
        Some(LayoutExample { label: "Stimulate the neurons that it lists", addition: addition(STIMULI, entry) })
    }

    fn layout_examples(&self, _: &Scene) -> Vec<LayoutExample> {
        let first = || ("neurons", Value::from(vec![self.network().id(0)]));
        let population = ("population", self.network().population_name(0).into());
        let [start, stop] = [("start", 0.1), ("stop", 0.6)].map(|(key, seconds)| (key, Value::from(seconds)));
        let examples = [
            ("Rate", addition(STIMULI, [first(), ("rate", EXAMPLE_RATE_HZ.into()), start.clone(), stop.clone()])),
            ("Spike times", addition(STIMULI, [first(), ("times", vec![0.1, 0.2, 0.3].into())])),
            ("Current", addition(STIMULI, [population, ("current", 10.into()), start.clone(), stop.clone()])),
            ("Silencing", addition(SILENCED, [first(), start, stop])),
            ("Recording", addition(RECORD, [first()])),
        ];
        examples.map(|(label, addition)| LayoutExample { label, addition }).into()
    }

    fn element_as_value(&self, index: usize) -> String {
        match self.results().element_name(index) {
            Some(id) if !self.network().watches_by_index => id.to_owned(),
            _ => index.to_string(),
        }
    }
}
