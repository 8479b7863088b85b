//! Everything that decides one picture.

use super::{Camera, Detail, Look};
use crate::model::{Frame, RunDescription};

/// What to draw, from where, and how large.
#[derive(Clone, Copy)]
pub struct Shot<'a> {
    pub frame: &'a Frame,
    pub description: &'a RunDescription,
    pub camera: &'a Camera,
    pub look: &'a Look,
    /// The viewport's size in pixels.
    pub size: [u32; 2],
    /// Pixels for each point of the interface, which sets the width of lines.
    pub pixels_per_point: f32,
    pub detail: Detail,
}
