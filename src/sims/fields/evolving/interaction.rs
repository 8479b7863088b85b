//! Picking an evolving field, and placing the brush on it.

use anyhow::{Result, ensure};
use glam::Vec3;

use super::field::EvolvingField;
use crate::geometry::Ray;
use crate::model::{Action, Bounds, BrushDab, Hit, Interaction, Params, State};

/// A dab may lie this far outside the model's box, in the model's radii, since a coarser mesh has a smaller box.
const MAX_DAB_OVERHANG: f32 = 0.5;

impl Interaction for EvolvingField {
    fn pick(&self, state: &State, params: &Params, ray: Ray) -> Option<Hit> {
        self.domain.pick(state, params, ray)
    }

    fn drawn_position(&self, state: &State, params: &Params, index: usize) -> Option<Vec3> {
        self.domain.drawn_position(state, params, index)
    }

    fn tool_target(&self, ray: Ray) -> Option<Vec3> {
        self.domain.hit(ray).map(|(_, point)| point)
    }

    fn dab_for_action(&self, action: &Action) -> Option<BrushDab> {
        let (_, point) = self.domain.hit(action.ray)?;
        let radius = self.domain.round_to_f32_precision(f64::from(action.radius) * self.domain.repaired.scale);
        Some(BrushDab { tool: action.tool, centre: self.domain.world_to_file(point), radius })
    }

    fn check_dab(&self, dab: &BrushDab) -> Result<()> {
        let Bounds { min, max, radius } = self.description.bounds;
        let centre = self.domain.file_to_world(dab.centre);
        ensure!(
            centre.distance(centre.clamp(min, max)) <= MAX_DAB_OVERHANG * radius,
            "the paint at {} lies off the model; it was made for another mesh, or in other units",
            dab.centre
        );
        Ok(())
    }
}
