//! Picking an evolving field, and placing the brush on it.

use anyhow::{Result, ensure};
use glam::Vec3;

use super::field::EvolvingField;
use crate::geometry::Ray;
use crate::model::{Action, Bounds, BrushDab, Hit, Interaction, LayoutExample, LayoutTable, Params, Scene, State};

/// A dab may lie this far outside the model's box, in the model's radii, since a coarser mesh has a smaller box.
const MAX_DAB_OVERHANG: f32 = 0.5;
/// A ray that is to meet the surface at a known point starts this far before it, in the model's radii.
const RUN_UP: f32 = 1e-3;
/// A point is in sight if the ray to it meets what is shown within this distance of it, in the model's radii.
const MAX_SIGHT_GAP: f32 = 0.03;

impl Interaction for EvolvingField {
    fn pick(&self, state: &State, params: &Params, ray: Ray) -> Option<Hit> {
        let Some(section) = self.section(params) else { return self.domain.pick(state, params, ray) };
        let (point, is_on_cut) = section.hit(ray)?;
        // The vertex is found by a ray that starts past the part that is cut away. The cut face has no elements.
        let close_by = Ray { origin: point - RUN_UP * ray.direction, ..ray };
        self.domain.pick(state, params, close_by).filter(|_| !is_on_cut)
    }

    fn is_hidden(&self, eye: Vec3, point: Vec3, params: &Params) -> bool {
        let Some(section) = self.section(params) else { return self.domain.is_hidden(eye, point) };
        let hit = section.hit(Ray { origin: eye, direction: (point - eye).normalize() });
        hit.is_some_and(|(hit, _)| hit.distance(point) > MAX_SIGHT_GAP)
    }

    fn addition_for_click(&self, tool: usize, _: &State, params: &Params, ray: Ray) -> Option<LayoutTable> {
        let (point, is_on_cut) = match self.section(params) {
            Some(section) => section.hit(ray)?,
            None => (self.domain.hit(ray)?.1, false),
        };
        self.scheme.addition_at(&self.domain, tool, point, is_on_cut)
    }

    fn layout_examples(&self, _: &Scene) -> Vec<LayoutExample> {
        self.scheme.layout_examples(&self.domain)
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
