//! The role of a set-up that answers the pointer: picking, and the tools of the view.

use std::path::Path;

use anyhow::Result;
use glam::Vec3;

use super::edit::{Action, BrushDab};
use super::layout::{LayoutExample, LayoutTable};
use super::params::Params;
use super::scene::Scene;
use super::state::State;
use crate::geometry::Ray;

/// Where a ray meets the simulation.
#[derive(Clone, Copy, Debug)]
pub struct Hit {
    /// The index of the element that was hit.
    pub element: usize,
    /// Where the ray meets the element, in the coordinates of the frame.
    pub point: Vec3,
}

/// A line that is drawn over the view, such as a shortest path.
pub struct Guide {
    /// In the coordinates of the frame.
    pub points: Vec<Vec3>,
    /// The words at the first point.
    pub label: String,
}

/// How the pointer reaches a run. Rays and points are in the coordinates of the frame. Each default finds nothing.
pub trait Interaction: Sync {
    /// The first element that `ray` meets.
    fn pick(&self, _state: &State, _params: &Params, _ray: Ray) -> Option<Hit> {
        None
    }

    /// Where an element is drawn, so that the view can mark it once it has been picked.
    fn drawn_position(&self, _state: &State, _params: &Params, _index: usize) -> Option<Vec3> {
        None
    }

    /// The line to draw while the pointer is on the ray `pointer`, or off the view. It is asked for in every frame.
    fn guide(&self, _state: &State, _params: &Params, _pointer: Option<Ray>) -> Option<Guide> {
        None
    }

    /// Whether something hides `point` from `eye`, so that a guide or a label there is drawn faintly.
    fn is_hidden(&self, _eye: Vec3, _point: Vec3, _params: &Params) -> bool {
        false
    }

    /// The point that a tool would act round, if it can act along `ray`.
    fn tool_target(&self, _ray: Ray) -> Option<Vec3> {
        None
    }

    /// The dab that a tool which paints makes in `action`, if its ray meets anything.
    fn dab_for_action(&self, _action: &Action) -> Option<BrushDab> {
        None
    }

    /// Fails if a dab from a scene file does not lie on this set-up.
    fn check_dab(&self, _dab: &BrushDab) -> Result<()> {
        Ok(())
    }

    /// The text by which a parameter names an element, for [`super::Gesture::Sets`].
    fn element_as_value(&self, index: usize) -> String {
        index.to_string()
    }

    /// The scene that shows one element in full, for [`super::Gesture::Opens`].
    fn scene_for_element(&self, _index: usize, _params: &Params) -> Option<Scene> {
        None
    }

    /// What a click along `ray` adds to the layout with the `tool` of this index, for [`super::Gesture::Places`].
    fn addition_for_click(&self, _tool: usize, _state: &State, _params: &Params, _ray: Ray) -> Option<LayoutTable> {
        None
    }

    /// A use of a dropped `file` that adds it to the layout, besides any use as the scene's input.
    fn addition_for_file(&self, _file: &Path) -> Option<LayoutExample> {
        None
    }

    /// What the layout's editor offers to add to `scene`, placed so that it suits this set-up.
    fn layout_examples(&self, _scene: &Scene) -> Vec<LayoutExample> {
        Vec::new()
    }
}
