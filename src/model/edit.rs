//! What can be done to a stepper between two steps: a use of a tool, or new values of live parameters.

use glam::{DVec3, Vec3};

use super::params::Params;
use crate::geometry::Ray;

/// One use of a tool in the view: a click, or a short part of a drag.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Action {
    /// An index into the simulation's tools.
    pub tool: usize,
    /// The ray through the pointer, in the coordinates of the frame.
    pub ray: Ray,
    /// The brush's radius, in the coordinates of the frame.
    pub radius: f32,
    /// The velocity of the point that the tool acts on, per second of simulated time.
    pub velocity: Vec3,
    /// How long the user held the tool for this action.
    pub seconds: f32,
}

/// One touch of a brush that paints: a sphere. A stroke is a row of dabs.
///
/// It is in the input file's own coordinates, so that it holds on a finer mesh and for any up axis.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BrushDab {
    /// An index into the simulation's tools.
    pub tool: usize,
    pub centre: DVec3,
    pub radius: f64,
}

/// A change that applies between two steps.
#[derive(Clone, Debug)]
pub enum Edit {
    /// New values of the live parameters.
    Params(Params),
    /// A momentary use of a tool, such as a push.
    Action(Action),
    /// A dab of a tool whose strokes stay with the scene when the run starts over.
    Paint(BrushDab),
}
