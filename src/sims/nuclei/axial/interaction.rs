//! Picking the shape's vertices and the chart's columns with the pointer, and opening a nucleus of the chart.

use glam::Vec3;

use super::deformed_set::DeformedSet;
use super::shape::VERTEX_COUNT;
use crate::geometry::Ray;
use crate::model::shared_params::CUT;
use crate::model::{Hit, Interaction, Params, Results, Scene, State};
use crate::sims::nuclei::{DEFORMED_NUCLEUS, columns};

/// A vertex is picked within this fraction of the nucleus's radius, which closes the gaps between vertices.
const PICK_RADIUS: f64 = 0.08;

impl Interaction for DeformedSet {
    fn pick(&self, state: &State, params: &Params, ray: Ray) -> Option<Hit> {
        if self.is_chart() {
            let outcomes: Vec<_> = self.all_solved(state).iter().map(|solved| solved.outcome).collect();
            return columns::pick(&self.nuclides, &outcomes, ray);
        }
        let vertices = self.shape(&self.shown(state, params)).vertices(params.get(CUT), 0..VERTEX_COUNT);
        let centres = vertices.iter().map(|(position, ..)| position.as_vec3());
        let (element, point) = ray.hit_spheres(centres, (PICK_RADIUS * self.nuclides[0].rough_radius()) as f32)?;
        Some(Hit { element, point })
    }

    fn drawn_position(&self, state: &State, params: &Params, index: usize) -> Option<Vec3> {
        if index >= self.element_count(state) {
            return None;
        }
        if self.is_chart() {
            return Some(columns::top(&self.nuclides[index], &self.lowest(index, state).solved.outcome));
        }
        let (position, ..) = self.shape(&self.shown(state, params)).vertices(params.get(CUT), index..=index)[0];
        Some(position.as_vec3())
    }

    fn scene_for_element(&self, index: usize, params: &Params) -> Option<Scene> {
        DEFORMED_NUCLEUS.scene_of(&self.nuclides[index], params)
    }
}
