//! How the pointer reaches the water. `tools.rs` has what the tools then do to it.

use std::path::Path;

use glam::Vec3;

use super::layout::ProbeKind;
use super::scenery::drawn_radius;
use super::tank::Tank;
use super::tools::FIRST_PROBE_TOOL;
use super::{additions, state};
use crate::geometry::Ray;
use crate::model::{Choice, Hit, Interaction, LayoutExample, LayoutTable, Params, Scene, State};

impl Interaction for Tank {
    fn pick(&self, state: &State, _: &Params, ray: Ray) -> Option<Hit> {
        let centres = state::particles(state).iter().map(|particle| particle.position);
        let (element, point) = ray.hit_spheres(centres, drawn_radius(&self.geometry))?;
        Some(Hit { element, point })
    }

    fn drawn_position(&self, state: &State, _: &Params, index: usize) -> Option<Vec3> {
        state::particles(state).get(index).map(|particle| particle.position)
    }

    fn tool_target(&self, ray: Ray) -> Option<Vec3> {
        ray.midpoint_in_box(Vec3::ZERO, self.geometry.tank_size)
    }

    fn addition_for_click(&self, tool: usize, state: &State, _: &Params, ray: Ray) -> Option<LayoutTable> {
        let kind = *ProbeKind::VARIANTS.get(tool.checked_sub(FIRST_PROBE_TOOL)?)?;
        additions::probe_under_pointer(self, kind, state, ray)
    }

    fn addition_for_file(&self, file: &Path) -> Option<LayoutExample> {
        Some(LayoutExample { label: "Throw it into the water", addition: additions::thrown_mesh(self, file)? })
    }

    fn layout_examples(&self, scene: &Scene) -> Vec<LayoutExample> {
        additions::examples(self, scene)
    }
}
